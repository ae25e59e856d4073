"""A decentralised baseline: each robot acts on its own view alone."""

import numpy as np

from coreset_baselines.coverage.controller import Controller
from coreset_gym.compiler.jit import allocating_kernel, inlined
from coreset_gym.coverage.observation import VIEWPOINT, robot_at, slot_at
from coreset_gym.geometry.balls import enclose
from coreset_gym.geometry.distances import Axes

_BALL_SLACK = 0.01
_GOLDEN = 0.6180339887


class Local(Controller):
    """Each robot centres itself on the points that are nearer to it than to any robot it senses."""

    sees = "robot's view"

    def act_together(self, views: np.ndarray) -> np.ndarray:
        limits = self.scene.limits
        return _decide(limits.axes, limits.box, limits.n_robots, self.problem.n_slots, views)


@allocating_kernel
def _decide(
    axes: Axes, box: np.ndarray, n_robots: int, n_slots: int, views: np.ndarray
) -> np.ndarray:
    d = len(axes)
    actions = np.zeros((len(views), d), np.float32)
    points, members = np.empty((d, n_slots), np.float32), np.empty(n_slots, np.int32)
    weights, goal = np.empty(n_slots), np.empty(d)
    for robot in range(len(views)):
        view, speed = views[robot], views[robot, 2]
        count, worst = _claim(axes, n_robots, view, points, members)
        if count:
            enclose(axes, points, members[:count], weights, _BALL_SLACK, goal)
        elif worst >= 0:  # nothing of its own: help where the need is greatest
            for axis in range(d):
                goal[axis] = points[axis, worst]
        else:
            _search(axes, box, view, goal)
        length = max(np.sqrt(np.sum(goal * goal)), speed)
        for axis in range(d if speed > 0 else 0):
            actions[robot, axis] = goal[axis] / length
    return actions


@inlined
def _claim(
    axes: Axes, n_robots: int, view: np.ndarray, points: np.ndarray, members: np.ndarray
) -> tuple[int, int]:
    """List the slots nearest to the viewer. Returns their number, and the worst-served slot."""
    d, count, worst, worst_gap = len(axes), 0, -1, -1.0
    for slot in range(len(members)):
        at = slot_at(axes, n_robots, slot)
        if view[at + 2 * d + 1] == 0:
            continue
        owner, least = 0, np.inf
        for other in range(n_robots):
            start, gap = robot_at(axes, other), 0.0
            for axis in range(d):
                points[axis, slot] = view[at + axis]
                gap += (view[at + axis] - view[start + axis]) ** 2
            if view[start + 3 * d + 2] > 0 and gap < least:
                owner, least = other, gap
        if owner == 0:
            members[count] = slot
            count += 1
        if least > worst_gap:
            worst, worst_gap = slot, least
    return count, worst


@inlined
def _search(axes: Axes, box: np.ndarray, view: np.ndarray, goal: np.ndarray) -> None:
    """With no client in sight, keep going and bounce off the walls. From rest, pick a heading."""
    d, speed, pace = len(axes), view[2], 0.0
    for axis in range(d):
        goal[axis] = view[robot_at(axes, 0) + d + axis] if axis < 2 else 0.0
        pace += goal[axis] ** 2
    if pace < (0.2 * speed) ** 2:
        angle = 2 * np.pi * (1e4 * (view[VIEWPOINT] + _GOLDEN * view[VIEWPOINT + 1]) % 1)
        goal[0], goal[1], pace = np.cos(angle), np.sin(angle), 1.0
    for axis in range(2):
        goal[axis] *= speed / np.sqrt(pace)
        if not box[0, axis] <= view[VIEWPOINT + axis] + goal[axis] <= box[1, axis]:
            goal[axis] = -goal[axis]
