"""A baseline behind the shapes that each interface uses."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.vector import AsyncVectorEnv

from coreset_baselines.baseline import Baseline
from coreset_gym.api.turns import TurnEnv
from coreset_gym.core.worlds import Worlds

Act = Callable[[Any], Any]


def worlds_of(env: Any) -> Worlds:
    worlds = getattr(getattr(env, "unwrapped", None), "worlds", None)
    if not isinstance(worlds, Worlds):
        raise ValueError(
            f"Expected an environment of coreset-gym in this process, not {env!r:.80}. For a "
            "batch, use gym.make_vec(id, num_envs) or coreset_train.make_vec_env(id, n_envs)."
        )
    return worlds


def row_by_row(env: Any, make: Callable[[int, Any], Act]) -> Act | None:
    """For a vector of single environments, a batched policy from one per row. Else None."""
    inner = getattr(env, "unwrapped", env)
    _require_plain(env, inner)
    if isinstance(inner, AsyncVectorEnv) or hasattr(inner, "remotes"):
        return _mirrored(inner, make)
    return _one_each(inner.envs, make) if hasattr(inner, "envs") else None


def _one_each(members: Sequence[Any], make: Callable[[int, Any], Act]) -> Act:
    policies = [make(index, member) for index, member in enumerate(members)]
    return lambda batch: np.array([act(own) for act, own in zip(policies, batch, strict=True)])


def _mirrored(workers: Any, make: Callable[[int, Any], Act]) -> Act:
    """Each policy gets a copy of its worker's world, which is kept up to date."""
    ask = workers.call if isinstance(workers, AsyncVectorEnv) else workers.env_method
    copies = workers.get_attr("unwrapped")
    _require_plain(workers, copies[0], "single_" if isinstance(workers, AsyncVectorEnv) else "")
    act = _one_each(copies, make)

    def policy(batch: Any) -> Any:
        for own, snapshot in zip(copies, ask("snapshot"), strict=True):
            own.restore(snapshot)
        return act(batch)

    return policy


def _require_plain(env: Any, inner: Any, prefix: str = "") -> None:
    spaces = [
        (getattr(env, prefix + name, None), getattr(inner, name, None))
        for name in ("observation_space", "action_space")
    ]
    changed = any(isinstance(outer, Space) and outer != own for outer, own in spaces)
    if changed or getattr(env, "norm_obs", False):
        raise ValueError(
            f"Our policies take the environment's own observations and actions, and a wrapper in "
            f"{env!r:.80} changes them. Use it without that wrapper."
        )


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
        if isinstance(observation, tuple) and observation and isinstance(observation[-1], Mapping):
            raise ValueError(
                "A policy takes the observation alone: unpack what reset or step gave."
            )
        worlds = self.baseline.worlds
        batch = np.ascontiguousarray(observation, np.float32)
        shape = (worlds.n_worlds, worlds.layout.size)
        if batch.shape == shape:
            return self.baseline.act(batch)
        if (1, *batch.shape) == shape:
            return self.baseline.act(batch[None])[0]
        team = worlds.n_worlds * worlds.n_robots * worlds.layout.size
        if batch.size == team and batch.shape[-1] == shape[1]:
            if worlds.takes_turns:
                views = batch.reshape(-1, shape[1])
                return self.baseline.act_together(views).reshape(batch.shape[:-1])
            return self.baseline.act(worlds.observe()).reshape(*batch.shape[:-1], -1)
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
