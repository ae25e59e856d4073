"""An objective and a limit that the product does not have, each written as its own would be."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from coreset_gym.compiler.jit import kernel, scratch
from coreset_gym.coverage.config import Limit
from coreset_gym.coverage.limits.parts import limit
from coreset_gym.coverage.objectives.parts import Nearest, measure, objective, total_weight
from coreset_gym.coverage.scenarios import Relay
from coreset_gym.geometry.constraints import NOBODY, require_side


@objective
class Ring(NamedTuple):
    """Each client wants its nearest robot at a polite distance, neither nearer nor farther."""

    nearest: Nearest

    @staticmethod
    def new(problem, n_worlds, n_points):
        return Ring(Nearest.new(n_worlds, n_points))

    @kernel
    def cost(self, demand, nodes, n_robots):
        measure(self.nearest, demand, nodes[:n_robots], None)
        total = 0.0
        for point, square in enumerate(self.nearest.squares):
            total += demand.weight[point] * abs(math.sqrt(square) * demand.scale - 20)
        return total / max(total_weight(demand), 1)


@limit
class Fence(NamedTuple):
    """No robot goes east of a line."""

    x: float

    @staticmethod
    def new(problem, n_worlds):
        return Fence(float(problem.frame.inward([problem.config.fence])[0]))

    @kernel
    def constrain(self, constraints):
        west = scratch(len(constraints.axes), np.float64)
        west[:] = 0
        west[0] = -1
        for robot in range(constraints.n_robots):
            require_side(constraints, robot, NOBODY, west, -self.x)


class Fenced(Relay):
    fence: Annotated[float | None, Limit(f"{__name__}:Fence")] = 40
