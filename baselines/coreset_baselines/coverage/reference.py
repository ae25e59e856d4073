"""How much room is left: the cost of the best placement found at each step, with no speed limit.

It is an estimate and no proven bound, because the search is local and runs on a coreset.
"""

from typing import Any

import numpy as np

from coreset_baselines.coverage.kcenter import KCenter
from coreset_gym.compiler.jit import kernel, scratch
from coreset_gym.compiler.rows import row
from coreset_gym.core.worlds import STEP
from coreset_gym.coresets.state import Clients
from coreset_gym.coverage.config import MAX_SLOTS, Coverage
from coreset_gym.coverage.limits.parts import follow_limits
from coreset_gym.coverage.robots import squeeze_in
from coreset_gym.coverage.scores import demand_of
from coreset_gym.coverage.state import Scoring, Team
from coreset_gym.geometry.distances import copy_rows
from coreset_gym.geometry.reach import Limits

_SLOTS, _SLOTS_PER_ROBOT = 96, 6


def play_reference(config: Coverage, seeds: range) -> np.ndarray:
    """The best placement found at each step, for robots with no speed limit."""
    size = min(config.problem().n_seats, max(_SLOTS, _SLOTS_PER_ROBOT * config.n_robots), MAX_SLOTS)
    view: dict[str, Any] = {
        "compressor": "net",
        "coreset_size": size,
        "max_speed": 1,
        "reward": None,
    }
    worlds = type(config)(**dict(config.on_map()) | view).build(len(seeds))
    for index, seed in enumerate(seeds):
        worlds.seed(index, seed)
    planner = KCenter(worlds.problem, len(seeds), KCenter.Options(restarts=4, inertia=0), 0)
    planner.act(worlds.reset())
    state, costs = worlds.state, np.empty((worlds.config.horizon, len(seeds)))
    for step in costs:
        planner.act(worlds.advance(worlds.orders(STEP), worlds.idle_actions))
        goals = planner.memory.goals
        _score(state.limits, state.objective, state.scoring, state.team, state.clients, goals, step)
    return costs


@kernel
def _score(
    limits: Limits,
    objectives: Any,
    scoring: Scoring,
    teams: Team,
    crowds: Clients,
    goals: np.ndarray,
    costs: np.ndarray,
) -> None:
    nodes = scratch(goals[0].shape, np.float64)
    for world in range(len(costs)):
        copy_rows(limits.axes, goals[world], nodes)
        own = row(limits, world)
        squeeze_in(own, nodes)
        follow_limits(own.parts, own, teams.nodes[world])  # as the world had them
        demand = demand_of(row(crowds, world), scoring)
        costs[world] = row(objectives, world).cost(demand, nodes, limits.n_robots)
