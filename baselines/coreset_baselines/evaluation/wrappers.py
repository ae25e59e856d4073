"""Gymnasium wrappers that come between a policy and its world."""

import collections
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from pydantic import Field

from coreset_baselines.evaluation.contenders import parse_policy
from coreset_gym.core.plugins import resolve
from coreset_gym.core.settings import Settings, suggest

Wrap = Callable[[gymnasium.Env], gymnasium.Env]

_MEASURED = ("position", "entry", "distance", "lead")  # how the names of such fields end


class Noise(gymnasium.ObservationWrapper):
    """Adds Gaussian noise to every position and distance that a policy is shown."""

    class Options(Settings):
        spread: float = Field(ge=0, description="the standard deviation; an arena is about 2 wide")

    def __init__(self, env: gymnasium.Env, spread: float) -> None:
        super().__init__(env)
        self._spread = np.zeros(env.observation_space.shape or ())
        for name, part in env.get_wrapper_attr("layout").split(self._spread).items():
            if name.endswith(_MEASURED):
                part[...] = spread

    def observation(self, observation: np.ndarray) -> np.ndarray:
        space: Any = self.observation_space
        noisy = self.np_random.normal(observation, self._spread)
        return noisy.clip(space.low, space.high).astype(space.dtype)


class Delay(gymnasium.ObservationWrapper):
    """Shows the observation of some steps ago, and an episode's first one until then."""

    class Options(Settings):
        steps: int = Field(ge=0, description="how old each observation is")

    def __init__(self, env: gymnasium.Env, steps: int) -> None:
        super().__init__(env)
        self._recent: collections.deque[np.ndarray] = collections.deque(maxlen=steps + 1)

    def reset(self, **options: Any) -> Any:
        self._recent.clear()
        return super().reset(**options)

    def observation(self, observation: np.ndarray) -> np.ndarray:
        self._recent.append(observation)
        return self._recent[0].copy()


WRAPPERS: dict[str, type[Noise | Delay]] = {"noise": Noise, "delay": Delay}


class Wrapper(NamedTuple):
    label: str
    wrap: Wrap


def as_wrapper(wrapper: str | Wrap) -> Wrapper:
    """From a function of an environment, or from `noise`, `delay` or `module:Name` with keys."""
    if callable(wrapper):
        named = getattr(wrapper, "func", wrapper)
        return Wrapper(getattr(named, "__name__", type(named).__name__), wrapper)
    if not isinstance(wrapper, str):
        raise ValueError(f"A wrapper is a function of an environment, not {wrapper!r:.60}.")
    name, keys = parse_policy(wrapper)
    if name in WRAPPERS:
        options = dict(WRAPPERS[name].Options(**keys))
        return Wrapper(wrapper, functools.partial(WRAPPERS[name], **options))
    if name.partition(":")[0] in WRAPPERS or ":" not in name:
        raise ValueError(
            f"There is no wrapper {name!r}. {suggest(name, WRAPPERS)} Write it as "
            "noise:spread=0.02 or delay:steps=2, and your own as MODULE:NAME."
        )
    return Wrapper(wrapper, functools.partial(resolve(name), **keys))
