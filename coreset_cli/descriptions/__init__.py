"""What the readers make of a user's file: facts, and a picture."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from coreset_cli.descriptions import drawing
from coreset_cli.descriptions.drawing import Facts, dot_area, thinned
from coreset_cli.descriptions.task_logs import describe_task_log
from coreset_gym.core.settings import Settings
from coreset_gym.coverage.trace import Trace
from coreset_gym.maps import load_map
from coreset_gym.readers.frames import resample
from coreset_gym.readers.instances import read_instance
from coreset_gym.readers.positions import corners_around
from coreset_gym.readers.recognition import kind_of_file
from coreset_gym.readers.traces import read_trace

_LOG_SETTINGS = {"map", "locations", "priorities"}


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

    plan, timeline = figure.subplots(1, 2, width_ratios=(3, 2))
    drawing.label_plan(plan, recording.report)
    drawing.label_timeline(timeline, recording.report, "clients present")
    shown = thinned(len(recording.time))
    colours = recording.client[shown] % 10
    plan.scatter(*recording.position[shown].T, dot_area(len(colours)), colours, cmap="tab10", lw=0)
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
    } | drawing.reading(recording.report)


def _map(path: Path, settings: dict[str, Any], figure: Figure) -> Facts:
    grid = load_map(path, **dict(MapSettings(**settings)))
    plan = figure.subplots()
    extent = drawing.draw_map(plan, grid)
    plan.set_title("white: usable floor    orange: cut off from it", fontsize="medium")
    return {
        "width": grid.free.shape[1],
        "height": grid.free.shape[0],
        "resolution": grid.resolution,
        "units": {"position": drawing.unit_of(grid)},
        "extent": extent,
        "free_cells": grid.free.sum(),
        "islands": grid.islands.max(),
        "usable_cells": (grid.islands == grid.mainland).sum(),
    } | _ros_hint(path)


def _ros_hint(picture: Path) -> Facts:
    beside = picture.with_suffix(".yaml")
    if beside == picture or not beside.is_file():
        return {}
    return {"notes": [f"{beside.name} lies beside it. Give that for a ROS map's scale and origin."]}


def _instance(path: Path, settings: dict[str, Any], figure: Figure) -> Facts:
    InstanceSettings(**settings)
    points, depots, constraints = read_instance(path)
    plan: Any = figure.subplots(subplot_kw={"aspect": "equal", "xlabel": "x", "ylabel": "y"})
    plan.scatter(*points[thinned(len(points))].T, dot_area(len(points)), lw=0, label="node")
    plan.scatter(*points[depots].T, 50, marker="s", label="depot")
    plan.legend()
    return {
        "nodes": len(points),
        "depots": points[depots],
        "extent": corners_around(points),
        "constraints": list(constraints),
    }


_KINDS = {"trace": _trace, "task_log": describe_task_log, "map": _map, "instance": _instance}


def describe(path: Path, kind: str | None, settings: dict[str, Any]) -> tuple[Facts, Figure]:
    if kind is None:
        is_log = bool(_LOG_SETTINGS & settings.keys())
        kind = "task_log" if is_log else kind_of_file(path, settings.get("columns"))
    figure = Figure(figsize=(11, 5.5), layout="compressed")
    figure.suptitle(path.name, parse_math=False)
    return {"kind": kind} | _KINDS[kind](path, settings, figure), figure
