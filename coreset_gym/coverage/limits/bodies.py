"""Robots are balls that never overlap: each pair stays on its sides of the plane between them."""

import math
from typing import Any, NamedTuple

import numpy as np

from coreset_gym.compiler.jit import inlined, merged, scratch
from coreset_gym.coverage.limits.parts import limit
from coreset_gym.geometry.constraints import Constraints, require_side, stride
from coreset_gym.geometry.distances import row_square
from coreset_gym.geometry.grid import build_grid, find_within, grid_room

_FEW = 32  # robots, among whom trying every pair beats a grid


@limit
class Bodies(NamedTuple):
    diameter: float
    room: int | None  # for a grid, in a large team

    @staticmethod
    def new(problem: Any, n_worlds: int) -> Bodies:
        room = grid_room(problem.n_robots) if problem.n_robots > _FEW else None
        return Bodies(2 * problem.config.robot_radius / problem.frame.scale, room)

    @merged
    def constrain(self, constraints: Constraints) -> None:
        _separate_all(self.room, self.diameter, constraints)


@inlined
def _separate_all(room: int | None, diameter: float, constraints: Constraints) -> None:
    n_robots, normal = constraints.n_robots, scratch(len(constraints.axes), np.float64)
    if room is None:
        for robot in range(n_robots):
            for other in range(robot):
                _separate(constraints, robot, other, diameter, normal)
    else:
        places, near = constraints.nodes[:n_robots].T, scratch(n_robots, np.int32)
        grid = build_grid(places, None, diameter, scratch(room, np.int32))
        for one in range(n_robots):  # of two that meet, the one that moves farther finds the other
            reach = diameter + 2 * stride(constraints, one)
            count = find_within(constraints.axes, grid, places, constraints.nodes[one], reach, near)
            for other in near[:count]:
                if other != one:
                    _separate(constraints, max(one, other), min(one, other), diameter, normal)


@inlined
def _separate(
    constraints: Constraints, robot: int, other: int, diameter: float, normal: np.ndarray
) -> None:
    axes, nodes, moved = constraints.axes, constraints.nodes, constraints.moved
    square, along = row_square(axes, nodes, robot, nodes, other), 0.0
    for axis in range(len(axes)):
        normal[axis] = nodes[np.uintp(robot), axis] - nodes[np.uintp(other), axis]
        along += normal[axis] * (moved[np.uintp(robot), axis] - moved[np.uintp(other), axis])
    if along > 0 and along * along > square * (diameter + 2 * constraints.tolerance) ** 2:
        return
    if square == 0:  # only a placement that is being searched for or measured has such a pair
        normal[0], normal[1], square = math.cos(robot), math.sin(robot), 1.0
    for axis in range(len(axes)):
        normal[axis] /= math.sqrt(square)
    require_side(constraints, robot, other, normal, diameter)
