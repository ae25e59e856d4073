"""A problem: the limits, dynamics and objective of a scenario, with no state."""

from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Box, Discrete

from coreset_gym.core.layout import Layout


class Problem:
    """What the simulator, the policies and the live controllers share. It never changes."""

    family: ClassVar[str]
    takes_turns: ClassVar[bool] = False  # one robot acts per step, under a mask

    config: Any  # the scenario, with a value for each setting that follows from its data
    n_robots: int
    n_slots: int
    layout: Layout  # of the central observation
    view_layout: Layout  # of a robot's own view
    action_space: Box | Discrete
    robot_action_space: Box | Discrete
    reward_scale: float  # the cost that a reward of -1 stands for
    n_neighbours: int | None = None  # the team-mates that a robot can name, where it has any
    views_are_partial: bool = False  # a robot's view holds less than the central observation

    def robot_views(self, observations: np.ndarray) -> np.ndarray | None:
        """Every robot's view, (worlds, robots, features), if the central observation holds it."""
        return None
