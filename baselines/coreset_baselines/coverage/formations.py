"""Placements of the team over some points, with no limit on speed.

A formation has the shape of a scene's `nodes`: a row per robot, then the fixed points.
"""

import math
from typing import NamedTuple

import numpy as np

from coreset_baselines.coverage.controller import Scene, has_edges
from coreset_gym.compiler.jit import inlined, kernel, scratch
from coreset_gym.coverage.limits import EVERYWHERE
from coreset_gym.geometry.balls import enclose
from coreset_gym.geometry.distances import (
    Axes,
    bits,
    column_square,
    copy_rows,
    from_bits,
    row_square,
)
from coreset_gym.geometry.projection import Limits, approach, overstretch
from coreset_gym.geometry.trees import spanning_tree

_ROBOT_BITS = np.int32(1023)  # room for MAX_ROBOTS
_FINE, _COARSE = 0.01, 0.2  # how far a ball's squared radius may be above the least
_CENTRING_ROUNDS = 6
_SQUEEZES = 24
_FIRST_SQUEEZE, _LAST_SQUEEZE = 0.15, 0.004


class Workspace(NamedTuple):
    nearest: np.ndarray  # (slots,) int32: each point's gap to its robot, who is in the low bits
    members: np.ndarray  # (slots,) int32
    weights: np.ndarray  # (slots,)


def new_workspace(scene: Scene) -> Workspace:
    shape = scene.present.shape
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
            gap = np.int32(bits(column_square(axes, points, point, centre, 0)) & ~_ROBOT_BITS)
            nearest[point] = min(nearest[point], np.int32(gap | np.int32(robot)))
    return distance_of(_worst_key(nearest))


@inlined
def _worst_key(nearest: np.ndarray) -> np.int32:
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
    top, worst = _worst_key(nearest), np.int32(len(nearest))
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


@inlined
def is_coupled(scene: Scene) -> bool:
    """Whether one robot's best place depends on where the others are, beyond sharing points."""
    return scene.connected or has_edges(scene.limits)


@kernel
def propose(
    scene: Scene, work: Workspace, points: np.ndarray, variant: int, formation: np.ndarray
) -> float:
    """Replace a formation by a rough fresh one, with robots matched to places near their old ones.

    The variant says where farthest-first starts, and how many robots are kept back as relays.
    Returns the cover radius, which takes no account of tethers or links.
    """
    axes, n_robots = scene.limits.axes, scene.limits.n_robots
    before = scratch((n_robots, len(axes)), np.float64)
    copy_rows(axes, formation[:n_robots], before)
    networked = scene.connected or scene.limits.link_range < np.inf
    n_serving = n_robots - (variant % (n_robots // 2 + 1) if networked else 0)
    spread(axes, points, variant % points.shape[1], formation[:n_serving], work.nearest)
    radius = _centre(scene.limits, work, points, formation[:n_serving], _COARSE)
    if n_serving < n_robots:
        _add_relays(axes, formation, n_serving, n_robots, len(scene.parent))
    match(axes, before, formation)
    return radius


@kernel
def refine(scene: Scene, work: Workspace, points: np.ndarray, formation: np.ndarray) -> float:
    """Improve a formation locally, under the limits. Returns its cost."""
    if is_coupled(scene):
        return _squeeze(scene, work, points, formation)
    robots = formation[: scene.limits.n_robots]
    assign(scene.limits.axes, points, robots, work.nearest)
    return _centre(scene.limits, work, points, robots, _FINE)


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


@kernel
def _centre(
    limits: Limits, work: Workspace, points: np.ndarray, robots: np.ndarray, slack: float
) -> float:
    """Centre each robot on the points assigned to it, and assign again. Returns the radius."""
    axes, nearest = limits.axes, work.nearest
    ends = scratch(len(robots) + 1, np.int64)
    radius, unsettled = distance_of(_worst_key(nearest)), -1
    for _ in range(_CENTRING_ROUNDS):
        _sort_by_robot(nearest, ends, work.members)
        spare = True
        for robot in range(len(robots)):
            members, place = work.members[ends[robot] : ends[robot + 1]], robots[robot]
            if len(members) and unsettled & _bit(robot):
                enclose(axes, points, members, work.weights, slack, place)
            elif len(members) == 0 and spare:  # one idle robot a round goes to the worst point
                point, spare = worst_point(nearest), False
                for axis in range(len(axes)):
                    place[axis] = points[axis, point]
            for axis in range(len(axes)):
                place[axis] = min(max(place[axis], limits.box[0, axis]), limits.box[1, axis])
        for point in range(len(nearest)):
            work.members[point] = robot_of(nearest[point])
        before, radius = radius, assign(axes, points, robots, nearest)
        if radius >= 0.97 * before:
            break
        unsettled = 0
        for point in range(len(nearest)):
            old, new = work.members[point], robot_of(nearest[point])
            unsettled |= _bit(old) ^ _bit(new) if len(robots) < 64 else -1
        if not unsettled and spare:
            break
    return radius


@inlined
def _bit(robot: int) -> int:
    return 1 << (robot & 63)


@inlined
def _sort_by_robot(nearest: np.ndarray, ends: np.ndarray, members: np.ndarray) -> None:
    """Afterwards robot i's points are `members[ends[i] : ends[i + 1]]`."""
    ends[:] = 0
    for key in nearest:
        ends[robot_of(key)] += 1
    for robot in range(1, len(ends)):
        ends[robot] += ends[robot - 1]
    for point in range(len(nearest)):
        robot = robot_of(nearest[point])
        ends[robot] -= 1
        members[np.uintp(ends[robot])] = point


@kernel
def _add_relays(axes: Axes, nodes: np.ndarray, start: int, n_robots: int, n_links: int) -> None:
    """Put each robot from `start` on in the middle of what is then the longest link."""
    parent = scratch(n_links, np.int64)
    for relay in range(start, n_robots):
        for axis in range(len(axes)):
            nodes[relay, axis] = nodes[0, axis]
    for relay in range(start, n_robots):
        longest = spanning_tree(axes, nodes, parent)
        for child in range(n_links):
            if math.sqrt(row_square(axes, nodes, child, nodes, parent[child])) == longest:
                for axis in range(len(axes)):
                    nodes[relay, axis] = (nodes[child, axis] + nodes[parent[child], axis]) / 2
                break


@kernel
def _squeeze(scene: Scene, work: Workspace, points: np.ndarray, formation: np.ndarray) -> float:
    """Ask for a cost a little below the present one, by ever less, and keep the best attempt.

    Robots reach for their farthest points, and the limits pull them back. Under the connected
    objective the cost asked for is one more limit on the links.
    """
    limits, axes = scene.limits, scene.limits.axes
    trial = scratch(formation.shape, np.float64)
    request = scratch((limits.n_robots, len(axes)), np.float64)
    parent = scratch(len(scene.parent), np.int64)
    copy_rows(axes, formation, trial)
    best, squeeze = np.inf, _FIRST_SQUEEZE
    for _ in range(_SQUEEZES):
        longest_link = spanning_tree(axes, trial, parent)
        cost = assign(axes, points, trial[: limits.n_robots], work.nearest)
        cost = max(cost, longest_link) if scene.connected else cost
        judged = cost + 10 * overstretch(limits, trial, parent)
        if judged < best:
            best = judged
            copy_rows(axes, trial, formation)
        target = cost * (1 - squeeze)
        _reach(axes, points, work.nearest, trial, target, squeeze, request)
        link_range = min(limits.link_range, target) if scene.connected else limits.link_range
        rough = roughly(limits, link_range, 0.02 * squeeze * cost)
        approach(rough, trial, parent, request, EVERYWHERE, trial)
        squeeze *= (_LAST_SQUEEZE / _FIRST_SQUEEZE) ** (1 / _SQUEEZES)
    return best


@inlined
def roughly(limits: Limits, link_range: float, tolerance: float) -> Limits:
    """The limits for planning, where a quick projection is worth more than an exact one."""
    return Limits(
        limits.axes,
        limits.n_robots,
        limits.box,
        limits.tether_ends,
        limits.tether_length,
        link_range,
        limits.max_speed,
        tolerance,
        max_sweeps=30,
        attempts=1,
    )


@kernel
def _reach(
    axes: Axes,
    points: np.ndarray,
    nearest: np.ndarray,
    robots: np.ndarray,
    target: float,
    squeeze: float,
    request: np.ndarray,
) -> None:
    """Send each robot toward its farthest point: to within the target, and a little in any case."""
    farthest = scratch(len(request), np.int64)
    farthest[:] = -1
    for point in range(len(nearest)):
        robot = robot_of(nearest[point])
        if farthest[robot] < 0 or nearest[point] > nearest[farthest[robot]]:
            farthest[robot] = point
    for robot in range(len(request)):
        point, share = farthest[robot], 0.0
        if point >= 0 and distance_of(nearest[point]) > 0:
            share = max(1 - target / distance_of(nearest[point]), 0.1 * squeeze)
        for axis in range(len(axes)):
            start = robots[robot, axis]
            request[robot, axis] = start + share * (points[axis, point] - start)
