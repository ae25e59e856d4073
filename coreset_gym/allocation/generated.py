"""Tasks from a user's generator: a scenario's method `draw_tasks(rng, count)`.

It returns `count` positions, or those and their release times. On a map, each task goes to the
nearest site.
"""

from typing import Any

import numpy as np

from coreset_gym.allocation.state import State
from coreset_gym.core.plugins import generator
from coreset_gym.core.streams import TASKS, begin_episode
from coreset_gym.maps.places import as_places, planar_points, positions


def place_own_tasks(world: State, config: Any) -> None:
    """Write the tasks of the episode that a world is about to begin."""
    streams, count = world.streams.copy(), len(world.tasks)
    begin_episode(streams)
    points, release = _checked(config.draw_tasks(generator(streams[TASKS]), count), count, config)
    order = np.argsort(release, kind="stable")
    world.tasks["release"] = release[order]
    sites = world.source.sites
    if len(sites):
        from scipy.spatial import KDTree

        world.places[:count] = sites[KDTree(positions(sites)).query(points[order])[1]]
    else:
        world.places[:count] = as_places(points[order])


def _checked(drawn: Any, count: int, config: Any) -> tuple[np.ndarray, np.ndarray]:
    name = f"{type(config).__name__}.draw_tasks"
    timed = isinstance(drawn, tuple) and len(drawn) == 2 and np.ndim(drawn[0]) == 2
    points = planar_points(drawn[0] if timed else drawn, f"The positions from {name}")
    release = np.asarray(drawn[1], float) if timed else np.zeros(count)
    if len(points) != count:
        raise ValueError(f"{name} must return {count} positions, not {len(points)}.")
    if release.shape != (count,) or not ((release >= 0) & (release < 1e15)).all():
        raise ValueError(f"{name} must return {count} finite release times of at least 0.")
    if timed and config.arrivals != "none":
        raise ValueError(f"{name} gives release times, so arrivals must be 'none'.")
    outside = ((points < 0) | (points > config.arena)).any(axis=1)
    if config.map is None and outside.any():
        point = tuple(points[outside][0].tolist())
        raise ValueError(f"{name} put a task at {point}, outside the arena {config.arena}.")
    return points, release
