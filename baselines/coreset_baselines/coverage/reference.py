"""How much room is left: the cost of the best placement found at each step, with no speed limit.

It is an estimate and no proven bound, because the search is local and runs on a coreset.
"""

import numpy as np

from coreset_baselines.coverage.kcenter import KCenter
from coreset_gym.compiler.jit import kernel
from coreset_gym.compiler.rows import row
from coreset_gym.core.worlds import STEP
from coreset_gym.coresets.state import Clients
from coreset_gym.coverage.config import Coverage
from coreset_gym.geometry.distances import cover
from coreset_gym.geometry.trees import spanning_tree

_MAX_SLOTS = 96


def play_reference(config: Coverage, seeds: range) -> np.ndarray:
    """The best placement found at each step, for robots with no speed limit."""
    seats = config.build(1).state.clients.present.shape[1]
    view = {"compressor": "net", "coreset_size": min(seats, _MAX_SLOTS), "max_speed": 1}
    worlds = type(config)(**dict(config) | view).build(len(seeds))
    for index, seed in enumerate(seeds):
        worlds.seed(index, seed)
    planner = KCenter(worlds.problem, len(seeds), KCenter.Options(restarts=4, inertia=0), 0)
    planner.act(worlds.reset())
    scene, n_robots = planner.scene, worlds.n_robots
    costs = np.empty((worlds.config.horizon, len(seeds)))
    for step in costs:
        planner.act(worlds.advance(worlds.orders(STEP), worlds.idle_actions))
        goals = planner.search.goals
        _score(worlds.state.clients, goals, n_robots, scene.connected, scene.parent.copy(), step)
    return costs * worlds.frame.scale


@kernel
def _score(
    crowds: Clients,
    goals: np.ndarray,
    n_robots: int,
    connected: bool,
    parents: np.ndarray,
    costs: np.ndarray,
) -> None:
    for world in range(len(costs)):
        clients, nodes = row(crowds, world), goals[world]
        radius, _ = cover(clients.axes, clients.position, clients.present, nodes[:n_robots], -1.0)
        link = spanning_tree(clients.axes, nodes, parents[world]) if connected else 0.0
        costs[world] = max(radius, link)
