"""The k-center search for robots that limits or the connected objective tie together."""

from typing import Any, NamedTuple

import numpy as np

from coreset_baselines.coverage.scene import Scene, roughly
from coreset_baselines.coverage.search.centres import rough_cover, typical_distance
from coreset_baselines.coverage.search.formations import (
    FEW,
    Workspace,
    assign,
    distance_of,
    match,
    robot_of,
    worst_point,
)
from coreset_gym.compiler.jit import inlined, kernel, part, scratch
from coreset_gym.coverage.limits.links import Links
from coreset_gym.coverage.limits.parts import follow_limits
from coreset_gym.geometry.constraints import Constraints
from coreset_gym.geometry.distances import Axes, copy_rows, row_square
from coreset_gym.geometry.projection import approach, breach
from coreset_gym.geometry.trees import spanning_tree

_SQUEEZES = 24
_FIRST_SQUEEZE, _LAST_SQUEEZE = 0.15, 0.004


@part
class Tightened(NamedTuple):
    """The limits, which may be None, and links as short as the cost that is asked for."""

    parts: Any
    links: Links

    @kernel
    def constrain(self, constraints: Constraints) -> None:
        _constrain(self.parts, self.links, constraints)


@inlined
def _constrain(parts: Any, links: Links, constraints: Constraints) -> None:
    if parts is not None:
        parts.constrain(constraints)
    links.constrain(constraints)


@part
class Squeeze(NamedTuple):
    work: Workspace
    trip_weight: float
    connected: bool
    networked: bool  # by the objective or by a limit
    n_links: int
    is_slow: bool = True

    @kernel
    def propose(
        self, scene: Scene, points: np.ndarray, variant: int, formation: np.ndarray
    ) -> float:
        """The variant also says how many robots are kept back as relays."""
        axes, n_robots = scene.limits.axes, scene.limits.n_robots
        before = scratch((n_robots, len(axes)), np.float64)
        copy_rows(axes, formation[:n_robots], before)
        n_serving = n_robots - (variant % (n_robots // 2 + 1) if self.networked else 0)
        rough_cover(scene.limits, self.work, points, variant, formation[:n_serving])
        if n_serving < n_robots:
            _add_relays(axes, formation, n_serving, n_robots, self.n_links)
        match(axes, before, formation)
        return 0.0

    @kernel
    def refine(self, scene: Scene, points: np.ndarray, formation: np.ndarray) -> float:
        """Ask for a cost a little below the present one, by ever less, and keep the best attempt.

        Robots reach for their farthest points, and the limits pull them back. Under the connected
        objective the cost asked for is one more limit on the links.
        """
        limits, axes, nearest = scene.limits, scene.limits.axes, self.work.nearest
        trial, moved = scratch(formation.shape, np.float64), scratch(formation.shape, np.float64)
        request = scratch((limits.n_robots, len(axes)), np.float64)
        parent = scratch(self.n_links if self.connected else 0, np.int64)
        copy_rows(axes, formation, trial)
        best, squeeze = np.inf, _FIRST_SQUEEZE
        for _ in range(_SQUEEZES):
            follow_limits(limits.parts, limits, trial)
            cost = assign(axes, points, trial[: limits.n_robots], self.work)
            cost = max(cost, spanning_tree(axes, trial, parent))
            judged = cost + 10 * breach(limits, trial)
            if judged < best:
                best = judged
                copy_rows(axes, trial, formation)
            target = cost * (1 - squeeze)
            _reach(axes, points, nearest, trial, target, squeeze, request)
            parts = Tightened(limits.parts, Links(target, parent))
            approach(roughly(limits, parts, 0.02 * squeeze * cost), trial, request, np.inf, moved)
            copy_rows(axes, moved, trial)
            squeeze *= (_LAST_SQUEEZE / _FIRST_SQUEEZE) ** (1 / _SQUEEZES)
        return best

    @kernel
    def weigh(self, scene: Scene, points: np.ndarray, nodes: np.ndarray, evenness: float) -> float:
        axes, nearest = scene.limits.axes, self.work.nearest
        parent = scratch(self.n_links if self.connected else 0, np.int64)
        cost = assign(axes, points, nodes[: scene.limits.n_robots], self.work)
        cost = max(cost, spanning_tree(axes, nodes, parent))
        return cost + evenness * typical_distance(nearest, scene.present)

    @kernel
    def neediest(self, scene: Scene) -> int:
        return worst_point(self.work.nearest)


@kernel
def _add_relays(axes: Axes, nodes: np.ndarray, start: int, n_robots: int, n_links: int) -> None:
    """Put each robot from `start` on in the middle of what is then the longest link.

    In a large team several share one spanning tree, each taking the longest link that is left.
    """
    parent, squares = scratch(n_links, np.int64), scratch(n_links, np.float64)
    for relay in range(start, n_robots):
        for axis in range(len(axes)):
            nodes[relay, axis] = nodes[0, axis]
    for relay in range(start, n_robots):
        if (relay - start) % (1 + n_robots // FEW) == 0:
            spanning_tree(axes, nodes, parent)
            for child in range(n_links):
                squares[child] = row_square(axes, nodes, child, nodes, parent[child])
        longest = 0
        for child in range(n_links):
            longest = child if squares[child] > squares[longest] else longest
        squares[longest] = 0
        for axis in range(len(axes)):
            nodes[relay, axis] = (nodes[longest, axis] + nodes[parent[longest], axis]) / 2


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
