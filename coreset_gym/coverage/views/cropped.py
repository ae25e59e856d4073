"""A robot's view where it senses all, and is shown the nearest robots and slots alone."""

import numpy as np

from coreset_gym.compiler.blocks import rows
from coreset_gym.compiler.jit import allocating_kernel, inlined
from coreset_gym.core.batch import Record
from coreset_gym.coverage.views.layout import Blocks, bounded
from coreset_gym.coverage.views.mates import NOBODY, find_mates
from coreset_gym.geometry.distances import Axes
from coreset_gym.geometry.grid import build_grid, find_closest, grid_room


@allocating_kernel
def crop_views(
    axes: Axes,
    central: Blocks,
    blocks: Blocks,
    by_distance: bool,
    observations: np.ndarray,
    views: np.ndarray,
) -> None:
    """Fill in zeroed views. Unless `by_distance`, the robots follow the viewer by number."""
    n_robots, n_slots, size = central.robots.n_rows, central.slots.n_rows, blocks.slots.n_rows
    places, points = np.empty((n_robots, len(axes))), np.empty((len(axes), n_slots), np.float32)
    mates = np.empty((n_robots, blocks.robots.n_rows - 1), np.int32)
    room, shown = np.empty(grid_room(n_slots), np.int32), np.arange(size).astype(np.int32)
    present, squares = np.empty(n_slots, np.bool_), np.empty(size)
    for robot in range(0 if by_distance else n_robots):
        for rank in range(1, n_robots):
            mates[robot, rank - 1] = (robot + rank) % n_robots
    for world in range(len(views)):
        observation = observations[world]
        team, slots = rows(observation, central.robots), rows(observation, central.slots)
        for axis in range(len(axes)):
            for robot in range(n_robots):
                places[robot, axis] = bounded(team[robot].position[axis])
            for index in range(n_slots):
                points[axis, index] = bounded(slots[index].position[axis])
                present[index] = slots[index].present > 0
        if by_distance:
            find_mates(axes, places, np.inf, mates)
        grid = build_grid(points, present, 0.0, room)
        for robot in range(n_robots):
            view, place, count = views[world, robot], places[robot], n_slots
            header, table = rows(view, blocks.header), rows(view, blocks.robots)
            header[0], table[0] = rows(observation, central.header)[0], team[robot]
            for axis in range(len(axes)):
                header[0].viewpoint[axis], table[0].position[axis] = place[axis], 0
            for rank, mate in enumerate(mates[robot]):
                if mate != NOBODY:
                    _show(axes, team[mate], place, table, 1 + rank)
            if size < n_slots:  # or else all keep their places
                count = find_closest(axes, grid, points, place, np.inf, shown, squares)
            for rank, index in enumerate(shown[:count]):
                if present[index]:
                    _show(axes, slots[index], place, rows(view, blocks.slots), rank)


@inlined
def _show(axes: Axes, entry: Record, place: np.ndarray, table: np.ndarray, rank: int) -> None:
    table[rank] = entry
    for axis in range(len(axes)):
        table[rank].position[axis] = bounded(entry.position[axis] - place[axis])
