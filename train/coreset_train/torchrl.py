"""The team batch as a TorchRL environment, with the keys that its multi-agent trainers expect."""

from typing import Any

import numpy as np
import torch
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Box, Discrete

from coreset_gym.api.vector import TeamBatchEnv
from coreset_gym.core.extras import needing
from coreset_gym.core.streams import checked_seed
from coreset_gym.core.worlds import KEEP
from coreset_gym.registry import find_spec

with needing("torchrl", "The TorchRL environment"):
    from tensordict import TensorDict, TensorDictBase
    from torchrl.data import Binary, Bounded, Categorical, Composite, Unbounded
    from torchrl.envs import EnvBase

_FLAGS = ("done", "terminated", "truncated")


class CoresetEnv(EnvBase):
    """A batch of worlds in which all robots act at once, as one group named `agents`.

    Under `agents` are each robot's `observation`, `action` and `reward`, and its `action_mask` or
    `neighbours` where the scenario has them. At the root are the central `state`, the flags, and
    `info`, which holds the episode's metrics so far.

    Args:
        env: a scenario's id, short name or spec.
        num_envs: the number of worlds, which is the batch size.
        seed: world i takes `seed + i` at the next reset, as after `set_seed`.
        device: where the tensors go. The worlds always run on the CPU.
        settings: the scenario's settings, and the batch's `threads` and `max_episode_steps`.
    """

    def __init__(
        self,
        env: str | EnvSpec,
        num_envs: int = 1,
        seed: int | None = None,
        *,
        device: str | torch.device = "cpu",
        **settings: Any,
    ) -> None:
        batch = _Batch(num_envs=num_envs, **(find_spec(env).kwargs | settings))
        super().__init__(device=device, batch_size=torch.Size([num_envs]))
        self.batch, self.worlds = batch, batch.worlds
        self.layout, self.view_layout = batch.layout, batch.view_layout
        self.n_agents = self.worlds.n_robots
        self.group_map = {"agents": [f"robot_{index}" for index in range(self.n_agents)]}
        self._team_size = torch.Size([num_envs, self.n_agents])
        self._n_neighbours = self.worlds.problem.n_neighbours
        self._declare_specs()
        self._set_seed(seed)

    def _declare_specs(self) -> None:
        worlds, size, team = self.worlds, self.batch_size, self._team_size
        seen = Composite(observation=_spec(self.view_layout.space(), team), shape=team)
        if isinstance(worlds.robot_action_space, Discrete):
            n_actions = int(worlds.robot_action_space.n)
            seen["action_mask"] = Binary(n_actions, (*team, n_actions), dtype=torch.bool)
        if self._n_neighbours:
            shape = *team, self._n_neighbours
            seen["neighbours"] = Bounded(-1, self.n_agents - 1, shape, dtype=torch.int64)
        info = {key: Unbounded((*size, 1)) for key in worlds.step_info + worlds.final_info}
        self.observation_spec = Composite(
            agents=seen,
            state=_spec(self.layout.space(), size),
            info=Composite(info, shape=size),
            shape=size,
        )
        actions = Composite(action=_spec(worlds.robot_action_space, team), shape=team)
        self.action_spec = Composite(agents=actions, shape=size)
        rewards = Composite(reward=Unbounded((*team, 1)), shape=team)
        self.reward_spec = Composite(agents=rewards, shape=size)
        flags = {name: Categorical(2, (*size, 1), dtype=torch.bool) for name in _FLAGS}
        self.done_spec = Composite(flags, shape=size)

    def _set_seed(self, seed: int | None) -> None:
        self._seed = None if seed is None else checked_seed(seed)

    def _reset(self, tensordict: TensorDictBase | None = None, **kwargs: Any) -> TensorDictBase:
        rows = _rows(tensordict, "_reset", self.batch.num_envs)
        views, _ = self.batch.reset(seed=self._seed, options=kwargs | {"reset_mask": rows})
        self._seed = None
        return self._packed({"observation": views}, *np.zeros((2, len(rows)), bool))

    def _step(self, tensordict: TensorDictBase) -> TensorDictBase:
        self.batch.paused = ~_rows(tensordict, "_step", self.batch.num_envs)
        actions = tensordict["agents", "action"].numpy(force=True)
        views, rewards, terminated, truncated, _ = self.batch.step(actions)
        each = np.empty((*self._team_size, 1), np.float32)
        each[..., 0] = rewards.reshape(len(rewards), -1)
        return self._packed({"observation": views, "reward": each}, terminated, truncated)

    def _packed(
        self, agents: dict[str, np.ndarray], terminated: np.ndarray, truncated: np.ndarray
    ) -> TensorDictBase:
        """The arrays are fresh, so the tensors share their memory."""
        batch, worlds = self.batch, self.worlds
        if worlds.takes_turns:
            agents["action_mask"] = batch.action_masks()
        if self._n_neighbours:
            agents["neighbours"] = batch.neighbours().astype(np.int64, copy=False)
        worlds.sum_up()
        keys = worlds.step_info + worlds.final_info
        info = {key: worlds.readings[key][:, None].astype(np.float32) for key in keys}
        flags = terminated | truncated, terminated, truncated
        root = {name: flag[:, None] for name, flag in zip(_FLAGS, flags, strict=True)}
        packed = self._tensors(root | {"state": batch.central}, self.batch_size)
        packed.set("agents", self._tensors(agents, self._team_size))
        return packed.set("info", self._tensors(info, self.batch_size))

    def _tensors(self, arrays: dict[str, np.ndarray], size: torch.Size) -> TensorDict:
        tensors = {key: torch.from_numpy(array) for key, array in arrays.items()}
        return TensorDict(tensors, size, device=self.device)


class _Batch(TeamBatchEnv):
    """It can leave some worlds as they are, and keeps the central observations of its views."""

    paused: np.ndarray
    central: np.ndarray

    def _advance(self, orders: np.ndarray, actions: np.ndarray) -> np.ndarray:
        orders[self.paused] = KEEP
        return super()._advance(orders, actions)

    def _shown(self, observations: np.ndarray) -> np.ndarray:
        self.central = observations
        return super()._shown(observations)

    def _info(self, rows: np.ndarray | None = None) -> dict[str, Any]:
        return {}  # TorchRL's has another form


def _rows(tensordict: TensorDictBase | None, key: str, n_worlds: int) -> np.ndarray:
    """The worlds that TorchRL's mask of that name picks, or all."""
    mask = None if tensordict is None else tensordict.get(key, None)
    return np.ones(n_worlds, bool) if mask is None else mask.numpy(force=True).reshape(n_worlds)


def _spec(space: Box | Discrete, size: torch.Size) -> Any:
    if isinstance(space, Discrete):
        return Categorical(int(space.n), size)
    one = Bounded(torch.tensor(space.low), torch.tensor(space.high), space.shape)
    return one.expand(*size, *space.shape)
