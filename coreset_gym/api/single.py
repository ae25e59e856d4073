"""One world as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from coreset_gym.api.base import METADATA, OneWorld
from coreset_gym.core.actions import checked_actions
from coreset_gym.core.worlds import STEP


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
        self._refuse_settings(options)
        if seed is not None:
            self.worlds.seed(0, seed)
            super().reset(seed=int(seed))
        observation, *_, info = self._report(self.worlds.reset())
        return observation, info

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        actions = checked_actions(action, self.worlds.action_space)[None]
        return self._report(self.worlds.advance(self._step_order, actions))

    def action_masks(self) -> np.ndarray:
        return self.worlds.action_masks()[0]

    def _report(
        self, observations: np.ndarray
    ) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        reward, terminated, truncated, info = self._outcome()
        if self.worlds.takes_turns:
            info["action_mask"] = self.action_masks().view(np.int8)
        return observations[0], reward, terminated, truncated, info
