"""Algorithm 6 of Feldman et al.: each robot follows one point of the coreset."""

import math
from typing import Any, ClassVar

import numpy as np

from coreset_baselines.coverage.scene import CoverageBaseline, Scene, look, steer
from coreset_baselines.coverage.search.formations import spread
from coreset_gym.compiler.jit import inlined, kernel, scratch
from coreset_gym.compiler.rows import row
from coreset_gym.geometry.distances import Axes, copy_rows, row_square
from coreset_gym.geometry.projection import project

_MAX_ROUNDS = 200
_ACCURACY = 2e-3  # of max_speed


class Relaxation(CoverageBaseline):
    """The paper's controller: pair each robot with one of k coreset points, and close in."""

    def act(self, observations: np.ndarray) -> np.ndarray:
        actions = self.begin(observations)
        self.decide(_decide, np.empty(self.problem.n_slots, np.int32), observations, actions)
        return actions


class Kinematic(Relaxation):
    """The paper's whole system: its controller on its kinematic coreset."""

    needs: ClassVar[dict[str, Any]] = {"compressor": "kinematic"}


@kernel
def _decide(
    scenes: Scene, nearest: np.ndarray, observations: np.ndarray, actions: np.ndarray
) -> None:
    axes = scenes.limits.axes
    goals = scratch((scenes.limits.n_robots, len(axes)), np.float64)
    for world in range(len(actions)):
        scene = row(scenes, world)
        if look(scene, observations[world]):
            spread(axes, scene.points, 0, goals, nearest)
            pair(axes, scene.nodes, goals)
            if scene.coupled:
                _close_in(scene.limits.parts, scene, goals)
            steer(scene, goals, actions[world])


@inlined
def pair(axes: Axes, robots: np.ndarray, goals: np.ndarray) -> None:
    """Lines 1 to 3: in robot order, each takes the nearest point that is left."""
    for robot in range(len(goals)):
        best, least = robot, np.inf
        for goal in range(robot, len(goals)):
            square = row_square(axes, robots, robot, goals, goal)
            if square < least:
                best, least = goal, square
        for axis in range(len(axes)):
            goals[robot, axis], goals[best, axis] = goals[best, axis], goals[robot, axis]


@kernel
def _close_in(parts: Any, scene: Scene, goals: np.ndarray) -> None:
    """Line 4: replace the goals by the feasible step that leaves the least largest distance.

    This is the primal-dual method of Chambolle and Pock, from the least-squares step.
    """
    if parts is None:
        return
    limits, axes, speed = scene.limits, scene.limits.axes, scene.limits.max_speed
    step = scratch(scene.nodes.shape, np.float64)
    last = scratch(goals.shape, np.float64)
    request = scratch(goals.shape, np.float64)
    force = scratch(goals.shape, np.float64)
    best = scratch(goals.shape, np.float64)
    force[:] = 0
    copy_rows(axes, goals, request)
    floor, least = _largest_distance(axes, scene.nodes, goals) - speed, np.inf
    for round_ in range(_MAX_ROUNDS):
        copy_rows(axes, scene.nodes, step)
        project(limits, step, request, 1.0)
        distance = _largest_distance(axes, step, goals)
        if distance < least:
            least = distance
            copy_rows(axes, step[: len(goals)], best)
        if round_ == 0:
            copy_rows(axes, step[: len(goals)], last)
        elif _largest_distance(axes, step, last) < _ACCURACY * speed / 4 and round_ > 8:
            break
        if least <= max(floor, 0) + _ACCURACY * speed:
            break
        for robot in range(len(goals)):
            for axis in range(len(axes)):
                ahead = 2 * step[robot, axis] - last[robot, axis]
                force[robot, axis] += goals[robot, axis] - ahead
        _ration(axes, force, 3 * speed)
        for robot in range(len(goals)):
            for axis in range(len(axes)):
                last[robot, axis] = step[robot, axis]
                request[robot, axis] = step[robot, axis] + force[robot, axis]
    copy_rows(axes, best, goals)


@inlined
def _largest_distance(axes: Axes, nodes: np.ndarray, goals: np.ndarray) -> float:
    square = 0.0
    for robot in range(len(goals)):
        square = max(square, row_square(axes, nodes, robot, goals, robot))
    return math.sqrt(square)


@kernel
def _ration(axes: Axes, force: np.ndarray, total: float) -> None:
    """Shorten all rows by the same length, until their lengths add up to `total` at most."""
    length = scratch(len(force), np.float64)
    for robot in range(len(force)):
        length[robot] = 0
        for axis in range(len(axes)):
            length[robot] += force[robot, axis] ** 2
        length[robot] = math.sqrt(length[robot])
    cut, before = 0.0, -1.0
    while cut > before:
        excess, count, before = -total, 0, cut
        for each in length:
            if each > cut:
                excess, count = excess + each, count + 1
        cut = max(cut, excess / max(count, 1))
    for robot in range(len(force)):
        for axis in range(len(axes)):
            force[robot, axis] *= 1 - cut / length[robot] if length[robot] > cut else 0.0
