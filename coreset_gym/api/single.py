"""One world as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from coreset_gym.api.base import METADATA, OneWorld
from coreset_gym.core.actions import checked_actions
from coreset_gym.core.streams import checked_seed
from coreset_gym.core.worlds import STEP

Outcome = tuple[np.ndarray, float, bool, bool, dict[str, Any]]


class SingleEnv(OneWorld, gymnasium.Env):
    metadata = METADATA

    def __init__(self, scenario: str, render_mode: str | None = None, **settings: Any) -> None:
        self._build(scenario, 1, render_mode, settings)
        self.observation_space = self.layout.space()
        self.action_space = self.worlds.action_space
        self._step_order = self.worlds.orders(STEP)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        self.refuse_settings(options)
        if seed is not None:
            super().reset(seed=checked_seed(seed))
        observation, *_, info = self._change(self._reset, seed)
        return observation, info

    def step(self, action: Any) -> Outcome:
        return self._change(self._step, checked_actions(action, self.worlds.action_space))

    def action_masks(self) -> np.ndarray:
        return self._look(self.worlds.action_masks)[0]

    def has_wrapper_attr(self, name: str) -> bool:
        return name in self.worlds.exposed or hasattr(self, name)

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> Any:
        """A fixed name is refused here. Otherwise a wrapper would keep the value, to no effect."""
        return super().set_wrapper_attr(name, value, force=force or name in self._fixed)

    def _reset(self, seed: int | None) -> Outcome:
        if seed is not None:
            self.worlds.seed(0, seed)
        return self._report(self.worlds.reset())

    def _step(self, action: np.ndarray) -> Outcome:
        return self._report(self.worlds.advance(self._step_order, action[None]))

    def _report(self, observations: np.ndarray) -> Outcome:
        reward, terminated, truncated, info = self._outcome()
        if self.worlds.takes_turns:
            info["action_mask"] = self.worlds.action_masks()[0].view(np.int8)
        return observations[0], reward, terminated, truncated, info
