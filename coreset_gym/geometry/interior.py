"""The tensions in a large team's tethers and links, by a primal-dual interior-point method.

Dykstra's method passes a pull on by one edge a sweep, so its work grows with the square of a
chain's length or worse. Newton's steps on a forest take linear time, and some twenty of them do
at any size. Edges that close a cycle, and all sides, are left to the sweeps that follow.
"""

import math

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel, scratch
from coreset_gym.core.batch import Record, record_type
from coreset_gym.geometry.constraints import NOBODY, Constraints
from coreset_gym.geometry.distances import copy_rows, row_square
from coreset_gym.geometry.forests import ROOT, Forest, grow_forest, solve_forest
from coreset_gym.geometry.reach import Limits

_MAX_ROUNDS = 80
_HOPELESS = 1e9  # a force that only limits in conflict reach

# A bound keeps a robot within `size` of the node `other` or, without one, `size` along an axis.
_BOUND = record_type(
    robot="i4",
    other="i4",
    axis="i4",  # of a wall of the box
    edge="i4",  # whose tension this is, or NOBODY
    side="f8",  # 1 for an upper wall, -1 for a lower one
    size="f8",
    value="f8",  # of the constraint's function, which must not be positive
    slack="f8",
    force="f8",
    slack_step="f8",
    force_step="f8",
)


@kernel
def find_tensions(
    limits: Limits, constraints: Constraints, request: np.ndarray, steps: float, tension: np.ndarray
) -> bool:
    """Set the tension in each listed edge, unless the method fails, and say whether it did so."""
    axes, k, d = limits.axes, limits.n_robots, len(limits.axes)
    nodes, edges = constraints.nodes, constraints.edges[: constraints.tally.n_edges]
    forest = Forest(scratch(k, np.int32), scratch(k, np.int32), scratch(k, np.int32))
    grow_forest(edges, forest)
    room = scratch(len(edges) + k * (1 + 2 * d), _BOUND)
    bounds = room[: _list_bounds(limits, nodes, edges, forest, steps, room)]
    places = scratch((len(nodes) + k, d), np.float64)  # the nodes, then where the robots began
    copy_rows(axes, nodes, places)
    copy_rows(axes, nodes[:k], places[len(nodes) :])
    normals, shifts = scratch((len(bounds), d), np.float64), scratch((k, d), np.float64)
    own, springs = scratch((k, d, d), np.float64), scratch((k, d, d), np.float64)

    scale = limits.tolerance
    for robot in range(k):
        scale = max(scale, math.sqrt(row_square(axes, nodes, robot, request, robot)))
    scale = max(scale, _measure(limits, bounds, places, normals, True))
    for bound in bounds:
        bound.slack, bound.force = max(-bound.value, scale), scale
    share = 0.0
    for _ in range(_MAX_ROUNDS):
        error, gap, most = _measure(limits, bounds, places, normals, False), 0.0, 0.0
        for bound in bounds:
            gap, most = gap + bound.slack * bound.force / len(bounds), max(most, bound.force)
        if most > _HOPELESS:
            break
        if max(error, math.sqrt(gap)) < limits.tolerance / 8:
            tension[: len(edges)] = 0
            for index, bound in enumerate(bounds):
                for axis in range(d if bound.edge != NOBODY else 0):
                    tension[bound.edge, axis] = bound.force * normals[index, axis]
            return True
        aim = max(gap * min(max((1 - share) ** 2, 0.05), 0.5), (limits.tolerance / 16) ** 2)
        for robot in range(k):
            for i in range(d):
                shifts[robot, i] = request[robot, i] - places[robot, i]
                for j in range(d):
                    own[robot, i, j], springs[robot, i, j] = i == j, 0.0
        for index, bound in enumerate(bounds):
            _add_bound(limits, forest, bound, normals[index], aim, own, springs, shifts)
        solve_forest(axes, forest, own, springs, shifts)
        share = _advance(limits, bounds, normals, aim, shifts, places)
    return False


@inlined
def _list_bounds(
    limits: Limits,
    nodes: np.ndarray,
    edges: np.ndarray,
    forest: Forest,
    steps: float,
    room: np.ndarray,
) -> int:
    k, count = limits.n_robots, 0
    for index, edge in enumerate(edges):
        is_held = edge.other >= k
        for end in (edge.robot, edge.other):
            is_held = is_held or (forest.parent[end] != ROOT and forest.edge[end] == index)
        if is_held:
            _ball(
                room[count], edge.robot, edge.other, max(edge.length, limits.tolerance / 2), index
            )
            count += 1
    for robot in range(k):
        reach = max(limits.speed[robot] * steps, limits.tolerance / 2) if steps < np.inf else np.inf
        if reach < np.inf:
            _ball(room[count], robot, len(nodes) + robot, reach, NOBODY)
            count += 1
        for wall in range(2 * len(limits.axes)):
            axis, side = wall // 2, 2.0 * (wall % 2) - 1
            if abs(limits.box[wall % 2, axis] - nodes[robot, axis]) <= reach:
                bound, size = room[count], side * limits.box[wall % 2, axis] + limits.tolerance / 8
                _ball(bound, robot, NOBODY, size, NOBODY)
                bound.axis, bound.side, count = axis, side, count + 1
    return count


@inlined
def _ball(bound: Record, robot: int, other: int, size: float, edge: int) -> None:
    bound.robot, bound.other, bound.size, bound.edge = robot, other, size, edge


@kernel
def _measure(
    limits: Limits, bounds: np.ndarray, places: np.ndarray, normals: np.ndarray, plain: bool
) -> float:
    """Set each bound's value and gradient. Returns the largest value or, unless `plain`, the
    largest error of a slack. A ball's function is (distance squared - size squared) / (2 size)."""
    error = 0.0
    for index, bound in enumerate(bounds):
        if bound.other == NOBODY:
            normals[index] = 0
            normals[index, bound.axis] = bound.side
            bound.value = bound.side * places[bound.robot, bound.axis] - bound.size
            excess = bound.value
        else:
            square = row_square(limits.axes, places, bound.robot, places, bound.other)
            for axis in range(len(limits.axes)):
                offset = places[bound.robot, axis] - places[bound.other, axis]
                normals[index, axis] = offset / bound.size
            bound.value = (square / bound.size - bound.size) / 2
            excess = math.sqrt(square) - bound.size if plain else 0.0
        error = max(error, excess if plain else abs(bound.value + bound.slack))
    return error


@inlined
def _add_bound(
    limits: Limits,
    forest: Forest,
    bound: Record,
    normal: np.ndarray,
    aim: float,
    own: np.ndarray,
    springs: np.ndarray,
    forces: np.ndarray,
) -> None:
    robot, other = bound.robot, bound.other
    is_spring = 0 <= other < limits.n_robots
    stiffness, curvature = (
        bound.force / bound.slack,
        0.0 if other == NOBODY else bound.force / bound.size,
    )
    push = aim / bound.slack + stiffness * (bound.value + bound.slack)
    matrix = springs[robot if forest.parent[robot] == other else other] if is_spring else own[robot]
    for i in range(len(limits.axes)):
        forces[robot, i] -= push * normal[i]
        if is_spring:
            forces[other, i] += push * normal[i]
        matrix[i, i] += curvature
        for j in range(len(limits.axes)):
            matrix[i, j] += stiffness * normal[i] * normal[j]


@kernel
def _advance(
    limits: Limits,
    bounds: np.ndarray,
    normals: np.ndarray,
    aim: float,
    shifts: np.ndarray,
    places: np.ndarray,
) -> float:
    """Take as much of Newton's step as keeps slacks and forces positive. Returns that share."""
    share = 1.0
    for index, bound in enumerate(bounds):
        bound.slack_step = -bound.value - bound.slack
        for axis in range(len(limits.axes)):
            away = shifts[bound.other, axis] if 0 <= bound.other < limits.n_robots else 0.0
            bound.slack_step -= normals[index, axis] * (shifts[bound.robot, axis] - away)
        bound.force_step = (aim - bound.force * bound.slack_step) / bound.slack - bound.force
        if share * bound.slack_step < -0.99 * bound.slack:
            share = -0.99 * bound.slack / bound.slack_step
        if share * bound.force_step < -0.99 * bound.force:
            share = -0.99 * bound.force / bound.force_step
    for bound in bounds:
        bound.slack += share * bound.slack_step
        bound.force += share * bound.force_step
    for robot in range(limits.n_robots):
        for axis in range(len(limits.axes)):
            places[robot, axis] += share * shifts[robot, axis]
    return share
