"""What every scripted policy has in common."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from coreset_gym.core.settings import Settings
from coreset_gym.core.streams import new_streams, seed_streams

NOTHING, VIEW, OBSERVATION, STATE = "nothing", "robot's view", "observation", "state"


class Baseline:
    """Decides for a whole batch of worlds. The first line of its docstring describes it to users.

    It is built from a problem, and acts on what it is handed. One that keeps state clears it in the
    rows whose observation has `first` set. Row i draws from the streams of `seed + i`, so that an
    episode does not depend on the batch around it.
    """

    class Options(Settings):
        pass

    needs: ClassVar[Mapping[str, Any]] = {}  # settings that the environment must have
    prefers: ClassVar[Mapping[str, Any]] = {}  # further ones that it is given, but can do without
    sees: str = OBSERVATION  # never the future

    def __init__(self, problem: Any, n_worlds: int, options: Any, seed: int) -> None:
        self.problem = problem
        self.n_worlds = n_worlds
        self.options = options
        self.streams = new_streams(n_worlds)
        for index in range(n_worlds):
            seed_streams(self.streams, index, seed + index)

    def watch(self, state: Any) -> None:
        """Hands the worlds' state to a baseline that `sees` it, before each decision."""
        raise NotImplementedError

    def act(self, observations: np.ndarray) -> np.ndarray:
        """A fresh action per world, given (worlds, features) finite, contiguous float32."""
        raise NotImplementedError

    def act_together(self, views: np.ndarray) -> np.ndarray:
        """An action per robot's view. The rows are in the order of worlds, then robots."""
        raise NotImplementedError

    def act_alone(self, robot: int, view: np.ndarray) -> np.ndarray:
        """One robot's action in a single world, for a baseline that `sees` a robot's view."""
        return self.act_together(view[None])[0]

    def counters(self) -> dict[str, np.ndarray]:
        """Further metrics of the running episodes, such as messages sent: a value per world."""
        return {}
