"""One world as a PettingZoo environment in which all robots act at once."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from coreset_gym.api.team import Infos, Team
from coreset_gym.core.actions import checked_actions


class TeamEnv(Team, ParallelEnv):
    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], Infos]:
        return self._change(self._reset, self._checked_seed(seed, options))

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        with self.worlds.lock:
            self._require_episode()
            return self._change(self._step, self._stack(actions))

    def _reset(self, seed: int | None) -> tuple[dict[str, Any], Infos]:
        return self._views(self._begin(seed)), self._team_outcome()[-1]

    def _step(self, actions: np.ndarray) -> tuple[dict[str, Any], ...]:
        agents = self.agents
        views = self._views(self.worlds.advance_team(self._step_order, actions[None]))
        rewards, terminated, truncated, infos = self._team_outcome()
        if terminated or truncated:
            self.agents = []
        return (
            views,
            rewards,
            dict.fromkeys(agents, terminated),
            dict.fromkeys(agents, truncated),
            infos,
        )

    def _stack(self, actions: Mapping[str, Any]) -> np.ndarray:
        if not isinstance(actions, Mapping) or actions.keys() != self.action_spaces.keys():
            given = list(actions) if isinstance(actions, Mapping) else type(actions).__name__
            raise ValueError(f"step takes a dict with an action for {self.agents}, not {given}.")
        space = self.worlds.robot_action_space
        try:
            return checked_actions([actions[each] for each in self.agents], space, (len(actions),))
        except ValueError:
            for agent, action in actions.items():  # find whose it is
                try:
                    checked_actions(action, space)
                except ValueError as error:
                    raise ValueError(f"{agent}: {error}") from None
            raise
