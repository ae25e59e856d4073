"""A log of tasks: where each was, when it was released, and on what terms."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from coreset_gym.readers import points
from coreset_gym.readers.columns import Choice, Columns, open_columns
from coreset_gym.readers.points import Points
from coreset_gym.readers.positions import Projection
from coreset_gym.readers.report import Report
from coreset_gym.readers.tables.units import SECONDS
from coreset_gym.readers.tables.vocabulary import TASKS
from coreset_gym.readers.task_logs import places, unused
from coreset_gym.readers.task_logs.terms import read_terms
from coreset_gym.readers.task_logs.totals import drop_totals
from coreset_gym.readers.task_logs.windows import read_windows
from coreset_gym.readers.times import Times, checks, read_times
from coreset_gym.readers.times.clocks import DAY, Clock, are_serial_days, seconds_in_unit

_ORDER = ("t", "x", "y", "service", "drop_x", "drop_y")
_UNIX = 1e8  # a first release above this counts from 1970, in s or else in ms, us or ns


class TaskTable(NamedTuple):
    """Tasks in order of release. Times are in seconds wherever the log states a unit."""

    release: np.ndarray  # (tasks,) timestamps count from the first
    position: np.ndarray  # (tasks, 2) as in the input, or metres on `projection`
    service: np.ndarray  # (tasks,) 0 where the log gives none
    drop_off: np.ndarray  # (tasks, 2) NaN where the log gives none
    clock: Clock
    projection: Projection | None
    report: Report
    names: dict[str, np.ndarray]  # each task's data `row` from 1, and its `id` if the log has one
    places: dict[str, np.ndarray]  # each task's `place` and `drop_place`, if those were read
    # Each of the rest is (tasks,), or None where the log has no such column.
    load: np.ndarray | None = None
    priority: np.ndarray | None = None
    earliest: np.ndarray | None = None  # at the task's first stop; -inf where blank
    due: np.ndarray | None = None  # there too; inf where blank
    drop_service: np.ndarray | None = None
    drop_earliest: np.ndarray | None = None
    drop_due: np.ndarray | None = None


def read_task_log(
    source: Any,
    columns: Choice = None,
    time_format: str | None = None,
    *,
    locations: Any = None,
    priorities: Mapping[str, float] | None = None,
    on_map_in_metres: bool = False,
    live: bool = False,
) -> TaskTable:
    """Read a table of tasks. Call `report.warn()` to pass on what was dropped.

    Args:
        source: A file, a DataFrame or an array.
        columns: The column of each role, where the headings do not tell.
        time_format: The spelling of timestamps, or the unit of numbers.
        locations: A table of names and positions, or a dict of them, for a log that names places.
        priorities: The weight of each word in the column of priorities.
        on_map_in_metres: Whether positions must come out in metres.
        live: Whether these are a real fleet's open tasks, whose times may be any numbers.
    """
    with open_columns(source, TASKS, _ORDER, columns) as found:
        table = found.table
        if not (table.header or found.given) and table.width in (3, 4, 6):
            found.assumed = {role: column for column, role in enumerate(_ORDER[: table.width])}
        _load(found)
        release = _read_releases(found, time_format, live)
        ends = _read_ends(found, locations)
        delivered = ~np.isnan(ends[1].values[:, 0]) if ends[1:] else np.zeros_like(table.kept)
        terms = read_windows(found, release, time_format, delivered) | read_terms(found, priorities)
        if "drop_service" in terms and len(ends) == 1:  # all work is done at the one stop
            terms["service"] = terms.get("service", 0) + terms.pop("drop_service")
        unused.refuse_missing_roles(found, has_drop_offs=len(ends) == 2)
        if "id" in found.used:
            table.drop(table.repeats(), "the same id and values as an earlier row")
        (position, *far), projection = _kept_on_one_plane(found, ends, on_map_in_metres, live)
        names = _names(found)
        named = {
            role: _texts(found, role) for role in ("place", "drop_place") if role in found.used
        }
    times = release.values[table.kept]
    terms = {"service": np.zeros(len(times))} | {k: v[table.kept] for k, v in terms.items()}
    drop_off = far[0] if far else np.full_like(position, np.nan)
    order = np.lexsort((*drop_off.T[::-1], terms["service"], *position.T[::-1], times))
    return TaskTable(
        release=times[order],
        position=position[order],
        drop_off=drop_off[order],
        clock=release.clock,
        projection=projection,
        report=table.report,
        names={key: each[order] for key, each in names.items()},
        places={role: each[order] for role, each in named.items()},
        **{role: values[order] for role, values in terms.items()},
    )


def read_task_positions(
    source: Any, on_map_in_metres: bool = False, columns: Choice = None
) -> tuple[np.ndarray, Projection | None, dict[str, np.ndarray]]:
    """For tasks that are bare positions: those and `TaskTable.names`, in the rows' order."""
    with open_columns(source, TASKS, ("x", "y"), columns) as found:
        table = found.table
        _load(found)
        end = points.read_points(found)
        points.refuse_floors(found)
        unused.refuse_work(found)
        if "t" in found:
            name = table.name(found.ranked("t")[0][0])
            table.report.notes.append(f"All tasks are there at once: only TaskLog reads {name}.")
        (position,), projection = _kept_on_one_plane(found, [end], on_map_in_metres)
        names = _names(found)
    table.report.warn()
    return position, projection, names


def _load(columns: Columns) -> None:
    columns.table.load(range(columns.table.width))
    if (column := columns.best("id")) is not None:
        columns.use("id", column)
    drop_totals(columns)


def _read_releases(columns: Columns, time_format: str | None, live: bool) -> Times:
    table = columns.table
    table.report.units["time"] = "s"
    if unused.lacks_times(columns):
        table.report.notes.append("There is no time column, so all tasks are there from the start.")
        return Times(np.zeros(len(table.kept)))
    times = read_times(columns, time_format, live=live)
    if not times.clock.is_numeric:
        return times
    column = columns.used["t"]
    table.drop((times.values < 0) & (not live), f"a negative time in {table.name(column)}")
    kept = times.values[table.kept]
    first = float(kept.min())
    unit = SECONDS[times.unit] if times.unit else seconds_in_unit(table, column)
    is_brief = not live and 0 < np.ptp(kept) < 366  # few logs are
    if unit is None and is_brief and are_serial_days(kept):
        raise checks.may_be(table, column, "a spreadsheet's date", "days")
    if unit is None and first > _UNIX:
        unit = 1e-3 ** (np.log10(first / _UNIX) // 3)
    if unit is None:
        table.report.units["time"] = "as in the input"
    return times.in_seconds(unit or 1, first if first > _UNIX or unit == DAY else 0.0)


def _read_ends(columns: Columns, source: Any) -> list[Points]:
    """Where tasks begin and, if the log says so, where they end. `source` gives the locations."""
    table, ends = columns.table, list[Points]()
    if source is not None:
        locations = places.read_locations(source, columns)
        locations.report.warn()
        places.find_places(columns, locations)
    for prefix in ("", "drop_"):
        place, has_points = f"{prefix}place", points.has_points(columns, prefix)
        if columns.is_settled(place) and source is not None:
            ends.append(places.read_places(columns, place, locations))
        elif columns.is_settled(place) or (place in columns and not has_points):
            unused.refuse_named_places(columns, place)
        elif has_points or not prefix:
            ends.append(points.read_points(columns, prefix, like=ends[0] if prefix else None))
    if ends[1:]:
        table.drop(np.isnan(ends[1].values).sum(axis=1) == 1, "half a drop-off point")
    points.refuse_floors(columns)
    return ends


def _kept_on_one_plane(
    columns: Columns, ends: list[Points], in_metres: bool, live: bool = False
) -> tuple[list[np.ndarray], Projection | None]:
    ends = [end._replace(values=end.values[columns.table.kept]) for end in ends]
    return points.on_one_plane(columns, ends, in_metres=in_metres, are_lengths=live)


def _names(columns: Columns) -> dict[str, np.ndarray]:
    rows = {"row": np.flatnonzero(columns.table.kept) + 1}
    return rows | ({"id": _texts(columns, "id")} if "id" in columns.used else {})


def _texts(columns: Columns, role: str) -> np.ndarray:
    codes, texts = columns.table.labels(columns.used[role])
    return texts.to_numpy()[codes[columns.table.kept]]
