"""The best possible next step, for teams small enough to search."""

from typing import Any

import numpy as np

from coreset_baselines.coverage.scene import CoverageBaseline, Scene, look, steer
from coreset_baselines.solvers.connected import require_solvable, solve_connected_kcenter
from coreset_gym.compiler.rows import row
from coreset_gym.coverage.config import Coverage
from coreset_gym.coverage.limits.links import Links
from coreset_gym.coverage.limits.parts import find_part
from coreset_gym.coverage.limits.tethers import Tethers
from coreset_gym.coverage.objectives.cover import Cover


class Exact(CoverageBaseline):
    """The feasible step with the least cost on the coreset, by cone programs. Small teams only."""

    def __init__(self, problem: Any, n_worlds: int, options: Any, seed: int) -> None:
        super().__init__(problem, n_worlds, options, seed)
        config = problem.config
        unserved = sorted(config.limit_settings().keys() - {"tethers", "link_range"})
        unserved += ["max_acceleration"] * (config.max_acceleration is not None)
        unserved += [f"objective={config.objective!r}"] * (problem.objective_type is not Cover)
        if unserved:
            raise ValueError(f"exact does not serve {', '.join(unserved)}. Use lookahead.")
        n_points = min(problem.n_slots, problem.n_seats)
        require_solvable(n_points, problem.n_robots, len(self.scene.limits.axes))

    def act(self, observations: np.ndarray) -> np.ndarray:
        actions = self.new_actions()
        for world, (observation, action) in enumerate(zip(observations, actions, strict=True)):
            scene = row(self.scene, world)
            if look(scene, observation):
                steer(scene, _best_step(self.problem.config, scene), action)
        return actions


def _best_step(config: Coverage, scene: Scene) -> np.ndarray:
    limits, nodes, k = scene.limits, scene.nodes, scene.limits.n_robots
    cords, links = find_part(limits.parts, Tethers), find_part(limits.parts, Links)
    edges = cords.edges.tolist() if cords else []
    edges += [(*ends, links.reach) for ends in enumerate(links.parent.tolist())] if links else []
    tethers = []
    for robot, other, length in edges:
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
        base_station=None if config.base_station is None else nodes[k],
        connected=config.objective == "connected",
    ).centers
