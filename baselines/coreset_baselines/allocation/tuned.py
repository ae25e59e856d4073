"""The thesis's allocator with a search over its threshold, which the thesis left as future work."""

from typing import Any

import numpy as np
from pydantic import Field

from coreset_baselines.allocation.planned import Planned, refuse_capacity
from coreset_baselines.allocation.posing import break_ties, require_linear_prices
from coreset_baselines.allocation.routing.backlog import (
    Backlog,
    Solution,
    apart,
    assign,
    duration,
    last_stop,
    new_solution,
    start_of,
)
from coreset_baselines.allocation.routing.routes import cost_of, routes_from
from coreset_gym.clustering.linkage import AVERAGE
from coreset_gym.clustering.methods import AGGLOMERATIVE, Method, recluster
from coreset_gym.clustering.metrics import EUCLIDEAN, MAX_POINTS
from coreset_gym.compiler.interrupts import allow_interrupt
from coreset_gym.compiler.jit import allocating_kernel, kernel
from coreset_gym.core.settings import Settings
from coreset_gym.geometry.tours import shorten


class Tuned(Planned):
    """Rehearses `agglomerative` on the open tasks at many thresholds, and plays the best."""

    class Options(Settings):
        per_octave: int = Field(
            4, ge=1, le=64, description="thresholds tried per doubling, from 1/16 to 2 of the mean"
        )

    def __init__(self, problem: Any, n_worlds: int, options: Any, seed: int) -> None:
        super().__init__(problem, n_worlds, options, seed)
        refuse_capacity(problem, "tuned")
        require_linear_prices(problem, "tuned")
        self._factors = (2 ** np.linspace(-4, 1, 5 * options.per_octave + 1)).tolist()

    def solve(self, backlog: Backlog, solution: Solution, n_new: int, stream: np.ndarray) -> int:
        if backlog.n_tasks > MAX_POINTS:
            raise ValueError(
                f"The baseline 'tuned' clusters at most {MAX_POINTS:,} tasks at once, and here "
                f"there are {backlog.n_tasks:,}. Use 'planner'."
            )
        backlog, tasks = break_ties(backlog), np.arange(backlog.n_tasks, dtype=np.int32)
        trial, least, last_count = new_solution(backlog.n_stops), np.inf, 0
        for factor in self._factors:
            count = _cluster(backlog.places, tasks, backlog.table, factor, stream)
            if count == last_count:
                continue
            _rehearse(backlog, last_count := count, trial)
            if (cost := cost_of(backlog, routes_from(backlog, trial))) < least:
                least, solution.robot[:], solution.rank[:] = cost, trial.robot, trial.rank
        return 0


@kernel
def _cluster(
    places: np.ndarray, tasks: np.ndarray, table: np.ndarray, factor: float, stream: np.ndarray
) -> int:
    return recluster(
        places, tasks, table, Method(AGGLOMERATIVE, AVERAGE, EUCLIDEAN, factor, 0), stream
    )


@allocating_kernel
def _rehearse(backlog: Backlog, n_clusters: int, solution: Solution) -> None:
    """Play self-assignment out on the clusters that the places are labelled with."""
    places, n_robots, served = backlog.places, len(backlog.robots), 0
    sums, path = np.zeros((n_clusters, 3)), np.empty(backlog.n_tasks + 1, np.int32)
    free, at = np.empty(n_robots), np.empty(n_robots, np.int32)
    for task in range(backlog.n_tasks):
        own = sums[places[task].cluster]
        own[0], own[1], own[2] = own[0] + places[task].x, own[1] + places[task].y, own[2] + 1
    for robot in range(n_robots):
        free[robot], at[robot] = backlog.robots[robot].ready, start_of(backlog, robot)
    for _ in range(n_clusters):
        allow_interrupt()
        robot, label = _next_claim(places, sums, free, at)
        sums[label, 2], path[0], size, pace = 0, at[robot], 1, backlog.robots[robot].pace
        for task in range(backlog.n_tasks):
            if places[task].cluster == label:
                path[size], size = task, size + 1
        shorten(places, backlog.table, path[:size], size - 1)
        for task in path[1:size]:
            arrives = free[robot] + apart(backlog, at[robot], task) * pace
            free[robot] = max(arrives, backlog.stops[task].earliest) + duration(backlog, task, pace)
            at[robot], served = last_stop(backlog, task), served + 1
            assign(backlog, solution, task, robot, served)


@kernel
def _next_claim(
    places: np.ndarray, sums: np.ndarray, free: np.ndarray, at: np.ndarray
) -> tuple[int, int]:
    """The cheapest pair of an unclaimed cluster and a robot, among those that are free first."""
    best, soonest, least = (0, 0), np.inf, np.inf
    for robot in range(len(at)):
        if free[robot] < soonest:
            soonest, least = free[robot], np.inf
        here = places[at[robot]]
        for label in range(len(sums) if free[robot] == soonest else 0):
            x, y, count = sums[label, 0], sums[label, 1], sums[label, 2]
            square = (x / count - here.x) ** 2 + (y / count - here.y) ** 2 if count else np.inf
            if square < least:
                best, least = (robot, label), square
    return best
