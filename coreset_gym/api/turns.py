"""One world as a PettingZoo environment in which robots act in turn (AEC)."""

import copy
from typing import Any

import numpy as np
from pettingzoo import AECEnv

from coreset_gym.api.team import Team
from coreset_gym.core.actions import checked_actions
from coreset_gym.core.snapshots import Snapshot


class TurnEnv(Team, AECEnv):
    """Where a family takes turns, its chooser acts. Elsewhere the world moves once all have."""

    agent_selection: str
    _central: np.ndarray  # which is the chooser's view, where robots take turns
    _seen: dict[str, Any]  # the views that have been made
    _waiting: list[np.ndarray]  # the actions so far in this round

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._change(self._reset, self._checked_seed(seed, options))

    def observe(self, agent: str) -> Any:
        seen = self._look(self._view, agent)
        return copy.deepcopy(seen) if self.dict_observations else seen.copy()

    def step(self, action: Any) -> None:
        with self.worlds.lock:
            self._require_episode()
            self.worlds.require_reset()
            agent = self.agent_selection
            if self.terminations[agent] or self.truncations[agent]:
                self._was_dead_step(action)
            else:
                self._change(self._step, checked_actions(action, self.worlds.robot_action_space))

    def _view(self, agent: str) -> Any:
        if agent not in self._seen:
            self._seen.update(self._views(self._central))
        return self._seen[agent]

    def _reset(self, seed: int | None) -> None:
        self._resume(self._begin(seed), [])

    def _step(self, action: np.ndarray) -> None:
        worlds = self.worlds
        self._cumulative_rewards[self.agent_selection] = 0.0
        if worlds.takes_turns:
            self._publish(worlds.advance(self._step_order, action[None]), [])
        elif len(self._waiting) + 1 == worlds.n_robots:
            actions = np.array([[*self._waiting, action]])
            self._publish(worlds.advance_team(self._step_order, actions), [])
        else:
            self._waiting.append(action.copy())
            self.agent_selection = self.possible_agents[len(self._waiting)]
            self._clear_rewards()
        self._accumulate_rewards()

    def _snapshot(self) -> Snapshot:
        """The world, the actions so far in this round, and what each remaining robot is owed."""
        turns = self._waiting.copy(), self._cumulative_rewards.copy()
        return super()._snapshot()._replace(turns=turns)

    def _restore(self, snapshot: Snapshot) -> None:
        waiting, owed = snapshot.turns or ([], dict.fromkeys(self.possible_agents, 0.0))
        super()._restore(snapshot)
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
        """Where robots take turns, views other than the chooser's are made only if asked for."""
        takes_turns = self.worlds.takes_turns
        seen = {} if takes_turns else self._views(observations)
        rewards, terminated, truncated, infos = self._team_outcome()
        agent = self.possible_agents[self.worlds.chooser(0) if takes_turns else len(waiting)]
        if takes_turns:
            view, mask = observations[0], infos[agent]["action_mask"]
            seen[agent] = (
                {"observation": view, "action_mask": mask.copy()}
                if self.dict_observations
                else view
            )
        self.__dict__.update(  # quicker than through `__setattr__`
            rewards=rewards,
            terminations=dict.fromkeys(self.agents, terminated),
            truncations=dict.fromkeys(self.agents, truncated),
            infos=infos,
            agent_selection=agent,
            _central=observations,
            _seen=seen,
            _waiting=waiting,
        )
