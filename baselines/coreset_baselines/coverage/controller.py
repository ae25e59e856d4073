"""What the coverage baselines share: reading an observation, and steering toward goals.

A controller knows the scenario's limits and objective, and of the world only the observation.
"""

from typing import Any, NamedTuple

import numpy as np

from coreset_baselines.baseline import Baseline
from coreset_gym.compiler.jit import inlined, kernel, scratch
from coreset_gym.core.batch import Record, aligned, records
from coreset_gym.coverage.observation import robot_at, slot_at
from coreset_gym.coverage.problem import CoverageProblem
from coreset_gym.geometry.distances import copy_rows
from coreset_gym.geometry.projection import Limits, project
from coreset_gym.geometry.trees import spanning_tree


class Scene(NamedTuple):
    """One world as its observation shows it, in the observation's units."""

    limits: Limits
    connected: bool
    clock: Record  # `steps` since the episode began
    nodes: np.ndarray  # (nodes, axes): the robots, then the fixed points
    parent: np.ndarray  # (links,): the spanning tree, if there are radio links
    points: np.ndarray  # (axes, slots) float32; an empty slot repeats the first present one
    velocity: np.ndarray  # (axes, slots) float32, likewise
    present: np.ndarray  # (slots,) bool


class Controller(Baseline):
    problem: CoverageProblem

    def __init__(self, problem: CoverageProblem, n_worlds: int, options: Any, seed: int) -> None:
        super().__init__(problem, n_worlds, options, seed)
        points = aligned((n_worlds, len(problem.limits.axes), problem.n_slots), np.float32)
        self.scene = Scene(
            limits=problem.limits,
            connected=problem.config.objective == "connected",
            clock=records(n_worlds, steps=int),
            nodes=np.tile(problem.home, (n_worlds, 1, 1)),
            parent=np.zeros((n_worlds, problem.n_links), np.int64),
            points=points,
            velocity=np.zeros_like(points),
            present=np.zeros((n_worlds, problem.n_slots), bool),
        )

    def new_actions(self) -> np.ndarray:
        """Actions that hold every robot still."""
        n_axes = len(self.scene.limits.axes)
        return np.zeros((self.n_worlds, self.problem.n_robots * n_axes), np.float32)

    def act_together(self, views: np.ndarray) -> np.ndarray:
        central = views[:: self.problem.n_robots].copy()
        parts = self.problem.layout.split(central)
        parts.robot_position[:] += parts.viewpoint[:, None]
        parts.slot_position[:] += parts.viewpoint[:, None]
        return self.act(central).reshape(len(views), -1)


@kernel
def look(scene: Scene, observation: np.ndarray) -> bool:
    """Read an observation into the scene. Says whether there is anything to do."""
    limits, d = scene.limits, len(scene.limits.axes)
    scene.clock.steps = 0 if observation[0] else scene.clock.steps + 1
    for robot in range(limits.n_robots):
        for axis in range(d):
            scene.nodes[robot, axis] = observation[robot_at(limits.axes, robot) + axis]
    if limits.link_range < np.inf:
        spanning_tree(limits.axes, scene.nodes, scene.parent)
    first = -1
    for slot in range(len(scene.present) - 1, -1, -1):
        scene.present[slot] = observation[slot_at(limits.axes, limits.n_robots, slot + 1) - 1] > 0
        first = slot if scene.present[slot] else first
    for slot in range(len(scene.present) if first >= 0 else 0):
        at = slot_at(limits.axes, limits.n_robots, slot if scene.present[slot] else first)
        for axis in range(d):
            scene.points[axis, slot] = observation[at + axis]
            scene.velocity[axis, slot] = observation[at + d + axis]
    return first >= 0 and limits.max_speed > 0


@inlined
def has_edges(limits: Limits) -> bool:
    return len(limits.tether_length) > 0 or limits.link_range < np.inf


@kernel
def steer(scene: Scene, goals: np.ndarray, action: np.ndarray) -> None:
    """Write the action that brings the robots nearest to their goals in one feasible step."""
    limits, d = scene.limits, len(scene.limits.axes)
    moved = scratch(scene.nodes.shape, np.float64)
    copy_rows(limits.axes, scene.nodes, moved)
    project(limits, moved, scene.parent, goals[: limits.n_robots], limits.max_speed)
    for robot in range(limits.n_robots):
        for axis in range(d):
            share = (moved[robot, axis] - scene.nodes[robot, axis]) / limits.max_speed
            action[robot * d + axis] = min(max(share, -1.0), 1.0)
