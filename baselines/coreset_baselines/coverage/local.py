"""A decentralised baseline: each robot acts on its own view alone."""

import numpy as np

from coreset_baselines.baseline import VIEW
from coreset_baselines.coverage.scene import CoverageBaseline
from coreset_gym.compiler.blocks import rows
from coreset_gym.compiler.jit import allocating_kernel, inlined
from coreset_gym.core.batch import Record
from coreset_gym.coverage.views.layout import Blocks
from coreset_gym.geometry.balls import enclose
from coreset_gym.geometry.distances import Axes

_BALL_SLACK = 0.01
_GOLDEN = 0.6180339887


class Local(CoverageBaseline):
    """Each robot centres itself on the points that are nearer to it than to any robot it senses."""

    sees = VIEW

    def act_together(self, views: np.ndarray) -> np.ndarray:
        limits, blocks = self.scene.limits, Blocks.of(self.problem.view_layout)
        return _decide(limits.axes, limits.box, blocks, views)


@allocating_kernel
def _decide(axes: Axes, box: np.ndarray, blocks: Blocks, views: np.ndarray) -> np.ndarray:
    d, n_slots = len(axes), blocks.slots.n_rows
    actions = np.zeros((len(views), d), np.float32)
    points, members = np.empty((d, n_slots), np.float32), np.empty(n_slots, np.int32)
    weights, goal = np.empty(n_slots), np.empty(d)
    for robot in range(len(views)):
        header, robots = rows(views[robot], blocks.header)[0], rows(views[robot], blocks.robots)
        count, worst = _claim(axes, robots, rows(views[robot], blocks.slots), points, members)
        if count:
            enclose(axes, points, members[:count], weights, _BALL_SLACK, goal)
        elif worst >= 0:  # nothing of its own: help where the need is greatest
            for axis in range(d):
                goal[axis] = points[axis, worst]
        else:
            _search(axes, box, header, robots[0], goal)
        length = max(np.sqrt(np.sum(goal * goal)), header.max_speed)
        for axis in range(d if header.max_speed > 0 else 0):
            actions[robot, axis] = goal[axis] / length
    return actions


@inlined
def _claim(
    axes: Axes, robots: np.ndarray, slots: np.ndarray, points: np.ndarray, members: np.ndarray
) -> tuple[int, int]:
    """List the slots nearest to the viewer. Returns their number, and the worst-served slot."""
    count, worst, worst_square = 0, -1, -1.0
    for index, slot in enumerate(slots):
        if slot.present == 0:
            continue
        owner, least = 0, np.inf
        for rank, other in enumerate(robots):
            square = 0.0
            for axis in range(len(axes)):
                points[axis, index] = slot.position[axis]
                square += (slot.position[axis] - other.position[axis]) ** 2
            if other.present > 0 and square < least:
                owner, least = rank, square
        if owner == 0:
            members[count] = index
            count += 1
        if least > worst_square:
            worst, worst_square = index, least
    return count, worst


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
