"""All robots' routes in one array, with the moves that ruin and recreate them."""

from typing import NamedTuple

import numpy as np

from coreset_baselines.allocation.problem import Plan, Problem, leg, weigh
from coreset_gym.allocation.state import NOBODY
from coreset_gym.compiler.jit import inlined, kernel
from coreset_gym.core.streams import uniform

# Most moves leave the longest route as it is, so shorter routes count a little as well.
SLACK_WEIGHT = 0.3
_BLINK = 0.01  # the chance of overlooking a place to insert


class Routes(NamedTuple):
    nodes: np.ndarray  # (nodes,) int32: robot by robot, its start, its tasks and its home
    legs: np.ndarray  # (nodes,) the way from each to the next
    first: np.ndarray  # (robots + 1,) int32: where each route begins in `nodes`
    finish: np.ndarray  # (robots,) when each is done


def routes_from(problem: Problem, plan: Plan) -> Routes:
    """The routes of a plan, to be measured by `drop`. Tasks that have no robot are left out."""
    n_robots, owned = len(problem.ready), np.flatnonzero(plan.robot != NOBODY)
    team = np.arange(n_robots)
    nodes = np.concatenate([problem.n_tasks + team, owned, problem.n_tasks + n_robots + team])
    robots = np.concatenate([team, plan.robot[owned], team])
    ranks = np.concatenate([np.full(n_robots, -1), plan.rank[owned], np.full(n_robots, 2**31)])
    order, size = np.lexsort((ranks, robots)), len(problem.places)
    first = np.searchsorted(robots[order], np.arange(n_robots + 1)).astype(np.int32)
    ordered = np.resize(nodes[order], size).astype(np.int32)
    return Routes(ordered, np.empty(size), first, np.empty(n_robots))


def write_plan(routes: Routes, plan: Plan) -> None:
    where = np.argsort(routes.nodes)[: len(plan.robot)]
    plan.robot[:], plan.rank[:] = np.searchsorted(routes.first, where, "right") - 1, where


@kernel
def drop(problem: Problem, source: Routes, dropped: np.ndarray, routes: Routes) -> None:
    """Copy the routes, without the nodes that are flagged, and measure them."""
    size = 0
    for robot in range(len(problem.ready)):
        begin, end = source.first[robot], source.first[robot + 1]
        routes.first[robot], routes.nodes[size] = size, source.nodes[begin]
        finish = problem.ready[robot]
        for node in source.nodes[begin + 1 : end]:
            if not dropped[node]:
                routes.legs[size] = leg(problem, routes.nodes[size], node)
                finish += routes.legs[size]
                size += 1
                routes.nodes[size] = node
        routes.finish[robot] = finish
        size += 1
    routes.first[-1] = size


@kernel
def insert(problem: Problem, routes: Routes, task: int, cap: float, stream: np.ndarray) -> None:
    """Put a task where it costs least. Finishing by `cap` does not count as adding to makespan."""
    weights, nodes, legs = problem.weights, routes.nodes, routes.legs
    per_length = weights.distance + weights.makespan * SLACK_WEIGHT / len(problem.ready)
    for finish in routes.finish:
        cap = max(cap, finish)
    owner, place, least = 0, 0, np.inf
    for robot in range(len(problem.ready)):
        begin, last = np.uint64(routes.first[robot]), np.uint64(routes.first[robot + 1] - 1)
        room, time = cap - routes.finish[robot], problem.ready[robot]
        way_in, n_later = leg(problem, nodes[begin], task), np.float64(last - begin)
        for i in range(begin, last):
            way_out = leg(problem, task, nodes[i + np.uint64(1)])
            detour, n_later = way_in + way_out - legs[i], n_later - 1
            cost = per_length * detour + weights.makespan * max(detour - room, 0.0)
            cost += weights.waiting * (time + way_in + n_later * detour)
            if cost < least and (least == np.inf or uniform(stream) > _BLINK):
                owner, place, least = robot, np.int64(i), cost  # type: ignore[assignment]
            way_in = way_out if problem.plain else leg(problem, nodes[i + np.uint64(1)], task)
            time += legs[i]
    _splice(problem, routes, owner, place, task)


@inlined
def _splice(problem: Problem, routes: Routes, robot: int, place: int, task: int) -> None:
    nodes, legs = routes.nodes, routes.legs
    for i in range(routes.first[-1], place + 1, -1):
        to, of = np.uint64(i), np.uint64(i - 1)
        nodes[to], legs[to] = nodes[of], legs[of]
    way_in, way_out = leg(problem, nodes[place], task), leg(problem, task, nodes[place + 2])
    routes.finish[robot] += way_in + way_out - legs[place]
    nodes[place + 1], legs[place], legs[place + 1] = task, way_in, way_out
    for later in range(robot + 1, len(routes.first)):
        routes.first[later] += 1


@kernel
def appraise(problem: Problem, routes: Routes) -> tuple[float, float, float]:
    """The cost, the makespan, and the sum of lengths."""
    makespan, length, arrivals = 0.0, 0.0, 0.0
    for robot in range(len(problem.ready)):
        time = problem.ready[robot]
        makespan, length = max(makespan, routes.finish[robot]), length + routes.finish[robot] - time
        if problem.weights.waiting:
            for way in routes.legs[routes.first[robot] : routes.first[robot + 1] - 2]:
                time += way
                arrivals += time
    return weigh(problem.weights, makespan, length, arrivals), makespan, length


@kernel
def copy(source: Routes, routes: Routes) -> None:
    for i in range(len(source.nodes)):
        routes.nodes[i] = source.nodes[i]
    for i in range(len(source.first)):
        routes.first[i] = source.first[i]
