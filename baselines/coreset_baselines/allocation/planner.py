"""Ruin and recreate under simulated annealing."""

import math

import numpy as np
from pydantic import Field

from coreset_baselines.allocation.planned import Planned
from coreset_baselines.allocation.problem import Plan, Problem, leg
from coreset_baselines.allocation.routes import (
    SLACK_WEIGHT,
    Routes,
    appraise,
    copy,
    drop,
    insert,
    routes_from,
    write_plan,
)
from coreset_gym.allocation.state import NOBODY
from coreset_gym.compiler.jit import allocating_kernel, kernel, scratch
from coreset_gym.core.settings import Settings
from coreset_gym.core.streams import below, uniform

_MOST_RUINED = 20
_HOTTEST, _COOLING = 3.0, 0.015  # the first temperature in mean legs, and the share left at the end
_WORK = 30_000_000  # iterations times tasks, at most, in a default budget
_PER_EPISODE = 150_000  # iterations, at most, in a default budget


class Planner(Planned):
    """Tears out neighbouring tasks and puts them back, for the environment's own objective."""

    class Options(Settings):
        iterations: int | None = Field(
            None,
            ge=0,
            description="for a plan in which all tasks are new; a later plan gets the share of "
            "its tasks that are. By default it follows from the number of tasks",
        )

    def budget(self, n_open: int, n_new: int) -> int:
        """The iterations for one plan."""
        whole = self.options.iterations
        if whole is None:
            share = _PER_EPISODE * n_open // self.state.tasks.shape[1]
            whole = min(20 * n_open**2, 1_000 * n_open, _WORK // n_open, share)
        return whole * n_new // n_open

    def solve(self, problem: Problem, plan: Plan, stream: np.ndarray) -> int:
        new = np.flatnonzero(plan.robot == NOBODY)
        best, current, trial = (routes_from(problem, plan) for _ in range(3))
        _anneal(problem, best, current, trial, new, self.budget(problem.n_tasks, len(new)), stream)
        write_plan(best, plan)
        return 0


@allocating_kernel
def _anneal(
    problem: Problem,
    best: Routes,
    current: Routes,
    trial: Routes,
    new: np.ndarray,
    iterations: int,
    stream: np.ndarray,
) -> None:
    """Complete the routes in `best` with the new tasks, and improve them."""
    weights, n_robots = problem.weights, len(problem.ready)
    dropped, ruined = np.zeros(len(problem.places), np.bool_), np.empty(_MOST_RUINED, np.int64)
    drop(problem, best, dropped, trial)
    _recreate(problem, trial, new, 0.0, stream)
    copy(trial, current)
    copy(trial, best)
    slack = weights.makespan * SLACK_WEIGHT / n_robots
    cost, makespan, length = appraise(problem, trial)
    energy, least, shortest = cost + slack * length, cost, length
    per_leg = weights.makespan / n_robots + weights.distance + weights.waiting
    temperature = _HOTTEST * per_leg * max(length - problem.work.sum(), 0.0) / problem.n_tasks
    cooling = _COOLING ** (1 / max(iterations, 1))
    for _ in range(iterations):
        tasks = ruined[: _ruin(problem, current, dropped, ruined, stream)]
        drop(problem, current, dropped, trial)
        for task in tasks:
            dropped[task] = False
        _recreate(problem, trial, tasks, makespan * (uniform(stream) < 0.75), stream)
        cost, longest, length = appraise(problem, trial)
        if cost + slack * length < energy - temperature * math.log(1 - uniform(stream)):
            energy, makespan = cost + slack * length, longest
            copy(trial, current)
        if cost < least * (1 - 1e-12) or (cost < least * (1 + 1e-12) and length < shortest):
            least, shortest = cost, length
            copy(trial, best)
        temperature *= cooling


@kernel
def _ruin(
    problem: Problem, routes: Routes, dropped: np.ndarray, ruined: np.ndarray, stream: np.ndarray
) -> int:
    """Flag and list stretches of route through the tasks nearest to a random one. Counts them."""
    wanted = 1 + below(stream, min(len(ruined), problem.n_tasks))
    nearest = scratch(wanted, np.int64)
    _rank_around(problem, routes.nodes, below(stream, problem.n_tasks), nearest)
    longest, count = 1 if uniform(stream) < 0.5 else wanted, 0
    for index in nearest:
        step, left = 1 if uniform(stream) < 0.5 else -1, 1 + below(stream, longest)
        task = routes.nodes[index]
        while left and count < wanted and task < problem.n_tasks and not dropped[task]:
            dropped[task], ruined[count] = True, task
            index, left, count = index + step, left - 1, count + 1
            task = routes.nodes[index]
    return count


@kernel
def _rank_around(problem: Problem, nodes: np.ndarray, centre: int, nearest: np.ndarray) -> None:
    """List where in `nodes` the tasks nearest to `centre` are, nearest first."""
    gaps = scratch(len(nearest), np.float64)
    for rank in range(len(gaps)):
        gaps[rank] = np.inf
    for index, node in enumerate(nodes):
        gap = leg(problem, centre, node) if node < problem.n_tasks else np.inf
        if gap < gaps[-1]:
            rank = len(gaps) - 1
            while rank > 0 and gap < gaps[rank - 1]:
                gaps[rank], nearest[rank] = gaps[rank - 1], nearest[rank - 1]
                rank -= 1
            gaps[rank], nearest[rank] = gap, index


@kernel
def _recreate(
    problem: Problem, routes: Routes, tasks: np.ndarray, cap: float, stream: np.ndarray
) -> None:
    """Insert tasks in random order."""
    for i in range(len(tasks)):
        pick = i + below(stream, len(tasks) - i)
        tasks[i], tasks[pick] = tasks[pick], tasks[i]
        insert(problem, routes, tasks[i], cap, stream)
