"""Any allocation policy, on the present state of a real fleet."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from gymnasium.envs.registration import EnvSpec

from coreset_baselines.evaluation.contenders import PolicyLike, as_contender, scenario_of
from coreset_baselines.live.parking import Parking
from coreset_baselines.live.tables import READING, on_one_clock, read_robots, read_tasks
from coreset_gym.allocation.config import Allocation
from coreset_gym.allocation.present import present_problem
from coreset_gym.allocation.problem import AllocationProblem
from coreset_gym.allocation.travel import load_floor
from coreset_gym.allocation.worlds import AllocationWorlds
from coreset_gym.api.vector import BatchEnv
from coreset_gym.core.streams import checked_seed
from coreset_gym.registry import find_spec


class Plan(NamedTuple):
    """What each robot is to do, if nothing else comes and nothing goes wrong."""

    routes: list[list[int]]  # per robot, the tasks' row numbers from 0, in order of pickup
    stops: pd.DataFrame  # every stop, as `export` writes it. `task` is the row number from 0


class Dispatcher:
    """Shares tasks among real robots, by playing a policy through a simulation of their present.

    Args:
        env: An allocation scenario, such as "TaskLog". It gives the settings their defaults.
        policy: Anything that `evaluate` takes, such as "planner:iterations=5000", "pretrained",
            the folder of a trained agent, or a factory.
        seed: For a policy that draws at random. The same input gives the same plan.
        **settings: The scenario's settings, such as `max_speed`, `capacity`, `objective` and
            `map`, and `columns`, `time_format`, `locations` and `priorities` for reading tasks.
    """

    def __init__(
        self, env: str | EnvSpec, policy: PolicyLike, *, seed: int = 0, **settings: Any
    ) -> None:
        self._scenario: Any = scenario_of(find_spec(env))
        if not issubclass(self._scenario, Allocation):
            raise ValueError(f"{env} has clients to cover and no tasks, so it needs a Controller.")
        self._policy, self._seed = as_contender(policy, self._scenario), checked_seed(seed)
        self._reading = {name: settings.pop(name) for name in READING if name in settings}
        self._settings = self._policy.shown(settings)
        if self._scenario.model_fields["instance"].is_required():  # each call brings the tasks
            self._settings["instance"] = np.empty((0, 2))
        config = self._scenario(**self._settings)  # so that a bad setting is refused at once
        self._is_in_metres = (grid := load_floor(config)) is not None and grid.in_metres
        self._parking = Parking()
        self._homes = config.robot_starts

    def assign(self, robots: Any, tasks: Any, now: Any = 0) -> Plan:
        """Plan all of these tasks. Everything is in the user's own units.

        Args:
            robots: An (n, 2) array of positions, or a table with `x`, `y` and perhaps `free_at`.
                A busy robot is listed where and when it will be free, with nothing on board.
            tasks: The tasks that no robot has begun: an (n, 2) array of positions, or a table or
                file like a log. A task that was released before `now` has waited since then.
            now: The present, written as the tasks' times are.
        """
        positions, free_at = read_robots(robots)
        config = self._configure(positions)
        listed = read_tasks(tasks, self._reading, self._is_in_metres)
        listed, moment, free = on_one_clock(listed, now, free_at)
        problem = present_problem(config, listed, free, moment)
        self._require_at_home(problem, positions)
        policy, worlds = self._play(problem)
        stops = pd.DataFrame(worlds.stops(0)).astype({"row": "Int64"})
        stops["task"] = stops["row"] - 1
        routes: list[list[int]] = [[] for _ in positions]
        pickups = stops.loc[stops["kind"] == "task", ["robot", "task"]]
        for robot, task in pickups.to_numpy(int).tolist():
            routes[robot].append(task)
        if config.n_parking and getattr(getattr(policy, "baseline", None), "parks", False):
            stops = self._parking.add_stops(problem, stops)
        return Plan(routes, stops)

    def _configure(self, positions: np.ndarray) -> Allocation:
        if (expected := self._settings.get("n_robots", len(positions))) != len(positions):
            raise ValueError(f"There are {len(positions)} robots, and n_robots is {expected}.")
        team = {"n_robots": len(positions), "robot_starts": positions}
        config = self._scenario(**self._settings | team)
        return config.model_copy(update={"instance": None})

    def _require_at_home(self, problem: AllocationProblem, positions: np.ndarray) -> None:
        goes_home = problem.return_home or problem.actions.reload >= 0
        homes = positions if isinstance(self._homes, str) else self._homes
        if goes_home and not np.allclose(homes, positions):
            raise ValueError(
                "A robot returns to, and reloads at, the position where `robots` lists it, and "
                "robot_starts names another. List the robots there, with their free_at."
            )

    def _play(self, problem: AllocationProblem) -> tuple[Any, AllocationWorlds]:
        worlds = AllocationWorlds(problem, 1)
        env = BatchEnv(worlds)
        observations, _ = env.reset(seed=self._seed)
        policy, done = self._policy.policy(env, self._seed), not problem.n_tasks
        while not done:
            observations, _, (done,), *_ = env.step(policy(observations))
        return policy, worlds
