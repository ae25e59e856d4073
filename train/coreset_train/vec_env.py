"""A native batch as a Stable-Baselines3 VecEnv."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from coreset_gym.api.vector import BatchEnv, TeamBatchEnv
from coreset_gym.registry import find_spec


def make_vec_env(
    env: str | EnvSpec,
    n_envs: int = 1,
    seed: int | None = None,
    *,
    team: bool = False,
    **settings: Any,
) -> NativeVecEnv:
    """`n_envs` worlds of a scenario. With `team`, each robot of each world is a row of its own."""
    keywords = find_spec(env).kwargs | settings
    keywords["autoreset_mode"] = AutoresetMode.SAME_STEP
    venv = NativeVecEnv((TeamBatchEnv if team else BatchEnv)(num_envs=n_envs, **keywords))
    if seed is not None:
        venv.seed(seed)
    return venv


class NativeVecEnv(VecEnv):
    def __init__(self, batch: BatchEnv) -> None:
        self.batch, self.worlds = batch, batch.worlds
        self.layout, self.view_layout = batch.layout, batch.view_layout
        team = isinstance(batch, TeamBatchEnv)
        self._rows_per_world = self.worlds.n_robots if team else 1
        self._returns = np.zeros((batch.num_envs, self._rows_per_world))
        observations = (self.view_layout if team else self.layout).space()
        actions = self.worlds.robot_action_space if team else self.worlds.action_space
        super().__init__(batch.num_envs * self._rows_per_world, observations, actions)
        self.metadata = batch.metadata

    def reset(self) -> np.ndarray:
        observations, _ = self.batch.reset(seed=self._seeds[: self.batch.num_envs])
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = 0
        return observations.reshape(self.num_envs, -1)

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = np.asarray(actions)

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        actions, share = self._actions, self._rows_per_world
        if isinstance(self.batch, TeamBatchEnv) and len(actions) == self.num_envs:
            actions = actions.reshape(-1, share, *actions.shape[1:])
        lengths = self.worlds.readings["steps"] + 1
        observations, rewards, terminated, truncated, info = self.batch.step(actions)
        rewards = np.broadcast_to(rewards.reshape(len(lengths), -1), self._returns.shape)
        self._returns += rewards
        infos = _rows(info, self.worlds.step_info, np.arange(self.num_envs) // share)
        ended = np.flatnonzero(terminated | truncated)
        if len(ended):
            keys = self.worlds.step_info + self.worlds.final_info
            for world, final in zip(ended, _rows(info["final_info"], keys, ended), strict=True):
                final["TimeLimit.truncated"] = bool(truncated[world] and not terminated[world])
                for index, last in enumerate(info["final_obs"][world].reshape(share, -1)):
                    infos[world * share + index] = final | {
                        "terminal_observation": last,
                        "episode": {
                            "r": self._returns.item(world, index),
                            "l": int(lengths[world]),
                        },
                    }
            self._returns[ended] = 0
        return (
            observations.reshape(self.num_envs, -1),
            rewards.astype(np.float32).ravel(),
            (terminated | truncated).repeat(share),
            infos,
        )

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
            return [getattr(self.worlds, attr_name)(row // self._rows_per_world) for row in rows]
        owner = self if attr_name in ("observation_space", "action_space") else self.batch
        return [getattr(owner, attr_name) for _ in rows]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"Settings are fixed once made: pass {attr_name} to make_vec_env.")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[np.ndarray | None]:
        return [picture for picture in self.batch.render() for _ in range(self._rows_per_world)]

    def close(self) -> None:
        self.batch.close()


def _rows(info: dict[str, Any], keys: Sequence[str], worlds: np.ndarray) -> list[dict[str, Any]]:
    """A vector info as a dict per row."""
    rows: list[dict[str, Any]] = [{} for _ in range(len(worlds))]
    for key in info.keys() & keys:
        for row, value in zip(rows, info[key][worlds].tolist(), strict=True):
            row[key] = value
    return rows
