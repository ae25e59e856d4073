"""What a coverage scenario asks of a team."""

import numpy as np
from gymnasium.spaces import Box

from coreset_gym.core.problem import Problem
from coreset_gym.coverage.config import Coverage
from coreset_gym.coverage.frame import frame_around
from coreset_gym.coverage.limits import build_limits, count_links
from coreset_gym.coverage.observation import new_layout, observe_per_robot


class CoverageProblem(Problem):
    family = Coverage.family

    config: Coverage

    def __init__(self, config: Coverage) -> None:
        self.config, n_axes = config, len(config.arena)
        self.frame = frame_around(config.corners(), config.extent())
        self.limits, self.home = build_limits(config, self.frame)
        self.n_robots, self.n_links = config.n_robots, count_links(config)
        self.n_slots = config.count_seats() if config.compressor == "none" else config.coreset_size
        self.layout = self.view_layout = new_layout(self.n_robots, self.n_slots, n_axes)
        self.action_space = Box(-1, 1, (self.n_robots * n_axes,), np.float32)
        self.robot_action_space = Box(-1, 1, (n_axes,), np.float32)
        self.reward_scale = float(np.linalg.norm(config.arena))
        self.views_are_partial = config.sensing_range is not None

    def robot_views(self, observations: np.ndarray) -> np.ndarray | None:
        if self.views_are_partial:
            return None
        views = np.empty((len(observations), self.n_robots, self.layout.size), np.float32)
        observe_per_robot(self.limits.axes, observations, views)
        return views

    def is_central(self, observation: np.ndarray) -> bool:
        return not self.layout.split(observation).viewpoint.any()

    def views_like(self, robot: int, view: np.ndarray) -> np.ndarray:
        """All robots' views of one world, as far as that robot's view holds them."""
        if self.views_are_partial:
            return np.tile(view, (self.n_robots, 1))
        central = view.copy()
        parts = self.layout.split(central)
        parts.robots[:] = np.roll(parts.robots, robot, axis=0)
        parts.robot_position[:] += parts.viewpoint
        parts.slot_position[:] += parts.viewpoint
        views = np.empty((1, self.n_robots, self.layout.size), np.float32)
        observe_per_robot(self.limits.axes, central[None], views)
        return views[0]
