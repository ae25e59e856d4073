"""A reward that also charges for crowding. Try: coreset-gym train own_reward:Spaced-v0 --out run"""

from typing import Any

import numpy as np

import coreset_gym
from coreset_gym.coverage.scenarios import Depots


def keep_apart(world):
    gaps = np.linalg.norm(world.robots[:, None] - world.robots, axis=-1)
    too_close = (np.count_nonzero(gaps < 5) - len(gaps)) / 2
    return world.reward - 0.01 * too_close


class Spaced(Depots):
    reward: Any = keep_apart


coreset_gym.register("Spaced-v0", Spaced)
