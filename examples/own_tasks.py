"""Calls on a ring road, in two rush hours. Try: coreset-gym demo own_tasks:RushHours-v0"""

import numpy as np

import coreset_gym
from coreset_gym.allocation.scenarios import Tasks


class RushHours(Tasks):
    objective: str = "waiting"

    def draw_tasks(self, rng, count):
        angle = rng.uniform(0, 2 * np.pi, count)
        positions = 50 + 40 * np.c_[np.cos(angle), np.sin(angle)]
        release_times = rng.choice([50, 250], count) + rng.uniform(-50, 50, count)
        return positions, release_times


coreset_gym.register("RushHours-v0", RushHours)
