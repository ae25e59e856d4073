"""Steps per second through each interface.

Legal random actions are recorded first, and replayed under the clock: resets and fresh
observations are timed, and choosing actions is not.
"""

import time
from collections.abc import Callable, Mapping
from typing import Any

from gymnasium.envs.registration import EnvSpec

from coreset_baselines.catalogue import make_policy
from coreset_baselines.evaluation.contenders import Contender, scenario_of
from coreset_gym.compiler.stopwatch import Stopwatch

Lap = Callable[[], float]
"""Plays the same stretch each time that it is called, and returns the world-steps in it."""

_LAP_STEPS = 512
_LAP_SECONDS = 2  # a lap that would take longer has fewer steps
_BATCH_BYTES = 8_000_000  # of state: more than a cache holds buys no speed
_MAX_BATCH = 1024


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
    reset, step = lambda: env.reset(seed=0)[0], lambda actions: env.step(actions)[0]
    return _replay(env, reset, step, steps, env.num_envs)


def sb3_lap(venv: Any) -> Lap:
    def reset() -> Any:
        venv.seed(0)
        return venv.reset()

    return _replay(venv, reset, lambda each: venv.step(each)[0], worth=venv.num_envs)


def policy_lap(env: Any, contender: Contender) -> Lap:
    """A native batch with a policy in the loop, whose time counts."""
    policy = contender.policy(env, 0)

    def lap() -> float:
        observations, steps = env.reset(seed=0)[0], 0
        deadline = time.perf_counter() + _LAP_SECONDS
        while steps < _LAP_STEPS // 2 and time.perf_counter() < deadline:
            observations, steps = env.step(policy(observations))[0], steps + 1
        return steps * env.num_envs

    return lap


def single_lap(env: Any) -> Lap:
    def step(action: Any) -> Any:
        observation, _, terminated, truncated, _ = env.step(action)
        return env.reset()[0] if terminated or truncated else observation

    return _replay(env, lambda: env.reset(seed=0)[0], step)


def parallel_lap(env: Any) -> Lap:
    def step(actions: Any) -> Any:
        observations = env.step(actions)[0]
        return observations if env.agents else env.reset()[0]

    return _replay(env, lambda: env.reset(seed=0)[0], step)


def turns_lap(env: Any) -> Lap:
    """Where all robots move together, a round of turns counts as one step."""

    def reset() -> Any:
        env.reset(seed=0)
        return env.last()[0]

    def step(action: Any) -> Any:
        env.step(action)
        if env.terminations[env.agent_selection] or env.truncations[env.agent_selection]:
            env.reset()
        return env.last()[0]

    turns = 1 if env.worlds.takes_turns else env.worlds.n_robots
    return _replay(env, reset, step, turns * _LAP_STEPS, 1 / turns)


def _replay(
    env: Any,
    reset: Callable[[], Any],
    step: Callable[[Any], Any],
    calls: int = _LAP_STEPS,
    worth: float = 1,
) -> Lap:
    """Record random actions for some calls, each `worth` so many world-steps, to replay them."""
    policy, observation = make_policy("random", env), reset()
    actions: list[Any] = []
    watch = Stopwatch()
    while len(actions) < calls and watch.seconds < _LAP_SECONDS:
        actions.append(policy(observation))
        with watch.running():
            observation = step(actions[-1])

    def lap() -> float:
        reset()
        for action in actions:
            step(action)
        return len(actions) * worth

    return lap
