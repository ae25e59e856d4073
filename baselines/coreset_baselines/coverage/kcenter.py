"""Drive to the best formation for the coreset as it is now."""

import math
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from coreset_baselines.coverage.routes import eject
from coreset_baselines.coverage.scene import CoverageBaseline, Scene, look, steer
from coreset_baselines.coverage.search import new_search
from coreset_baselines.coverage.search.formations import FEW, match
from coreset_baselines.coverage.walks import new_walks, walk
from coreset_gym.compiler.jit import inlined, kernel, scratch
from coreset_gym.compiler.rows import row
from coreset_gym.core.settings import Settings
from coreset_gym.geometry.distances import copy_rows, row_square

_TRIALS = 24  # destinations for each robot at each step, among walls
_STRIDE = 7919  # a prime, so that successive variants start from slots far apart


class Memory(NamedTuple):
    restarts: int
    inertia: float
    search: Any
    walks: Any  # None but among walls
    goals: np.ndarray  # (nodes, axes), the formation that the team is driving to


class KCenter(CoverageBaseline):
    """Drives to the formation that is best for the coreset now, under the limits."""

    class Options(Settings):
        restarts: int = Field(2, ge=0, le=10_000, description="fresh formations tried a step")
        inertia: float = Field(0.08, ge=0, description="cost charged per unit of the longest trip")

    def __init__(self, problem: Any, n_worlds: int, options: Options, seed: int) -> None:
        super().__init__(problem, n_worlds, options, seed)
        search, goals = new_search(problem, n_worlds), self.scene.nodes.copy()
        walks = new_walks(problem, self.scene, _TRIALS)
        self.memory = Memory(options.restarts, options.inertia, search, walks, goals)

    def act(self, observations: np.ndarray) -> np.ndarray:
        actions = self.begin(observations)
        self.decide(_decide, self.memory, observations, actions)
        return actions


@kernel
def _decide(scenes: Scene, memories: Memory, observations: np.ndarray, actions: np.ndarray) -> None:
    for world in range(len(actions)):
        scene, memory = row(scenes, world), row(memories, world)
        busy = look(scene, observations[world])
        if scene.clock.steps == 0:
            copy_rows(scene.limits.axes, scene.nodes, memory.goals)
        if busy:
            _choose_goals(scene, memory)
            if not walk(memory.walks, scene, memory.search, memory.goals, actions[world]):
                steer(scene, memory.goals, actions[world])


@kernel
def _choose_goals(scene: Scene, memory: Memory) -> None:
    """Keep the last formation, refined, unless a fresh one is better by more than its trip."""
    axes, goals = scene.limits.axes, memory.goals
    rival = scratch(goals.shape, np.float64)
    is_due = scene.clock.steps % (1 + (scene.limits.n_robots - 1) // FEW) == 0
    best = _judge(scene, memory, goals, is_due)
    for restart in range(memory.restarts * is_due):
        copy_rows(axes, scene.nodes, rival)
        variant = _STRIDE * (scene.clock.steps * memory.restarts + restart)
        hope = memory.search.propose(scene, scene.points, variant, rival)
        if hope > 0 and hope + _trip_cost(scene, memory, rival) > best:
            continue
        cost = _judge(scene, memory, rival, is_due)
        if cost < best:
            best = cost
            copy_rows(axes, rival, goals)
    eject(scene.router, goals[: scene.limits.n_robots])


@inlined
def _judge(scene: Scene, memory: Memory, formation: np.ndarray, rematch: bool) -> float:
    limits = scene.limits
    cost = memory.search.refine(scene, scene.points, formation)
    if rematch and scene.interchangeable:
        match(limits.axes, scene.nodes[: limits.n_robots], formation)
    return cost + _trip_cost(scene, memory, formation)


@inlined
def _trip_cost(scene: Scene, memory: Memory, formation: np.ndarray) -> float:
    """By the longest trip. A slow robot's counts for more."""
    limits, trip = scene.limits, 0.0
    for robot in range(limits.n_robots):
        slowness = limits.max_speed / max(limits.speed[robot], 1e-3 * limits.max_speed)
        trip = max(
            trip, row_square(limits.axes, scene.nodes, robot, formation, robot) * slowness**2
        )
    return memory.inertia * memory.search.trip_weight * math.sqrt(trip)
