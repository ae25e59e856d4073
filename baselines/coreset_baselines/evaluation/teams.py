"""Policies that decide for one robot at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np

from coreset_baselines.evaluation.contenders import Factory
from coreset_baselines.policy import worlds_of
from coreset_gym.core.actions import checked_actions


def per_robot(factory: Factory) -> Factory:
    """Turn a factory of per-robot policies into one that `evaluate` takes. Also a decorator.

    The policy gets every robot's own view as a row, (rows, features), and returns an action per
    row. Rows are in the order of worlds, then robots; where robots take turns, one per world.
    """

    def team_factory(env: Any) -> Callable[[np.ndarray], Any]:
        worlds, policy = worlds_of(env), factory(env)
        if worlds.takes_turns:  # the central observation is the chooser's view
            return policy

        def team(observations: np.ndarray) -> np.ndarray:
            batch = np.ascontiguousarray(observations, np.float32).reshape(worlds.n_worlds, -1)
            views = worlds.robot_observations(batch).reshape(-1, worlds.layout.size)
            actions = checked_actions(policy(views), worlds.robot_action_space, (len(views),))
            return actions.reshape(*observations.shape[:-1], -1)

        return team

    team_factory.__name__ = getattr(factory, "__name__", type(factory).__name__)
    return team_factory
