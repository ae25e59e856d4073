"""A map from whatever a user has: a file, an array, or the name of the built-in one."""

import dataclasses
import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from coreset_gym.maps.grid import GridMap, require_size
from coreset_gym.maps.office import office_floor


def load_map(source: Any, *, resolution: float | None = None, robot_radius: float = 0.0) -> GridMap:
    """Read "office", a Moving AI `.map`, a ROS `.yaml`, an image, or an array that is 1 on walls.

    ROS maps are in metres, in their own frame. On the others x is the column and y the row, times
    `resolution` if that gives the metres per cell.
    """
    grid = _read(source)
    if resolution is not None:
        if grid.in_metres:
            raise ValueError(f"{grid.name} states its own resolution, so do not set one.")
        if not 0 < resolution < math.inf:
            raise ValueError(f"resolution must be a positive number, not {resolution!r}.")
        corner = (-resolution / 2, -resolution / 2)
        grid = dataclasses.replace(grid, resolution=resolution, origin=corner, in_metres=True)
    return grid.thickened(robot_radius) if robot_radius else grid


def _read(source: Any) -> GridMap:
    if isinstance(source, GridMap):
        return source
    if isinstance(source, str) and source == "office":
        return GridMap(office_floor(), "the office")
    if isinstance(source, str | os.PathLike):
        from coreset_gym.maps.files import read_map

        return read_map(Path(source).expanduser())
    walls = np.asarray(source)
    if walls.ndim != 2 or walls.dtype.kind not in "biuf" or not np.isin(walls, (0, 1)).all():
        raise ValueError("A map must be a file, or a 2-D array with 1 on walls and 0 on the floor.")
    require_size("The map", *walls.shape)
    return GridMap(walls == 0)
