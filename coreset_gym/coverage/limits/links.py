"""A radio network that stays in one piece: no edge of its spanning tree outgrows a range.

The tree is held for a step, which makes the step convex, and then follows the robots.
"""

from typing import Any, NamedTuple

import numpy as np

from coreset_gym.compiler.jit import kernel
from coreset_gym.coverage.layout import note_edge
from coreset_gym.coverage.limits.parts import convex, limit
from coreset_gym.geometry.constraints import Constraints, require_within
from coreset_gym.geometry.reach import Limits
from coreset_gym.geometry.trees import spanning_tree


@convex
@limit
class Links(NamedTuple):
    reach: float
    parent: np.ndarray  # (links,) int, each robot's next node toward the root

    @staticmethod
    def new(problem: Any, n_worlds: int) -> Links:
        reach = problem.config.link_range / problem.frame.scale
        return Links(reach, np.zeros((n_worlds, problem.n_links), np.int64))

    @kernel
    def follow(self, limits: Limits, nodes: np.ndarray) -> None:
        spanning_tree(limits.axes, nodes, self.parent)

    @kernel
    def constrain(self, constraints: Constraints) -> None:
        for robot in range(len(self.parent)):
            require_within(constraints, robot, self.parent[robot], self.reach)

    @kernel
    def observe(
        self, limits: Limits, nodes: np.ndarray, robots: np.ndarray, observation: np.ndarray
    ) -> None:
        for child in range(len(self.parent)):
            robot, other = child, self.parent[child]
            for _ in range(2 if other < limits.n_robots else 1):
                own = robots[robot]
                slack = note_edge(limits.axes, nodes, robot, other, self.reach, own)
                own.link_slack = min(own.link_slack, slack)
                robot, other = other, robot
