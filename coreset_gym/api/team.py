"""What PettingZoo's two forms share: named robots, their spaces and their views."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Dict, Discrete, Space

from coreset_gym.api.base import METADATA, OneWorld
from coreset_gym.core.snapshots import Snapshot
from coreset_gym.core.streams import checked_seed
from coreset_gym.core.worlds import STEP

Infos = dict[str, dict[str, Any]]


class Team(OneWorld):
    def __init__(
        self,
        scenario: str,
        render_mode: str | None = None,
        max_cycles: int | None = None,
        dict_observations: bool = False,
        **settings: Any,
    ) -> None:
        self._build(scenario, 1, render_mode, settings)
        worlds = self.worlds
        self.metadata = METADATA | {
            "name": type(worlds.config).__name__,
            "is_parallelizable": not worlds.takes_turns,
        }
        self.max_cycles, self.dict_observations = max_cycles, dict_observations
        self.possible_agents = [f"robot_{index}" for index in range(worlds.n_robots)]
        self.agents: list[str] = []
        self.state_space = self.layout.space()
        view = self._view_space()
        self.observation_spaces = {agent: copy.deepcopy(view) for agent in self.possible_agents}
        self.action_spaces = {
            agent: copy.deepcopy(worlds.robot_action_space) for agent in self.possible_agents
        }
        self._step_order = worlds.orders(STEP)

    def observation_space(self, agent: str) -> Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space:
        return self.action_spaces[agent]

    def state(self) -> np.ndarray:
        """The central observation, which the Gymnasium environment gives."""
        return self.worlds.observe()[0]

    def close(self) -> None:
        """There is nothing to release."""

    def _view_space(self) -> Space:
        view, actions = self.view_layout.space(), self.worlds.robot_action_space
        if not self.dict_observations:
            return view
        if not isinstance(actions, Discrete):
            raise ValueError(
                f"dict_observations adds an action mask, and {self.worlds.family} has none."
            )
        mask: Space = Box(0, 1, (int(actions.n),), np.int8)
        return Dict({"observation": view, "action_mask": mask})

    def _checked_seed(self, seed: int | None, options: Mapping[str, Any] | None) -> int | None:
        self.refuse_settings(options)
        return None if seed is None else checked_seed(seed)

    def _require_episode(self) -> None:
        if not self.agents:
            raise ResetNeeded("Reset the environment first: no episode is under way.")

    def _restore(self, snapshot: Snapshot) -> None:
        super()._restore(snapshot)
        _, terminated, truncated, _ = self._team_outcome()
        self.agents = [] if terminated or truncated else self.possible_agents.copy()

    def _begin(self, seed: int | None) -> np.ndarray:
        if seed is not None:
            self.worlds.seed(0, seed)
        self.agents = self.possible_agents.copy()
        return self.worlds.reset()

    def _views(self, observations: np.ndarray) -> dict[str, Any]:
        views: Any = self.worlds.robot_observations(observations)[0]
        if self.dict_observations:
            pairs = zip(views, self._masks(), strict=True)
            views = [{"observation": view, "action_mask": mask} for view, mask in pairs]
        return dict(zip(self.possible_agents, views, strict=True))

    def _masks(self) -> np.ndarray:
        return self.worlds.robot_action_masks()[0].view(np.int8)

    def _team_outcome(self) -> tuple[dict[str, float], bool, bool, Infos]:
        """Each robot's reward, the shared flags, and each robot's info.

        Infos have the same keys at every step, since trainers build their buffers from the first.
        """
        worlds, agents = self.worlds, self.possible_agents
        worlds.sum_up()
        reward, terminated, truncated, info = self._outcome(with_metrics=True)
        if (each := worlds.robot_rewards()) is None:
            rewards = dict.fromkeys(agents, reward)
        else:
            rewards = dict(zip(agents, each[0].tolist(), strict=True))
        if self.max_cycles is not None:
            truncated = truncated or bool(worlds.readings["steps"][0] >= self.max_cycles)
        infos = {agent: info.copy() for agent in agents}
        if worlds.takes_turns:
            for own, mask in zip(infos.values(), self._masks(), strict=True):
                own["action_mask"] = mask
        return rewards, terminated, truncated, infos
