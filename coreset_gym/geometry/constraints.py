"""The convex set in which a team must end its step, as limits state it.

Nodes are the robots followed by fixed points, the base station first. An edge keeps two nodes
within a length. A side keeps a robot, or the offset between two, in a half-space. Of the sides
only those that a candidate move breaks are listed, since most never matter.
"""

import math
from typing import NamedTuple

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel
from coreset_gym.core.batch import Record, record_type
from coreset_gym.geometry.distances import Axes, row_square

NOBODY = -1

EDGE = record_type(robot="i4", other="i4", length="f8")
SIDE = record_type(robot="i4", other="i4", bound="f8", force="f8", previous="i8")
TALLY = record_type(
    n_edges="i8",
    n_sides="i8",
    is_first="?",  # this is the first survey, which lists the edges
    excess="f8",  # the most by which the candidate breaks any of them
    safe_share="f8",  # of the move, within which every side holds
)


class Constraints(NamedTuple):
    axes: Axes
    n_robots: int
    tolerance: float
    lenient: bool  # what the present places break already may stay as broken as it is
    nodes: np.ndarray  # (nodes, axes), the present places
    moved: np.ndarray  # (nodes, axes), the candidate
    tally: Record
    edges: np.ndarray  # EDGE
    sides: np.ndarray  # SIDE
    normals: np.ndarray  # (sides, axes)
    latest: np.ndarray  # (robots,) each one's last side, which leads to its `previous` one


@inlined
def require_within(constraints: Constraints, robot: int, other: int, length: float) -> None:
    """Keep a robot within a length of another node."""
    axes, tally, moved = constraints.axes, constraints.tally, constraints.moved
    if constraints.lenient:
        nodes = constraints.nodes
        length = max(length, math.sqrt(row_square(axes, nodes, robot, nodes, other)))
    square = row_square(axes, moved, robot, moved, other)
    if square > length * length:
        tally.excess = max(tally.excess, math.sqrt(square) - length)
    if tally.is_first:
        edge = constraints.edges[tally.n_edges]
        edge.robot, edge.other, edge.length = robot, other, length
        tally.n_edges += 1


@kernel
def require_side(
    constraints: Constraints, robot: int, other: int, normal: np.ndarray, bound: float
) -> None:
    """Keep `normal . (robot - other) >= bound`, for a unit normal. `other` may be NOBODY.

    If the present places keep it too, so does every point of the straight move.
    """
    axes, tally, tolerance = constraints.axes, constraints.tally, constraints.tolerance
    bound += 2 * tolerance  # so that what the solver leaves is still on the right side
    before = height(axes, constraints.nodes, robot, other, normal)
    after = height(axes, constraints.moved, robot, other, normal)
    bound = min(bound, before) if constraints.lenient else bound
    tally.excess = max(tally.excess, bound - after)
    if bound - after <= tolerance:
        return
    if after < before:
        room = max(before - bound + tolerance, 0.0)
        tally.safe_share = min(tally.safe_share, room / (before - after))
    index = constraints.latest[robot]
    while index != NOBODY and not _is_listed_at(constraints, index, other, normal, bound):
        index = constraints.sides[index].previous
    if index == NOBODY and tally.n_sides < len(constraints.sides):
        side = constraints.sides[tally.n_sides]
        side.robot, side.other, side.bound, side.force = robot, other, bound, 0.0
        side.previous, constraints.latest[robot] = constraints.latest[robot], tally.n_sides
        for axis in range(len(axes)):
            constraints.normals[tally.n_sides, axis] = normal[axis]
        tally.n_sides += 1


@inlined
def height(axes: Axes, nodes: np.ndarray, robot: int, other: int, normal: np.ndarray) -> float:
    total = 0.0
    for axis in range(len(axes)):
        base = 0.0 if other == NOBODY else nodes[np.uintp(other), axis]
        total += normal[axis] * (nodes[np.uintp(robot), axis] - base)
    return total


@inlined
def stride(constraints: Constraints, robot: int) -> float:
    """The length of a robot's candidate move. Nothing farther away can be in its way."""
    square = row_square(constraints.axes, constraints.nodes, robot, constraints.moved, robot)
    return math.sqrt(square) + 2 * constraints.tolerance


@inlined
def _is_listed_at(
    constraints: Constraints, index: int, other: int, normal: np.ndarray, bound: float
) -> bool:
    is_same = constraints.sides[index].other == other and constraints.sides[index].bound == bound
    for axis in range(len(constraints.axes)):
        is_same &= constraints.normals[index, axis] == normal[axis]
    return is_same
