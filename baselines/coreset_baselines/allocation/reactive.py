"""Baselines that choose from the present observation alone."""

from abc import abstractmethod
from typing import Any

import numpy as np

from coreset_baselines.baseline import Baseline
from coreset_gym.core.layout import Views

SET = 0.5  # a flag above this counts as set, so that a little noise does not turn it


class Reactive(Baseline):
    """One rule serves a batch of worlds, and their robots when they act together."""

    def __init__(self, problem: Any, n_worlds: int, options: Any, seed: int) -> None:
        super().__init__(problem, n_worlds, options, seed)
        if "mask" not in (part.name for part in problem.layout.parts):
            raise ValueError("This baseline chooses among slots, so it needs show_slots=True.")

    @abstractmethod
    def choose(self, seen: Views, legal: np.ndarray, worlds: np.ndarray) -> np.ndarray:
        """An action for each row of `seen`, which is a view into the world `worlds[row]`."""

    def start(self, worlds: np.ndarray) -> None:
        """Forget the last episode of these worlds."""

    def act(self, observations: np.ndarray) -> np.ndarray:
        return self._decide(observations, np.arange(len(observations)))

    def act_together(self, views: np.ndarray) -> np.ndarray:
        return self._decide(views, np.arange(len(views)) // self.problem.n_robots)

    def without_a_slot(self, legal: np.ndarray) -> np.ndarray:
        """Reload where no task fits any longer, and else wait."""
        _, reload, wait = self.problem.actions
        if reload < 0:
            return np.full(len(legal), wait)
        is_full = ~legal[:, : self.problem.n_slots].any(axis=1)
        return np.where(legal[:, reload] & is_full, reload, wait)

    def _decide(self, rows: np.ndarray, worlds: np.ndarray) -> np.ndarray:
        seen = self.problem.layout.split(rows)
        if (first := seen.first > SET).any():
            self.start(np.unique(worlds[first]))
        return self.choose(seen, seen.mask > SET, worlds)
