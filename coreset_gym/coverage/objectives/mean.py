"""The mean distance from a client to its nearest robot."""

import math
from typing import Any, NamedTuple

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel, stage
from coreset_gym.coverage.objectives.parts import Demand, Nearest, Spare, measure, objective, smooth
from coreset_gym.geometry.distances import row_square

_FEW_PAIRS = 32  # up to here, setting vectorised loops up costs more than they save
_UNIT = 2.0**27  # sums in fixed point vectorise, and are the same in any order


@smooth
@objective
class Mean(NamedTuple):
    nearest: Nearest

    @staticmethod
    def new(problem: Any, n_worlds: int, n_points: int) -> Mean:
        return Mean(Nearest.new(n_worlds, n_points))

    @kernel
    def cost(self, demand: Demand, nodes: np.ndarray, n_robots: int) -> float:
        if len(demand.present) * n_robots <= _FEW_PAIRS:
            return _mean_of_few(demand, nodes[:n_robots]) * demand.scale
        measure(self.nearest, demand, nodes[:n_robots], None)
        return mean_root(self.nearest.squares, demand.weight) * demand.scale

    @kernel
    def costs_without(
        self, demand: Demand, nodes: np.ndarray, n_robots: int, spare: Spare, costs: np.ndarray
    ) -> None:
        nearest, total = spare.nearest, 0
        measure(nearest, demand, nodes[:n_robots], spare.seconds)
        costs[:] = 0
        for point, owner in enumerate(nearest.owners):
            if demand.present[point]:
                rise = math.sqrt(spare.seconds[point]) - math.sqrt(nearest.squares[point])
                costs[owner] += rise * demand.weight[point]
                total += demand.weight[point]
        mean = mean_root(nearest.squares, demand.weight)
        for robot in range(n_robots):
            costs[robot] = (mean + costs[robot] / max(total, 1)) * demand.scale


@inlined
def _mean_of_few(demand: Demand, robots: np.ndarray) -> float:
    total, count = 0.0, 0
    for point in range(len(demand.present)):
        least = np.inf
        for robot in range(len(robots)):
            least = min(least, row_square(demand.axes, demand.points.T, point, robots, robot))
        total += math.sqrt(least) * demand.weight[point] if demand.present[point] else 0.0
        count += demand.weight[point]
    return total / max(count, 1)


@stage
def mean_root(squares: np.ndarray, weight: np.ndarray) -> float:
    """The weighted mean of the distances with these squares, or 0 if there is no weight."""
    total, count = np.int64(0), np.int32(0)
    for i in range(len(squares)):
        distance = np.int32(np.sqrt(squares[i]) * np.float32(_UNIT))
        total += np.int64(distance) * np.int32(weight[i])
        count = np.int32(count + weight[i])
    return int(total) / _UNIT / max(int(count), 1)
