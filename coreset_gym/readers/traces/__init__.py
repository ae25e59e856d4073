"""Recorded movement: who was where, and when."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from coreset_gym.readers import points
from coreset_gym.readers.columns import Choice, Columns, open_columns
from coreset_gym.readers.formats import WAYPOINT_FORMATS
from coreset_gym.readers.positions import Projection, unbroken
from coreset_gym.readers.report import REPEATED_SAMPLE, Report
from coreset_gym.readers.tables.units import DEGREES, SECONDS
from coreset_gym.readers.tables.vocabulary import ANY_TIME, FRAME, TRACE
from coreset_gym.readers.times import Times, read_times
from coreset_gym.readers.times.clocks import Clock
from coreset_gym.readers.traces.clients import read_clients
from coreset_gym.readers.traces.glitches import find_glitches
from coreset_gym.readers.traces.headerless import FRAME_RATE, assume_roles

_ORDER = ("t", "id", "x", "y")
_MAX_CONFLICTS = 0.2  # a larger share of rows means that the id or the time is the wrong column


class Recording(NamedTuple):
    """Samples, sorted by client and then by time."""

    client: np.ndarray  # (samples,) numbered from 0
    time: np.ndarray  # (samples,) as in the input, or seconds since the earliest timestamp
    position: np.ndarray  # (samples, 2) as in the input, or metres on `projection`
    clock: Clock
    projection: Projection | None
    report: Report

    @property
    def has_waypoints(self) -> bool:
        """Whether the samples are only the turns of ways that are known in full."""
        return self.report.format in WAYPOINT_FORMATS


def read_trace(source: Any, columns: Choice = None, time_format: str | None = None) -> Recording:
    """Read a file, a DataFrame or an array. `report` tells what was used, left and dropped."""
    with open_columns(source, TRACE, _ORDER, columns) as found:
        table = found.table
        _load(found)
        time, clock, _ = _read_time(found, time_format)
        position, unit = points.read_points(found)
        client = read_clients(found, time, position)
        points.refuse_floors(found)
        table.unload()
        rows = _sort_out_repeats(found, client, time, position)
        client, time, position = client[rows], time[rows], position.take(rows, axis=0)
        if table.report.format not in WAYPOINT_FORMATS:
            x = unbroken(position[:, 0]) if unit == DEGREES else position[:, 0]
            if len(wrong := find_glitches(client, time, x, position[:, 1])):
                table.report.drop(len(wrong), "a jump far away from all other samples")
                client, time, position = (np.delete(a, wrong, 0) for a in (client, time, position))
        are_slow = not clock.is_numeric and _crawl(client, time, position)
        ends = [points.Points(position, unit)]
        (position,), projection = points.on_one_plane(found, ends, are_slow=are_slow)
    client = np.cumsum(np.diff(client, prepend=client[0]) != 0)
    return Recording(client, time, position, clock, projection, table.report)


def _load(columns: Columns) -> None:
    """Only the columns that may have a role, since a trace can be large."""
    table, given = columns.table, columns.given
    if not table.header and not ("t" in given and given.keys() & points.AXES):
        table.load(range(table.width))
        assume_roles(columns)
        return
    wanted = [column for role in TRACE for column in columns.candidates(role)]
    wanted += [column for axis in points.AXES for column in columns.misfits(axis)]
    is_plain = (
        "id" in columns
        and columns.is_named("t")
        and not columns.is_partial(columns.candidates("t")[0])
    )
    table.load(wanted if is_plain else range(table.width))
    _merge_kinds(columns)


def _merge_kinds(columns: Columns) -> None:
    """SUMO's tables give vehicles and persons columns of their own, and each row fills one set."""
    table = columns.table
    for role in ("id", "x", "y", "lon", "lat"):
        rivals = next(iter(columns.ranked(role)), [])
        if len(rivals) > 1 and np.sum([~table.blanks(each) for each in rivals], axis=0).max() == 1:
            table.merge(rivals, keep_apart=role == "id")
            columns.use(role, rivals[0])
            for number, rival in enumerate(rivals[1:], 2):
                columns.use(f"{role} {number}", rival)


def _read_time(columns: Columns, time_format: str | None) -> Times:
    table, times = columns.table, read_times(columns, time_format, columns.best("id"))
    heading, unit = table.headings[columns.used["t"]], "s"
    if times.unit:
        zero = float(times.values[table.kept].min()) if times.unit == "days" else 0.0
        times = times.in_seconds(SECONDS[times.unit], zero)
    elif times.clock.is_numeric:
        is_frames = heading.has(FRAME) and not heading.has(ANY_TIME)
        unit = "frames" if is_frames else heading.unit or "as in the input"
        if rate := FRAME_RATE.search(table.comments):
            unit = f"frames, {float(rate[1]):g} a second"
    table.report.units["time"] = unit
    return times


def _crawl(client: np.ndarray, time: np.ndarray, position: np.ndarray) -> bool:
    """Whether the first clients keep to millimetres a second, if the positions are metres."""
    top = slice(100_000)
    same = np.diff(client[top]) == 0
    speeds = np.hypot(*np.diff(position[top], axis=0)[same].T) / np.diff(time[top])[same]
    return bool(len(speeds) and 0 < np.quantile(speeds, 0.95) < 0.004)


def _sort_out_repeats(
    columns: Columns, client: np.ndarray, time: np.ndarray, position: np.ndarray
) -> np.ndarray:
    """The rows to keep, by client and time. Which they are does not depend on the input's order."""
    table = columns.table
    rows = np.flatnonzero(table.kept)
    key, moments = pd.factorize(time[rows], sort=True)
    key += client[rows] * len(moments)
    order = np.argsort(key)
    rows, key = rows[order], key[order]
    again = np.flatnonzero(key[1:] == key[:-1]) + 1
    tied = np.union1d(again - 1, again)
    rows[tied] = rows[tied][np.lexsort((*position[rows[tied]].T, key[tied]))]
    moved = (position[rows[again]] != position[rows[again - 1]]).any(axis=1)
    n_conflicts = int(moved.sum())
    if n_conflicts > _MAX_CONFLICTS * (len(rows) - len(again) + n_conflicts):
        names = ", ".join(map(table.name, columns.used.values()))
        raise ValueError(
            f"{n_conflicts:,} rows put a client in two places at one time, such as data row "
            f"{rows[again[moved][0]] + 1}. Are {names} the right columns, and the "
            "times exact enough? Give others as id and t in columns."
        )
    table.report.drop(len(again) - n_conflicts, REPEATED_SAMPLE)
    table.report.drop(n_conflicts, "a second position for one client at one time")
    return np.delete(rows, again)
