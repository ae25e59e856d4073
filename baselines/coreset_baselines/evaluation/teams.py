"""Policies that decide for one robot at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np

from coreset_baselines.baseline import VIEW, Baseline
from coreset_baselines.evaluation.contenders import Contender, Factory
from coreset_baselines.policy import Policy, worlds_of
from coreset_gym.core.actions import checked_actions


def per_robot(factory: Factory) -> Factory:
    """Turn a factory of per-robot policies into one that `evaluate` takes. Also a decorator.

    The policy gets every robot's own view as a row, (rows, features), and returns an action per
    row. Rows are in the order of worlds, then robots; where robots take turns, one per world.
    """

    def team_factory(env: Any) -> Policy:
        worlds, act = worlds_of(env), Contender("", factory).policy(env, 0)
        return Policy(_EachRobot(worlds.problem, worlds.n_worlds, act, 0), env)

    team_factory.__name__ = getattr(factory, "__name__", type(factory).__name__)
    team_factory.sees = VIEW  # type: ignore[attr-defined]
    return team_factory


class _EachRobot(Baseline):
    sees = VIEW
    options: Callable[[np.ndarray], Any]  # the user's policy

    def act_together(self, views: np.ndarray) -> np.ndarray:
        return checked_actions(self.options(views), self.problem.robot_action_space, (len(views),))

    def act(self, observations: np.ndarray) -> np.ndarray:
        """Where robots take turns, the central observation is the chooser's view."""
        return self.act_together(observations)

    def counters(self) -> dict[str, np.ndarray]:
        return getattr(self.options, "counters", dict)()
