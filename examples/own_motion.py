"""Clients that circle the arena's centre. Try: coreset-gym demo own_motion:Orbits-v0"""

import numpy as np

import coreset_gym
from coreset_gym.coverage.scenarios import Custom


class Orbiting:
    def __init__(self, n_clients):
        self.n_clients = n_clients

    def reset(self, rng):
        self.radius, self.angle = rng.uniform((10, 0), (45, np.pi), (self.n_clients, 2)).T
        return self.step(rng)

    def step(self, rng):
        self.angle = self.angle + rng.uniform(0.5, 1, self.n_clients) / self.radius
        return 50 + self.radius[:, None] * np.c_[np.cos(self.angle), np.sin(self.angle)]


class Orbits(Custom):
    def new_motion(self):
        return Orbiting(self.n_clients)


coreset_gym.register("Orbits-v0", Orbits)
