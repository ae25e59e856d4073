"""A log of tasks, perhaps on its map: where, when, how heavy and how urgent."""

import collections
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from coreset_cli.descriptions import drawing
from coreset_cli.descriptions.drawing import Facts
from coreset_gym.allocation.demand.listing import onto_floor
from coreset_gym.allocation.log import TaskLog
from coreset_gym.maps import load_map
from coreset_gym.maps.grid import GridMap
from coreset_gym.readers.positions import corners_around
from coreset_gym.readers.task_logs import TaskTable

_NAMED = 10  # of the places, the busiest
_LABEL = {
    "textcoords": "offset points",
    "parse_math": False,
    "bbox": {"color": "white", "alpha": 0.8, "pad": 1},
}


def describe_task_log(path: Path, settings: dict[str, Any], figure: Figure) -> Facts:
    scenario = TaskLog(**{**settings, "instance": path})
    grid = None
    if scenario.map is not None:
        sizes = {"resolution": scenario.map_resolution, "robot_radius": scenario.robot_radius}
        grid = load_map(scenario.map, **sizes)  # type: ignore[arg-type]
    log = scenario.read_log(grid)
    stops = np.concatenate([log.position, log.drop_off])
    stops = stops[~np.isnan(stops[:, 0])]
    facts = {
        "tasks": len(log.release),
        "drop_offs": len(stops) - len(log.release),
        "mean_service": log.service.mean(),
        "extent": corners_around(stops),
        "from": log.clock.tell(log.release[0]),
        "to": log.clock.tell(log.release[-1]),
    }
    if log.drop_service is not None:
        facts["mean_drop_service"] = log.drop_service.mean()
    if log.priority is not None:
        weights, counts = np.unique(log.priority, return_counts=True)
        facts["priorities"] = {
            f"{w:g}": n for w, n in zip(weights[-_NAMED:], counts[-_NAMED:], strict=True)
        }

    terms = {"loads": log.load, "windows": _time_allowed(log)}
    spreads = {name: each for name, each in terms.items() if each is not None and len(each)}
    names: list[Any] = ["releases", *spreads]
    figure.set_layout_engine("constrained")
    figure.set_figheight(8)
    panels = figure.subplot_mosaic([["plan"] * len(names), names], height_ratios=(3, 1))
    if grid is None:
        drawing.label_plan(panels["plan"], log.report)
    else:
        facts["map"] = _draw_on_map(panels["plan"], grid, stops, scenario.snap_distance)
    _draw_stops(panels["plan"], log)
    if log.places:
        facts["places"] = _name_places(panels["plan"], log)
    panels["releases"].hist(log.release, 48)
    drawing.label_timeline(panels["releases"], log.report, "tasks", "release")
    for name, values in spreads.items():
        panels[name].hist(values, 30)
        facts[name] = {
            "tasks": len(values),
            "least": values.min(),
            "mean": values.mean(),
            "most": values.max(),
        }
    for name in names:
        panels[name].locator_params(axis="x", nbins=12 // len(names))
    if "loads" in panels:
        panels["loads"].set_xlabel("load")
    if "windows" in panels:
        drawing.label_timeline(panels["windows"], log.report, "", "time until due")
    return facts | drawing.reading(log.report)


def _time_allowed(log: TaskTable) -> np.ndarray:
    """From when a task may begin to its last deadline, for the tasks that have one."""
    start = log.release if log.earliest is None else np.maximum(log.release, log.earliest)
    deadlines = [
        np.where(np.isinf(d), -np.inf, d) for d in (log.due, log.drop_due) if d is not None
    ]
    allowed = np.max([np.full_like(start, -np.inf), *deadlines], axis=0) - start
    return allowed[np.isfinite(allowed)]


def _draw_on_map(plan: Any, grid: GridMap, stops: np.ndarray, snap_distance: float | None) -> Facts:
    """Marks the stops that a run would refuse, since no robot can reach them."""
    extent = drawing.draw_map(plan, grid, walls="#cbd5e0")
    moved = onto_floor(stops, grid, snap_distance)
    column, row = np.floor(grid.to_grid(moved)).astype(int).T
    height, width = grid.free.shape
    on_map = (column >= 0) & (column < width) & (row >= 0) & (row < height)
    reached = np.zeros(len(stops), bool)
    reached[on_map] = grid.islands[(row * width + column)[on_map]] == grid.mainland
    if not reached.all():
        plan.scatter(*stops[~reached].T, 90, "none", edgecolors="red", label="out of reach")
        low, high = corners_around(np.concatenate([extent, stops]))
        margin = (high - low).max() / 50
        plan.set(xlim=(low[0] - margin, high[0] + margin), ylim=(low[1] - margin, high[1] + margin))
        plan.yaxis.set_inverted(grid.y_down)
    return {
        "stops_moved_out_of_walls": (reached & (moved != stops).any(axis=1)).sum(),
        "stops_off_the_map": (~on_map).sum(),
        "stops_out_of_reach": (~reached).sum(),
    }


def _draw_stops(plan: Any, log: TaskTable) -> None:
    shown, area = drawing.thinned(len(log.release)), drawing.dot_area(len(log.release))
    plan.scatter(*log.position[shown].T, area, "C0", lw=0, zorder=2, label="task")
    if not np.isnan(log.drop_off).all():
        plan.scatter(*log.drop_off[shown].T, 30, "C2", marker="x", lw=1, label="drop-off")
    plan.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False)


def _name_places(plan: Any, log: TaskTable) -> Facts:
    visits, where = collections.Counter[str](), dict[str, np.ndarray]()
    for role, names in log.places.items():
        visits.update(filter(None, names))
        where.update(zip(names, log.position if role == "place" else log.drop_off, strict=True))
    busiest = dict(visits.most_common(_NAMED))
    room, labelled = np.ptp(log.position, axis=0).max() / 12, list[np.ndarray]()
    for name in busiest:
        if all(np.linalg.norm(where[name] - other) > room for other in labelled):
            labelled.append(where[name])
            plan.annotate(name, where[name], (5, 5), **_LABEL)
    return {"named": len(visits), "busiest": ", ".join(f"{k} ({n})" for k, n in busiest.items())}
