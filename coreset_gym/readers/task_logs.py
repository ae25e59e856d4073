"""A log of tasks: where each was, and when it was released."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from coreset_gym.readers import positions, traces
from coreset_gym.readers.columns import Columns, Found, Roles, pick, unit_of
from coreset_gym.readers.leftovers import doubt_unused, name_rows, note_unused
from coreset_gym.readers.positions import Projection, centred_map, choose_axes, read_points
from coreset_gym.readers.report import Report
from coreset_gym.readers.tables import Table, open_table
from coreset_gym.readers.times import (
    SECONDS,
    TIME_NAMES,
    Clock,
    are_serial_days,
    in_seconds,
    read_durations,
    read_times,
    serial_doubt,
)


def _axes_of(prefix: str, place: str) -> dict[str, tuple[str, ...]]:
    axes = {axis: "|".join(names) for axis, names in positions.NAMES.items()}
    return {prefix + axis: (f"{place}({name})|({name}){place}",) for axis, name in axes.items()}


_PICKUP = _axes_of("", "(pick|pickup|task|from|origin|source|start)")
_TASK_NAMES = {
    "t": (
        "(released?|request(ed)?|ordered|arrival)(at|time|timestamp|datetime)?",
        "(ready|created|creation|pickup|order(?=.))(at|time|timestamp|datetime)?",
    ),
    "service": ("(service|handling|processing)(time|duration)?", "duration"),
    **_PICKUP,
    **_axes_of("drop_", "(drop|dropoff|delivery|dest|destination|to|end)"),
}
NAMES = _TASK_NAMES | {
    "t": (_TASK_NAMES["t"][0], *TIME_NAMES["t"], _TASK_NAMES["t"][1]),
    "date": TIME_NAMES["date"],
    **{axis: (*_PICKUP[axis], *names) for axis, names in positions.NAMES.items()},
}
NAMES |= {
    "service": (*NAMES["service"], "load(ing)?time"),
    "drop_service": ("(drop|dropoff)service(time)?|unload(ing)?time",),
    "load": ("load|weight|demand",),
    "priority": ("priority",),
    "earliest": ("earliest",),
    "due": ("due(by|at|time)?|deadline",),
    "drop_earliest": ("dropearliest",),
    "drop_due": ("dropdue",),
    "place": ("place|(from|pickup)?location",),
    "drop_place": ("dropplace|(to|dropoff)location",),
}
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
    columns: Columns = None,
    time_format: str | None = None,
    *,
    locations: Any = None,
    priorities: Mapping[str, float] | None = None,
    on_map_in_metres: bool = False,
) -> TaskTable:
    """Read a file, a DataFrame or an array. Call `report.warn()` to pass on what was dropped."""
    roles = Roles(NAMES, _ORDER, columns)
    with open_table(source, roles.knows) as table:
        found = roles.candidates(table)
        if not (table.header or found) and table.width in (3, 4, 6):
            found = {role: [[column]] for column, role in enumerate(_ORDER[: table.width])}
        table.load(range(table.width))
        axes = choose_axes(found, roles.given(table))
        release, clock = _read_releases(table, found, time_format)
        ends = {
            prefix: _read_places(table, found, prefix + "place", locations)
            for prefix in ("", "drop_")
            if locations is not None and prefix + "place" in found
        }
        position = ends[""] if "" in ends else read_points(table, found, axes)
        drop_off = ends["drop_"] if "drop_" in ends else _read_drop_offs(table, found, axes)
        service = _read_services(table, found, "service")
        terms = _read_terms(table, found, clock, priorities, ~np.isnan(drop_off[:, 0]))
        table.drop(table.repeats(), "the same values as an earlier row in every column")
        names = name_rows(table)
    note_unused(table)
    if not columns:
        doubt_unused(table, axes)
    rows = np.column_stack([release, position, service, drop_off])[table.kept]
    order = np.lexsort(rows.T[::-1])
    rows, names = rows[order], {key: each[order] for key, each in names.items()}
    release, position, service, drop_off = rows[:, 0], rows[:, 1:3], rows[:, 3], rows[:, 4:]
    projection = None
    if axes[0] == "lon":
        delivered = ~np.isnan(drop_off[:, 0])
        projection = centred_map(table, np.concatenate([position, drop_off[delivered]]))
        position = projection.to_metres(position)
        drop_off[delivered] = projection.to_metres(drop_off[delivered])
    arrays = map(np.ascontiguousarray, (release, position, service, drop_off))
    terms = {role: values[table.kept][order] for role, values in terms.items()}
    return TaskTable(*arrays, clock, projection, table.report, names, **terms)


def read_task_positions(
    source: Any, on_map_in_metres: bool = False
) -> tuple[np.ndarray, Projection | None, dict[str, np.ndarray]]:
    """The positions and `TaskTable.names`, in the order of the table's rows."""
    roles = Roles(NAMES, ("x", "y"), None)
    with open_table(source, roles.knows) as table:
        found = roles.candidates(table)
        table.load(range(table.width))
        axes = choose_axes(found, {})
        points = read_points(table, found, axes)[table.kept]
        names = name_rows(table)
    if "t" in found:
        name = table.name(found["t"][0][0])
        table.report.doubts.append(
            f"All tasks are there from the start: only TaskLog reads {name}."
        )
    table.report.warn()
    if axes[0] != "lon":
        return points, None, names
    projection = centred_map(table, points)
    return projection.to_metres(points), projection, names


def looks_like_task_log(source: Any) -> bool:
    """Whether a table's header has a name that only task logs use, and no client's id."""
    of_tasks, of_traces = Roles(_TASK_NAMES, (), None), Roles(traces.NAMES, (), None)
    with open_table(source, lambda name: of_tasks.knows(name) or of_traces.knows(name)) as table:
        header = table.header or []
    is_trace = {"t", "id"} <= set(map(of_traces.role_of, header))
    roles = set(map(of_tasks.role_of, header)) - {None, *positions.NAMES}
    is_numbered = any(name.lower().startswith(("task", "order", "job")) for name in header)
    return bool(roles - {"t"} if is_trace else roles or is_numbered)


def _read_releases(table: Table, found: Found, time_format: str | None) -> tuple[np.ndarray, Clock]:
    release, clock, column = read_times(table, found, time_format)
    table.report.units["time"] = "s"
    if not clock.is_numeric:
        return release, clock
    table.drop(release < 0, f"a negative time in {table.name(column)}")
    kept = release[table.kept]
    first = float(kept.min())
    unit = SECONDS[time_format] if time_format else _seconds_in_unit(table, column)
    if unit is None and are_serial_days(kept) and np.ptp(kept) < 366:  # few logs are so brief
        if (kept % 1 > 0).any():
            raise ValueError(serial_doubt(table, column, kept))
        table.report.doubts.append(serial_doubt(table, column, kept))
    if unit is None and first > _UNIX:
        unit = 1e-3 ** (np.log10(first / _UNIX) // 3)
    if unit is None:
        table.report.units["time"] = "as in the input"
    zero = first if first > _UNIX or unit == SECONDS["days"] else 0.0
    return in_seconds(release, unit or 1, zero)


def _read_services(table: Table, found: Found, role: str) -> np.ndarray:
    """Numbers with no unit of their own have the unit in the releases' heading."""
    if role not in found:
        return np.zeros(len(table.kept))
    column = pick(table, found, role, "the service time")
    service = read_durations(table, column)
    table.require(column, service, "duration", or_blank=True)
    table.drop(service < 0, f"a negative time in {table.name(column)}")
    unit = _seconds_in_unit(table, column) or _seconds_in_unit(table, found["t"][0][0]) or 1
    return np.nan_to_num(service) * (unit if table.holds_numbers(column) else 1)


def _read_drop_offs(table: Table, found: Found, axes: tuple[str, str]) -> np.ndarray:
    if not any("drop_" + axis in found for axis in positions.NAMES):
        return np.full((len(table.kept), 2), np.nan)
    points = read_points(table, found, axes, "drop_")
    table.drop(np.isnan(points).sum(axis=1) == 1, "half a drop-off point")
    return points


def _seconds_in_unit(table: Table, column: int) -> float | None:
    unit = unit_of(table, column)
    if unit and unit not in SECONDS and table.holds_numbers(column):
        raise ValueError(f"the unit of {table.name(column)} is none of {', '.join(SECONDS)}.")
    return SECONDS.get(unit or "")


def _read_places(table: Table, found: Found, role: str, locations: Any) -> np.ndarray:
    if not isinstance(locations, Mapping):
        with open_table(locations, lambda name: name in ("x", "y")) as places:
            places.load(range(3))
            codes, names = places.labels(0)
            points = np.column_stack([places.numbers(1), places.numbers(2)])
        locations = dict(zip(names[codes], points, strict=True))
    codes, texts = table.labels(pick(table, found, role, role))
    known = texts.isin([*locations, ""]).to_numpy()[codes]
    if not known.all():
        row = known.argmin()
        raise ValueError(f"data row {row + 1} has the unknown place {texts[codes[row]]!r}.")
    return np.array([locations.get(text, (np.nan, np.nan)) for text in texts], float)[codes]


def _read_terms(
    table: Table,
    found: Found,
    clock: Clock,
    priorities: Mapping[str, float] | None,
    delivered: np.ndarray,
) -> dict[str, np.ndarray]:
    terms = {}
    if "drop_service" in found:
        terms["drop_service"] = _read_services(table, found, "drop_service")
    for role in found.keys() & {"load", "priority", "earliest", "due", "drop_earliest", "drop_due"}:
        column = pick(table, found, role, role)
        blank = {"load": 0, "priority": 1}.get(role, np.inf if "due" in role else -np.inf)
        codes, texts = table.labels(column)
        if role == "priority" and not table.holds_numbers(column):
            if not priorities:
                continue
            values = texts.map(priorities).to_numpy(float)[codes]
        elif np.isfinite(blank):
            values = table.numbers(column)
        elif clock.is_numeric:
            values = (table.numbers(column) - clock.zero) * clock.unit
        else:
            moments = pd.to_datetime(texts, format=clock.spelling, errors="coerce")
            values = (moments - clock.zero).dt.total_seconds().to_numpy()[codes]
        terms[role] = np.where(np.isnan(values), blank, values)
    if "due" in terms and "drop_due" not in terms and delivered.any():
        due = terms["due"]
        terms["due"] = np.where(delivered, np.inf, due)
        terms["drop_due"] = np.where(delivered, due, np.inf)
    return terms
