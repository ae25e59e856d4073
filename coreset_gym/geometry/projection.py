"""The feasible move of a team that is nearest to a requested one.

Nodes are the robots followed by fixed points, the base station first. Tethers and radio links are
both edges between nodes with a greatest length, so for one step the feasible set is convex.
"""

import math
from typing import NamedTuple

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel, scratch
from coreset_gym.geometry.distances import Axes, copy_rows, row_square

_OVER_RELAXATION = 1.3


class Limits(NamedTuple):
    axes: Axes
    n_robots: int
    box: np.ndarray  # (2, axes): the lower and upper corner of the space for robots
    tether_ends: np.ndarray  # (tethers, 2) int: a robot, and any node
    tether_length: np.ndarray  # (tethers,)
    link_range: float  # infinite without radio links
    max_speed: float
    tolerance: float  # how far an edge may ever be overstretched
    max_sweeps: int = 2000
    attempts: int = 4


@inlined
def count_edges(limits: Limits, parent: np.ndarray) -> int:
    return len(limits.tether_length) + (len(parent) if limits.link_range < np.inf else 0)


@inlined
def edge(limits: Limits, parent: np.ndarray, index: int) -> tuple[int, int, float]:
    """The robot, the other node and the greatest length of a tether or, after those, a link."""
    if index < len(limits.tether_length):
        ends = limits.tether_ends
        return ends[index, 0], ends[index, 1], limits.tether_length[index]
    robot = index - len(limits.tether_length)
    return robot, parent[robot], limits.link_range


@inlined
def project(
    limits: Limits, nodes: np.ndarray, parent: np.ndarray, request: np.ndarray, reach: float
) -> None:
    """Move the robots among `nodes`, by `reach` at most, as near to `request` as is feasible."""
    if count_edges(limits, parent):
        _project_together(limits, nodes, parent, request, reach)
    else:
        for robot in range(limits.n_robots):
            _confine(limits, nodes, robot, request, reach, nodes)


@kernel
def _project_together(
    limits: Limits, nodes: np.ndarray, parent: np.ndarray, request: np.ndarray, reach: float
) -> None:
    moved = scratch(nodes.shape, np.float64)
    wanted = scratch(request.shape, np.float64)
    copy_rows(limits.axes, request, wanted)
    # A nearly rigid web converges slowly, though it ends up close. From there it converges at once.
    for _ in range(limits.attempts):
        if approach(limits, nodes, parent, wanted, reach, moved) <= limits.tolerance:
            break
        copy_rows(limits.axes, moved[: len(wanted)], wanted)
    else:
        _shorten(limits, nodes, parent, moved)
    copy_rows(limits.axes, moved, nodes)


@kernel
def approach(
    limits: Limits,
    nodes: np.ndarray,
    parent: np.ndarray,
    request: np.ndarray,
    reach: float,
    moved: np.ndarray,
) -> float:
    """Dykstra's method. Speed and box hold exactly; returns how far an edge is overstretched."""
    axes = limits.axes
    n_edges = count_edges(limits, parent)
    pulled = scratch(nodes.shape, np.float64)  # the request, less the tension in the edges
    tension = scratch((n_edges, len(axes)), np.float64)
    tension[:] = 0
    pull = scratch(len(axes), np.float64)
    copy_rows(axes, nodes, moved)
    copy_rows(axes, nodes, pulled)
    copy_rows(axes, request, pulled)
    for robot in range(limits.n_robots):
        _confine(limits, nodes, robot, pulled, reach, moved)
    excess = overstretch(limits, moved, parent)
    if excess <= limits.tolerance:
        return excess
    for _ in range(limits.max_sweeps):
        change = 0.0
        for index in range(n_edges):
            robot, other, length = edge(limits, parent, index)
            stiffness = _OVER_RELAXATION / (2 if other < limits.n_robots else 1)
            shift = _tighten(axes, moved, robot, other, length, stiffness, tension[index], pull)
            if shift > 0:
                change = max(change, shift)
                for axis in range(len(axes)):
                    pulled[np.uintp(robot), axis] -= pull[axis]
                _confine(limits, nodes, robot, pulled, reach, moved)
                if other < limits.n_robots:
                    for axis in range(len(axes)):
                        pulled[np.uintp(other), axis] += pull[axis]
                    _confine(limits, nodes, other, pulled, reach, moved)
        if change < limits.tolerance / 4:
            break
    return overstretch(limits, moved, parent)


@kernel
def overstretch(limits: Limits, nodes: np.ndarray, parent: np.ndarray) -> float:
    """The most by which any tether or link exceeds its length, or 0."""
    excess = 0.0
    for index in range(count_edges(limits, parent)):
        robot, other, length = edge(limits, parent, index)
        gap = row_square(limits.axes, nodes, robot, nodes, other)
        if gap > length * length:
            excess = max(excess, math.sqrt(gap) - length)
    return excess


@inlined
def _tighten(
    axes: Axes,
    moved: np.ndarray,
    robot: int,
    other: int,
    length: float,
    stiffness: float,
    tension: np.ndarray,
    pull: np.ndarray,
) -> float:
    """One proximal step on the tension in an edge. `pull` gets the change; returns its size."""
    gap = 0.0
    for axis in range(len(axes)):
        offset = moved[np.uintp(robot), axis] - moved[np.uintp(other), axis]
        pull[axis] = stiffness * offset + tension[axis]
        gap += pull[axis] ** 2
    slack = stiffness * length
    share = 1 - slack / math.sqrt(gap) if gap > slack * slack else 0.0
    change = 0.0
    for axis in range(len(axes)):
        wanted = share * pull[axis]
        pull[axis], tension[axis] = wanted - tension[axis], wanted
        change = max(change, abs(pull[axis]))
    return change


@inlined
def _confine(
    limits: Limits,
    nodes: np.ndarray,
    robot: int,
    goals: np.ndarray,
    reach: float,
    moved: np.ndarray,
) -> None:
    """The point nearest to a robot's goal, among those in the box and within its reach.

    It is the move scaled and then clipped. What walls take from some axes, the others may use.
    """
    gap = row_square(limits.axes, goals, robot, nodes, robot)
    if gap <= reach * reach:  # a branch of its own, since Dykstra's sweeps wait for this result
        _advance(limits, nodes, robot, goals, 1.0, moved)
        return
    share = reach / math.sqrt(gap)
    for _ in range(len(limits.axes)):
        blocked, free = 0.0, 0.0
        for axis in range(len(limits.axes)):
            start, move = nodes[robot, axis], goals[robot, axis] - nodes[robot, axis]
            end = _inside(limits, axis, start + share * move)
            if end == start + share * move:
                free += move * move
            else:
                blocked += (end - start) ** 2
        if free == gap or free == 0 or share == 1:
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


@kernel
def _shorten(limits: Limits, nodes: np.ndarray, parent: np.ndarray, moved: np.ndarray) -> None:
    """Scale the whole move back until every edge holds. Standing still always does."""
    axes, share = limits.axes, 1.0
    for index in range(count_edges(limits, parent)):
        robot, other, length = edge(limits, parent, index)
        before = row_square(axes, nodes, robot, nodes, other)
        room = max((length + limits.tolerance) ** 2 - before, 0)
        if row_square(axes, moved, robot, moved, other) > before + room:
            speed, outward = 0.0, 0.0
            for axis in range(len(axes)):
                offset = nodes[robot, axis] - nodes[other, axis]
                change = moved[robot, axis] - moved[other, axis] - offset
                speed += change * change
                outward += change * offset
            share = min(share, (math.sqrt(outward * outward + speed * room) - outward) / speed)
    for robot in range(limits.n_robots):
        for axis in range(len(axes)):
            start = nodes[robot, axis]
            moved[robot, axis] = start + share * (moved[robot, axis] - start)
