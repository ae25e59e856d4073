"""Pieces that both networks use."""

import itertools

import torch
from torch import Tensor, nn

FAR = 1e4  # a length or logit that loses every comparison
SAC_GAIN = 2.0  # SAC squashes its mean through tanh, so that needs more room


def mlp(*widths: int, last_gain: float = 1.0) -> nn.Sequential:
    layers = [nn.Linear(before, after) for before, after in itertools.pairwise(widths)]
    for layer in layers:
        nn.init.orthogonal_(layer.weight, last_gain if layer is layers[-1] else 2**0.5)
        nn.init.zeros_(layer.bias)
    return nn.Sequential(*[part for layer in layers for part in (layer, nn.ReLU())][:-1])


def distances(these: Tensor, those: Tensor) -> Tensor:
    """Between all pairs of rows: (batch, these, those)."""
    these, those = these.movedim(-1, 0).contiguous(), those.movedim(-1, 0).contiguous()
    return (these[..., None] - those[..., None, :]).square_().sum(0).sqrt_()


def masked_mean(values: Tensor, present: Tensor) -> Tensor:
    """Over the rows that are present: (batch, rows, width) to (batch, width)."""
    return torch.bmm((present / present.sum(1, True).clamp(min=1))[:, None], values)[:, 0]
