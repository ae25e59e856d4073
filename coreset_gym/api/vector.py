"""A batch of worlds as a Gymnasium vector environment. Autoreset is written here, once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Space
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from coreset_gym.api.base import METADATA, Adapter
from coreset_gym.core.actions import checked_actions
from coreset_gym.core.checks import require_count
from coreset_gym.core.snapshots import Snapshot
from coreset_gym.core.streams import checked_seed
from coreset_gym.core.worlds import RESET, STEP, Worlds

Info = dict[str, Any]
Outcome = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, Info]


class BatchEnv(Adapter, VectorEnv):
    """It returns what `SyncVectorEnv` over single environments would, from one kernel call."""

    def __init__(
        self,
        scenario: str | Worlds,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int = 1,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        disable_env_checker: bool | None = None,  # `make_vec` passes it on; we have no checker
        **settings: Any,
    ) -> None:
        require_count("num_envs", num_envs)
        require_count("threads", threads)
        if max_episode_steps is not None:
            require_count("max_episode_steps", max_episode_steps)
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self._build(scenario, num_envs, render_mode, settings)
        self.worlds.threads = min(threads, num_envs)
        self.num_envs = num_envs
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space, self.single_action_space = self._spaces()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._max_episode_steps = max_episode_steps
        self._ended = np.zeros(num_envs, bool)
        self._everyone = np.ones(num_envs, bool)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[np.ndarray, Info]:
        """Row i takes `seed + i`. With `options["reset_mask"]`, only those rows are reset."""
        self.refuse_settings(options)
        rows = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        if rows.shape != (self.num_envs,) or rows.dtype != bool:
            raise ValueError(f"reset_mask must be a bool array of shape ({self.num_envs},).")
        seeds = [None] * self.num_envs if seed is None else self._seeds(seed)
        return self._change(lambda rows: self._reset(rows, seeds), rows)

    def step(self, actions: Any) -> Outcome:
        return self._change(self._step, self._checked(actions))

    def observe(self) -> np.ndarray:
        """The present observations again, as after a `restore`."""
        return self._look(lambda: self._shown(self.worlds.observe()))

    def action_masks(self) -> np.ndarray:
        return self._look(self._masks)

    def render(self) -> Any:
        return tuple(self._picture(index) for index in range(self.num_envs))

    def _reset(self, rows: np.ndarray, seeds: Sequence[int | None]) -> tuple[np.ndarray, Info]:
        for index in np.flatnonzero(rows).tolist():
            if (own := seeds[index]) is not None:
                self.worlds.seed(index, own)
        observations = self._shown(self.worlds.reset(rows))
        self._ended[rows] = False
        return observations, self._info(rows)

    def _step(self, actions: np.ndarray) -> Outcome:
        worlds, ended = self.worlds, self._ended
        orders = worlds.orders(STEP)
        if np.count_nonzero(ended):  # several times quicker than `any`
            if self.autoreset_mode is AutoresetMode.DISABLED:
                rows = np.flatnonzero(ended).tolist()
                raise ResetNeeded(f"Rows {rows} have ended: reset them with a reset_mask.")
            orders[ended] = RESET
        central = self._advance(orders, actions)
        observations, rewards = self._shown(central), self._rewards()
        terminated, truncated = self._flags()
        np.logical_or(terminated, truncated, ended)
        final: Info = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and np.count_nonzero(ended):
            final = self._final(central, observations, ended)
            observations = self._shown(worlds.reset(ended))
            ended[:] = False
        return observations, rewards, terminated, truncated, final | self._info()

    def _restore(self, snapshot: Snapshot) -> None:
        super()._restore(snapshot)
        self._ended = np.logical_or(*self._flags())

    def _spaces(self) -> tuple[Space, Space]:
        return self.layout.space(), self.worlds.action_space

    def _checked(self, actions: Any) -> np.ndarray:
        return checked_actions(actions, self.worlds.action_space, (self.num_envs,))

    def _masks(self) -> np.ndarray:
        return self.worlds.action_masks()

    def _advance(self, orders: np.ndarray, actions: np.ndarray) -> np.ndarray:
        return self.worlds.advance(orders, actions)

    def _shown(self, observations: np.ndarray) -> np.ndarray:
        return observations

    def _rewards(self) -> np.ndarray:
        return self.worlds.readings["reward"].copy()

    def _merge(self, values: list[Any]) -> Any:
        return _stacked(values)

    def _seeds(self, seed: Any) -> Sequence[int | None]:
        if isinstance(seed, int | np.integer):
            checked_seed(int(seed) + self.num_envs - 1)
            super().reset(seed=checked_seed(seed))
            return range(int(seed), int(seed) + self.num_envs)
        if np.shape(seed) != (self.num_envs,):
            raise ValueError(f"seed must be an integer or a list of {self.num_envs}, not {seed!r}.")
        return [None if each is None else checked_seed(each) for each in seed]

    def _flags(self) -> tuple[np.ndarray, np.ndarray]:
        readings = self.worlds.readings
        truncated = readings["truncated"].copy()
        if self._max_episode_steps is not None:
            truncated |= readings["steps"] >= self._max_episode_steps
        return readings["terminated"].copy(), truncated

    def _info(self, rows: np.ndarray | None = None) -> Info:
        """The infos of some rows, or of all: zero elsewhere, each beside its mask."""
        worlds, readings = self.worlds, self.worlds.readings
        info: Info = {}
        for key in worlds.step_info:
            self._add(info, key, readings[key].copy(), rows)
        if worlds.takes_turns:
            self._add(info, "action_mask", self._masks().view(np.int8), rows)
        over = readings["terminated"] | readings["truncated"]
        if rows is not None:
            over &= rows
        if np.count_nonzero(over):
            for key in worlds.final_info:
                self._add(info, key, readings[key].copy(), over)
        return info

    def _add(self, info: Info, key: str, values: np.ndarray, rows: np.ndarray | None) -> None:
        if rows is not None:
            values[~rows] = 0
        info[key], info[f"_{key}"] = values, (self._everyone if rows is None else rows).copy()

    def _final(self, central: np.ndarray, observations: np.ndarray, rows: np.ndarray) -> Info:
        return {
            "final_obs": _each_of(observations, rows),
            "_final_obs": rows.copy(),
            "final_info": self._info(rows),
            "_final_info": rows.copy(),
        }


class TeamBatchEnv(BatchEnv):
    """PettingZoo's parallel form in batches: (worlds, robots, ...)."""

    def state(self) -> np.ndarray:
        """The central observations, (worlds, features)."""
        return self.worlds.observe()

    def neighbours(self) -> np.ndarray:
        """Whom each robot can hear now: (worlds, robots, `n_neighbours`), padded with -1."""
        return self._look(self.worlds.neighbours)

    def _spaces(self) -> tuple[Space, Space]:
        view, action = self.view_layout.space(), self.worlds.robot_action_space
        return batch_space(view, self.worlds.n_robots), batch_space(action, self.worlds.n_robots)

    def _checked(self, actions: Any) -> np.ndarray:
        shape = self.num_envs, self.worlds.n_robots
        return checked_actions(actions, self.worlds.robot_action_space, shape)

    def _masks(self) -> np.ndarray:
        return self.worlds.robot_action_masks()

    def _advance(self, orders: np.ndarray, actions: np.ndarray) -> np.ndarray:
        return self.worlds.advance_team(orders, actions)

    def _shown(self, observations: np.ndarray) -> np.ndarray:
        return self.worlds.robot_observations(observations)

    def _rewards(self) -> np.ndarray:
        each = self.worlds.robot_rewards()
        return super()._rewards() if each is None else each

    def _final(self, central: np.ndarray, observations: np.ndarray, rows: np.ndarray) -> Info:
        """A central critic bootstraps from `final_state`."""
        state = {"final_state": _each_of(central, rows), "_final_state": rows.copy()}
        return super()._final(central, observations, rows) | state


def _each_of(batch: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Some rows as Gymnasium gives `final_obs`: an array of arrays, with None elsewhere."""
    chosen = np.full(len(batch), None)
    for index in np.flatnonzero(rows):
        chosen[index] = batch[index].copy()
    return chosen


def _stacked(values: list[Any]) -> Any:
    """Numbers and arrays on a first axis of worlds, with NaN after the shorter. Else the list."""
    if not isinstance(values[0], np.ndarray | float):
        return values
    if len({np.shape(each) for each in values}) == 1:
        return np.array(values)
    padded = np.full((len(values), max(map(len, values)), *np.shape(values[0])[1:]), np.nan)
    for row, each in zip(padded, values, strict=True):
        row[: len(each)] = each
    return padded


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        choices = ", ".join(repr(each.value) for each in AutoresetMode)
        raise ValueError(f"autoreset_mode must be one of {choices}, not {mode!r}.") from None
