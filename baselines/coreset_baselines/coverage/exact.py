"""The best possible next step, for teams small enough to search."""

from typing import Any

import numpy as np

from coreset_baselines.coverage.controller import Controller, Scene, look, steer
from coreset_baselines.solvers.connected import require_solvable, solve_connected_kcenter
from coreset_gym.compiler.rows import row
from coreset_gym.geometry.projection import count_edges, edge


class Exact(Controller):
    """The feasible step with the least cost on the coreset, by cone programs. Small teams only."""

    def __init__(self, problem: Any, n_worlds: int, options: Any, seed: int) -> None:
        super().__init__(problem, n_worlds, options, seed)
        n_points = min(problem.n_slots, problem.config.count_seats())
        require_solvable(n_points, problem.n_robots, len(self.scene.limits.axes))

    def act(self, observations: np.ndarray) -> np.ndarray:
        actions = self.new_actions()
        for world, (observation, action) in enumerate(zip(observations, actions, strict=True)):
            scene = row(self.scene, world)
            if look(scene, observation):
                steer(scene, _best_step(scene), action)
        return actions


def _best_step(scene: Scene) -> np.ndarray:
    limits, nodes, k = scene.limits, scene.nodes, scene.limits.n_robots
    tethers = []
    for index in range(count_edges(limits, scene.parent)):
        robot, other, length = edge(limits, scene.parent, index)
        # The observation is rounded, and standing still must stay feasible.
        length = max(length, float(np.linalg.norm(nodes[robot] - nodes[other])))
        tethers.append((robot, other if other < k else nodes[other], length))
    return solve_connected_kcenter(
        scene.points.T[scene.present],
        k,
        starts=nodes[:k],
        max_speed=limits.max_speed,
        tethers=tethers,
        bounds=limits.box,
        base_station=nodes[k] if len(scene.parent) == k else None,
        connected=scene.connected,
    ).centers
