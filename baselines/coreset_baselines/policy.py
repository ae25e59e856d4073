"""A baseline behind the shapes that each interface uses."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from coreset_baselines.baseline import Baseline
from coreset_gym.api.turns import TurnEnv
from coreset_gym.core.worlds import Worlds


def worlds_of(env: Any) -> Worlds:
    worlds = getattr(getattr(env, "unwrapped", None), "worlds", None)
    if not isinstance(worlds, Worlds):
        raise ValueError(
            f"Expected an environment of coreset-gym, single or natively batched, not {env!r:.80}."
        )
    return worlds


class Policy:
    """Maps an observation, a batch of them or PettingZoo's dict to actions of the same form."""

    def __init__(self, baseline: Baseline, env: Any) -> None:
        self.baseline = baseline
        in_rounds = isinstance(env.unwrapped, TurnEnv) and not baseline.worlds.takes_turns
        self._rounds = env.unwrapped if in_rounds else None
        self._round: dict[str, np.ndarray] = {}

    def __call__(self, observation: Any) -> Any:
        if isinstance(observation, Mapping):
            return self._together(observation)
        if self._rounds is not None:
            return self._in_turn(self._rounds)
        worlds = self.baseline.worlds
        batch = np.ascontiguousarray(observation, np.float32)
        shape = (worlds.n_worlds, worlds.layout.size)
        if batch.shape == shape:
            return self.baseline.act(batch)
        if (1, *batch.shape) == shape:
            return self.baseline.act(batch[None])[0]
        raise ValueError(f"This policy takes observations of shape {shape}, not {batch.shape}.")

    def counters(self) -> dict[str, np.ndarray]:
        return self.baseline.counters()

    def _together(self, views: Mapping[str, Any]) -> dict[str, np.ndarray]:
        agents = [f"robot_{index}" for index in range(self.baseline.worlds.n_robots)]
        stacked = np.array([views[agent] for agent in agents], np.float32)
        return dict(zip(agents, self.baseline.act_together(stacked), strict=True))

    def _in_turn(self, env: TurnEnv) -> np.ndarray:
        """Decide for the team when a round opens, and hand each robot its share."""
        agent = env.agent_selection
        if agent == env.possible_agents[0] or agent not in self._round:
            self._round = self._together({each: env.observe(each) for each in env.possible_agents})
        return self._round.pop(agent)
