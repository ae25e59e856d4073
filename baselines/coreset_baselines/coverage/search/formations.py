"""Placements of the team over some points, with no limit on speed.

A formation has the shape of a scene's `nodes`: a row per robot, then the fixed points.
"""

import math
from typing import NamedTuple

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel, scratch
from coreset_gym.coverage.problem import CoverageProblem
from coreset_gym.geometry.distances import Axes, bits, column_square, from_bits, row_square
from coreset_gym.geometry.nearest import find_nearest
from coreset_gym.geometry.sieve import sieve_room

FEW = 64  # robots, beyond which searches spread their quadratic parts over several steps
_PASSES = 4
_ROBOT_BITS = np.int32(1023)  # room for MAX_ROBOTS


class Workspace(NamedTuple):
    nearest: np.ndarray  # (slots,) int32: each point's square to its robot, who is in the low bits
    members: np.ndarray  # (slots,) int32
    weights: np.ndarray  # (slots,)
    room: int | None  # for `geometry.nearest`


def new_workspace(problem: CoverageProblem, n_worlds: int, n_points: int) -> Workspace:
    shape, room = (n_worlds, n_points), sieve_room(n_points, problem.n_robots, len(problem.axes))
    return Workspace(np.zeros(shape, np.int32), np.zeros(shape, np.int32), np.zeros(shape), room)


@inlined
def assign(axes: Axes, points: np.ndarray, robots: np.ndarray, work: Workspace) -> float:
    """Give each point to its nearest robot. Returns the largest distance."""
    return _assign(work.room, axes, points, robots, work.nearest)


@kernel
def _assign(
    room: int | None, axes: Axes, points: np.ndarray, robots: np.ndarray, nearest: np.ndarray
) -> float:
    if room is None:
        nearest[:] = bits(np.float32(np.inf))
        return attract(axes, points, robots, 0, nearest)
    present, squares = scratch(len(nearest), np.bool_), scratch(len(nearest), np.float32)
    present[:] = True
    find_nearest(axes, points, present, robots, room, nearest, squares, None)
    for point in range(len(nearest)):
        nearest[point] |= bits(squares[point]) & ~_ROBOT_BITS
    return distance_of(worst_key(nearest))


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
    improved = len(robots) <= FEW
    if not improved:
        _match_many(axes, robots, places)
    while improved:
        improved = False
        for i in range(len(robots)):
            for j in range(i):
                kept = _trip(axes, robots, i, places, i) + _trip(axes, robots, j, places, j)
                if _trip(axes, robots, i, places, j) + _trip(axes, robots, j, places, i) < kept:
                    for axis in range(len(axes)):
                        places[i, axis], places[j, axis] = places[j, axis], places[i, axis]
                    improved = True


@kernel
def _match_many(axes: Axes, robots: np.ndarray, places: np.ndarray) -> None:
    """As `match`, in a few vectorised passes: each robot makes the exchange that gains most."""
    count = len(robots)
    starts, ends = scratch((len(axes), count), np.float32), scratch((len(axes), count), np.float32)
    for axis in range(len(axes)):
        for i in range(count):
            starts[axis, i], ends[axis, i] = robots[i, axis], places[i, axis]
    for _ in range(_PASSES):
        n_exchanges = 0
        for i in range(count):
            own, best = column_square(axes, starts, i, ends, i) ** 2, np.int32(0)
            for j in range(count if own > 0 else 0):
                gain = own + column_square(axes, starts, j, ends, j) ** 2
                gain -= column_square(axes, ends, j, starts, i) ** 2
                gain -= column_square(axes, starts, j, ends, i) ** 2
                best = max(best, np.int32(np.int32(bits(gain) & ~_ROBOT_BITS) | np.int32(j)))
            j = robot_of(best)
            if best > _ROBOT_BITS and j != i:
                n_exchanges += 1
                for axis in range(len(axes)):
                    ends[axis, i], ends[axis, j] = ends[axis, j], ends[axis, i]
                    places[i, axis], places[j, axis] = places[j, axis], places[i, axis]
        if n_exchanges == 0:
            break


@inlined
def _trip(axes: Axes, robots: np.ndarray, robot: int, places: np.ndarray, place: int) -> float:
    return row_square(axes, robots, robot, places, place) ** 2
