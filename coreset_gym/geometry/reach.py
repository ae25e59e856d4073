"""Where a team may be, and where each robot can get by itself."""

import math
from typing import Any, NamedTuple

import numpy as np

from coreset_gym.compiler.jit import inlined
from coreset_gym.geometry.distances import Axes, row_square

EVERYWHERE = 1e3  # a reach that spans any arena, in the frame's units


class Limits(NamedTuple):
    axes: Axes
    n_robots: int
    box: np.ndarray  # shared, (2, axes): the lower and upper corner of the space for robots
    speed: np.ndarray  # shared, (robots,)
    max_speed: float  # the greatest of them
    parts: Any  # the further limits as one part, or None: see `coverage.limits`
    room: int  # for edges, and for sides
    tolerance: float  # how far a constraint may ever be broken
    is_large: bool | None = None  # True where the edges are so many that Newton's method pays
    max_sweeps: int = 2000
    attempts: int = 4
    lenient: bool = False  # see `Constraints`


@inlined
def confine(
    limits: Limits,
    nodes: np.ndarray,
    robot: int,
    goals: np.ndarray,
    steps: float,
    moved: np.ndarray,
) -> None:
    """The point nearest to a robot's goal, among those in the box and within its reach.

    It is the move scaled and then clipped. What walls take from some axes, the others may use.
    """
    reach = min(limits.speed[np.uintp(robot)] * steps, EVERYWHERE) if steps < np.inf else EVERYWHERE
    square = row_square(limits.axes, goals, robot, nodes, robot)
    if square <= reach * reach:  # a branch of its own, since Dykstra's sweeps wait for this result
        _advance(limits, nodes, robot, goals, 1.0, moved)
        return
    share = reach / math.sqrt(square)
    for _ in range(len(limits.axes)):
        blocked, free = 0.0, 0.0
        for axis in range(len(limits.axes)):
            start, move = nodes[robot, axis], goals[robot, axis] - nodes[robot, axis]
            end = _inside(limits, axis, start + share * move)
            if end == start + share * move:
                free += move * move
            else:
                blocked += (end - start) ** 2
        if free == square or free == 0 or share == 1:
            break
        share = min(math.sqrt(max(reach * reach - blocked, 0) / free), 1)
    _advance(limits, nodes, robot, goals, share, moved)


@inlined
def _advance(
    limits: Limits,
    nodes: np.ndarray,
    robot: int,
    goals: np.ndarray,
    share: float,
    moved: np.ndarray,
) -> None:
    at = np.uintp(robot)
    for axis in range(len(limits.axes)):
        start = nodes[at, axis]
        moved[at, axis] = _inside(limits, axis, start + share * (goals[at, axis] - start))


@inlined
def _inside(limits: Limits, axis: int, value: float) -> float:
    return min(max(value, limits.box[0, axis]), limits.box[1, axis])
