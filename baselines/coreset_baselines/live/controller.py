"""Any coverage policy, on the measured positions of a real team."""

from collections.abc import Sized
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import ArrayLike

from coreset_baselines.evaluation.contenders import PolicyLike, as_contender, scenario_of
from coreset_gym.api.vector import BatchEnv
from coreset_gym.core.actions import checked_actions
from coreset_gym.core.checks import checked_points
from coreset_gym.coverage.config import MAX_SEATS, Coverage
from coreset_gym.coverage.measured import MeasuredWorld
from coreset_gym.registry import find_spec


class Controller:
    """Tells each robot of a real team where to go next. All lengths are in your units.

    Args:
        env: The coverage scenario whose arena, limits and objective hold, such as `"Relay"`.
        policy: Anything that `evaluate` takes: a baseline, `"pretrained"`, a folder or a factory.
        seed: Of the policy's and the compressor's random numbers.
        **settings: The scenario's settings. No obstacles are drawn: give yours as `obstacles`.
    """

    def __init__(
        self, env: str | EnvSpec, policy: PolicyLike, *, seed: int = 0, **settings: Any
    ) -> None:
        spec = find_spec(env)
        scenario = scenario_of(spec)
        if not issubclass(scenario, Coverage):
            raise ValueError(f"{spec.name} is no coverage scenario. For tasks, use a Dispatcher.")
        if settings.get("n_obstacles"):
            raise ValueError("A real arena's obstacles are not drawn: list them as obstacles=.")
        self._contender, self._seed = as_contender(policy, scenario), seed
        settings = self._contender.shown(settings) | {"n_obstacles": 0, "reward": None}
        self._env = BatchEnv(**(spec.kwargs | settings))
        self.reset()

    def reset(self) -> None:
        """Forget all earlier calls, as at the start of an episode."""
        problem: Any = self._env.worlds.problem
        self._env.worlds = self._world = MeasuredWorld(problem, self._seed)
        self._policy: Any = None  # made at the first step, when a factory can look at the world
        self._ids, self._seats = np.empty(0, int), np.empty(0, int)

    def step(
        self, robots: ArrayLike, clients: ArrayLike, ids: ArrayLike | None = None
    ) -> np.ndarray:
        """Where each robot should be one step from now, (robots, axes).

        The targets keep every limit. From a position that breaks one, they lead back at full speed.

        Args:
            robots: The robots' positions now, (robots, axes), always in the same order.
            clients: The clients' positions now, (clients, axes). There may be none, and those on
                the floor of an arena with a height may leave it out.
            ids: Who each client is, so that they may come and go. Without it, the row says so.
        """
        world, n_axes = self._world, len(self._world.problem.axes)
        robots = checked_points(robots, "robots", n_axes)
        if len(robots) != world.n_robots:
            raise ValueError(f"robots has {len(robots)} rows, for n_robots={world.n_robots}.")
        clients = _checked_clients(clients, n_axes)
        if len(clients) > MAX_SEATS:
            raise ValueError(f"There are {len(clients):,} clients, and the limit is {MAX_SEATS:,}.")
        names = np.arange(len(clients)) if ids is None else np.array(ids)
        seats, stayed = self._seat(names, len(clients))
        observations = world.take(robots, clients, seats, stayed)
        self._ids, self._seats = names, seats
        self._policy = self._policy or self._contender.policy(self._env, self._seed)
        actions = checked_actions(self._policy(observations), world.action_space, (1,))
        return world.targets(actions[0])

    def _seat(self, ids: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """A seat for each client, and whether it had that one in the last call."""
        if ids.shape != (count,):
            raise ValueError(f"ids must name each of {count} clients, and has shape {ids.shape}.")
        if np.array_equal(ids, self._ids):
            return self._seats, np.ones(count, bool)
        import pandas as pd

        index = pd.Index(ids)
        if not index.is_unique:
            raise ValueError(f"ids must differ, and {index[index.duplicated()][0]} comes twice.")
        rows = index.get_indexer(self._ids)  # where each of the last call's clients is now
        seats = np.full(count, -1)
        seats[rows[rows >= 0]] = self._seats[rows >= 0]
        stayed, free = seats >= 0, np.ones(max(self._world.n_seats, count), bool)
        free[seats[stayed]] = False
        seats[~stayed] = np.flatnonzero(free)[: count - stayed.sum()]
        return seats, stayed


def _checked_clients(clients: ArrayLike, n_axes: int) -> np.ndarray:
    if isinstance(clients, Sized) and len(clients) == 0:
        return np.empty((0, n_axes))
    rows = checked_points(clients, "clients")
    return rows if rows.shape[1] == 2 else checked_points(rows, "clients", n_axes)
