"""The planner as a teacher, for policies that see clusters or only some of the tasks."""

import numpy as np

from coreset_baselines.allocation.planner import Planner
from coreset_gym.allocation.state import NOTHING, SINGLETONS

_ITERATIONS = 20  # before each choice, and again for every two new tasks


class Guide(Planner):
    """Revises its plan before every choice, and names the slot that holds the next task in it."""

    def budget(self, n_open: int, n_new: int) -> int:
        return _ITERATIONS * (1 + n_new // 2)

    def act(self, observations: np.ndarray) -> np.ndarray:
        self._news[:] = -1  # the last choice may not have served the planned task
        state, tasks = self.state, self.next_tasks(observations)
        shown, has_task = state.shown, tasks >= 0
        if state.method.kind == SINGLETONS:
            holds = shown == tasks[:, None]
        else:
            clusters = np.take_along_axis(state.places["cluster"], np.c_[tasks, shown], axis=1)
            holds = clusters[:, 1:] == clusters[:, :1]
        # Where that slot is not on show, or waiting is illegal, the nearest slot stands in.
        way = self.problem.layout.split(observations).slot_distance
        rank = np.where(shown == NOTHING, np.inf, np.where(holds & has_task[:, None], -1, way))
        return np.where(state.mask[:, -1] & ~has_task, shown.shape[1], rank.argmin(axis=1))
