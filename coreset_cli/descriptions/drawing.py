"""The parts that the pictures of files share."""

import dataclasses
import itertools
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.transforms import Affine2D

from coreset_gym.maps.grid import GridMap
from coreset_gym.readers.positions import corners_around
from coreset_gym.readers.report import Report

MAX_DRAWN = 200_000  # points; more are thinned evenly

Facts = dict[str, Any]


def draw_map(plan: Any, grid: GridMap, walls: str = "#4a5568") -> np.ndarray:
    """Returns its lowest and highest corner. Floor that is cut off from the rest is orange."""
    height, width = grid.free.shape
    placement = Affine2D().scale(grid.resolution).rotate(grid.yaw).translate(*grid.origin)
    extent = corners_around(placement.transform(list(itertools.product((0, width), (0, height)))))
    plan.imshow(
        grid.free.astype(np.uint8) + (grid.islands == grid.mainland).reshape(height, width),
        ListedColormap([walls, "#e69f00", "white"]),
        vmin=0,
        vmax=2,
        origin="lower",
        extent=(0, width, 0, height),
        transform=placement + plan.transData,
    )
    unit = unit_of(grid)
    plan.set(xlabel=f"x ({unit})", ylabel=f"y ({unit})", xlim=extent[:, 0], ylim=extent[:, 1])
    plan.yaxis.set_inverted(grid.y_down)
    return extent


def unit_of(grid: GridMap) -> str:
    return "m" if grid.in_metres else "cells"


def label_plan(plan: Any, report: Report) -> None:
    plan.set_aspect("equal", "datalim")
    plan.set_xlabel(f"x and y ({report.units['position']})", parse_math=False)


def label_timeline(timeline: Any, report: Report, counted: str, time: str = "time") -> None:
    timeline.set_xlabel(f"{time} ({report.units['time']})", parse_math=False)
    timeline.set_ylabel(counted)


def dot_area(n_dots: int) -> float:
    return float(np.clip(20_000 / n_dots, 2, 25))


def thinned(n_dots: int) -> slice:
    return slice(None, None, n_dots // MAX_DRAWN + 1)


def reading(report: Report) -> Facts:
    facts = dataclasses.asdict(report)
    return {key: value for key, value in facts.items() if key not in ("source", "doubts")}
