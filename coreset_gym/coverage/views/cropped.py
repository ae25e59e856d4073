"""A robot's view where it senses all, and is shown the nearest robots and slots alone."""

from typing import Any

import numpy as np

from coreset_gym.compiler.blocks import rows
from coreset_gym.compiler.jit import inlined, kernel, scratch
from coreset_gym.core.batch import Record
from coreset_gym.coverage.layout import Blocks, bounded
from coreset_gym.coverage.views.mates import NOBODY, find_mates
from coreset_gym.geometry.distances import Axes
from coreset_gym.geometry.grid import build_grid, find_closest, grid_room


def cropped_views(problem: Any, observations: np.ndarray) -> np.ndarray:
    n_robots, n_slots, blocks = problem.n_robots, problem.n_slots, problem.view_blocks
    views = np.zeros((len(observations), n_robots, problem.view_layout.size), np.float32)
    by_distance, robots = problem.n_neighbours is not None, np.arange(n_robots, dtype=np.int32)
    following = np.arange(1, blocks.robots.n_rows, dtype=np.int32)
    work = (
        np.add.outer(robots, following) % n_robots,
        np.empty((len(problem.axes), n_slots), np.float32),
        np.empty(n_slots, bool),
        np.empty(grid_room(n_slots), np.int32),
    )
    _crop(problem.axes, problem.blocks, blocks, by_distance, work, observations, views)
    return views


@kernel
def _crop(
    axes: Axes,
    central: Blocks,
    blocks: Blocks,
    by_distance: bool,
    work: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    observations: np.ndarray,
    views: np.ndarray,
) -> None:
    """Unless `by_distance`, the `mates` in `work` stay those who follow each robot by number."""
    mates, points, present, room = work
    places, n_slots = scratch((len(mates), len(axes)), np.float64), len(present)
    size = blocks.slots.n_rows if blocks.slots.n_rows < n_slots else 0  # or all keep their places
    found, squares = scratch(size, np.int32), scratch(size, np.float64)
    for world in range(len(views)):
        observation = observations[world]
        team, slots = rows(observation, central.robots), rows(observation, central.slots)
        for axis in range(len(axes)):
            for robot in range(len(places)):
                places[robot, axis] = bounded(team[robot].position[axis])
            for index in range(n_slots):
                points[axis, index] = bounded(slots[index].position[axis])
                present[index] = slots[index].present > 0
        if by_distance:
            find_mates(axes, places, np.inf, mates)
        grid = build_grid(points, present, 0.0, room)
        for robot in range(len(places)):
            view, place = views[world, robot], places[robot]
            header, table = rows(view, blocks.header), rows(view, blocks.robots)
            header[0] = rows(observation, central.header)[0]
            for axis in range(len(axes)):
                header[0].viewpoint[axis] = place[axis]
            _show(axes, team[robot], place, table, 0)
            for rank, mate in enumerate(mates[robot]):
                if mate != NOBODY:
                    _show(axes, team[mate], place, table, 1 + rank)
            count = find_closest(axes, grid, points, place, np.inf, found, squares)
            for rank in range(count if size else n_slots):
                index = found[rank] if size else rank
                if present[index]:
                    _show(axes, slots[index], place, rows(view, blocks.slots), rank)


@inlined
def _show(axes: Axes, entry: Record, place: np.ndarray, table: np.ndarray, rank: int) -> None:
    table[rank] = entry
    for axis in range(len(axes)):
        table[rank].position[axis] = bounded(entry.position[axis] - place[axis])
