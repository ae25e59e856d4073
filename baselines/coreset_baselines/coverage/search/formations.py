"""Placements of the team over some points, with no limit on speed.

A formation has the shape of a scene's `nodes`: a row per robot, then the fixed points.
"""

import math
from typing import NamedTuple

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel, scratch
from coreset_gym.geometry.distances import Axes, bits, column_square, from_bits, row_square

_ROBOT_BITS = np.int32(1023)  # room for MAX_ROBOTS


class Workspace(NamedTuple):
    nearest: np.ndarray  # (slots,) int32: each point's square to its robot, who is in the low bits
    members: np.ndarray  # (slots,) int32
    weights: np.ndarray  # (slots,)


def new_workspace(shape: tuple[int, ...]) -> Workspace:
    return Workspace(np.zeros(shape, np.int32), np.zeros(shape, np.int32), np.zeros(shape))


@kernel
def assign(axes: Axes, points: np.ndarray, robots: np.ndarray, nearest: np.ndarray) -> float:
    """Give each point to its nearest robot. Returns the largest distance."""
    nearest[:] = bits(np.float32(np.inf))
    return attract(axes, points, robots, 0, nearest)


@inlined
def attract(
    axes: Axes, points: np.ndarray, robots: np.ndarray, start: int, nearest: np.ndarray
) -> float:
    """As `assign`, where the robots before `start` have their points already."""
    centre = scratch((len(axes), 1), np.float32)
    for robot in range(start, len(robots)):
        for axis in range(len(axes)):
            centre[axis, 0] = robots[robot, axis]
        for point in range(len(nearest)):
            square = np.int32(bits(column_square(axes, points, point, centre, 0)) & ~_ROBOT_BITS)
            nearest[point] = min(nearest[point], np.int32(square | np.int32(robot)))
    return distance_of(worst_key(nearest))


@inlined
def worst_key(nearest: np.ndarray) -> np.int32:
    top = np.int32(0)
    for point in range(len(nearest)):
        top = max(top, nearest[point])
    return top


@inlined
def robot_of(key: np.int32) -> int:
    return int(key & _ROBOT_BITS)


@inlined
def distance_of(key: np.int32) -> float:
    return math.sqrt(from_bits(np.int32(key & ~_ROBOT_BITS)))


@inlined
def worst_point(nearest: np.ndarray) -> int:
    top, worst = worst_key(nearest), np.int32(len(nearest))
    for point in range(len(nearest)):
        worst = min(worst, np.int32(point if nearest[point] == top else len(nearest)))
    return int(worst)


@kernel
def spread(
    axes: Axes, points: np.ndarray, first: int, robots: np.ndarray, nearest: np.ndarray
) -> None:
    """Put the robots on points, farthest-first (Gonzalez 1985)."""
    nearest[:] = bits(np.float32(np.inf))
    for robot in range(len(robots)):
        point = worst_point(nearest) if robot else first
        for axis in range(len(axes)):
            robots[robot, axis] = points[axis, point]
        attract(axes, points, robots[: robot + 1], robot, nearest)


@kernel
def match(axes: Axes, robots: np.ndarray, places: np.ndarray) -> None:
    """Exchange places between pairs of robots for as long as that shortens the longer trips."""
    improved = True
    while improved:
        improved = False
        for i in range(len(robots)):
            for j in range(i):
                kept = _trip(axes, robots, i, places, i) + _trip(axes, robots, j, places, j)
                if _trip(axes, robots, i, places, j) + _trip(axes, robots, j, places, i) < kept:
                    for axis in range(len(axes)):
                        places[i, axis], places[j, axis] = places[j, axis], places[i, axis]
                    improved = True


@inlined
def _trip(axes: Axes, robots: np.ndarray, robot: int, places: np.ndarray, place: int) -> float:
    return row_square(axes, robots, robot, places, place) ** 2
