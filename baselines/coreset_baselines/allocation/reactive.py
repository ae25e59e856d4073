"""Baselines that choose from the present observation alone."""

from abc import abstractmethod

import numpy as np

from coreset_baselines.baseline import Baseline
from coreset_gym.core.layout import Views


class Reactive(Baseline):
    """One rule serves a batch of worlds, and their robots when they act together."""

    @abstractmethod
    def choose(self, seen: Views, worlds: np.ndarray) -> np.ndarray:
        """An action for each row of `seen`, which is a view into the world `worlds[row]`."""

    def start(self, worlds: np.ndarray) -> None:
        """Forget the last episode of these worlds."""

    def act(self, observations: np.ndarray) -> np.ndarray:
        return self._decide(observations, np.arange(len(observations)))

    def act_together(self, views: np.ndarray) -> np.ndarray:
        return self._decide(views, np.arange(len(views)) // self.problem.n_robots)

    def _decide(self, rows: np.ndarray, worlds: np.ndarray) -> np.ndarray:
        seen = self.problem.layout.split(rows)
        if seen.first.any():
            self.start(np.unique(worlds[seen.first > 0]))
        return self.choose(seen, worlds)
