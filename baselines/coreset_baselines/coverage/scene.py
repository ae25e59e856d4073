"""What the coverage baselines share: reading an observation, and steering toward goals.

A baseline knows the problem's limits and objective, and of the world only the observation.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from coreset_baselines.baseline import Baseline
from coreset_baselines.coverage.routes import detour, eject, new_router, survey
from coreset_gym.compiler.blocks import rows
from coreset_gym.compiler.jit import bind, inlined, kernel, scratch
from coreset_gym.core.batch import Record, aligned, records
from coreset_gym.coverage.layout import Blocks
from coreset_gym.coverage.limits.obstacles import Obstacles
from coreset_gym.coverage.limits.parts import follow_limits, read_limits
from coreset_gym.coverage.problem import CoverageProblem
from coreset_gym.geometry.distances import copy_rows, row_square
from coreset_gym.geometry.projection import project, revised
from coreset_gym.geometry.reach import Limits

WHOLE = 2**18  # the weight of all clients
_LOOSE = {"max_speed", "robot_radius", "obstacles", "n_obstacles", "map"}


class Scene(NamedTuple):
    """One world as its observation shows it, in the observation's units."""

    blocks: Blocks
    limits: Limits  # but for the obstacles, which the router minds
    router: Any  # None without obstacles
    max_acceleration: float
    coupled: bool  # see `is_coupled`
    interchangeable: bool  # any robot may take any place
    clock: Record  # `steps` since the episode began, and the state of the searches' random `stream`
    nodes: np.ndarray  # (nodes, axes): the robots, then the fixed points
    points: np.ndarray  # (axes, slots) float32; an empty slot repeats the first present one
    velocity: np.ndarray  # (axes, slots) float32, likewise
    present: np.ndarray  # (slots,) bool
    weight: np.ndarray  # (slots,) int32, of WHOLE


def is_coupled(problem: CoverageProblem) -> bool:
    """Whether the limits reshape a formation, and do not merely nudge it."""
    return bool(problem.config.limit_settings().keys() - _LOOSE)


def new_scene(problem: CoverageProblem, n_worlds: int, n_points: int) -> Scene:
    points = aligned((n_worlds, len(problem.axes), n_points), np.float32)
    return Scene(
        blocks=problem.blocks,
        limits=problem.new_limits(n_worlds, without=[Obstacles]),
        router=new_router(problem, n_worlds),
        max_acceleration=problem.drive.max_acceleration,
        coupled=is_coupled(problem),
        interchangeable=not problem.config.tethers and np.all(problem.config.max_speed).item(),
        clock=records(n_worlds, steps=int, stream=(np.uint64, (1,))),
        nodes=np.tile(problem.home, (n_worlds, 1, 1)),
        points=points,
        velocity=np.zeros_like(points),
        present=np.zeros((n_worlds, n_points), bool),
        weight=np.zeros((n_worlds, n_points), np.int32),
    )


class CoverageBaseline(Baseline):
    problem: CoverageProblem

    def __init__(self, problem: CoverageProblem, n_worlds: int, options: Any, seed: int) -> None:
        super().__init__(problem, n_worlds, options, seed)
        self.scene = new_scene(problem, n_worlds, problem.n_slots)

    def new_actions(self) -> np.ndarray:
        """Actions that hold every robot still."""
        return np.zeros((self.n_worlds, self.problem.n_robots * len(self.problem.axes)), np.float32)

    def begin(self, observations: np.ndarray) -> np.ndarray:
        """As `new_actions`, for a baseline that steers: it maps any new episode's obstacles."""
        if self.scene.router is not None:
            survey(self.scene.router, self.problem.layout.split(observations), observations)
        return self.new_actions()

    def decide(self, kernel: Any, *arguments: Any) -> None:
        """Run a kernel on the scene. Its other arguments have the same types at every call."""
        if "_decide" not in vars(self):
            self._decide = bind(kernel, self.scene, *arguments)
        self._decide(self.scene, *arguments)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_decide"}

    def act_together(self, views: np.ndarray) -> np.ndarray:
        problem, n_robots = self.problem, self.problem.n_robots
        seen = problem.view_layout.split(views)
        if problem.views_are_partial:  # this baseline sees nothing but where the robots are
            central = np.zeros((self.n_worlds, problem.layout.size), np.float32)
            problem.layout.split(central).first[:] = seen.first[::n_robots]
        else:
            central = problem.central_from(views[::n_robots])
        places = problem.layout.split(central).robot_position
        places[:] = seen.viewpoint.reshape(places.shape)
        return self.act(central).reshape(len(views), -1)


@kernel
def look(scene: Scene, observation: np.ndarray) -> bool:
    """Read an observation into the scene. Says whether there is anything to do."""
    limits, clock, n_axes = scene.limits, scene.clock, len(scene.limits.axes)
    robots, slots = rows(observation, scene.blocks.robots), rows(observation, scene.blocks.slots)
    clock.steps = 0 if rows(observation, scene.blocks.header)[0].first else clock.steps + 1
    clock.stream[0] = clock.stream[0] if clock.steps else np.uint64(0)
    for robot in range(limits.n_robots):
        for axis in range(n_axes):
            scene.nodes[robot, axis] = _tamed(robots[robot].position[axis])
    read_limits(limits.parts, observation)
    follow_limits(limits.parts, limits, scene.nodes)
    first = -1
    for index in range(len(slots) - 1, -1, -1):
        present = scene.present[index] = slots[index].present > 0
        scene.weight[index] = present * max(min(slots[index].share, 1) * WHOLE, 1)
        first = index if present else first
    for index in range(len(slots) if first >= 0 else 0):
        slot = slots[index if scene.present[index] else first]
        for axis in range(n_axes):
            scene.points[axis, index] = _tamed(slot.position[axis])
            scene.velocity[axis, index] = _tamed(slot.velocity[axis])
    return first >= 0 and limits.max_speed > 0


@inlined
def _tamed(value: np.float32) -> np.float32:
    """Within the observation's bounds, so that no square overflows whatever we are handed."""
    return min(max(value, np.float32(-2)), np.float32(2))


@inlined
def roughly(limits: Limits, parts: Any, tolerance: float) -> Limits:
    return revised(limits, parts, tolerance, 30)


@kernel
def steer(scene: Scene, goals: np.ndarray, action: np.ndarray) -> None:
    """Write the action that takes the robots toward their goals, around obstacles, to a stop."""
    limits, braking = scene.limits, scene.max_acceleration
    targets = scratch((limits.n_robots, len(limits.axes)), np.float64)
    copy_rows(limits.axes, goals[: limits.n_robots], targets)
    eject(scene.router, targets)
    for robot in range(limits.n_robots):
        place, target = scene.nodes[robot], targets[robot]
        if detour(scene.router, place, goals[robot], limits.speed[robot], target):
            continue
        if 0 < braking < limits.max_speed:
            way = math.sqrt(row_square(limits.axes, scene.nodes, robot, targets, robot))
            pace = braking * (math.sqrt(0.25 + 2 * way / braking) - 0.5)  # v + (v - a) + ... = way
            for axis in range(len(limits.axes) if pace < way else 0):
                target[axis] = place[axis] + (target[axis] - place[axis]) * pace / way
    drive(scene, targets, action)


@kernel
def drive(scene: Scene, targets: np.ndarray, action: np.ndarray) -> None:
    """Write the action that brings the robots nearest to their targets in one feasible step."""
    limits, n_axes = scene.limits, len(scene.limits.axes)
    moved = scratch(scene.nodes.shape, np.float64)
    copy_rows(limits.axes, scene.nodes, moved)
    follow_limits(limits.parts, limits, moved)
    project(limits, moved, targets, 1.0)
    for robot in range(limits.n_robots):
        for axis in range(n_axes if limits.speed[robot] > 0 else 0):
            share = (moved[robot, axis] - scene.nodes[robot, axis]) / limits.speed[robot]
            action[robot * n_axes + axis] = min(max(share, -1.0), 1.0)
