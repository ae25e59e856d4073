"""A search for any objective: weighted medians, and random changes that are kept where they pay."""

import math
from typing import Any, NamedTuple

import numpy as np

from coreset_baselines.coverage.routes import eject
from coreset_baselines.coverage.scene import WHOLE, Scene, roughly
from coreset_baselines.coverage.search.formations import (
    Workspace,
    assign,
    attract,
    distance_of,
    match,
    robot_of,
)
from coreset_gym.compiler.jit import inlined, kernel, part, scratch
from coreset_gym.core.streams import below, between, uniform
from coreset_gym.coverage.limits.parts import follow_limits
from coreset_gym.coverage.objectives.mean import mean_root
from coreset_gym.coverage.objectives.parts import Demand
from coreset_gym.coverage.problem import CoverageProblem
from coreset_gym.geometry.distances import copy_rows
from coreset_gym.geometry.nearest import find_nearest
from coreset_gym.geometry.projection import settle

_GUIDE = 0.05  # the weight of the mean distance, which leads a search across plateaus
_PROBES = 16
_MEDIAN_ROUNDS = 3


@part
class Descent(NamedTuple):
    work: Workspace
    trip_weight: float
    objective: Any
    unit: float  # the length that stands for a cost of 1
    guide: float
    clients_per_weight: float
    scale: float
    is_slow: bool = True

    @staticmethod
    def new(problem: CoverageProblem, objective: Any, work: Workspace) -> Descent:
        return Descent(
            work=work,
            trip_weight=1 / problem.n_robots,
            objective=objective,
            unit=problem.diagonal / problem.frame.scale / problem.reward_scale,
            guide=0.0 if problem.objective_type.is_smooth else _GUIDE,
            clients_per_weight=problem.n_seats / WHOLE,
            scale=problem.frame.scale,
        )

    @kernel
    def propose(
        self, scene: Scene, points: np.ndarray, variant: int, formation: np.ndarray
    ) -> float:
        """Every third variant seeds all robots afresh. The others move one that adds little."""
        axes, nearest = scene.limits.axes, self.work.nearest
        robots = formation[: scene.limits.n_robots]
        before = scratch(robots.shape, np.float64)
        copy_rows(axes, robots, before)
        if variant % 3 == 0 or len(robots) == 1:
            nearest[:] = np.float32(64).view(np.int32)
            for robot in range(len(robots)):
                _put(points, self.neediest(scene), robots[robot])
                attract(axes, points, robots[: robot + 1], robot, nearest)
        else:
            spare = _least_needed(self, scene, points, robots)
            assign(axes, points, robots, self.work)
            _put(points, self.neediest(scene), robots[spare])
        move_to_medians(scene, points, self.work, robots)
        match(axes, before, formation)
        return 0.0

    @kernel
    def refine(self, scene: Scene, points: np.ndarray, formation: np.ndarray) -> float:
        limits, axes, stream = scene.limits, scene.limits.axes, scene.clock.stream
        trial, best = scratch(formation.shape, np.float64), np.inf
        robots = trial[: limits.n_robots]
        assign(axes, points, formation[: limits.n_robots], self.work)
        size = mean_root(self.work.nearest.view(np.float32), scene.weight) + limits.max_speed / 10
        for probe in range(2 + _PROBES):
            copy_rows(axes, formation, trial)
            if probe == 1:
                move_to_medians(scene, points, self.work, robots)
            elif probe > 1:
                _shake(robots, size * 0.04 * 50 ** uniform(stream), probe % 4 == 2, stream)
            cost = 10 * _make_feasible(scene, trial) + self.weigh(scene, points, trial, 0.0)
            if cost < best:
                best = cost
                copy_rows(axes, trial, formation)
        return best

    @kernel
    def weigh(self, scene: Scene, points: np.ndarray, nodes: np.ndarray, evenness: float) -> float:
        axes, n_robots, nearest = scene.limits.axes, scene.limits.n_robots, self.work.nearest
        demand = Demand(
            axes,
            points,
            scene.present,
            scene.weight,
            self.clients_per_weight,
            self.scale,
            self.work.room,
        )
        cost = self.unit * self.objective.cost(demand, nodes, n_robots)
        if self.guide:
            assign(axes, points, nodes[:n_robots], self.work)
            cost += self.guide * mean_root(nearest.view(np.float32), scene.weight)
        return cost

    @kernel
    def neediest(self, scene: Scene) -> int:
        """Drawn in proportion to its weight times its distance."""
        nearest, total = self.work.nearest, 0.0
        for point in range(len(nearest)):
            total += scene.weight[point] * distance_of(nearest[point])
        left, point = uniform(scene.clock.stream) * total, -1
        while left >= 0 and point + 1 < len(nearest):
            point += 1
            left -= scene.weight[point] * distance_of(nearest[point])
        return point


@inlined
def _put(points: np.ndarray, point: int, place: np.ndarray) -> None:
    """Above a point, at the robot's own height."""
    place[0], place[1] = points[0, point], points[1, point]


@kernel
def _least_needed(self: Descent, scene: Scene, points: np.ndarray, robots: np.ndarray) -> int:
    """The robot whose points would lose least distance without it, give or take."""
    count, losses = len(scene.weight), scratch(len(robots), np.float64)
    owners, squares, seconds = (
        self.work.members,
        scratch(count, np.float32),
        scratch(count, np.float32),
    )
    find_nearest(
        scene.limits.axes, points, scene.present, robots, self.work.room, owners, squares, seconds
    )
    losses[:] = 0
    for point in range(count):
        loss = scene.weight[point] * (math.sqrt(seconds[point]) - math.sqrt(squares[point]))
        losses[max(owners[point], 0)] += loss
    spare, least = 0, np.inf
    for robot in range(len(robots)):
        loss = losses[robot] * 8 ** uniform(scene.clock.stream)
        if loss < least:
            spare, least = robot, loss
    return spare


@kernel
def move_to_medians(scene: Scene, points: np.ndarray, work: Workspace, robots: np.ndarray) -> None:
    """Weiszfeld's steps along the ground, each robot toward the median of its nearest points."""
    sums, nearest = scratch((len(robots), 3), np.float64), work.nearest
    for _ in range(_MEDIAN_ROUNDS):
        blur = 0.01 * assign(scene.limits.axes, points, robots, work) + 1e-9
        sums[:] = 0
        for point in range(len(nearest)):
            own = sums[robot_of(nearest[point])]
            pull = scene.weight[point] / (distance_of(nearest[point]) + blur)
            own[0], own[1] = own[0] + pull * points[0, point], own[1] + pull * points[1, point]
            own[2] += pull
        for robot in range(len(robots)):
            for axis in range(2 if sums[robot, 2] > 0 else 0):
                robots[robot, axis] = sums[robot, axis] / sums[robot, 2]


@inlined
def _shake(robots: np.ndarray, size: float, may_lift: bool, stream: np.ndarray) -> None:
    """Shift one robot at random or, where robots fly, now and then lift or lower them all."""
    n_axes = robots.shape[1]
    if may_lift and n_axes > 2:
        axis, lift = 2 + below(stream, n_axes - 2), between(stream, -size, size)
        for robot in robots:
            robot[axis] += lift
    else:
        robot = robots[below(stream, len(robots))]
        for axis in range(n_axes):
            robot[axis] += between(stream, -size, size)


@kernel
def _make_feasible(scene: Scene, nodes: np.ndarray) -> float:
    """Returns by how much the placement still breaks a limit."""
    limits, excess = scene.limits, 0.0
    robots = nodes[: limits.n_robots]
    for robot in range(limits.n_robots):
        for axis in range(len(limits.axes)):
            inside = min(max(robots[robot, axis], limits.box[0, axis]), limits.box[1, axis])
            robots[robot, axis] = inside if limits.speed[robot] > 0 else scene.nodes[robot, axis]
    if scene.coupled:
        follow_limits(limits.parts, limits, nodes)
        rough = roughly(limits, limits.parts, 1e-3 * limits.max_speed)
        excess = max(settle(rough, nodes, 2) - rough.tolerance, 0.0)
    eject(scene.router, robots)
    return excess
