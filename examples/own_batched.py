"""A motion model, a compressor, an objective and a reward, each in NumPy over many worlds at once.

Try: coreset-gym evaluate own_batched:Herd-v0 --policy hold --policy kcenter --metric cost
"""

from typing import Any

import numpy as np

import coreset_gym
from coreset_gym import batched, reports
from coreset_gym.coverage.scenarios import Custom, Motion


@batched
def graze(clients, rng, arena):
    """`clients` is (worlds, clients, axes). Each world's herd begins in a patch of its own."""
    corner = rng.uniform(0, 0.8, (len(clients), 1, 2))
    return arena * (corner + rng.uniform(0, 0.2, clients.shape))


@batched
@reports("spread")
def roam(clients, wind, rng, info, arena):
    """The herd drifts with a wind that slowly turns, and its members keep together."""
    wind[:] = 0.98 * wind + rng.normal(0, 0.05, wind.shape)
    offsets = clients - clients.mean(axis=1, keepdims=True)
    clients += wind[:, None] - 0.002 * offsets + rng.normal(0, 0.3, clients.shape)
    clients.clip(0, arena, out=clients)
    info.spread = np.linalg.norm(offsets, axis=2).mean(axis=1)


@batched
def west_to_east(points, size):
    """Clients at even ranks of their first coordinate."""
    ranks = np.linspace(0, points.shape[1] - 1, size).astype(int)
    return points[:, :, 0].argsort(axis=1)[:, ranks]


@batched
def mean_on_streets(clients, weights, robots):
    """The mean way to the nearest robot, along a grid of streets."""
    ways = abs(clients[:, :, None] - robots[:, None]).sum(axis=3).min(axis=2)
    return np.average(ways, axis=1, weights=weights)


@batched
@reports("effort")
def thrifty(reward, action, info):
    info.effort = (action**2).sum(axis=(1, 2))
    return reward - 0.001 * info.effort


class Herd(Custom):
    compressor: Any = west_to_east
    objective: Any = mean_on_streets
    reward: Any = thrifty

    def new_motion(self):
        return Motion(graze, roam, memory={"wind": [0.0, 0.0]})


coreset_gym.register("Herd-v0", Herd)
