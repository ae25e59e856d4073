"""The planner as a teacher, for policies that see clusters or only some of the tasks."""

import numpy as np

from coreset_baselines.allocation.planner import Planner
from coreset_baselines.allocation.routing.backlog import Backlog
from coreset_gym.allocation.state import NOBODY, SINGLETONS

_ITERATIONS = 20  # before each choice, and again for every two new tasks


class Teacher(Planner):
    """Revises its routes before every choice, and names the slot that holds the next stop."""

    patches = False

    def budget(self, backlog: Backlog, n_new: int) -> int:
        return _ITERATIONS * (1 + n_new // 2)

    def catch_up(self) -> None:
        """The last choice may not have served the planned stop."""
        self.rewind()
        for index in range(self.n_worlds):
            self.replan(index)

    def act(self, observations: np.ndarray) -> np.ndarray:
        state, worlds, n_slots = self.state, np.arange(self.n_worlds), self.problem.n_slots
        choices = self.choices(self.choosers())
        pairs = np.c_[np.maximum(choices, 0), state.shown]
        if state.method.kind != SINGLETONS:  # a drop-off stands for itself
            is_open = state.tasks["carrier"][worlds[:, None], pairs] == NOBODY
            pairs = np.where(is_open, ~state.places["cluster"][worlds[:, None], pairs], pairs)
        holds = (pairs[:, 1:] == pairs[:, :1]) & (choices >= 0)
        # Where that slot is not on show, the nearest stands in, and failing that any legal action.
        ranks = np.full(state.mask.shape, 1e9)
        ranks[:, :n_slots] = np.where(
            holds, -1, self.problem.layout.split(observations).slot_distance
        )
        errands = choices[:, 0] < 0
        ranks[errands, ~choices[errands, 0]] = -1
        return np.where(state.mask, ranks, np.inf).argmin(axis=1)
