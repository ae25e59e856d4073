"""Recorded movement: who was where, and when."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from coreset_gym.readers import positions
from coreset_gym.readers.columns import Columns, Found, Roles, pick, split_unit, unit_of
from coreset_gym.readers.positions import Projection, centred_map, choose_axes, read_points
from coreset_gym.readers.report import Report
from coreset_gym.readers.tables import Table, open_table
from coreset_gym.readers.times import FRAME, TIME_NAMES, Clock, read_times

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
_FRAME_RATE = re.compile(r"frame\s*rate\D{0,9}(\d+\.?\d*)", re.IGNORECASE)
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
    if table.width not in (4, 5):
        raise ValueError(
            f"it has {table.width} columns and no header, where t, id, x, y were expected. "
            "Number them from 0, as in columns={t=0, id=1, x=2, y=4}."
        )
    table.load(range(table.width))
    if not {"lon", "lat"} & found.keys():
        found = {"x": [[2]], "y": [[3]]} | found
    given = {role: found[role][0][0] for role in ("t", "id") if role in found}
    if given:
        id_first = given.get("id") == 0 or given.get("t") == 1
    else:
        id_first = table.is_text and _has_id_first(table)
    return {"t": [[int(id_first)]], "id": [[1 - id_first]]} | found


def _has_id_first(table: Table) -> bool:
    """ETH/UCY files begin with the frame and Jülich files with the id, and neither says so."""
    if _FRAME_RATE.search(table.comments):
        return True
    numeric = [table.holds_numbers(column) for column in (0, 1)]
    if not all(numeric):
        words = numeric.index(False)
        is_time = table.labels(words)[1].str.contains(r"\d:\d\d|\d[-/.]\d+[-/.]\d").any()
        return bool(words == is_time)
    top = np.column_stack([table.numbers(column)[:200_000] for column in range(4)])
    top = np.unique(top[~np.isnan(top).any(axis=1)], axis=0)
    for evidence in (_fractions, _lone_client, _short_steps, _frame_spacing):
        if (id_first := evidence(top)) is not None:
            return id_first
    raise ValueError(
        "it has no header, and its values do not show whether the frame or the id comes first: "
        'say which with columns=["t", "id", "x", "y"] or columns=["id", "t", "x", "y"].'
    )


def _fractions(rows: np.ndarray) -> bool | None:
    first, second = (rows[:, :2] % 1 != 0).any(axis=0)
    if first and second:
        raise ValueError(
            "it has no header, and neither of its first two columns holds ids: name the columns "
            'in their order, as in columns=["x", "y", "t", "id"].'
        )
    return bool(second) if first or second else None


def _lone_client(rows: np.ndarray) -> bool | None:
    first, second = (rows[:, :2] == rows[:1, :2]).all(axis=0)
    return not second if first or second else None


def _short_steps(rows: np.ndarray) -> bool | None:
    """A client's next position is nearer than the next client. The rarer order needs more proof."""
    steps = []
    for client, time in ((1, 0), (0, 1)):
        moves = np.diff(rows[np.lexsort((rows[:, time], rows[:, client]))], axis=0)
        lengths = np.linalg.norm(moves[moves[:, client] == 0, 2:], axis=1)
        steps.append(np.median(lengths) if len(lengths) else np.inf)
    frame_first, id_first = steps
    if 0 < 10 * id_first < frame_first < np.inf:
        return True
    return False if 2 * frame_first <= id_first else None


def _frame_spacing(rows: np.ndarray) -> bool | None:
    """ETH/UCY files keep every tenth frame, and count their ids one by one."""
    first, second = (np.diff(np.unique(rows[:, column])).min() for column in (0, 1))
    return False if (first, second) == (10, 1) else None


def _read_time(table: Table, found: Found, time_format: str | None) -> tuple[np.ndarray, Clock]:
    time, clock, column = read_times(table, found, time_format)
    if not clock.is_numeric:
        unit = "s"
    elif rate := _FRAME_RATE.search(table.comments):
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
    table.drop(table.blanks(column), f"no value in {table.name(column)}")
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
    words = lone[pd.to_numeric(lone, errors="coerce").isna()]
    if len(texts) > 10 and _numbers_the_rows(table, client):
        doubt = f"No id in {table.name(column)} occurs twice, so nobody moves: see columns."
        table.report.doubts.append(doubt)
    elif len(words) and table.holds_numbers(column):
        doubt = (
            f"{words.iloc[0]!r:.40}, among the numbers in {table.name(column)}, counts as an id."
        )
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
