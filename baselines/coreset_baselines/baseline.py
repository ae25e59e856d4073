"""What every scripted policy has in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from coreset_gym.core.settings import Settings
from coreset_gym.core.streams import new_streams, seed_streams
from coreset_gym.core.worlds import Worlds


class Baseline(ABC):
    """Decides for a whole batch of worlds. The first line of its docstring describes it to users.

    One that keeps state clears it in the rows whose observation has `first` set. Row i draws from
    the streams of `seed + i`, so that an episode does not depend on the batch around it.
    """

    class Options(Settings):
        pass

    needs: ClassVar[Mapping[str, Any]] = {}  # settings that the environment must have
    sees: ClassVar[str] = "observation"  # or "robot's view", or "state"; never the future

    def __init__(self, worlds: Worlds, options: Any, seed: int) -> None:
        self.worlds = worlds
        self.options = options
        self.streams = new_streams(worlds.n_worlds)
        for index in range(worlds.n_worlds):
            seed_streams(self.streams, index, seed + index)

    @abstractmethod
    def act(self, observations: np.ndarray) -> np.ndarray:
        """A fresh action per world, given (worlds, features) contiguous float32."""

    def act_together(self, views: np.ndarray) -> np.ndarray:
        """An action per robot's view: of one world or, where robots take turns, of all worlds."""
        raise NotImplementedError

    def counters(self) -> dict[str, np.ndarray]:
        """Further metrics of the running episodes, such as messages sent: a value per world."""
        return {}
