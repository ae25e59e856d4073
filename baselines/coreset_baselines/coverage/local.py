"""A decentralised baseline: each robot acts on its own view alone."""

import numpy as np

from coreset_baselines.baseline import VIEW
from coreset_baselines.coverage.scene import CoverageBaseline
from coreset_gym.compiler.blocks import rows
from coreset_gym.compiler.jit import allocating_kernel, inlined
from coreset_gym.core.batch import Record
from coreset_gym.coverage.layout import Blocks, bounded
from coreset_gym.geometry.balls import enclose
from coreset_gym.geometry.distances import Axes
from coreset_gym.geometry.nearest import find_nearest

_BALL_SLACK = 0.01
_GOLDEN = 0.6180339887


class Local(CoverageBaseline):
    """Each robot centres itself on the points that are nearer to it than to any other it knows."""

    sees = VIEW

    def act_together(self, views: np.ndarray) -> np.ndarray:
        limits, blocks = self.scene.limits, self.problem.view_blocks
        return _decide(limits.axes, limits.box, blocks, views)


@allocating_kernel
def _decide(axes: Axes, box: np.ndarray, blocks: Blocks, views: np.ndarray) -> np.ndarray:
    d, n_slots = len(axes), blocks.slots.n_rows
    actions = np.zeros((len(views), d), np.float32)
    points, members = np.empty((d, n_slots), np.float32), np.empty(n_slots, np.int32)
    owners, squares = np.empty(n_slots, np.int32), np.empty(n_slots, np.float32)
    team, present = np.zeros((blocks.robots.n_rows, d)), np.ones(n_slots, np.bool_)
    weights, goal = np.empty(n_slots), np.empty(d)
    for robot in range(len(views)):
        header, robots = rows(views[robot], blocks.header)[0], rows(views[robot], blocks.robots)
        n_points = _read(axes, rows(views[robot], blocks.slots), points.T)
        known = team[: 1 + _read(axes, robots[1:], team[1:])]  # the viewer is at the origin
        find_nearest(axes, points, present[:n_points], known, None, owners, squares, None)
        count = 0
        for point in range(n_points):
            members[count] = point
            count += owners[point] == 0
        if count:
            enclose(axes, points, members[:count], weights, _BALL_SLACK, goal)
        elif n_points:  # nothing of its own: help where the need is greatest
            worst = squares[:n_points].argmax()
            for axis in range(d):
                goal[axis] = points[axis, worst]
        else:
            _search(axes, box, header, robots[0], goal)
        length = max(np.sqrt(np.sum(goal * goal)), header.max_speed)
        for axis in range(d if header.max_speed > 0 else 0):
            actions[robot, axis] = goal[axis] / length
    return actions


@inlined
def _read(axes: Axes, table: np.ndarray, places: np.ndarray) -> int:
    """List the positions in a table's present rows. Returns their number."""
    count = 0
    for entry in table:
        for axis in range(len(axes)):
            places[count, axis] = bounded(entry.position[axis])
        count += entry.present > 0
    return count


@inlined
def _search(axes: Axes, box: np.ndarray, header: Record, own: Record, goal: np.ndarray) -> None:
    """With no client in sight, keep going and bounce off the walls. From rest, pick a heading."""
    speed, place, pace = header.max_speed, header.viewpoint, 0.0
    for axis in range(len(axes)):
        goal[axis] = own.velocity[axis] if axis < 2 else 0.0
        pace += goal[axis] ** 2
    if pace < (0.2 * speed) ** 2:
        angle = 2 * np.pi * (1e4 * (place[0] + _GOLDEN * place[1]) % 1)
        goal[0], goal[1], pace = np.cos(angle), np.sin(angle), 1.0
    for axis in range(2):
        goal[axis] *= speed / np.sqrt(pace)
        if not box[0, axis] <= place[axis] + goal[axis] <= box[1, axis]:
            goal[axis] = -goal[axis]
