"""Goals among walls, where the best place to be may be a long walk away.

Each robot in turn tries destinations. It weighs one by walking the shortest path there, while its
team-mates walk theirs and the slots go on as forecast.
"""

from typing import Any, NamedTuple

import numpy as np

from coreset_baselines.coverage.forecast import LEG_STEPS, N_LEGS, Forecast, foresee, new_forecast
from coreset_baselines.coverage.routes import Router, cell_at, centre_of, entry_of
from coreset_baselines.coverage.scene import Scene, steer
from coreset_gym.compiler.jit import allocating_kernel, inlined, kernel
from coreset_gym.core.streams import below, between, uniform
from coreset_gym.coverage.problem import CoverageProblem
from coreset_gym.geometry.distances import copy_rows
from coreset_gym.maps.search import DIAGONAL, flood

_MAX_ROBOTS = 32  # each floods the lattice at every step
_PACE = 0.8  # of full speed, since doors and corners cost part of a step
_DISCOUNT, _EVENNESS = 0.92, 0.5
_LOYALTY = 0.995  # another destination must cost less than this share of the present one's


class Walks(NamedTuple):
    trials: int
    forecast: Forecast
    goals: np.ndarray  # (nodes, axes), the destinations
    course: np.ndarray  # (legs, nodes, axes), the team at the end of each leg


def new_walks(problem: CoverageProblem, scene: Scene, trials: int) -> Walks | None:
    """None but for a small team of untied robots on a map."""
    if problem.floor_plan is None or scene.coupled or problem.n_robots > _MAX_ROBOTS:
        return None
    course = np.repeat(scene.nodes[:, None], N_LEGS, axis=1)
    return Walks(trials, new_forecast(scene), scene.nodes.copy(), course)


@inlined
def walk(walks: Any, scene: Scene, search: Any, formation: np.ndarray, action: np.ndarray) -> bool:
    """Write the action, and say so, if there are walks. The formation is one more suggestion."""
    if walks is None:
        return False
    foresee(scene, walks.forecast)
    _choose(walks, scene, search, formation)
    steer(scene, walks.goals, action)
    return True


@allocating_kernel
def _choose(walks: Walks, scene: Scene, search: Any, formation: np.ndarray) -> None:
    router, axes, n_robots = scene.router, scene.limits.axes, scene.limits.n_robots
    lengths, queues = np.empty(len(router.moves)), np.empty((2, len(router.moves)), np.int32)
    for leg in range(N_LEGS if scene.clock.steps == 0 else 0):
        copy_rows(axes, scene.nodes, walks.course[leg])
    for robot in range(n_robots):
        for axis in range(2, len(axes)):
            walks.goals[robot, axis] = walks.course[:, robot, axis] = formation[robot, axis]
        lengths[:] = np.inf
        flood(router.moves, router.offsets, entry_of(router, scene.nodes[robot]), lengths, queues)
        goal = scene.nodes[robot] if scene.clock.steps == 0 else walks.goals[robot]
        best, least = np.int64(router.refuge[cell_at(router.lattice, goal[0], goal[1])]), np.inf
        for trial in range(walks.trials + 1):
            cell = _suggest(walks, scene, formation, best) if trial else best
            if lengths[cell] < np.inf:
                _lay_out(router, lengths, cell, scene.limits.speed[robot], walks.course[:, robot])
                cost = _weigh(walks, scene, search, least)
                if cost < least:
                    best, least = cell, cost * (1 if trial else _LOYALTY)
        walks.goals[robot, 0], walks.goals[robot, 1] = centre_of(router.lattice, best)
        if lengths[best] < np.inf:
            _lay_out(router, lengths, best, scene.limits.speed[robot], walks.course[:, robot])


@kernel
def _suggest(walks: Walks, scene: Scene, formation: np.ndarray, best: np.int64) -> np.int64:
    """A cell near the best so far, near a place in the formation, or near where a slot will be."""
    router, stream = scene.router, scene.clock.stream
    kind, (x, y) = uniform(stream), centre_of(router.lattice, best)
    if kind < 0.2:
        place = formation[below(stream, scene.limits.n_robots)]
        x, y = place[0], place[1]
    elif kind < 0.6:
        points = walks.forecast.points[below(stream, N_LEGS)]
        point = below(stream, points.shape[1])
        x, y = np.float64(points[0, point]), np.float64(points[1, point])
    reach = router.lattice.side + 5 * scene.limits.max_speed * uniform(stream) ** 2
    x, y = x + between(stream, -reach, reach), y + between(stream, -reach, reach)
    return np.int64(router.refuge[cell_at(router.lattice, x, y)])


@kernel
def _lay_out(
    router: Router, lengths: np.ndarray, end: np.int64, speed: float, places: np.ndarray
) -> None:
    """Set where a robot is after each leg of its walk to a cell, by going back from there."""
    cell, steps = end, 0
    for leg in range(N_LEGS):
        steps += LEG_STEPS[leg]
    for leg in range(N_LEGS - 1, -1, -1):
        while lengths[cell] > _PACE * speed * steps / router.lattice.side:
            before, least = cell, np.inf
            for step in range(8):
                if router.moves[cell] >> step & 1:
                    other = cell + router.offsets[step]
                    length = lengths[other] + (1.0 if step < 4 else DIAGONAL)
                    before, least = other if length < least else before, min(length, least)
            cell = before
        places[leg, 0], places[leg, 1] = centre_of(router.lattice, cell)
        steps -= LEG_STEPS[leg]


@kernel
def _weigh(walks: Walks, scene: Scene, search: Any, to_beat: float) -> float:
    total, weight = 0.0, 1.0
    for leg in range(N_LEGS):
        cost = search.weigh(scene, walks.forecast.points[leg], walks.course[leg], _EVENNESS)
        for _ in range(LEG_STEPS[leg]):
            total, weight = total + weight * cost, weight * _DISCOUNT
        if total >= to_beat:
            break
    return total
