"""What the readers make of a user's file: facts, and a picture."""

import dataclasses
import itertools
import re
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from coreset_gym.core.settings import Settings
from coreset_gym.coverage.trace import Trace
from coreset_gym.maps import load_map
from coreset_gym.readers.frames import resample
from coreset_gym.readers.instances import read_instance
from coreset_gym.readers.positions import corners_around
from coreset_gym.readers.report import Report
from coreset_gym.readers.task_logs import looks_like_task_log, read_task_log
from coreset_gym.readers.traces import read_trace

_MAP_SUFFIXES = {".map", ".yaml", ".yml", ".png", ".pgm", ".pbm", ".bmp", ".jpg", ".jpeg", ".tif"}
_INSTANCE = re.compile(rb"(?im)^\s*(\w+_SECTION\s*:?\s*$|EDGE_WEIGHT_TYPE\s*:|CUST\s*NO.*XCOORD)")
_MOVING_AI = re.compile(rb"(?im)^\W*type\s+octile")
_MAX_DRAWN = 200_000  # points; more are thinned evenly

Facts = dict[str, Any]


class TaskLogSettings(Settings):
    columns: dict[str, int | str] | tuple[str, ...] | str | None = None
    time_format: str | None = None


class MapSettings(Settings):
    resolution: float | None = None
    robot_radius: float = 0


class InstanceSettings(Settings):
    pass


def _trace(path: Path, settings: dict[str, Any], figure: Figure) -> Facts:
    settings = {**settings, "trace": path}
    asked = Trace(**settings)
    recording = read_trace(path, asked.columns, asked.time_format)
    frames = resample(recording, asked.time_step, asked.max_gap)
    outline, present = frames.outline, np.diff(frames.first_sample)
    scenario = asked.settled(outline)

    plan, timeline = _plan_and_timeline(figure, recording.report, "clients present")
    shown = slice(None, None, len(recording.time) // _MAX_DRAWN + 1)
    colours = recording.client[shown] % 10
    plan.scatter(*recording.position[shown].T, _dot_area(len(colours)), colours, cmap="tab10", lw=0)
    timeline.plot(outline.times, present, ".", markersize=2)
    timeline.set_ylim(bottom=0)
    return {
        "clients": recording.client[-1] + 1,
        "samples": len(recording.time),
        "extent": outline.corners,
        "from": outline.clock.tell(recording.time.min()),
        "to": outline.clock.tell(recording.time.max()),
        "frames": len(outline.times),
        "empty_frames_skipped": round(np.ptp(outline.times) / outline.time_step) + 1 - len(present),
        "most_clients_at_once": present.max(),
        "gaps_not_interpolated": outline.n_gaps,
        "clients_in_no_frame": outline.n_unseen,
        "settings": scenario.model_dump(
            include={"arena", "origin", "time_step", "max_speed", "horizon"}
        ),
    } | _reading(recording.report)


def _task_log(path: Path, settings: dict[str, Any], figure: Figure) -> Facts:
    log = read_task_log(path, **dict(TaskLogSettings(**settings)))
    drop_offs = log.drop_off[~np.isnan(log.drop_off[:, 0])]
    plan, timeline = _plan_and_timeline(figure, log.report, "tasks released")
    area = _dot_area(len(log.position))
    plan.scatter(*log.position[:_MAX_DRAWN].T, area, lw=0, label="task")
    if len(drop_offs):
        plan.scatter(*drop_offs[:_MAX_DRAWN].T, area, marker="x", lw=0.7, label="drop-off")
        plan.legend()
    timeline.hist(log.release, 48)
    return {
        "tasks": len(log.release),
        "drop_offs": len(drop_offs),
        "mean_service": log.service.mean(),
        "extent": corners_around(np.concatenate([log.position, drop_offs])),
        "from": log.clock.tell(log.release[0]),
        "to": log.clock.tell(log.release[-1]),
    } | _reading(log.report)


def _map(path: Path, settings: dict[str, Any], figure: Figure) -> Facts:
    grid = load_map(path, **dict(MapSettings(**settings)))
    height, width = grid.free.shape
    mainland = (grid.islands == grid.mainland).reshape(height, width)
    placement = Affine2D().scale(grid.resolution).rotate(grid.yaw).translate(*grid.origin)
    extent = corners_around(placement.transform(list(itertools.product((0, width), (0, height)))))
    unit = "m" if grid.in_metres else "cells"

    plan = figure.subplots()
    plan.imshow(
        grid.free.astype(np.uint8) + mainland,
        ListedColormap(["#4a5568", "#e69f00", "white"]),
        vmin=0,
        vmax=2,
        origin="lower",
        extent=(0, width, 0, height),
        transform=placement + plan.transData,
    )
    plan.set(xlabel=f"x ({unit})", ylabel=f"y ({unit})", xlim=extent[:, 0], ylim=extent[:, 1])
    plan.set_title("white: usable floor    orange: cut off from it", fontsize="medium")
    plan.yaxis.set_inverted(grid.y_down)
    return {
        "width": width,
        "height": height,
        "resolution": grid.resolution,
        "units": {"position": unit},
        "extent": extent,
        "free_cells": grid.free.sum(),
        "islands": grid.islands.max(),
        "usable_cells": mainland.sum(),
    } | _ros_hint(path)


def _ros_hint(picture: Path) -> Facts:
    beside = picture.with_suffix(".yaml")
    if beside == picture or not beside.is_file():
        return {}
    return {
        "doubts": [f"{beside.name} lies beside it. Give that for a ROS map's scale and origin."]
    }


def _instance(path: Path, settings: dict[str, Any], figure: Figure) -> Facts:
    InstanceSettings(**settings)
    points, depots, _ = read_instance(path)
    plan: Any = figure.subplots(subplot_kw={"aspect": "equal", "xlabel": "x", "ylabel": "y"})
    plan.scatter(*points[:_MAX_DRAWN].T, _dot_area(len(points)), lw=0, label="node")
    plan.scatter(*points[depots].T, 50, marker="s", label="depot")
    plan.legend()
    return {"nodes": len(points), "depots": points[depots], "extent": corners_around(points)}


_KINDS = {"trace": _trace, "task_log": _task_log, "map": _map, "instance": _instance}


def describe(path: Path, kind: str | None, settings: dict[str, Any]) -> tuple[Facts, Figure]:
    kind = kind or _guess_kind(path)
    figure = Figure(figsize=(11, 5.5), layout="compressed")
    figure.suptitle(path.name, parse_math=False)
    return {"kind": kind} | _KINDS[kind](path, settings, figure), figure


def _guess_kind(path: Path) -> str:
    with path.open("rb") as file:
        top = file.read(4096)
    if path.suffix.lower() in _MAP_SUFFIXES or _MOVING_AI.search(top):
        return "map"
    if path.suffix.lower() in (".vrp", ".tsp") or _INSTANCE.search(top):
        return "instance"
    return "task_log" if looks_like_task_log(path) else "trace"


def _plan_and_timeline(figure: Figure, report: Report, counted: str) -> tuple[Any, Any]:
    plan, timeline = figure.subplots(1, 2, width_ratios=(3, 2))
    plan.set_aspect("equal", "datalim")
    plan.set_xlabel(f"x and y ({report.units['position']})", parse_math=False)
    timeline.set_xlabel(f"time ({report.units['time']})", parse_math=False)
    timeline.set_ylabel(counted)
    return plan, timeline


def _dot_area(n_dots: int) -> float:
    return float(np.clip(20_000 / n_dots, 2, 25))


def _reading(report: Report) -> Facts:
    return {key: value for key, value in dataclasses.asdict(report).items() if key != "source"}
