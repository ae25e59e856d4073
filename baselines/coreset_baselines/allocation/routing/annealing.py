"""Simulated annealing over ruin and recreate, from a coarse sample of the tasks to all of them."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from coreset_baselines.allocation.routing.backlog import Backlog, Solution, start_of
from coreset_baselines.allocation.routing.insertion import Tariff, accept, eighth_power, flat_tariff
from coreset_baselines.allocation.routing.moves import (
    Ruins,
    cheapest_offer,
    new_ruins,
    recreate,
    ruin,
    undo,
)
from coreset_baselines.allocation.routing.neighbours import find_neighbours
from coreset_baselines.allocation.routing.routes import Routes, routes_from, write_solution
from coreset_gym.allocation.state import NOBODY
from coreset_gym.compiler.interrupts import allow_interrupt
from coreset_gym.compiler.jit import inlined, kernel
from coreset_gym.core.streams import below, uniform

_COARSEST, _GROWTH = 300, 3  # the most tasks in the first sample, and how each next one grows
_HOTTEST, _COLDEST = 3.0, 0.03  # temperatures, in the cost of a mean leg
# Most moves leave the longest route as it is. So the search blends the makespan with the 8-norm
# mean of all finishing times, and a little of their plain mean.
_OF_LONGEST, _OF_NORM, _OF_MEAN = 0.35, 0.62, 0.03


class _Standing(NamedTuple):
    cost: float
    energy: float  # the cost as the search sees it
    makespan: float
    norm: float
    length: float


def anneal(backlog: Backlog, solution: Solution, iterations: int, stream: np.ndarray) -> None:
    """Give every stop of a solution a robot, and improve it.

    Many new tasks come in by growing samples. Each sample is annealed, which settles the rough
    shape of the routes while that is still cheap to change.
    """
    new = np.flatnonzero(solution.robot[: backlog.n_tasks] == NOBODY)
    _shuffle(new, stream)
    sizes = [len(new)]
    while sizes[0] > _COARSEST:
        sizes.insert(0, sizes[0] // _GROWTH)
    starts = start_of(backlog, 0) + np.arange(len(backlog.robots))
    for begin, end in itertools.pairwise([0, *sizes]):
        present = solution.robot != NOBODY
        present[new[begin:end]] = True
        stops = np.flatnonzero(present[backlog.stops["task"][: backlog.n_stops]])
        neighbours, order = find_neighbours(backlog, np.concatenate([stops, starts]))
        routes = routes_from(backlog, solution)
        _complete(backlog, routes, neighbours, new[begin:end], stream)
        share = iterations * end // sum(sizes) if end else iterations
        centres = order[order < backlog.n_tasks]
        _improve(backlog, routes, neighbours, centres, new_ruins(), share, solution, stream)


@kernel
def _shuffle(values: np.ndarray, stream: np.ndarray) -> None:
    for i in range(len(values)):
        pick = i + below(stream, len(values) - i)
        values[i], values[pick] = values[pick], values[i]


@kernel
def _complete(
    backlog: Backlog, routes: Routes, neighbours: np.ndarray, tasks: np.ndarray, stream: np.ndarray
) -> None:
    for task in tasks:
        allow_interrupt()
        tariff = _tariff(backlog, _standing(backlog, routes))
        offer = cheapest_offer(backlog, routes, tariff, task, neighbours[task], stream)
        accept(backlog, routes, task, offer)


@kernel
def _improve(
    backlog: Backlog,
    routes: Routes,
    neighbours: np.ndarray,
    centres: np.ndarray,
    ruins: Ruins,
    iterations: int,
    best: Solution,
    stream: np.ndarray,
) -> None:
    """Ruin around each centre in turn, so that one iteration finds its data in the cache."""
    write_solution(backlog, routes, best)
    now = kept = _standing(backlog, routes)
    # A short search cannot win back what a hot start gives up.
    hot = min(max(math.sqrt(iterations / len(centres)) / 15, _COLDEST), _HOTTEST)
    temperature = hot * _cost_of_a_leg(backlog, now.length / len(centres))
    cooling = (_COLDEST / hot) ** (1 / max(iterations, 1))
    # Writing a solution visits every stop, so a large one is written only now and then.
    pause, resume = len(centres) // 100, 0
    for iteration in range(iterations):
        if iteration % 16 == 0:
            allow_interrupt()
        ruin(backlog, routes, neighbours[centres[iteration % len(centres)]], ruins, stream)
        basis = now if uniform(stream) < 0.75 else _standing(backlog, routes)
        recreate(backlog, routes, _tariff(backlog, basis), neighbours, ruins, stream)
        trial = _standing(backlog, routes)
        if iteration >= resume and _beats(trial, kept):
            kept, resume = trial, iteration + pause
            write_solution(backlog, routes, best)
        if trial.energy < now.energy - temperature * math.log(1 - uniform(stream)):
            now = trial
        else:
            undo(backlog, routes, ruins)
        temperature *= cooling
    if _beats(now, kept):
        write_solution(backlog, routes, best)


@inlined
def _beats(one: _Standing, other: _Standing) -> bool:
    """Between equal costs, the shorter routes win."""
    if abs(one.cost - other.cost) > 1e-11 * other.cost:
        return one.cost < other.cost
    return one.length < other.length * (1 - 1e-11)


@kernel
def _standing(backlog: Backlog, routes: Routes) -> _Standing:
    makespan, mean, length, charges, each = 0.0, 0.0, 0.0, 0.0, 1 / len(routes.totals)
    for robot in range(len(routes.totals)):
        total = routes.totals[robot]
        makespan, mean = max(makespan, total.finish), mean + total.finish * each
        length, charges = length + total.length, charges + total.charges
    power = 0.0
    for robot in range(len(routes.totals) if backlog.per_makespan * makespan > 0 else 0):
        power += eighth_power(routes.totals[robot].finish / makespan) * each
    norm = makespan * math.sqrt(math.sqrt(math.sqrt(power)))
    rest = backlog.per_distance * length + charges
    blend = _OF_LONGEST * makespan + _OF_NORM * norm + _OF_MEAN * mean
    cost, energy = rest + backlog.per_makespan * makespan, rest + backlog.per_makespan * blend
    return _Standing(cost, energy, makespan, norm, length)


@kernel
def _tariff(backlog: Backlog, now: _Standing) -> Tariff:
    weight, n_robots = backlog.per_makespan, len(backlog.robots)
    if now.norm == 0:
        return flat_tariff(weight)
    per_delay = _OF_MEAN / n_robots
    per_power = _OF_NORM * now.norm * eighth_power(now.makespan / now.norm) / (8 * n_robots)
    return Tariff(weight * per_delay, weight * _OF_LONGEST, now.makespan, weight * per_power)


@kernel
def _cost_of_a_leg(backlog: Backlog, length: float) -> float:
    n_robots, pace, rate = len(backlog.robots), 0.0, 0.0
    for robot in range(n_robots):
        pace += backlog.robots[robot].pace / n_robots
    for stop in range(backlog.n_stops):
        own = backlog.stops[stop]  # a penalty that dwarfs all else is a limit, and sets no scale
        rate += (own.rate + min(own.penalty, 100 * own.rate)) / backlog.n_tasks
    return length * (backlog.per_distance + pace * (backlog.per_makespan / n_robots + rate))
