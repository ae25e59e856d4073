"""The k-center search for robots that are free of each other: each centres on its points."""

from typing import NamedTuple

import numpy as np

from coreset_baselines.coverage.scene import Scene
from coreset_baselines.coverage.search.formations import (
    Workspace,
    assign,
    distance_of,
    match,
    robot_of,
    spread,
    worst_key,
    worst_point,
)
from coreset_gym.compiler.jit import inlined, kernel, part, scratch
from coreset_gym.geometry.balls import enclose
from coreset_gym.geometry.distances import copy_rows, from_bits
from coreset_gym.geometry.reach import Limits

_FINE, _COARSE = 0.01, 0.2  # how far a ball's squared radius may be above the least
_CENTRING_ROUNDS = 6
_REFINED = 0.9  # refining seldom takes a rough formation's radius below this share


@part
class Centres(NamedTuple):
    work: Workspace
    trip_weight: float  # the share of the cost that one robot on its way holds up
    is_slow: bool = False  # to refine

    @kernel
    def propose(
        self, scene: Scene, points: np.ndarray, variant: int, formation: np.ndarray
    ) -> float:
        axes, n_robots = scene.limits.axes, scene.limits.n_robots
        before = scratch((n_robots, len(axes)), np.float64)
        copy_rows(axes, formation[:n_robots], before)
        radius = rough_cover(scene.limits, self.work, points, variant, formation[:n_robots])
        match(axes, before, formation)
        return _REFINED * radius

    @kernel
    def refine(self, scene: Scene, points: np.ndarray, formation: np.ndarray) -> float:
        robots = formation[: scene.limits.n_robots]
        assign(scene.limits.axes, points, robots, self.work)
        return _centre(scene.limits, self.work, points, robots, _FINE)

    @kernel
    def weigh(self, scene: Scene, points: np.ndarray, nodes: np.ndarray, evenness: float) -> float:
        nearest = self.work.nearest
        radius = assign(scene.limits.axes, points, nodes[: scene.limits.n_robots], self.work)
        return radius + evenness * typical_distance(nearest, scene.present)

    @kernel
    def neediest(self, scene: Scene) -> int:
        return worst_point(self.work.nearest)


@inlined
def rough_cover(
    limits: Limits, work: Workspace, points: np.ndarray, variant: int, robots: np.ndarray
) -> float:
    """Farthest-first from the point that the variant names, roughly centred. Returns the radius."""
    spread(limits.axes, points, variant % points.shape[1], robots, work.nearest)
    return _centre(limits, work, points, robots, _COARSE)


@kernel
def _centre(
    limits: Limits, work: Workspace, points: np.ndarray, robots: np.ndarray, slack: float
) -> float:
    """Centre each robot on the points assigned to it, and assign again. Returns the radius."""
    axes, nearest = limits.axes, work.nearest
    ends = scratch(len(robots) + 1, np.int64)
    radius, unsettled = distance_of(worst_key(nearest)), -1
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
        before, radius = radius, assign(axes, points, robots, work)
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


@inlined
def typical_distance(nearest: np.ndarray, present: np.ndarray) -> float:
    """The root mean square, which gives the robots that are not the bottleneck something to do."""
    total, count = np.int64(0), np.int32(0)  # in fixed point: a sum of floats cannot vectorise
    for point in range(len(nearest)):
        total += np.int32(np.int32(from_bits(nearest[point]) * np.float32(2**24)) * present[point])
        count = np.int32(count + present[point])
    return np.sqrt(total / 2**24 / count)
