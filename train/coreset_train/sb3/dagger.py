"""Cloning a teacher in the states that the student itself reaches: DAgger (Ross et al., 2011)."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from coreset_train.networks.parts import FAR

_KEPT_ROLLOUTS = 16
_BATCH_SIZE = 128
_VALUE_WEIGHT = 0.2


class Dagger:
    def __init__(self, teacher: Callable[[], np.ndarray]) -> None:
        """`teacher()` gives its actions in the worlds as they are now."""
        self._teacher = teacher
        self._labels: list[np.ndarray] = []
        self._dataset: deque[list[Tensor]] = deque(maxlen=_KEPT_ROLLOUTS)

    def label(self, actions: np.ndarray) -> None:
        """Note what the teacher would do in place of the student's actions."""
        self._labels.append(self._teacher().reshape(actions.shape))

    def fit(self, model: Any, rate: float, epochs: int) -> None:
        """Add the model's last rollout to the dataset, and fit the labels and the returns."""
        policy, buffer = model.policy, model.rollout_buffer
        fresh = buffer.observations, self._labels, buffer.returns
        self._dataset.append([torch.tensor(np.asarray(each)).flatten(0, 1) for each in fresh])
        self._labels.clear()
        observations, labels, returns = (
            torch.cat(each).to(policy.device) for each in zip(*self._dataset, strict=True)
        )
        for group in policy.optimizer.param_groups:
            group["lr"] = rate
        for _ in range(epochs):
            for rows in torch.randperm(len(returns))[: buffer.returns.size].split(_BATCH_SIZE):
                loss = _loss(policy, observations[rows], labels[rows], returns[rows])
                policy.optimizer.zero_grad()
                loss.backward()
                torch.nn.utils.clip_grad_norm_(policy.parameters(), 1.0, foreach=True)
                policy.optimizer.step()


def _loss(policy: Any, observations: Tensor, labels: Tensor, returns: Tensor) -> Tensor:
    outputs, values = policy.mlp_extractor(observations)
    if labels.is_floating_point():
        error = (outputs - labels).square().mean()
    else:
        mask = policy.layout.split(observations).mask
        error = torch.nn.functional.cross_entropy(outputs + FAR * (mask - 1), labels)
    return error + _VALUE_WEIGHT * (values[:, 0] - returns).square().mean()
