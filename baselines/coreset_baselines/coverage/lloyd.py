"""Lloyd's method, the standard of coverage control (Cortes et al. 2004), on the coreset."""

import math
from typing import Any

import numpy as np
from pydantic import Field

from coreset_baselines.coverage.rehearsal import Moments, rehearse
from coreset_baselines.coverage.scene import WHOLE, CoverageBaseline, Scene, look, steer
from coreset_gym.compiler.jit import inlined, kernel, scratch
from coreset_gym.compiler.rows import row
from coreset_gym.core.settings import Settings
from coreset_gym.coverage.objectives.parts import Demand
from coreset_gym.coverage.problem import CoverageProblem
from coreset_gym.geometry.distances import copy_rows
from coreset_gym.geometry.nearest import find_nearest
from coreset_gym.geometry.sieve import sieve_room

_HEIGHTS, _ROUNDS = 18, 12  # tried in the rehearsal, and iterations for each of its moments
_GROUND = 0, 1
_MAX_IDLE = 8  # robots with no points that are sent somewhere in one step


class Lloyd(CoverageBaseline):
    """Each robot heads for the weighted mean of the slots nearest to it, at one fixed height."""

    class Options(Settings):
        height: float | None = Field(
            None, ge=0, description="above the floor; by default the best on other seeds"
        )

    def __init__(self, problem: CoverageProblem, n_worlds: int, options: Any, seed: int) -> None:
        super().__init__(problem, n_worlds, options, seed)
        self._room = sieve_room(problem.n_slots, problem.n_robots, len(_GROUND))
        self._height = 0.0
        if len(problem.axes) > 2 and options.height is None:
            self._height = _best_height(problem, self.scene.limits.box[:, 2])
        elif len(problem.axes) > 2:
            self._height = problem.frame.inward(problem.config.corners()[0] + options.height)[2]

    def act(self, observations: np.ndarray) -> np.ndarray:
        actions = self.begin(observations)
        self.decide(_decide, self._room, self._height, observations, actions)
        return actions


def _best_height(problem: CoverageProblem, bounds: np.ndarray) -> float:
    moments, heights = rehearse(problem), np.linspace(bounds[0], bounds[1], _HEIGHTS)
    objective = row(problem.new_objective(1, moments.present.shape[1]), 0)
    rng, costs = np.random.default_rng(0), np.zeros(_HEIGHTS)
    for index in range(len(moments.present)):
        then, nodes = row(moments, index), problem.home.copy()
        robots = nodes[: problem.n_robots]
        robots[:, :2] = rng.uniform(-1, 1, (len(robots), 2))
        for _ in range(_ROUNDS):
            _move_to_means(then, None, robots)
        demand = Demand(problem.axes, *then, problem.n_seats / WHOLE, problem.frame.scale, None)
        for rank, height in enumerate(heights):
            robots[:, 2] = height
            costs[rank] += objective.cost(demand, nodes, len(robots))
    return float(heights[costs.argmin()])


@kernel
def _decide(
    scenes: Scene, room: int | None, height: float, observations: np.ndarray, actions: np.ndarray
) -> None:
    axes = scenes.limits.axes
    goals = scratch((scenes.limits.n_robots, len(axes)), np.float64)
    for world in range(len(actions)):
        scene = row(scenes, world)
        if look(scene, observations[world]):
            copy_rows(axes, scene.nodes[: len(goals)], goals)
            _move_to_means(Moments(scene.points, scene.present, scene.weight), room, goals)
            for goal in goals:
                for axis in range(2, len(axes)):
                    goal[axis] = height if axis == 2 else scene.limits.box[0, axis]
            steer(scene, goals, actions[world])


@kernel
def _move_to_means(slots: Moments, room: int | None, robots: np.ndarray) -> None:
    """One iteration along the ground. A robot with no points goes where it would help most."""
    points, weight, count = slots.points, slots.weight, len(slots.weight)
    owners, squares = scratch(count, np.int32), scratch(count, np.float32)
    sums, n_idle = scratch((len(robots), 3), np.float64), 0
    find_nearest(_GROUND, points, slots.present, robots, room, owners, squares, None)
    sums[:] = 0
    for point in range(count):
        own = sums[max(owners[point], 0)]
        own[0] += weight[point] * np.float64(points[0, point])
        own[1] += weight[point] * np.float64(points[1, point])
        own[2] += weight[point]
    for robot, place in enumerate(robots):
        if sums[robot, 2] > 0:
            place[0], place[1] = sums[robot, 0] / sums[robot, 2], sums[robot, 1] / sums[robot, 2]
        elif n_idle < _MAX_IDLE:
            point, n_idle = _most_helped(slots, squares, place), n_idle + 1
            if point >= 0:
                place[0], place[1], squares[point] = points[0, point], points[1, point], 0


@inlined
def _most_helped(slots: Moments, squares: np.ndarray, place: np.ndarray) -> int:
    """The point with the most weight times distance, less the farther it is from the place."""
    best, most = -1, 0.0
    for point in range(len(squares)):
        way = (slots.points[0, point] - place[0]) ** 2 + (slots.points[1, point] - place[1]) ** 2
        gain = slots.weight[point] * squares[point] / math.sqrt(way + 1e-12)
        if gain > most:
            best, most = point, gain
    return best
