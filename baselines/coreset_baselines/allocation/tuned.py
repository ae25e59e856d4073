"""The thesis's allocator with a search over its threshold, which the thesis left as future work."""

import numpy as np
from pydantic import Field

from coreset_baselines.allocation.planned import Planned
from coreset_baselines.allocation.problem import Plan, Problem, home_of, leg, start_of, weigh
from coreset_gym.clustering.linkage import AVERAGE
from coreset_gym.clustering.methods import AGGLOMERATIVE, Method, recluster
from coreset_gym.clustering.metrics import EUCLIDEAN
from coreset_gym.compiler.jit import allocating_kernel, kernel
from coreset_gym.core.settings import Settings
from coreset_gym.geometry.tours import shorten


class Tuned(Planned):
    """Rehearses `agglomerative` on the open tasks at many thresholds, and plays the best."""

    class Options(Settings):
        per_octave: int = Field(
            4, ge=1, le=64, description="thresholds tried per doubling, from 1/16 to 2 of the mean"
        )

    def solve(self, problem: Problem, plan: Plan, stream: np.ndarray) -> int:
        n = problem.n_tasks
        factors = 2 ** np.linspace(-4, 1, 5 * self.options.per_octave + 1)
        trial = Plan(plan.robot.copy(), plan.rank.copy())
        _search(problem, factors, np.arange(n, dtype=np.int32), trial, plan, stream)
        return 0


@kernel
def _search(
    problem: Problem,
    factors: np.ndarray,
    tasks: np.ndarray,
    trial: Plan,
    best: Plan,
    stream: np.ndarray,
) -> None:
    least, last_count = np.inf, 0
    for factor in factors:
        method = Method(AGGLOMERATIVE, AVERAGE, EUCLIDEAN, factor, 0)
        count = recluster(problem.places, tasks, problem.table, method, stream)
        cost = _rehearse(problem, count, trial) if count != last_count else np.inf
        if cost < least:
            least = cost
            for task in tasks:
                best.robot[task], best.rank[task] = trial.robot[task], trial.rank[task]
        last_count = count


@allocating_kernel
def _rehearse(problem: Problem, n_clusters: int, plan: Plan) -> float:
    """Play self-assignment out on the clusters that the places are labelled with."""
    places, n_robots = problem.places, len(problem.ready)
    sums, path = np.zeros((n_clusters, 3)), np.empty(problem.n_tasks + 1, np.int32)
    reached, at = problem.ready.copy(), np.empty(n_robots, np.int32)
    for task in range(problem.n_tasks):
        own = sums[places[task].cluster]
        own[0], own[1], own[2] = own[0] + places[task].x, own[1] + places[task].y, own[2] + 1
    for robot in range(n_robots):
        at[robot] = start_of(problem, robot)
    length, arrivals, served = 0.0, 0.0, 0
    for _ in range(n_clusters):
        robot, label = _next_claim(problem, sums, reached, at)
        sums[label, 2], path[0], size = 0, at[robot], 1
        for task in range(problem.n_tasks):
            if places[task].cluster == label:
                path[size], size = task, size + 1
        shorten(places, problem.table, path[:size], size - 1)
        for task in path[1:size]:
            way = leg(problem, at[robot], task)
            at[robot], reached[robot], length = task, reached[robot] + way, length + way
            plan.robot[task], plan.rank[task] = robot, served
            arrivals, served = arrivals + reached[robot], served + 1
    makespan = 0.0
    for robot in range(n_robots):
        way = leg(problem, at[robot], home_of(problem, robot))
        makespan, length = max(makespan, reached[robot] + way), length + way
    return weigh(problem.weights, makespan, length, arrivals)


@kernel
def _next_claim(
    problem: Problem, sums: np.ndarray, reached: np.ndarray, at: np.ndarray
) -> tuple[int, int]:
    """The cheapest pair of an unclaimed cluster and a robot, among those that are free first."""
    best, soonest, least = (0, 0), np.inf, np.inf
    for robot in range(len(at)):
        here, free = problem.exits[at[robot]], reached[robot] + problem.work[at[robot]]
        if free < soonest:
            soonest, least = free, np.inf
        for label in range(len(sums) if free == soonest else 0):
            x, y, count = sums[label, 0], sums[label, 1], sums[label, 2]
            square = (x / count - here.x) ** 2 + (y / count - here.y) ** 2 if count else np.inf
            if square < least:
                best, least = (robot, label), square
    return best
