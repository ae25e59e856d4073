"""The two simplest allocators."""

from typing import Any, ClassVar

import numpy as np

from coreset_baselines.allocation.reactive import Reactive
from coreset_gym.compiler.jit import kernel
from coreset_gym.core.layout import Views
from coreset_gym.core.streams import POLICY, begin_episode, below


class Random(Reactive):
    """Any legal action, waiting included, with equal chance."""

    def start(self, worlds: np.ndarray) -> None:
        for index in worlds:
            begin_episode(self.streams[index])

    def choose(self, seen: Views, worlds: np.ndarray) -> np.ndarray:
        actions = np.empty(len(worlds), np.int64)
        _draw_legal(seen.mask, self.streams, worlds, actions)
        return actions


class Nearest(Reactive):
    """A free robot takes the nearest open task."""

    needs: ClassVar[dict[str, Any]] = {"commit": "task"}

    def choose(self, seen: Views, worlds: np.ndarray) -> np.ndarray:
        legal = seen.mask[:, :-1] > 0
        nearest = np.where(legal, seen.slot_distance, np.inf).argmin(axis=1)
        return np.where(legal.any(axis=1), nearest, legal.shape[1])


@kernel
def _draw_legal(
    masks: np.ndarray, streams: np.ndarray, worlds: np.ndarray, actions: np.ndarray
) -> None:
    for i in range(len(masks)):
        n_legal = 0
        for flag in masks[i]:
            n_legal += flag > 0
        left, actions[i] = below(streams[worlds[i], POLICY], n_legal), 0
        for action in range(masks.shape[1] - 1):
            left -= masks[i, action] > 0
            actions[i] += left >= 0
