"""Steps per second through each interface.

Legal random actions are recorded first, and replayed under the clock: resets and fresh
observations are timed, and choosing actions is not.
"""

import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import gymnasium
from gymnasium.envs.registration import EnvSpec

from coreset_baselines.catalogue import make_policy
from coreset_baselines.evaluation.contenders import Contender, scenario_of
from coreset_gym.registry import parallel_env

Lap = Callable[[], int]
"""Plays the same stretch each time that it is called, and returns the world-steps in it."""

_LAP_STEPS = 512
_BATCH_BYTES = 8_000_000  # of state: more than a cache holds buys no speed
_MAX_BATCH = 1024


class Speed(NamedTuple):
    steps_per_second: float  # of the fastest lap, which other work has disturbed least
    setup_seconds: float  # making the environment, compiling or loading kernels, and recording


def measure(make_lap: Callable[[], Lap], seconds: float) -> Speed:
    start = time.perf_counter()
    lap = make_lap()
    setup = time.perf_counter() - start
    return Speed(race({"lap": lap}, seconds)["lap"], setup)


def race(laps: Mapping[str, Lap], seconds: float) -> dict[str, float]:
    """Each one's best steps per second. They take turns, so that noise slows all alike."""
    best = dict.fromkeys(laps, 0.0)
    for lap in laps.values():
        lap()  # whatever compiles does so here
    deadline = time.perf_counter() + seconds
    while time.perf_counter() < deadline or not all(best.values()):
        for name, lap in laps.items():
            start = time.perf_counter()
            best[name] = max(best[name], lap() / (time.perf_counter() - start))
    return best


def usual_batch(spec: EnvSpec, settings: Mapping[str, Any]) -> int:
    worlds = scenario_of(spec)(**settings).build(1)
    fitting = max(2, min(_MAX_BATCH, _BATCH_BYTES // worlds.bytes_per_world()))
    return 1 << fitting.bit_length() - 1


def vector_lap(env: Any, steps: int = _LAP_STEPS) -> Lap:
    actions = _record(env, lambda: env.reset(seed=0)[0], lambda each: env.step(each)[0], steps)

    def lap() -> int:
        env.reset(seed=0)
        for action in actions:
            env.step(action)
        return len(actions) * env.num_envs

    return lap


def sb3_lap(venv: Any) -> Lap:
    def reset() -> Any:
        venv.seed(0)
        return venv.reset()

    actions = _record(venv, reset, lambda action: venv.step(action)[0])

    def lap() -> int:
        reset()
        for action in actions:
            venv.step(action)
        return len(actions) * venv.num_envs

    return lap


def policy_lap(env: Any, contender: Contender) -> Lap:
    """A native batch with a policy in the loop, whose time counts."""
    policy = contender.policy(env, 0)

    def lap() -> int:
        observations, _ = env.reset(seed=0)
        for _ in range(_LAP_STEPS // 2):
            observations = env.step(policy(observations))[0]
        return _LAP_STEPS // 2 * env.num_envs

    return lap


def single_lap(spec: EnvSpec, settings: Mapping[str, Any]) -> Lap:
    env = gymnasium.make(spec, **settings)

    def step(action: Any) -> Any:
        observation, _, terminated, truncated, _ = env.step(action)
        return env.reset()[0] if terminated or truncated else observation

    return _one_world_lap(env, step)


def parallel_lap(spec: EnvSpec, settings: Mapping[str, Any]) -> Lap:
    env = parallel_env(spec, **settings)

    def step(actions: Any) -> Any:
        observations = env.step(actions)[0]
        return observations if env.agents else env.reset()[0]

    return _one_world_lap(env, step)


def _one_world_lap(env: Any, step: Callable[[Any], Any]) -> Lap:
    actions = _record(env, lambda: env.reset(seed=0)[0], step)

    def lap() -> int:
        env.reset(seed=0)
        for action in actions:
            step(action)
        return len(actions)

    return lap


def _record(
    env: Any, reset: Callable[[], Any], step: Callable[[Any], Any], steps: int = _LAP_STEPS
) -> list[Any]:
    policy, observation = make_policy("random", env), reset()
    actions = []
    for _ in range(steps):
        actions.append(policy(observation))
        observation = step(actions[-1])
    return actions
