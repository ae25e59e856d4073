"""The floor: the least work that any coverage step must do, as a bare vectorised loop."""

import numba
import numpy as np

N_ROBOTS = 5


@numba.njit(fastmath=True)
def bare_steps(x, y, dx, dy, robots, n_steps):
    """Move every client, and find the one farthest from its robot. No coreset, no observation."""
    total = 0.0
    for _ in range(n_steps):
        worst = np.int32(0)
        for i in range(len(x)):
            x[i] += dx[i]
            y[i] += dy[i]
            gap = np.float32(1e30)
            for j in range(N_ROBOTS):
                across, along = x[i] - robots[j][0], y[i] - robots[j][1]
                gap = min(gap, across * across + along * along)
            worst = max(worst, np.float32(gap).view(np.int32))
        total += np.sqrt(np.int32(worst).view(np.float32))
    return total


def floor(n_clients):
    """A function that plays some steps of the floor, and returns how many."""
    rng = np.random.default_rng(0)
    x, y, dx, dy = rng.normal(size=(4, n_clients)).astype(np.float32)
    robots = tuple(map(tuple, rng.normal(size=(N_ROBOTS, 2)).astype(np.float32)))
    n_steps = max(20_000_000 // n_clients, 10)

    def play():
        bare_steps(x, y, dx, dy, robots, n_steps)
        return n_steps

    return play
