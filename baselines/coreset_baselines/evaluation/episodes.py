"""Playing one batch of episodes to their ends."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array

from coreset_baselines.baseline import OBSERVATION, VIEW
from coreset_baselines.evaluation.contenders import Contender
from coreset_baselines.evaluation.curves import Curves, sampled
from coreset_baselines.evaluation.sensing import sensing_of
from coreset_baselines.evaluation.wrappers import Wrapper
from coreset_gym.compiler.stopwatch import Stopwatch
from coreset_gym.core.actions import checked_actions
from coreset_gym.core.worlds import KEEP, STEP, Worlds

_CURVE_POINTS = 256


class Batch(NamedTuple):
    metrics: dict[str, np.ndarray]  # a value per episode
    curves: Curves | None = None
    spans: np.ndarray | None = None  # see `Scenario.episode_spans`
    decisions: int = 0
    seconds: float = 0.0  # spent in the policy, compilation left out
    sees: str | None = None
    view: Mapping[str, Any] = {}  # the settings that shaped what it saw
    views_are_partial: bool = False


class Playthrough:
    """The first episode of each seed under one policy. Worlds that have ended stand still.

    A policy that acts on robots' views is handed those, and any other the central observation.
    Wrappers take a single environment, so with them there is one seed.
    """

    def __init__(
        self,
        spec: EnvSpec,
        settings: Mapping[str, Any],
        contender: Contender,
        seeds: range,
        wrappers: Sequence[Wrapper] = (),
    ) -> None:
        env: Any = gymnasium.make_vec(spec, len(seeds), **{**settings, **contender.settings})
        self.worlds: Worlds = env.worlds
        self.observations, _ = env.reset(seed=seeds.start)  # the central ones
        self.actions = self.worlds.idle_actions  # the last ones
        self.policy = contender.policy(env, seeds.start)
        self.sees: str = getattr(self.policy, "sees", OBSERVATION)
        self.on_views = self.sees == VIEW and not self.worlds.takes_turns
        self.running, self.returns = np.ones(len(seeds), bool), np.zeros(len(seeds))
        self.thinking = Stopwatch()
        self._between = _Wrapped(self, wrappers, seeds.start) if wrappers else self

    def __iter__(self) -> Iterator[np.ndarray]:
        """Step until all episodes are over, and yield the mask of those that each step advanced."""
        while (advanced := self.running).any():
            seen = self._between.seen()
            with self.thinking.running():
                answer = self.policy(seen)
            self._between.carry_out(answer)
            yield advanced

    def finish(self) -> None:
        for _ in self:
            pass

    def seen(self) -> np.ndarray:
        if self.on_views:
            return self.worlds.robot_observations(self.observations)
        return self.observations

    def carry_out(self, answer: Any) -> None:
        worlds, readings = self.worlds, self.worlds.readings
        if self.on_views:
            team = (worlds.n_worlds, worlds.n_robots)
            answer = checked_actions(answer, worlds.robot_action_space, team).reshape(team[0], -1)
        self.actions = checked_actions(answer, worlds.action_space, (worlds.n_worlds,))
        orders = np.where(self.running, STEP, KEEP).astype(np.int8)
        self.observations = worlds.advance(orders, self.actions)
        self.returns = self.returns + readings["reward"] * self.running
        self.running = ~(readings["terminated"] | readings["truncated"])


class _Episode(gymnasium.Env):
    """A playthrough of one world, as the environment that wrappers wrap."""

    def __init__(self, game: Playthrough) -> None:
        self._game, self.worlds, problem = game, game.worlds, game.worlds.problem
        self.layout = problem.view_layout if game.on_views else problem.layout
        self.observation_space, self.action_space = self.layout.space(), problem.action_space
        if game.on_views:
            self.observation_space = batch_space(self.observation_space, problem.n_robots)
            self.action_space = batch_space(problem.robot_action_space, problem.n_robots)

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        super().reset(seed=seed)
        return self._game.seen()[0], {}

    def step(self, action: Any) -> Any:
        self._game.carry_out(np.asarray(action)[None])
        outcome = self.worlds.readings[["reward", "terminated", "truncated"]].item()
        return self._game.seen()[0], *outcome, {}


class _Wrapped:
    """A playthrough's `seen` and `carry_out`, through wrappers."""

    def __init__(self, game: Playthrough, wrappers: Sequence[Wrapper], seed: int) -> None:
        self._game = game
        self._env: gymnasium.Env = _Episode(game)
        for label, wrap in wrappers:
            try:
                self._env = wrap(self._env)
            except (AssertionError, TypeError) as error:
                raise ValueError(
                    f"The wrapper {label} must take a single Gymnasium environment. {error}"
                ) from error
        self._observation, _ = self._env.reset(seed=seed)

    def seen(self) -> Any:
        space = self._env.observation_space
        batch: Any = create_empty_array(space)
        return concatenate(space, [self._observation], batch)

    def carry_out(self, answer: Any) -> None:
        self._observation, _, *flags, _ = self._env.step(np.asarray(answer)[0])
        if any(flags) and self._game.running.any():
            raise ValueError("A wrapper ended the episode early, so it has no metrics.")


def play(
    spec: EnvSpec,
    settings: Mapping[str, Any],
    contender: Contender,
    seeds: range,
    wrappers: Sequence[Wrapper] = (),
) -> Batch:
    game = Playthrough(spec, settings, contender, seeds, wrappers)
    worlds, readings = game.worlds, game.worlds.readings
    spans = worlds.config.episode_spans(worlds)
    count: Callable[[], dict[str, np.ndarray]] = getattr(game.policy, "counters", dict)
    counters: dict[str, np.ndarray] = {}
    quantity, read = _followed(game)
    course = []
    for advanced in game:
        course.append((worlds.times(), read()))
        for name, values in count().items():
            counters[name] = np.where(advanced, values, counters.get(name, 0))
    metrics = {name: readings[field].astype(float) for name, field in worlds.metrics.items()}
    times, values = np.array(course).swapaxes(0, 1)
    sensing = sensing_of(worlds.config) if game.sees == VIEW else {}
    return Batch(
        metrics=metrics | {"return": game.returns} | counters,
        curves=sampled(
            quantity, times, values, len(times) if quantity == "cost" else _CURVE_POINTS
        ),
        spans=spans,
        decisions=int(readings["steps"].sum()),
        seconds=game.thinking.seconds,
        sees=game.sees,
        view={**contender.settings, **sensing},
        views_are_partial=worlds.problem.views_are_partial,
    )


def _followed(game: Playthrough) -> tuple[str, Callable[[], np.ndarray]]:
    """What an episode's curve shows, and how to read it after a step."""
    worlds = game.worlds
    if worlds.config.reward is not None:
        return "return so far", lambda: game.returns
    if "cost" in worlds.step_info:
        return "cost", lambda: worlds.readings["cost"].copy()
    return "cost so far", lambda: -game.returns * worlds.reward_scale(0)
