"""A percentile of the clients' distances to their nearest robots, as NumPy's `inverted_cdf`."""

import math
from typing import Any, NamedTuple

import numpy as np

from coreset_gym.compiler.jit import kernel, stage
from coreset_gym.coverage.objectives.parts import Demand, Nearest, measure, objective, total_weight
from coreset_gym.geometry.distances import bits, from_bits


@objective
class Percentile(NamedTuple):
    share: float
    nearest: Nearest

    @staticmethod
    def new(problem: Any, n_worlds: int, n_points: int) -> Percentile:
        share = float(problem.config.objective.removeprefix("p")) / 100
        return Percentile(share, Nearest.new(n_worlds, n_points))

    @kernel
    def cost(self, demand: Demand, nodes: np.ndarray, n_robots: int) -> float:
        measure(self.nearest, demand, nodes[:n_robots], None)
        square = quantile(self.nearest.squares, demand.weight, total_weight(demand), self.share, 0)
        return math.sqrt(np.float64(square)) * demand.scale


@stage
def quantile(
    values: np.ndarray, weight: np.ndarray, total: int, share: float, last_bit: int
) -> np.float32:
    """The least of some non-negative float32 values that has a share of the weight up to it.

    It is found bit by bit down to `last_bit`, in passes that vectorise and move no value.
    """
    wanted, found = max(math.ceil(total * share), 1), np.int32(0)
    for bit in range(30 if total else -1, last_bit - 1, -1):
        trial, below = np.int32(found | 1 << bit), np.int32(0)
        for i in range(len(values)):
            below = np.int32(below + (np.int32(weight[i]) if bits(values[i]) < trial else 0))
        found = trial if below < wanted else found
    return from_bits(found)
