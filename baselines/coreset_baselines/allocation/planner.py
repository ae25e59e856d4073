"""Ruin and recreate under simulated annealing as a baseline."""

from typing import Any

import numpy as np
from pydantic import Field

from coreset_baselines.allocation.planned import Planned
from coreset_baselines.allocation.posing import break_ties, require_linear_prices
from coreset_baselines.allocation.routing.annealing import anneal
from coreset_baselines.allocation.routing.backlog import Backlog, Solution
from coreset_gym.core.settings import Settings

_MOST = 1_600_000  # iterations in a default budget, unless that leaves too few for each task
_FEWEST_PER_TASK = 50
_PER_STREAM = 150_000  # iterations for all the plans of an episode in which tasks keep coming
_USUAL_ROUTE = 30  # stops


class Planner(Planned):
    """Tears out neighbouring tasks and puts them back, for the environment's own objective."""

    parks = True

    class Options(Settings):
        iterations: int | None = Field(
            None,
            ge=0,
            le=10**12,
            description="for a plan in which all tasks are new; a later plan gets the share of "
            "its tasks that are. By default it follows from the number of tasks",
        )

    def __init__(self, problem: Any, n_worlds: int, options: Any, seed: int) -> None:
        super().__init__(problem, n_worlds, options, seed)
        require_linear_prices(problem, "planner")

    def solve(self, backlog: Backlog, solution: Solution, n_new: int, stream: np.ndarray) -> int:
        backlog = break_ties(backlog)
        anneal(backlog, solution, self.budget(backlog, n_new), stream)
        return 0

    def budget(self, backlog: Backlog, n_new: int) -> int:
        """The iterations for one plan."""
        n_open, n_tasks = backlog.n_tasks, self.problem.n_tasks
        whole = self.options.iterations
        if whole is None:
            whole = default_budget(backlog)
            if n_open < n_tasks:
                whole = min(whole, n_open * max(_PER_STREAM // n_tasks, _FEWEST_PER_TASK))
        return whole * n_new // n_open


def default_budget(backlog: Backlog) -> int:
    """Iterations for a backlog that is planned once."""
    plain = min(40 * backlog.n_stops**2, max(_MOST, _FEWEST_PER_TASK * backlog.n_stops))
    if not (backlog.timed or backlog.pooled):
        return plain
    # An iteration then works out anew the times and loads of the routes that it changes.
    return int(plain / (4 * max(backlog.n_stops / len(backlog.robots) / _USUAL_ROUTE, 1)))
