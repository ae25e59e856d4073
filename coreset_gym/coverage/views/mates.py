"""Each robot's nearest team-mates."""

import numpy as np

from coreset_gym.compiler.jit import kernel, scratch
from coreset_gym.geometry.distances import Axes
from coreset_gym.geometry.grid import build_grid, find_closest, grid_room

NOBODY = -1


@kernel
def find_mates(axes: Axes, robots: np.ndarray, reach: float, mates: np.ndarray) -> None:
    """Fill each robot's row of `mates` with those within reach, nearest first, and then NOBODY."""
    size = mates.shape[1]
    found, squares = scratch(size + 1, np.int32), scratch(size + 1, np.float64)
    grid = build_grid(robots.T, None, 0.0, scratch(grid_room(len(robots)), np.int32))
    for robot in range(len(robots)):
        mates[robot], count = NOBODY, 0
        n_found = find_closest(axes, grid, robots.T, robots[robot], reach, found, squares)
        for mate in found[:n_found]:
            if mate != robot and count < size:
                mates[robot, count] = mate
                count += 1
