"""Cords that tie a robot to another, or to a fixed point."""

from typing import Any, NamedTuple

import numpy as np

from coreset_gym.compiler.jit import kernel
from coreset_gym.core.batch import shared
from coreset_gym.coverage.layout import note_edge
from coreset_gym.coverage.limits.parts import convex, limit
from coreset_gym.geometry.constraints import EDGE, Constraints, require_within
from coreset_gym.geometry.reach import Limits


@convex
@limit
class Tethers(NamedTuple):
    edges: np.ndarray  # shared EDGE

    @staticmethod
    def new(problem: Any, n_worlds: int) -> Tethers:
        edges, anchor = [], problem.n_links + 1  # anchors follow the base station among the nodes
        for robot, other, length in problem.config.tethers:
            if isinstance(other, tuple):
                other, anchor = anchor, anchor + 1
            edges.append((robot, other, length / problem.frame.scale))
        return Tethers(shared(edges, EDGE))

    @kernel
    def constrain(self, constraints: Constraints) -> None:
        for edge in self.edges:
            require_within(constraints, edge.robot, edge.other, edge.length)

    @kernel
    def observe(
        self, limits: Limits, nodes: np.ndarray, robots: np.ndarray, observation: np.ndarray
    ) -> None:
        for edge in self.edges:
            robot, other = edge.robot, edge.other
            for _ in range(2 if other < limits.n_robots else 1):
                own = robots[robot]
                slack = note_edge(limits.axes, nodes, robot, other, edge.length, own)
                own.tether_slack = min(own.tether_slack, slack)
                robot, other = other, robot
