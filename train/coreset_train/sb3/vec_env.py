"""A native batch as a Stable-Baselines3 VecEnv."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from coreset_gym.api.vector import BatchEnv, TeamBatchEnv
from coreset_gym.registry import find_spec

Info = dict[str, Any]


def make_vec_env(
    env: str | EnvSpec,
    n_envs: int = 1,
    seed: int | None = None,
    *,
    team: bool = False,
    **settings: Any,
) -> NativeVecEnv:
    """A batch of worlds that acts as SB3's `DummyVecEnv` over environments in a `Monitor`.

    Args:
        env: a scenario's id, short name or spec.
        n_envs: the number of worlds.
        seed: world i takes `seed + i` at the first reset.
        team: whether each robot of each world is a row, with its own view, action and reward.
        settings: the scenario's settings, and the batch's `threads` and `max_episode_steps`.
    """
    keywords = find_spec(env).kwargs | settings
    keywords["autoreset_mode"] = AutoresetMode.SAME_STEP
    venv = NativeVecEnv((TeamBatchEnv if team else BatchEnv)(num_envs=n_envs, **keywords))
    if seed is not None:
        venv.seed(seed)
    return venv


class NativeVecEnv(VecEnv):
    """Its `layout` is that of a row: a robot's own view in a team, and else the central one."""

    def __init__(self, batch: BatchEnv) -> None:
        self.batch, self.worlds, self.view_layout = batch, batch.worlds, batch.view_layout
        team = isinstance(batch, TeamBatchEnv)
        self.layout = batch.view_layout if team else batch.layout
        self._rows_per_world = self.worlds.n_robots if team else 1
        self._returns = np.zeros((batch.num_envs, self._rows_per_world))
        self._began = time.time()
        actions = self.worlds.robot_action_space if team else self.worlds.action_space
        super().__init__(self._returns.size, self.layout.space(), actions)
        self.metadata = batch.metadata

    def reset(self) -> np.ndarray:
        options = self._options
        self._reset_options()
        for own in options:
            self.batch.refuse_settings(own)
        observations, info = self.batch.reset(seed=self._seeds[: self.batch.num_envs])
        self._reset_seeds()
        self._returns[:] = 0
        self.reset_infos = self._by_row(info, self.worlds.step_info, {})
        return observations.reshape(self.num_envs, -1)

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = np.asarray(actions)

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[Info]]:
        actions, share = self._actions, self._rows_per_world
        if isinstance(self.batch, TeamBatchEnv) and len(actions) == self.num_envs:
            actions = actions.reshape(-1, share, *actions.shape[1:])
        lengths = self.worlds.readings["steps"] + 1
        observations, rewards, terminated, truncated, info = self.batch.step(actions)
        rewards = rewards if rewards.ndim > 1 else rewards.repeat(share).reshape(-1, share)
        self._returns += rewards
        infos = self._by_row(info, self.worlds.step_info, {"TimeLimit.truncated": False})
        ended = terminated | truncated
        if np.count_nonzero(ended):
            self._end_episodes(infos, info, lengths, truncated & ~terminated)
        return (
            observations.reshape(self.num_envs, -1),
            rewards.astype(np.float32).ravel(),
            ended.repeat(share),
            infos,
        )

    def _end_episodes(
        self, infos: list[Info], info: Info, lengths: np.ndarray, timed_out: np.ndarray
    ) -> None:
        """Where a world has ended, its last info takes the place of the next episode's first."""
        ended, share = np.flatnonzero(info["_final_obs"]), self._rows_per_world
        final, keys = info["final_info"], self.worlds.step_info + self.worlds.final_info
        finals = iter(self._by_row(final, keys, {}, ended))
        seconds = round(time.time() - self._began, 6)
        for world in ended.tolist():
            for index, last in enumerate(info["final_obs"][world].reshape(share, -1)):
                row, own_return = world * share + index, self._returns.item(world, index)
                del infos[row]["TimeLimit.truncated"]
                self.reset_infos[row] = infos[row]
                own = {key: value for key, value in next(finals).items() if final[f"_{key}"][world]}
                infos[row] = own | {
                    "episode": {"r": round(own_return, 6), "l": lengths.item(world), "t": seconds},
                    "TimeLimit.truncated": timed_out.item(world),
                    "terminal_observation": last,
                }
        self._returns[ended] = 0

    def _by_row(
        self, info: Info, keys: Sequence[str], common: Info, worlds: Any = slice(None)
    ) -> list[Info]:
        """A vector info as a dict for each row of some worlds, or of all."""
        share = self._rows_per_world
        columns = {key: info[key][worlds].repeat(share).tolist() for key in keys if key in info}
        if (masks := info.get("action_mask")) is not None:
            columns["action_mask"] = masks[worlds].reshape(-1, masks.shape[-1])
        rows = [common.copy() for _ in range(len(self._returns[worlds]) * share)]
        for key, values in columns.items():
            for row, value in zip(rows, values, strict=True):
                row[key] = value
        return rows

    def action_masks(self) -> np.ndarray:
        return self.batch.action_masks().reshape(self.num_envs, -1)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> Any:
        if method_name not in ("action_masks", "render"):
            raise AttributeError(f"The worlds of a native batch have no method {method_name!r}.")
        results = self.action_masks() if method_name == "action_masks" else self.get_images()
        return results if indices is None else [results[i] for i in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        rows = self._get_indices(indices)
        if attr_name in self.worlds.exposed:
            return self.batch.read(attr_name, [row // self._rows_per_world for row in rows])
        owner = self if attr_name in ("observation_space", "action_space", "layout") else self.batch
        return [getattr(owner, attr_name) for _ in rows]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"Settings are fixed once made: pass {attr_name} to make_vec_env.")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """We report `episode` as a Monitor does, and SB3 trusts that only if we say so."""
        return [issubclass(Monitor, wrapper_class) for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[np.ndarray | None]:
        return [picture for picture in self.batch.render() for _ in range(self._rows_per_world)]

    def close(self) -> None:
        self.batch.close()
