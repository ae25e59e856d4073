"""What the soak asks of a family."""

import numpy as np


class Referee:
    """Makes up actions for one batch of worlds, and checks all that happens in it."""

    def __init__(self, worlds, rng):
        self.worlds, self.config, self.rng = worlds, worlds.config, rng
        self.count = 0

    def actions(self, env, step):
        raise NotImplementedError

    def watch(self, orders, view):
        """Check the worlds after they have carried out their orders."""
        raise NotImplementedError

    def has_seen_enough(self, step, length):
        raise NotImplementedError

    def conclude(self):
        """Make the checks that are cheaper for all episodes at once."""


def require(fine, fault):
    """`fine` has a row per world."""
    if not fine.all():
        raise AssertionError(f"{fault} in world {np.argwhere(~fine)[0, 0]}")
