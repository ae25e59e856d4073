"""Playing one batch of episodes to their ends."""

import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numba.core import event

from coreset_baselines.evaluation.contenders import Contender
from coreset_gym.core.actions import checked_actions
from coreset_gym.core.worlds import KEEP, STEP, Worlds


class Batch(NamedTuple):
    metrics: dict[str, np.ndarray]  # a value per episode
    curves: np.ndarray  # (steps, episodes): each step's cost, or else the cost so far
    spans: np.ndarray | None  # see `Scenario.episode_spans`
    decisions: int
    seconds: float  # spent in the policy, compilation left out


class Playthrough:
    """The first episode of each seed under one policy. Worlds that have ended stand still."""

    def __init__(
        self, spec: EnvSpec, settings: Mapping[str, Any], contender: Contender, seeds: range
    ) -> None:
        env: Any = gymnasium.make_vec(spec, len(seeds), **{**settings, **contender.settings})
        self.worlds: Worlds = env.worlds
        self.observations, _ = env.reset(seed=seeds.start)
        self.policy = contender.policy(env, seeds.start)
        if not callable(self.policy):
            raise ValueError(
                "A factory takes an environment and returns a function of observations, "
                f"not {self.policy!r:.60}."
            )
        self.actions = self.worlds.idle_actions  # the last ones
        self.seconds = 0.0

    def __iter__(self) -> Iterator[np.ndarray]:
        """Step until all episodes are over, and yield the mask of those that each step advanced."""
        worlds = self.worlds
        running = np.ones(worlds.n_worlds, bool)
        while running.any():
            with event.install_timer("numba:compiler_lock", self._refund):
                start = time.perf_counter()
                answer = self.policy(self.observations)
                self.seconds += time.perf_counter() - start
            self.actions = checked_actions(answer, worlds.action_space, (worlds.n_worlds,))
            orders = np.where(running, STEP, KEEP).astype(np.int8)
            self.observations = worlds.advance(orders, self.actions)
            yield running
            running = ~(worlds.readings["terminated"] | worlds.readings["truncated"])

    def _refund(self, seconds: float) -> None:
        self.seconds -= seconds


def play(spec: EnvSpec, settings: Mapping[str, Any], contender: Contender, seeds: range) -> Batch:
    game = Playthrough(spec, settings, contender, seeds)
    worlds, readings = game.worlds, game.worlds.readings
    spans = worlds.config.episode_spans(worlds)
    count: Callable[[], dict[str, np.ndarray]] = getattr(game.policy, "counters", dict)
    counters: dict[str, np.ndarray] = {}
    curves, so_far = [], np.zeros(len(seeds))
    for advanced in game:
        so_far = so_far - readings["reward"] * advanced * worlds.reward_scale(0)
        curves.append(readings["cost"].copy() if "cost" in worlds.step_info else so_far)
        for name, values in count().items():
            counters[name] = np.where(advanced, values, counters.get(name, 0))
    metrics = {name: readings[field].astype(float) for name, field in worlds.metrics.items()}
    if worlds.config.reward is not None:
        metrics["return"] = -so_far / worlds.reward_scale(0)
    decisions = int(readings["steps"].sum())
    return Batch(metrics | counters, np.array(curves, np.float32), spans, decisions, game.seconds)
