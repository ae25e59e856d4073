"""A motion model, a compressor, an objective and a reward, each compiled with Numba.

Try: coreset-gym evaluate own_compiled:Shy-v0 --policy hold --policy kcenter --metric cost
"""

from typing import Any

import numpy as np
from numba import njit

import coreset_gym
from coreset_gym.coverage.scenarios import Custom, Motion


@njit
def gather(clients, heading, rng, arena):
    """The clients begin in one patch, each with a heading of its own."""
    x, y = rng.uniform(0, 0.8), rng.uniform(0, 0.8)
    for i in range(len(clients)):
        clients[i, 0] = arena[0] * rng.uniform(x, x + 0.2)
        clients[i, 1] = arena[1] * rng.uniform(y, y + 0.2)
        heading[i] = rng.uniform(0, 2 * np.pi)


@coreset_gym.reports("n_startled")
@njit
def stroll(clients, heading, robots, rng, info, arena, shyness):
    """They stroll, and turn away from any robot that is nearer than the setting `shyness`."""
    for i in range(len(clients)):
        heading[i] += rng.normal(0, 0.2)
        for robot in robots:
            dx, dy = clients[i, 0] - robot[0], clients[i, 1] - robot[1]
            if dx**2 + dy**2 < shyness**2:
                heading[i] = np.arctan2(dy, dx)
                info.n_startled += 1
                break
        clients[i, 0] = min(max(clients[i, 0] + 0.2 * np.cos(heading[i]), 0), arena[0])
        clients[i, 1] = min(max(clients[i, 1] + 0.2 * np.sin(heading[i]), 0), arena[1])


@njit
def evenly(points, size):
    return np.arange(0, len(points), -(-len(points) // size))


@njit
def root_mean_square(clients, weights, robots):
    """Of the distances from the clients to their nearest robots."""
    total = 0.0
    for i in range(len(clients)):
        least = np.inf
        for robot in robots:
            least = min(least, (clients[i, 0] - robot[0]) ** 2 + (clients[i, 1] - robot[1]) ** 2)
        total += weights[i] * least
    return np.sqrt(total / weights.sum())


@coreset_gym.reports("effort")
@njit
def thrifty(reward, action, info):
    for share in action.flat:
        info.effort += share**2
    return reward - 0.001 * info.effort


class Shy(Custom):
    shyness: float = 3
    compressor: Any = evenly
    objective: Any = root_mean_square
    reward: Any = thrifty

    def new_motion(self):
        return Motion(gather, stroll, memory={"heading": np.zeros(self.n_clients)})


coreset_gym.register("Shy-v0", Shy)
