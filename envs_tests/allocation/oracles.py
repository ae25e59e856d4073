"""The metrics of finished episodes, worked out again from their routes in plain NumPy."""

from typing import NamedTuple

import numpy as np

from envs_tests.allocation.plans import cost_of
from envs_tests.maps.oracles import path_lengths


class Episodes(NamedTuple):
    """Each array has a row per episode. All but `starts` then have one per task."""

    starts: np.ndarray
    tasks: np.ndarray
    exits: np.ndarray  # where each task leaves its robot
    robot: np.ndarray
    turn: np.ndarray  # a robot's route is its tasks in this order
    service: np.ndarray
    release: np.ndarray
    reached: np.ndarray
    finished: np.ndarray


def check_episodes(episodes, info, unscaled_return, config, grid):
    """Every task was served once, in time, and the metrics in `info` are those of the routes."""
    n_episodes, n_tasks = episodes.turn.shape
    assert (np.diff(np.sort(episodes.turn), prepend=-1) > 0).all(), "a task is lost"
    assert np.isin(episodes.robot, range(config.n_robots)).all(), "a task is lost"
    lengths, ends = _retrace(episodes, config, _ruler(episodes, grid))
    waits = episodes.reached - episodes.release if n_tasks else np.zeros((n_episodes, 1))
    expected = {
        "tasks_done": n_tasks,
        "mean_wait": waits.mean(axis=1),
        "p95_wait": np.percentile(waits, 95, axis=1),
        "cost": cost_of(info, config.weights),
    }
    total, longest, makespan = lengths.sum(axis=1), lengths.max(axis=1), ends.max(axis=1)
    if not config.failure_rate:
        busy = total / config.max_speed + episodes.service.sum(axis=1)
        expected |= {
            "total_distance": total,
            "max_distance": longest,
            "makespan": makespan,
            "balance_index": _share(total / config.n_robots, longest, otherwise=1),
            "utilisation": _share(busy / config.n_robots, makespan, otherwise=0),
        }
    elif not config.return_home:  # a leg that was broken off is on no route
        _require_equal(np.minimum(info["total_distance"], total), total, "total_distance")
    for key, value in expected.items():
        _require_equal(info[key], value, key)
    _require_equal(-unscaled_return, info["cost"], "the return")


def _retrace(episodes, config, way):
    """Check each leg's times. Returns the length and the end of each route."""
    rows, speed = np.arange(len(episodes.turn)), config.max_speed
    at = episodes.starts.copy()
    lengths, clocks = np.zeros((2, *at.shape[:2]))
    for index in np.argsort(episodes.turn).T:
        task = Episodes(None, *(each[rows, index] for each in episodes[1:]))
        own = rows, task.robot
        leg, carried = way(at[own], task.tasks), way(task.tasks, task.exits)
        earliest = np.maximum(clocks[own], task.release) + leg / speed
        _require_equal(np.minimum(task.reached, earliest), earliest, "a time of arrival")
        _require_equal(task.finished, task.reached + task.service + carried / speed, "a finish")
        lengths[own] += leg + carried
        at[own], clocks[own] = task.exits, task.finished
    home = way(at, episodes.starts) * config.return_home
    return lengths + home, clocks + home / speed


def _ruler(episodes, grid):
    """The distance between arrays of the episodes' points."""
    if grid is None:
        return lambda a, b: np.linalg.norm(a - b, axis=-1)

    def cells(points):
        return grid.free_cells(points.reshape(-1, 2)).reshape(points.shape[:-1])

    known = np.unique(cells(np.concatenate(episodes[:3], axis=1)))
    table = path_lengths(grid.free, known) * grid.resolution
    return lambda a, b: table[known.searchsorted(cells(a)), known.searchsorted(cells(b))]


def _share(part, whole, otherwise):
    return np.divide(part, whole, out=np.full_like(part, otherwise), where=whole > 0)


def _require_equal(actual, expected, what):
    np.testing.assert_allclose(actual, expected, 1e-9, 1e-6, False, f"{what} is wrong")
