"""The present of one world as a routing problem, which the planning baselines solve.

Nodes are the open tasks, then where each working robot will be free, then each one's home. Times
are given as the length that a robot covers in them, from now.
"""

from typing import NamedTuple

import numpy as np

from coreset_gym.allocation.state import State
from coreset_gym.compiler.jit import inlined, kernel
from coreset_gym.maps.places import distance


class Weights(NamedTuple):
    makespan: float
    distance: float
    waiting: float


class Problem(NamedTuple):
    places: np.ndarray  # (nodes,) PLACE
    exits: np.ndarray  # (nodes,) PLACE: where each leaves its robot
    work: np.ndarray  # (nodes,) the service there, and the way to the exit
    plain: bool  # there is no work, so a leg is the same both ways
    table: np.ndarray
    ready: np.ndarray  # (robots,) until each is free
    n_tasks: int
    closed: bool  # whether the way home counts
    weights: Weights  # of the last finish, the sum of lengths and the sum of arrival times


class Plan(NamedTuple):
    robot: np.ndarray  # (tasks,) int32, or NOBODY
    rank: np.ndarray  # (tasks,) int32: each robot serves its tasks from the lowest up


def pose(world: State, tasks: np.ndarray, robots: np.ndarray) -> Problem:
    """The problem of sharing these open tasks among these robots."""
    rules, own = world.rules, world.robots[robots]
    ends = np.concatenate([own["goal"], len(world.tasks) + robots])
    places, exits = (
        world.places[np.concatenate([each, ends])] for each in (tasks, world.tasks["exit"][tasks])
    )
    work = np.zeros(len(places))
    work[: len(tasks)] = world.tasks["service"][tasks] * rules.speed
    _add_deliveries(world.table, places, exits, work)
    ready = np.maximum(own["free_at"] - world.clock.now, 0) * rules.speed
    makespan, length, waiting = rules.makespan_weight, rules.distance_weight, rules.waiting_weight
    weights = Weights(makespan / rules.speed, length, waiting / rules.speed / len(world.tasks))
    return Problem(
        places,
        exits,
        work,
        not work.any(),
        world.table,
        ready,
        len(tasks),
        rules.return_home,
        weights,
    )


@kernel
def _add_deliveries(
    table: np.ndarray, places: np.ndarray, exits: np.ndarray, work: np.ndarray
) -> None:
    for node in range(len(work)):
        work[node] += distance(table, places[node], exits[node])


@inlined
def start_of(problem: Problem, robot: int) -> int:
    return problem.n_tasks + robot


@inlined
def home_of(problem: Problem, robot: int) -> int:
    return problem.n_tasks + len(problem.ready) + robot


@inlined
def leg(problem: Problem, a: int, b: int) -> float:
    """From reaching one node to reaching the next. On open routes, the way home is free."""
    work = problem.work[np.uint32(a)]
    if b >= home_of(problem, 0) and not problem.closed:
        return work
    return work + distance(problem.table, problem.exits[np.uint32(a)], problem.places[np.uint32(b)])


@inlined
def weigh(weights: Weights, makespan: float, length: float, arrivals: float) -> float:
    return weights.makespan * makespan + weights.distance * length + weights.waiting * arrivals
