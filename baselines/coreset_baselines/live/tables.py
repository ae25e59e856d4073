"""A real fleet's robots, tasks and times, as its dispatch program hands them over."""

import contextlib
import datetime
import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from coreset_gym.core.checks import checked_points
from coreset_gym.readers.report import Report
from coreset_gym.readers.task_logs import TaskTable, read_task_log
from coreset_gym.readers.times.clocks import Clock

READING = ("columns", "time_format", "locations", "priorities")  # settings of the tasks' reader
_AXES = (("x", "y"), ("lon", "lat"))


def as_table(rows: Any) -> pd.DataFrame | None:
    """A DataFrame, a dict of columns, a list of dicts or a record array. Else None."""
    is_listed = isinstance(rows, list | tuple) and len(rows) and isinstance(rows[0], Mapping)
    has_names = isinstance(rows, np.ndarray) and rows.dtype.names
    is_table = is_listed or has_names or isinstance(rows, pd.DataFrame | Mapping)
    return pd.DataFrame(rows) if is_table else None


def read_robots(robots: Any) -> tuple[np.ndarray, pd.Series | None]:
    """Where each robot is or will be free, and its `free_at` if there is such a column."""
    table = pd.read_csv(robots) if isinstance(robots, str | os.PathLike) else as_table(robots)
    free_at = None
    if table is not None:
        table = table.rename(columns=lambda name: str(name).strip().lower())
        axes = next((list(each) for each in _AXES if set(each) <= set(table.columns)), None)
        if axes is None:
            raise ValueError(
                "A table of robots needs the columns x and y, or lon and lat, and may have "
                f"free_at. This one has {', '.join(table.columns) or 'none'}."
            )
        robots, free_at = table[axes], table.get("free_at")
    points = checked_points(robots, "robots", 2)
    if not len(points):
        raise ValueError("There are no robots to assign tasks to.")
    return points, free_at


def read_tasks(tasks: Any, reading: Mapping[str, Any], on_map_in_metres: bool) -> TaskTable:
    """Every row is a task. Where the input has no times, the releases are NaN."""
    table = as_table(tasks)
    if table is None and not isinstance(tasks, str | os.PathLike):
        if not _is_like_a_log(tasks):
            return plain_tasks(checked_points(tasks, "tasks", 2), np.nan)
        table = tasks
    if table is not None and not len(table):
        return plain_tasks(np.empty((0, 2)))
    source = os.fspath(tasks) if table is None else table
    log = read_task_log(source, **reading, on_map_in_metres=on_map_in_metres, live=True)
    if log.report.dropped:
        raise ValueError(f"Some rows of the tasks cannot be planned: {log.report.losses()}.")
    return log if "t" in log.report.columns else log._replace(release=log.release * np.nan)


def _is_like_a_log(tasks: Any) -> bool:
    """An array of t, x, y, and perhaps the service time and a drop-off."""
    return getattr(tasks, "shape", ())[1:] in ((3,), (4,), (6,))


def plain_tasks(points: np.ndarray, release: float = 0.0) -> TaskTable:
    count = len(points)
    return TaskTable(
        release=np.full(count, release),
        position=points,
        service=np.zeros(count),
        drop_off=np.full((count, 2), np.nan),
        clock=Clock(),
        projection=None,
        report=Report("the tasks"),
        names={"row": np.arange(1, count + 1)},
        places={},
    )


def on_one_clock(
    tasks: TaskTable, now: Any, free_at: pd.Series | None
) -> tuple[TaskTable, float, np.ndarray | None]:
    """The tasks, the present and the robots' times, all as the tasks' reader counts time."""
    is_timeless = np.isnan(tasks.release).all()
    if is_timeless and isinstance(now, str | datetime.datetime | np.datetime64):
        with _blaming("now", now, Clock(pd.Timestamp(2030, 1, 1))):
            tasks = tasks._replace(clock=Clock(pd.Timestamp(now)))
    (moment,) = _counted(tasks.clock, pd.Series([now]), "now").tolist()
    if not np.isfinite(moment):
        raise ValueError(f"now must be a finite time, not {now!r:.60}.")
    if is_timeless:
        tasks = tasks._replace(release=np.full(len(tasks.release), moment))
    if free_at is None:
        return tasks, moment, None
    times = _counted(tasks.clock, free_at, "free_at")
    return tasks, moment, np.where(np.isnan(times), moment, times)


def seconds_since_epoch(clock: Clock | None) -> float:
    """Of a clock's zero, which moves from call to call with the oldest task."""
    if clock is None or clock.is_numeric:
        return 0.0 if clock is None else clock.zero * clock.unit
    return clock.zero.timestamp() if clock.is_dated else clock.time_of_day


def _counted(clock: Clock, times: pd.Series, name: str) -> np.ndarray:
    """A blank is NaN."""
    times, counted = times.reset_index(drop=True).dropna(), np.full(len(times), np.nan)
    if times.empty:
        return counted
    with _blaming(name, times.iloc[0], clock):
        are_numbers = times.infer_objects().dtype.kind in "iuf"
        if are_numbers != clock.is_numeric:
            raise TypeError
        if are_numbers:
            counted[times.index] = (times.to_numpy(float) - clock.zero) * clock.unit
        else:
            read = pd.Timestamp if clock.is_dated else lambda time: pd.Timedelta(str(time))
            counted[times.index] = [(read(time) - clock.zero).total_seconds() for time in times]
    return counted


@contextlib.contextmanager
def _blaming(name: str, value: Any, clock: Clock) -> Iterator[None]:
    try:
        yield
    except TypeError, ValueError:
        example = clock.tell(0.0) if clock.is_numeric else str(clock.zero).removeprefix("0 days ")
        raise ValueError(
            f"{name} must be on the same clock as the tasks' times, such as {example!r}, and not "
            f"{value!r:.60}."
        ) from None
