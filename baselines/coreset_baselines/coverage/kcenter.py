"""Drive to the best formation for the coreset as it is now."""

import math
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from coreset_baselines.coverage.controller import Controller, Scene, look, steer
from coreset_baselines.coverage.formations import (
    Workspace,
    is_coupled,
    match,
    new_workspace,
    propose,
    refine,
)
from coreset_gym.compiler.jit import inlined, kernel, scratch
from coreset_gym.compiler.rows import row
from coreset_gym.core.settings import Settings
from coreset_gym.geometry.distances import copy_rows, row_square

_REFINED = 0.9  # refining seldom takes a rough formation's radius below this share
_STRIDE = 7919  # a prime, so that successive variants start from slots far apart


class Search(NamedTuple):
    restarts: int
    inertia: float
    work: Workspace
    goals: np.ndarray  # (nodes, axes), the formation that the team is driving to


class KCenter(Controller):
    """Drives to the formation that is best for the coreset now, under tethers and links."""

    class Options(Settings):
        restarts: int = Field(2, ge=0, le=10_000, description="fresh formations tried a step")
        inertia: float = Field(0.08, ge=0, description="cost charged per unit of the longest trip")

    def __init__(self, problem: Any, n_worlds: int, options: Options, seed: int) -> None:
        super().__init__(problem, n_worlds, options, seed)
        work, goals = new_workspace(self.scene), self.scene.nodes.copy()
        self.search = Search(options.restarts, options.inertia, work, goals)

    def act(self, observations: np.ndarray) -> np.ndarray:
        actions = self.new_actions()
        _decide(self.scene, self.search, observations, actions)
        return actions


@kernel
def _decide(scenes: Scene, searches: Search, observations: np.ndarray, actions: np.ndarray) -> None:
    for world in range(len(actions)):
        scene, search = row(scenes, world), row(searches, world)
        busy = look(scene, observations[world])
        if scene.clock.steps == 0:
            copy_rows(scene.limits.axes, scene.nodes, search.goals)
        if busy:
            _choose_goals(scene, search)
            steer(scene, search.goals, actions[world])


@kernel
def _choose_goals(scene: Scene, search: Search) -> None:
    """Keep the last formation, refined, unless a fresh one is better by more than its trip."""
    axes, goals = scene.limits.axes, search.goals
    rival = scratch(goals.shape, np.float64)
    best = _judge(scene, search, goals)
    for restart in range(search.restarts):
        copy_rows(axes, scene.nodes, rival)
        variant = _STRIDE * (scene.clock.steps * search.restarts + restart)
        radius = propose(scene, search.work, scene.points, variant, rival)
        if not is_coupled(scene) and _REFINED * radius + _trip_cost(scene, search, rival) > best:
            continue
        cost = _judge(scene, search, rival)
        if cost < best:
            best = cost
            copy_rows(axes, rival, goals)


@inlined
def _judge(scene: Scene, search: Search, formation: np.ndarray) -> float:
    limits = scene.limits
    cost = refine(scene, search.work, scene.points, formation)
    if len(limits.tether_length) == 0:  # only then may any robot take any place
        match(limits.axes, scene.nodes[: limits.n_robots], formation)
    return cost + _trip_cost(scene, search, formation)


@inlined
def _trip_cost(scene: Scene, search: Search, formation: np.ndarray) -> float:
    limits, trip = scene.limits, 0.0
    for robot in range(limits.n_robots):
        trip = max(trip, row_square(limits.axes, scene.nodes, robot, formation, robot))
    return search.inertia * math.sqrt(trip)
