"""Pieces that both networks use."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from coreset_gym.core.layout import Layout

FAR = 1e4  # a length or logit that loses every comparison
SAC_GAIN = 2.0  # SAC squashes its mean through tanh, so that needs more room


class Network(nn.Module):
    """Its `senses` are the optional views that it has weights for."""

    SENSES: ClassVar[Mapping[str, str]]  # those that it can have, and what each shows

    def __init__(self, senses: Iterable[str], **sizes: int) -> None:
        super().__init__()
        self.senses = list(senses)
        self.shape: dict[str, Any] = sizes | ({"senses": self.senses} if self.senses else {})

    @classmethod
    def senses_in(cls, layout: Layout) -> list[str]:
        views = layout.split(torch.zeros(layout.size))
        return [name for name in cls.SENSES if name in views]

    def unknown_in(self, layout: Layout) -> list[str]:
        """What the layout shows that this network has no weights for, in words."""
        return [self.SENSES[name] for name in self.senses_in(layout) if name not in self.senses]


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


def dots(these: Tensor, those: Tensor) -> Tensor:
    return these @ those.transpose(-1, -2)


def masked_mean(values: Tensor, present: Tensor) -> Tensor:
    """Over the rows that are present: (batch, rows, width) to (batch, width)."""
    return torch.bmm((present / present.sum(1, True).clamp(min=1))[:, None], values)[:, 0]
