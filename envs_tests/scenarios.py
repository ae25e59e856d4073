"""Small versions of every registered id, for the tests that all of them must pass."""

import numpy as np

from coreset_gym.registry import SCENARIOS, find_spec


def visitors(n_frames=60, n_people=14, seed=0):
    """Rows of t, id, x, y, of people who enter and leave."""
    rng = np.random.default_rng(seed)
    rows = []
    for person in range(n_people):
        first = 0 if person == 0 else rng.integers(n_frames - 5)
        times = np.arange(first, n_frames if person == 0 else min(first + 20, n_frames))
        path = rng.uniform(0, 10, 2) + rng.normal(0, 0.3, (len(times), 2)).cumsum(axis=0)
        rows.append(np.c_[times, np.full(len(times), person), path])
    return np.concatenate(rows)


_SMALL = {
    "Depots": {"n_clients": 150, "horizon": 12},
    "Tethered": {"horizon": 12},
    "Relay": {"horizon": 12},
    "Crowd": {"n_clients": 600, "horizon": 12},
    "Airspace": {"n_clients": 150, "horizon": 12},
    "Scouts": {"n_clients": 150, "horizon": 12},
    "Swarm": {
        "arena": (300, 300),
        "n_clients": 600,
        "n_groups": 20,
        "n_robots": 6,
        "coreset_size": 32,
        "horizon": 12,
    },
    "Trace": {"trace": visitors().tolist(), "horizon": 12, "coreset_size": 4},
    "Tasks": {"n_tasks": 9},
    "TaskStream": {"n_tasks": 6},
    "TaskBursts": {"n_tasks": 8},
    "FloorPlan": {"n_tasks": 6},
    "TaskLog": {
        "instance": [
            [0, 1, 1, 2, 5, 5],
            [3, 8, 2, 0, 1, 7],
            [4, 4, 9, 1, 2, 2],
            [9, 6, 6, 0, 9, 1],
        ],
        "n_robots": 2,
    },
    "Dispatch": {"n_tasks": 14, "n_robots": 3},
    "Deliveries": {"n_tasks": 8, "n_robots": 3},
    "Routing": {"n_tasks": 9, "n_robots": 2, "capacity": 15},
}
SMALL = {find_spec(name).id: _SMALL[name] for name in SCENARIOS}
