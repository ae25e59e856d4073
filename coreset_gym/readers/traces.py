"""Recorded movement: who was where, and when."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from coreset_gym.readers import positions
from coreset_gym.readers.columns import Columns, Found, Roles, pick, split_unit, unit_of
from coreset_gym.readers.headerless import FRAME_RATE, by_position
from coreset_gym.readers.positions import Projection, centred_map, choose_axes, read_points
from coreset_gym.readers.report import Report
from coreset_gym.readers.tables import NO_VALUE, Table, open_table
from coreset_gym.readers.times import FRAME, SECONDS, TIME_NAMES, Clock, in_seconds, read_times

_MOVER = (
    "(client|agent|ped|pedestrian|pers|person|user|object|obj|track|tracker|target|particle|node"
    "|vehicle|veh|car|taxi|cab|bus|truck|bike|ship|vessel|robot|drone|device|tag|unit|driver"
    "|player|animal|individual|entity|asset)"
)
NAMES = {
    **TIME_NAMES,
    "id": (
        f"[pu]?id|mmsi|icao24|{_MOVER}(id|no|nr|number|ref|localidentifier)?",
        f"(trip|traj|trajectory|journey|flight)(id)?|{_MOVER}?name|callsign",
    ),
    **positions.NAMES,
}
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


def read_trace(source: Any, columns: Columns = None, time_format: str | None = None) -> Recording:
    """Read a file, a DataFrame or an array. `report` tells what was dropped or assumed."""
    roles = Roles(NAMES, _ORDER, columns)
    with open_table(source, roles.knows) as table:
        found = _load_columns(table, roles)
        axes = choose_axes(found, roles.given(table))
        time, clock = _read_time(table, found, time_format)
        position = read_points(table, found, axes)
        client = _read_clients(table, found)
        rows = _sort_out_repeats(table, client, time, position)
    position, projection = position[rows], None
    if axes[0] == "lon":
        projection = centred_map(table, position)
        position = projection.to_metres(position)
    client = np.cumsum(np.diff(client[rows], prepend=client[rows[0]]) != 0)
    return Recording(client, time[rows], position, clock, projection, table.report)


def _load_columns(table: Table, roles: Roles) -> Found:
    found = roles.candidates(table)
    if table.header or ({"t", "id"} & found.keys() and len(found) > 2):
        table.load([each for groups in found.values() for group in groups for each in group] or [0])
        return found
    return by_position(table, found)


def _read_time(table: Table, found: Found, time_format: str | None) -> tuple[np.ndarray, Clock]:
    time, clock, column = read_times(table, found, time_format)
    if not clock.is_numeric:
        unit = "s"
    elif time_format:
        zero = float(time[table.kept].min()) if time_format == "days" else 0.0
        (time, clock), unit = in_seconds(time, SECONDS[time_format], zero), "s"
    elif rate := FRAME_RATE.search(table.comments):
        unit = f"frames, {float(rate[1]):g} a second"
    elif table.header and re.fullmatch(FRAME, split_unit(table.header[column])[0]):
        unit = "frames"
    else:
        unit = unit_of(table, column) or "as in the input"
    table.report.units["time"] = unit
    return time, clock


def _read_clients(table: Table, found: Found) -> np.ndarray:
    if "id" not in found and table.width == len(table.report.columns):
        table.report.notes.append("There is no id column, so all rows are of one client.")
        return np.zeros(len(table.kept), np.int64)
    labels = {column: table.labels(column) for group in found.get("id", ()) for column in group}
    if len(labels) > 1:
        found = found | {"id": _plausible_ids(table, found["id"], labels)}
    column = pick(table, found, "id", "the id of a client")
    client, texts = labels[column]
    table.drop(
        texts.str.lower().isin(NO_VALUE).to_numpy()[client], f"no value in {table.name(column)}"
    )
    totals = texts.str.fullmatch(r"(grand )?(totals?|sum):?", case=False).to_numpy()
    table.drop(totals[client], "totals")
    if others := [table.name(other) for other in labels if other != column]:
        table.report.notes.append(
            f"Took {table.name(column)} as the id, not {' or '.join(others)}: see columns."
        )
    _doubt_ids(table, column, client, texts)
    return client


def _doubt_ids(table: Table, column: int, client: np.ndarray, texts: pd.Series) -> None:
    n_rows = np.bincount(client[table.kept], minlength=len(texts))
    lone = texts[n_rows == 1]
    words = lone[~np.isfinite(pd.to_numeric(lone, errors="coerce"))]
    if len(texts) > 10 and _numbers_the_rows(table, client):
        doubt = f"No id in {table.name(column)} occurs twice, so nobody moves: see columns."
        table.report.doubts.append(doubt)
    elif len(words) and table.holds_numbers(column):
        doubt = f"{words.iloc[0]!r:.40} in {table.name(column)} is no number, yet counts as an id."
        table.report.doubts.append(doubt)


def _plausible_ids(
    table: Table, groups: list[list[int]], labels: dict[int, tuple[np.ndarray, pd.Series]]
) -> list[list[int]]:
    """Leave out row numbers, and columns that group the rows as an earlier one does."""
    for group in groups:
        groupings: dict[bytes, int] = {}
        for column in group:
            codes = labels[column][0]
            if not _numbers_the_rows(table, codes):
                groupings.setdefault(pd.factorize(codes[table.kept])[0].tobytes(), column)
        if groupings:
            return [list(groupings.values())]
    return groups


def _numbers_the_rows(table: Table, codes: np.ndarray) -> bool:
    n_labels = np.count_nonzero(np.bincount(codes[table.kept]))
    return bool(n_labels > len(codes) / 10 and n_labels >= (table.kept & ~table.repeats()).sum())


def _sort_out_repeats(
    table: Table, client: np.ndarray, time: np.ndarray, position: np.ndarray
) -> np.ndarray:
    """The rows to keep, by client and time. Which they are does not depend on the input's order."""
    rows = np.flatnonzero(table.kept)
    moment, moments = pd.factorize(time[rows], sort=True)
    key = client[rows] * len(moments) + moment
    order = np.argsort(key)
    rows, key = rows[order], key[order]
    again = np.flatnonzero(key[1:] == key[:-1]) + 1
    tied = np.union1d(again - 1, again)
    rows[tied] = rows[tied][np.lexsort((*position[rows[tied]].T, key[tied]))]
    moved = (position[rows[again]] != position[rows[again - 1]]).any(axis=1)
    n_conflicts = int(moved.sum())
    if n_conflicts > _MAX_CONFLICTS * (len(rows) - len(again) + n_conflicts):
        raise ValueError(
            f"{n_conflicts:,} rows put a client in two places at one time, such as data row "
            f"{rows[again[moved][0]] + 1}. Are {table.report.columns} the right columns, and the "
            "times exact enough? Name others with columns={id=..., t=...}."
        )
    table.report.drop(len(again) - n_conflicts, "a sample that is there already", harmless=True)
    table.report.drop(n_conflicts, "a second position for one client at one time")
    return np.delete(rows, again)
