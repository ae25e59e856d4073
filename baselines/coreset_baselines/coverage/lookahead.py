"""A receding-horizon planner: paths for the whole team, weighed by rolling them forward."""

from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from coreset_baselines.coverage.forecast import LEG_STEPS, N_LEGS, Forecast, foresee, new_forecast
from coreset_baselines.coverage.routes import detour, eject
from coreset_baselines.coverage.scene import CoverageBaseline, Scene, drive, look, roughly
from coreset_baselines.coverage.search import new_search
from coreset_baselines.coverage.search.formations import assign, robot_of
from coreset_baselines.coverage.walks import new_walks, walk
from coreset_gym.compiler.jit import inlined, kernel, scratch
from coreset_gym.compiler.rows import row
from coreset_gym.core.batch import shared
from coreset_gym.core.settings import Settings
from coreset_gym.core.streams import POLICY, begin_episode, below, between, uniform
from coreset_gym.coverage.limits.parts import follow_limits
from coreset_gym.geometry.distances import Axes, copy_rows, row_square
from coreset_gym.geometry.projection import project


class Course(NamedTuple):
    path: np.ndarray  # (legs + 1, nodes, axes): the team now, and at the end of each leg
    cost: np.ndarray  # (legs + 1,): the discounted cost up to there


class Planner(NamedTuple):
    formations: int
    mutations: int
    evenness: float
    leg_weight: np.ndarray  # shared, (legs,)
    streams: np.ndarray
    search: Any
    walks: Any  # None but among walls
    forecast: Forecast
    best: Course
    trial: Course


class Lookahead(CoverageBaseline):
    """Plans paths 36 steps ahead, and weighs them by rolling forward under the real limits."""

    class Options(Settings):
        formations: int = Field(4, ge=0, le=10_000, description="fresh formations tried a step")
        mutations: int = Field(100, ge=0, le=10**6, description="changes of the plan tried a step")
        discount: float = Field(0.95, gt=0, le=1, description="the weight of each further step")
        evenness: float = Field(0.1, ge=0, description="the weight of the mean distance")

    def __init__(self, problem: Any, n_worlds: int, options: Options, seed: int) -> None:
        super().__init__(problem, n_worlds, options, seed)
        path = np.repeat(self.scene.nodes[:, None], N_LEGS + 1, axis=1)
        cost = np.zeros(path.shape[:2])
        weights = options.discount ** np.arange(LEG_STEPS.sum())
        self.planner = Planner(
            formations=options.formations,
            mutations=options.mutations,
            evenness=options.evenness,
            leg_weight=shared(np.add.reduceat(weights, LEG_STEPS.cumsum() - LEG_STEPS), float),
            streams=self.streams,
            search=new_search(problem, n_worlds),
            walks=new_walks(problem, self.scene, options.mutations),
            forecast=new_forecast(self.scene),
            best=Course(path, cost),
            trial=Course(path.copy(), cost.copy()),
        )

    def act(self, observations: np.ndarray) -> np.ndarray:
        actions = self.begin(observations)
        self.decide(_decide, self.planner, observations, actions)
        return actions


@kernel
def _decide(
    scenes: Scene, planners: Planner, observations: np.ndarray, actions: np.ndarray
) -> None:
    for world in range(len(actions)):
        scene, planner = row(scenes, world), row(planners, world)
        busy = look(scene, observations[world])
        if scene.clock.steps == 0:
            begin_episode(planner.streams)
        _carry_over(scene, planner.best.path)
        foresee(scene, planner.forecast)
        if busy:
            _improve(scene, planner, planner.streams[POLICY])
            path = planner.best.path
            if not walk(planner.walks, scene, planner.search, path[3], actions[world]):
                _set_off(scene, path, actions[world])


@kernel
def _set_off(scene: Scene, path: np.ndarray, action: np.ndarray) -> None:
    """Begin the plan. It hops over obstacles, so a robot that one is in the way of goes around."""
    limits, axes, leg, steps = scene.limits, scene.limits.axes, 1, 1
    while leg < N_LEGS and steps * scene.max_acceleration < limits.max_speed:
        leg, steps = leg + 1, steps + LEG_STEPS[leg]  # aim as far ahead as it takes to stop
    targets = scratch((limits.n_robots, len(axes)), np.float64)
    for robot in range(limits.n_robots):
        place, target = scene.nodes[robot], targets[robot]
        for axis in range(len(axes)):
            ahead = path[leg, robot, axis]
            target[axis] = ahead if steps == 1 else place[axis] + (ahead - place[axis]) / steps
        _go_around(scene.router, scene, path, robot, target)
    drive(scene, targets, action)


@inlined
def _go_around(router: Any, scene: Scene, path: np.ndarray, robot: int, target: np.ndarray) -> None:
    if router is not None:
        leg, speed = 3, scene.limits.speed[robot]  # the first leg that is no dash ends the trip
        while leg < N_LEGS:
            square = row_square(scene.limits.axes, path[leg - 1], robot, path[leg], robot)
            if square < (0.8 * speed * LEG_STEPS[leg - 1]) ** 2:
                break
            leg += 1
        detour(router, scene.nodes[robot], path[leg, robot], speed, target)


@kernel
def _carry_over(scene: Scene, path: np.ndarray) -> None:
    """Slide the last plan one step along itself. An episode starts with a plan to stand still."""
    axes = scene.limits.axes
    for leg in range(N_LEGS + 1):
        if leg == 0 or scene.clock.steps == 0:
            copy_rows(axes, scene.nodes, path[leg])
        elif leg < N_LEGS:
            for robot in range(scene.limits.n_robots):
                for axis in range(len(axes)):
                    ahead = path[leg + 1, robot, axis] - path[leg, robot, axis]
                    path[leg, robot, axis] += ahead / LEG_STEPS[leg]


@kernel
def _improve(scene: Scene, planner: Planner, stream: np.ndarray) -> None:
    """Change the plan from some leg on, again and again, and keep each change that pays."""
    axes, best, trial = scene.limits.axes, planner.best, planner.trial
    _roll(scene, planner, best, 0, np.inf)
    for attempt in range(planner.formations + planner.mutations):
        _copy(axes, best, trial)
        leg = int(N_LEGS * uniform(stream) ** 2)
        if attempt < planner.formations:
            _reform(scene, planner, leg, attempt > 0, stream)
        else:
            _mutate(scene, planner, leg, stream)
        if _roll(scene, planner, trial, leg, best.cost[N_LEGS]):
            _copy(axes, trial, best)


@inlined
def _copy(axes: Axes, source: Course, target: Course) -> None:
    for leg in range(N_LEGS + 1):
        copy_rows(axes, source.path[leg], target.path[leg])
        target.cost[leg] = source.cost[leg]


@kernel
def _roll(scene: Scene, planner: Planner, plan: Course, start: int, to_beat: float) -> bool:
    """Drive toward a plan's waypoints from one leg on, and put where the team gets in their place.

    Gives up, and says so, once the cost cannot end below `to_beat`.
    """
    axes, n_robots = scene.limits.axes, scene.limits.n_robots
    limits = roughly(scene.limits, scene.limits.parts, 0.02 * scene.limits.max_speed)
    waypoints = scratch((n_robots, len(axes)), np.float64)
    for leg in range(start, N_LEGS):
        nodes = plan.path[leg + 1]
        copy_rows(axes, nodes[:n_robots], waypoints)
        copy_rows(axes, plan.path[leg], nodes)
        follow_limits(limits.parts, limits, nodes)
        project(limits, nodes, waypoints, np.float64(LEG_STEPS[leg]))
        eject(scene.router, nodes[:n_robots])
        cost = planner.search.weigh(scene, planner.forecast.points[leg], nodes, planner.evenness)
        plan.cost[leg + 1] = plan.cost[leg] + planner.leg_weight[leg] * cost
        if plan.cost[leg + 1] >= to_beat:
            return False
    return True


@kernel
def _reform(scene: Scene, planner: Planner, start: int, afresh: bool, stream: np.ndarray) -> None:
    """From one leg on, follow a good formation: a fresh one, or the one that the plan is in."""
    axes, path, future = scene.limits.axes, planner.trial.path, planner.forecast.points
    target = start + below(stream, N_LEGS - start)
    formation = path[target + 1]
    if afresh:
        copy_rows(axes, path[start], formation)
        planner.search.propose(scene, future[target], below(stream, 1 << 30), formation)
    planner.search.refine(scene, future[target], formation)
    for leg in range(start, N_LEGS):
        copy_rows(axes, path[max(leg, target + 1)], path[leg + 1])
        if leg > target and (leg % 2 or not planner.search.is_slow):
            planner.search.refine(scene, future[leg], path[leg + 1])


@kernel
def _mutate(scene: Scene, planner: Planner, start: int, stream: np.ndarray) -> None:
    """Shift one robot's waypoints over some legs: at random, or toward a point in need."""
    axes, n_robots, path = scene.limits.axes, scene.limits.n_robots, planner.trial.path
    stop = N_LEGS if uniform(stream) < 0.5 else start + 1 + below(stream, N_LEGS - start)
    leg, robot = start + below(stream, stop - start), below(stream, n_robots)
    points, nearest = planner.forecast.points[leg], planner.search.work.nearest
    radius = assign(axes, points, path[leg + 1, :n_robots], planner.search.work)
    worst, size = planner.search.neediest(scene), 0.03 * 30 ** uniform(stream)
    aimed = uniform(stream) < 0.5
    if aimed and uniform(stream) < 0.7:
        robot = robot_of(nearest[worst])
    for axis in range(len(axes)):
        shift = between(stream, -size, size) * radius
        if aimed:
            shift = 0.3 * shift + size * (points[axis, worst] - path[leg + 1, robot, axis])
        for moved in range(start, stop):
            path[moved + 1, robot, axis] += shift
