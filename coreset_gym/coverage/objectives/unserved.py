"""The share of clients with no robot within `service_range`."""

from typing import Any, NamedTuple

import numpy as np

from coreset_gym.compiler.jit import kernel
from coreset_gym.coverage.objectives.parts import (
    Demand,
    Nearest,
    Spare,
    measure,
    objective,
    total_weight,
)


@objective
class Unserved(NamedTuple):
    limit: np.float32  # the square of the range
    nearest: Nearest

    @staticmethod
    def new(problem: Any, n_worlds: int, n_points: int) -> Unserved:
        if problem.config.service_range is None:
            raise ValueError("objective='unserved' needs a service_range.")
        reach = min(problem.config.service_range / problem.frame.scale, 1e9)
        return Unserved(np.float32(reach**2), Nearest.new(n_worlds, n_points))

    @staticmethod
    def reward_scale(problem: Any) -> float:
        return 5.0

    @staticmethod
    def vacant_cost(problem: Any) -> float:
        return 1.0

    @kernel
    def cost(self, demand: Demand, nodes: np.ndarray, n_robots: int) -> float:
        measure(self.nearest, demand, nodes[:n_robots], None)
        squares, missed = self.nearest.squares, np.int32(0)
        for i in range(len(squares)):
            missed = np.int32(missed + np.int32(demand.weight[i]) * (squares[i] > self.limit))
        return int(missed) / max(total_weight(demand), 1)

    @kernel
    def costs_without(
        self, demand: Demand, nodes: np.ndarray, n_robots: int, spare: Spare, costs: np.ndarray
    ) -> None:
        measure(spare.nearest, demand, nodes[:n_robots], spare.seconds)
        costs[:], total = self.cost(demand, nodes, n_robots), max(total_weight(demand), 1)
        for point, owner in enumerate(spare.nearest.owners):
            if spare.nearest.squares[point] <= self.limit < spare.seconds[point]:
                costs[owner] += demand.weight[point] / total
