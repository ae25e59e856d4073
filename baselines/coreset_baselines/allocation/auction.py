"""The sequential single-item auction as a baseline."""

from typing import Any, Literal

import numpy as np
from pydantic import Field

from coreset_baselines.allocation.planned import Planned
from coreset_baselines.allocation.posing import break_ties, require_linear_prices
from coreset_baselines.allocation.routing.backlog import Backlog, Solution, is_timed
from coreset_gym.allocation.state import NOBODY
from coreset_gym.core.settings import Settings


class Auction(Planned):
    """Robots bid for one task a round, at the cheapest place in their routes."""

    talks = parks = True

    class Options(Settings):
        rule: Literal["sum", "max", "cost"] | None = Field(
            None,
            description="bid the added distance, the new finishing time, or the added cost; by "
            "default the one that suits the objective",
        )
        resell: bool = Field(
            True, description="whether news puts all open tasks on sale, or only the unowned"
        )

    def __init__(self, problem: Any, n_worlds: int, options: Any, seed: int) -> None:
        super().__init__(problem, n_worlds, options, seed)
        self._rule = options.rule or _suitable_rule(problem)
        if self._rule == "cost":
            require_linear_prices(problem, "auction")

    def solve(self, backlog: Backlog, solution: Solution, n_new: int, stream: np.ndarray) -> int:
        if self.options.resell:
            solution.robot[:] = NOBODY
        return self.patch(backlog, solution)

    def patch(self, backlog: Backlog, solution: Solution) -> int:
        if self._rule == "cost":
            return super().patch(break_ties(backlog), solution)
        backlog.stops["rate"] = backlog.stops["penalty"] = 0
        by_finish = float(self._rule == "max")
        weights: dict[str, Any] = {"per_makespan": by_finish, "per_distance": 1 - by_finish}
        return super().patch(backlog._replace(timed=is_timed(backlog.stops), **weights), solution)


def _suitable_rule(problem: Any) -> str:
    weights, speed = problem.weights, problem.fleet["speed"].max()
    if problem.separate_stops or weights.keys() - {"makespan", "distance", "waiting"}:
        return "cost"
    of_time = max(weights.get("makespan", 0), weights.get("waiting", 0) / max(problem.n_tasks, 1))
    return "sum" if weights.get("distance", 0) >= of_time / speed else "max"
