"""How much room is left: the cost of routes that are planned with every release known."""

import numpy as np

from coreset_baselines.allocation.planner import Planner, default_budget
from coreset_baselines.allocation.posing import break_ties, pose
from coreset_baselines.allocation.routing.annealing import anneal
from coreset_baselines.allocation.routing.backlog import new_solution
from coreset_baselines.allocation.routing.routes import cost_of, routes_from
from coreset_gym.allocation.config import Allocation
from coreset_gym.allocation.problem import AllocationProblem
from coreset_gym.allocation.state import FREE, NOTHING, State
from coreset_gym.compiler.rows import row
from coreset_gym.core.streams import POLICY
from coreset_gym.core.worlds import STEP

_MOST_PER_TASK = 200  # iterations


def play_reference(config: Allocation, seeds: range) -> np.ndarray:
    """`planner`, had it known every task and its release from the start.

    Its robots never fail, meet no delays, and may set off for a task before its release. It is an
    estimate and no proven bound, because the search is local.
    """
    view = Planner.needs | Planner.prefers | {"show_slots": False}
    worlds = config.model_copy(update=view).build(len(seeds))
    planner = Planner(worlds.problem, len(seeds), Planner.Options(iterations=None), seeds.start)
    for index, seed in enumerate(seeds):
        worlds.seed(index, seed)
    observations = worlds.reset()
    planner.watch(worlds.state)
    # A release may depend on the robots' progress, so it takes an episode to learn the times.
    while not worlds.readings["terminated"].all():
        observations = worlds.advance(worlds.orders(STEP), planner.act(observations))
    hindsight = [
        _in_hindsight(worlds.problem, row(worlds.state, index), streams[POLICY])
        for index, streams in enumerate(planner.streams)
    ]
    return np.minimum(hindsight, worlds.readings["cost"])


def _in_hindsight(problem: AllocationProblem, world: State, stream: np.ndarray) -> float:
    """Wind a world that has ended back to its start, and improve the routes that it took."""
    tasks, robots = world.tasks[: world.clock.n_tasks], world.robots
    if not len(tasks):
        return np.inf
    world.clock.now, robots["status"], robots["spent"] = 0.0, FREE, 0.0
    robots["goal"] = len(world.tasks) + np.arange(len(robots))  # their homes
    robots["free_at"] = world.fleet["free_at"]
    posed = pose(problem, world, np.arange(len(tasks)))
    backlog, solution = posed.backlog, new_solution(posed.backlog.n_stops)
    if problem.actions.reload == NOTHING:
        served = tasks[backlog.stops["task"][: backlog.n_stops]]
        solution.robot[:], solution.rank[:] = served["robot"], served["turn"]
        if problem.separate_stops:
            solution.rank[len(tasks) :] = served["drop_turn"][len(tasks) :]
    iterations = min(default_budget(backlog), _MOST_PER_TASK * len(tasks))
    anneal(break_ties(backlog), solution, iterations, stream)
    return posed.sunk + cost_of(backlog, routes_from(backlog, solution))
