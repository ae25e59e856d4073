"""The present of one world as a routing problem."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from coreset_baselines.allocation.routing.backlog import Backlog, is_timed, new_robots, new_stops
from coreset_gym.allocation.objectives import Visit, objective_of
from coreset_gym.allocation.problem import AllocationProblem
from coreset_gym.allocation.state import FAILED, NOBODY, RELOADING, State, fits, terms_of
from coreset_gym.compiler.jit import inlined, kernel
from coreset_gym.core.batch import Record


class Posed(NamedTuple):
    backlog: Backlog
    places: np.ndarray  # (stops,) the world's place for each stop
    robots: np.ndarray  # (robots,) the world's number for each robot
    sunk: float  # what the stops have cost up to now, lateness aside


def pose(problem: AllocationProblem, world: State, tasks: np.ndarray | None = None) -> Posed:
    """Share out the open tasks, or those given, and the orders on board, among working robots."""
    now = world.clock.now
    robots = np.flatnonzero(world.robots["status"] != FAILED)
    own, fleet, exits = world.robots[robots], problem.fleet[robots], world.tasks["exit"]
    tasks = np.sort(world.pool[: world.clock.n_open]) if tasks is None else tasks
    team, carried, n_reloads = new_robots(len(robots)), tasks[:0], 0
    team["ready"], team["pace"] = np.maximum(own["free_at"] - now, 0), 1 / fleet["speed"]
    team["capacity"] = fleet["capacity"]
    if problem.separate_stops:
        tasks = tasks[fits(world.tasks["load"][tasks], fleet["capacity"].max())]
        undone = np.arange(world.clock.first_undone, world.clock.n_released)
        carried = undone[world.tasks["carrier"][undone] != NOBODY]
        team["used"] = np.where(own["stage"] == RELOADING, 0, own["spent"])
        n_reloads = len(tasks) if problem.actions.reload >= 0 else 0
    orders = tasks[exits[tasks] != tasks]
    places = np.concatenate([tasks, exits[carried], exits[orders]])
    homes = len(world.tasks) + robots
    nodes = np.concatenate([places, np.full(n_reloads, homes[0]), own["goal"], homes])
    stops, n_tasks = new_stops(len(nodes)), len(tasks) + len(carried)
    if len(carried):
        stops["carrier"][len(tasks) : n_tasks] = robots.searchsorted(
            world.tasks["carrier"][carried]
        )
    if len(orders):
        stops["task"][n_tasks : len(places)] = pickups = tasks.searchsorted(orders)
        stops["drop_off"][pickups] = np.arange(n_tasks, len(places))
    objective = objective_of(problem.weights, world.clock.n_tasks)
    owners = np.concatenate([tasks, carried, orders])
    terms = terms_of(world._replace(tasks=world.tasks[owners]))
    sunk = _describe(objective.stops, world.tasks, terms, owners, places, now, stops)
    if problem.return_home:
        _describe_homes(objective.stops, problem.home_due, now, stops[-len(robots) :])
    backlog = Backlog(
        places=world.places[nodes],
        stops=stops,
        robots=team,
        table=world.table,
        n_tasks=n_tasks,
        n_stops=len(places),
        closed=problem.return_home,
        pooled=problem.separate_stops,
        timed=is_timed(stops),
        per_makespan=float(objective.makespan),
        per_distance=float(objective.distance),
    )
    return Posed(backlog, places, robots, sunk)


@kernel
def _describe(
    prices: Any,
    tasks: np.ndarray,
    terms: np.ndarray,
    owners: np.ndarray,
    places: np.ndarray,
    now: float,
    stops: np.ndarray,
) -> float:
    sunk = 0.0
    for node, owner in enumerate(owners):
        task, own, stop = tasks[owner], terms[node], stops[node]
        first, last = places[node] == owner, places[node] == task.exit
        if first:
            stop.service, stop.load, stop.due = task.service, own.load, own.due - now
        else:
            stop.service, stop.load, stop.due = own.drop_service, -own.load, own.drop_due - now
        earliest = max(own.earliest, task.release) if first else own.drop_earliest
        stop.earliest = max(earliest - now, 0.0)
        sunk += _price(prices, own.priority, first, last, stop) + stop.rate * (now - task.release)
    return sunk


@kernel
def _describe_homes(prices: Any, due: float, now: float, stops: np.ndarray) -> None:
    for node in range(len(stops)):
        stops[node].due = due - now
        _price(prices, 1.0, False, False, stops[node])


@inlined
def _price(prices: Any, priority: float, first: bool, last: bool, stop: Record) -> float:
    """Read a stop's rate and penalty off the objective. Returns its price at its release."""
    base, stop.rate, penalty = _slopes(prices, priority, first, last)
    stop.penalty = penalty if stop.due < np.inf else 0.0
    return base


@kernel
def _slopes(prices: Any, priority: float, first: bool, last: bool) -> tuple[float, float, float]:
    base = prices.price(Visit(0.0, 0.0, np.inf, priority, first, last))
    in_time = prices.price(Visit(1.0, 0.0, np.inf, priority, first, last))
    late = prices.price(Visit(1.0, 0.0, 0.0, priority, first, last))
    return base, in_time - base, late - in_time


@kernel
def _price_at(prices: Any, visit: Visit) -> float:
    return prices.price(visit)


def require_linear_prices(problem: AllocationProblem, name: str) -> None:
    """Routes are priced by a rate per stop, and a steeper one past its due time."""
    prices = problem.objective.stops
    for first, last, due in itertools.product((True, False), (True, False), (7.0, 5e3)):
        base, rate, penalty = _slopes(prices, 2.0, first, last)
        expected = base + rate * (400.0 - 3.0) + penalty * max(400.0 - due, 0)
        actual = _price_at(prices, Visit(400.0, 3.0, due, 2.0, first, last))
        if min(rate, penalty) < 0 or not math.isclose(actual, expected):
            raise ValueError(
                f"The baseline {name!r} cannot plan for the objective "
                f"{problem.config.objective!r}: it needs a cost that grows evenly with each "
                "stop's time, and with its lateness."
            )


def break_ties(backlog: Backlog) -> Backlog:
    """Under lateness alone, all routes that are in time cost nothing. Let the quicker ones win."""
    if backlog.per_makespan or backlog.per_distance or backlog.stops["rate"].any():
        return backlog
    stops = backlog.stops.copy()
    stops["rate"][: backlog.n_stops] = 1e-3 * (stops["penalty"].max() or 1)
    return backlog._replace(stops=stops, timed=True)
