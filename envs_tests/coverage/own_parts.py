"""One motion model, compressor, objective and reward, each in its compiled and batched form.

Each pair computes the same numbers, so the two forms must play the same episodes.
"""

import numba
import numpy as np

from coreset_gym import batched, reports
from coreset_gym.coverage.scenarios import Custom, Motion


@numba.njit
def scatter(clients, rng, arena):
    for client in range(len(clients)):
        for axis in range(2):
            clients[client, axis] = arena[axis] * rng.random()


@reports("away")
@numba.njit
def drift(clients, robots, action, rng, steps, trips, pull, arena, info):
    """Clients stagger toward the first robot's request. The last is away on every other step."""
    for client in range(len(clients)):
        for axis in range(2):
            place = 1.0 if np.isnan(clients[client, axis]) else clients[client, axis]
            place += pull * (robots[0, axis] + action[0, axis] - place) + rng.standard_normal()
            clients[client, axis] = min(max(place, 0.0), arena[axis])
    if steps % 2 == 0:
        clients[-1, 0] = clients[-1, 1] = np.nan
        trips[0] += 1
    info.away = trips[0]


@batched
def scatter_all(clients, rng, arena):
    return arena * rng.random(clients.shape)


@batched
@reports("away")
def drift_all(clients, robots, action, rng, steps, trips, pull, arena, info):
    places = np.nan_to_num(clients, nan=1.0)
    places += pull * ((robots + action)[:, :1] - places) + rng.normal(size=clients.shape)
    clients[:] = places.clip(0, arena)
    clients[steps % 2 == 0, -1] = np.nan
    trips[steps % 2 == 0] += 1
    info.away = trips[:, 0]


@numba.njit
def every_third(points, size):
    return [3 * i for i in range(min(size, len(points) // 3))]


@batched
def every_third_all(points, size):
    seats = 3 * np.arange(size)
    return np.where(seats + 3 <= (~np.isnan(points[..., 0])).sum(axis=1)[:, None], seats, -1)


@numba.njit
@reports("farthest")
def squares(clients, weights, robots, info):
    total = count = 0.0
    for i in range(len(clients)):
        nearest = np.inf
        for j in range(len(robots)):
            square = (clients[i, 0] - robots[j, 0]) ** 2 + (clients[i, 1] - robots[j, 1]) ** 2
            nearest = min(nearest, square)
        total, count = total + weights[i] * nearest, count + weights[i]
        info.farthest = max(info.farthest, nearest**0.5)
    return (total / count) ** 0.5


@batched
@reports("farthest")
def squares_all(clients, weights, robots, info):
    nearest = ((clients[:, :, None] - robots[:, None]) ** 2).sum(axis=-1).min(axis=-1)
    info.farthest = nearest.max(axis=1) ** 0.5
    return ((weights * nearest).sum(axis=1) / weights.sum(axis=1)) ** 0.5


@reports("effort")
@numba.njit
def thrifty(reward, action, clients, info):
    for robot in range(len(action)):
        info.effort += action[robot, 0] ** 2 + action[robot, 1] ** 2
    return reward - info.effort + len(clients)


@reports("effort")
@batched
def thrifty_all(reward, action, clients, info):
    info.effort = (action**2).sum(axis=(1, 2))
    return reward - info.effort + (~np.isnan(clients[..., 0])).sum(axis=1)


class Drifting(Custom):
    n_clients: int = 12
    n_robots: int = 2
    coreset_size: int = 4
    horizon: int = 5
    pull: float = 0.1
    functions: tuple = (scatter, drift)

    def new_motion(self):
        return Motion(*self.functions, memory={"trips": [0]})


FORMS = {
    "compiled": {"compressor": every_third, "objective": squares, "reward": thrifty},
    "batched": {
        "functions": (scatter_all, drift_all),
        "compressor": every_third_all,
        "objective": squares_all,
        "reward": thrifty_all,
    },
}
