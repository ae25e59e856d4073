"""What PettingZoo's two forms share: named robots, their spaces and their views."""

import copy
from typing import Any

import numpy as np
from gymnasium.spaces import Space

from coreset_gym.api.base import METADATA, OneWorld
from coreset_gym.core.worlds import Snapshot


class Team(OneWorld):
    def __init__(
        self,
        scenario: str,
        render_mode: str | None = None,
        max_cycles: int | None = None,
        **settings: Any,
    ) -> None:
        self._build(scenario, 1, render_mode, settings)
        self.metadata = METADATA | {"name": type(self.worlds.config).__name__}
        self.max_cycles = max_cycles
        self.possible_agents = [f"robot_{index}" for index in range(self.worlds.n_robots)]
        self.agents: list[str] = []
        self.state_space = self.layout.space()
        view = self.view_layout.space()
        self.observation_spaces = {agent: copy.deepcopy(view) for agent in self.possible_agents}
        self.action_spaces = {
            agent: copy.deepcopy(self.worlds.robot_action_space) for agent in self.possible_agents
        }

    def observation_space(self, agent: str) -> Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space:
        return self.action_spaces[agent]

    def state(self) -> np.ndarray:
        """The central observation, which the Gymnasium environment gives."""
        return self.worlds.observe()[0]

    def close(self) -> None:
        """There is nothing to release."""

    def restore(self, snapshot: Snapshot) -> None:
        super().restore(snapshot)
        _, terminated, truncated, _ = self._team_outcome()
        self.agents = [] if terminated or truncated else self.possible_agents.copy()

    def _begin(self, seed: int | None) -> np.ndarray:
        if seed is not None:
            self.worlds.seed(0, seed)
        self.agents = self.possible_agents.copy()
        return self.worlds.reset()

    def _views(self, observations: np.ndarray) -> dict[str, np.ndarray]:
        views = self.worlds.robot_observations(observations)[0]
        return dict(zip(self.possible_agents, views, strict=True))

    def _team_outcome(self) -> tuple[dict[str, float], bool, bool, dict[str, dict[str, Any]]]:
        """Each robot's reward, the shared flags, and each robot's info."""
        reward, terminated, truncated, info = self._outcome()
        if (each := self.worlds.robot_rewards()) is None:
            rewards = dict.fromkeys(self.possible_agents, reward)
        else:
            rewards = dict(zip(self.possible_agents, each[0].tolist(), strict=True))
        if self.max_cycles is not None:
            truncated = truncated or bool(self.worlds.readings["steps"][0] >= self.max_cycles)
        infos = {agent: info.copy() for agent in self.possible_agents}
        if self.worlds.takes_turns:
            masks = self.worlds.robot_action_masks()[0].view(np.int8)
            for own, mask in zip(infos.values(), masks, strict=True):
                own["action_mask"] = mask
        return rewards, terminated, truncated, infos
