"""One world as a PettingZoo environment in which robots act in turn (AEC)."""

from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from pettingzoo import AECEnv

from coreset_gym.api.team import Team
from coreset_gym.core.actions import checked_actions
from coreset_gym.core.worlds import STEP, Snapshot


class TurnEnv(Team, AECEnv):
    """Where a family takes turns, its chooser acts. Elsewhere the world moves once all have."""

    agent_selection: str

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._refuse_settings(options)
        self._resume(self._begin(seed), [])

    def observe(self, agent: str) -> np.ndarray:
        self.worlds.require_reset()
        return self._seen[agent].copy()

    def step(self, action: Any) -> None:
        if not self.agents:
            raise ResetNeeded("Reset the environment first: no episode is under way.")
        agent, worlds = self.agent_selection, self.worlds
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        action = checked_actions(action, worlds.robot_action_space).copy()
        self._cumulative_rewards[agent] = 0.0
        if worlds.takes_turns:
            self._publish(worlds.advance(worlds.orders(STEP), action[None]), [])
        elif len(self._waiting) + 1 == worlds.n_robots:
            actions = np.array([[*self._waiting, action]])
            self._publish(worlds.advance_team(worlds.orders(STEP), actions), [])
        else:
            self._waiting.append(action)
            self.agent_selection = self.possible_agents[len(self._waiting)]
            self._clear_rewards()
        self._accumulate_rewards()

    def snapshot(self) -> Any:
        """The world, the actions so far in this round, and what each remaining robot is owed."""
        return super().snapshot(), self._waiting.copy(), self._cumulative_rewards.copy()

    def restore(self, snapshot: Any) -> None:
        if isinstance(snapshot, Snapshot):
            snapshot = snapshot, [], dict.fromkeys(self.possible_agents, 0.0)
        world, waiting, owed = snapshot
        super().restore(world)
        self._resume(self.worlds.observe(), waiting.copy())
        while len(self.agents) > len(owed):  # after the end, robots leave one by one
            self._was_dead_step(None)
        self._cumulative_rewards.update(owed)

    def _resume(self, observations: np.ndarray, waiting: list[np.ndarray]) -> None:
        self.agents = self.possible_agents.copy()
        self._skip_agent_selection = None
        self._publish(observations, waiting)
        self._clear_rewards()
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)

    def _publish(self, observations: np.ndarray, waiting: list[np.ndarray]) -> None:
        self._seen = self._views(observations)
        self.rewards, terminated, truncated, self.infos = self._team_outcome()
        self.terminations = dict.fromkeys(self.agents, terminated)
        self.truncations = dict.fromkeys(self.agents, truncated)
        self._waiting = waiting
        turn = self.worlds.chooser(0) if self.worlds.takes_turns else len(waiting)
        self.agent_selection = self.possible_agents[turn]
