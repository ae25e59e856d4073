"""A trace without a header: the roles follow from what the columns hold."""

import itertools
import re

import numpy as np

from coreset_gym.readers.columns import Columns
from coreset_gym.readers.degrees import orders_as_degrees
from coreset_gym.readers.points import AXES
from coreset_gym.readers.tables.kinds import Kind
from coreset_gym.readers.tables.table import Table

FRAME_RATE = re.compile(r"frame\s*rate\D{0,9}(\d+\.?\d*)", re.IGNORECASE)
_WHEN = Kind.MOMENT | Kind.DATE | Kind.SPAN
_TOP = 100_000  # rows to judge by


def assume_roles(columns: Columns) -> None:
    """Complete the roles that the user gave."""
    table, given = columns.table, columns.given
    kinds = [table.kind(column) for column in range(table.width)]
    if any(kind in _WHEN for kind in kinds):
        roles = _around_timestamps(columns, kinds)
    elif table.width in (4, 5):
        roles = _time_and_id(columns) | {"x": 2, "y": 3}
    elif table.width == 8 and not np.nansum(abs(table.numbers(3, _TOP)) + table.numbers(6, _TOP)):
        roles = {"t": 0, "id": 1, "x": 2, "y": 4}  # ETH's obsmat has a height of 0 between them
    else:
        raise _unknown(table)
    if given.keys() & {"lon", "lat", "point"}:
        roles = {role: roles[role] for role in roles if role not in AXES}
    columns.assumed = {role: roles[role] for role in roles if role not in given}


def _unknown(table: Table) -> ValueError:
    return ValueError(
        f"it has {table.width} columns and no header, and their values do not show which is which. "
        "In columns, give the number from 0 of t, id, and either x and y or lon and lat."
    )


def _around_timestamps(columns: Columns, kinds: list[Kind]) -> dict[str, int]:
    """The position is the first two columns with fractions side by side, and the id comes early."""
    table = columns.table
    times = [column for column, kind in enumerate(kinds) if kind in _WHEN]
    roles = {"t": times[0]}
    if [kinds[column] for column in times] == [Kind.DATE, Kind.SPAN]:
        roles = {"date": times[0], "t": times[1]}
    values = [table.numbers(column, _TOP) for column in range(table.width)]
    pairs = [
        (first, second)
        for first, second in itertools.pairwise(range(table.width))
        if (values[first] % 1 > 0).any() and (values[second] % 1 > 0).any()
    ]
    x, y = pairs[0] if pairs else (2, 3)
    others = [column for column in range(table.width) if column not in (*times, x, y)]
    is_usual = (x, y) == (2, 3) and table.width in (4, 5) and times[0] < 2
    if len(times) > len(roles) or not (is_usual or len(pairs) == 1):
        raise _unknown(table)
    if others:
        if others[0] > x and len(others) > 1:
            raise _unknown(table)
        roles["id"] = others[0]
    orders = orders_as_degrees(np.column_stack([values[x], values[y]]))
    axes = orders[0] if len(orders) == 1 and not columns.given.keys() & AXES else ("x", "y")
    return roles | dict(zip(axes, (x, y), strict=True))


def _time_and_id(columns: Columns) -> dict[str, int]:
    """ETH/UCY files begin with the frame and Jülich files with the id, and neither says so."""
    table, given = columns.table, columns.given
    id_first: bool | None
    if given.keys() & {"t", "id"}:
        id_first = given.get("id") == 0 or given.get("t") == 1
    elif FRAME_RATE.search(table.comments):
        id_first = True
    elif table.kind(0) is not Kind.NUMBER or table.kind(1) is not Kind.NUMBER:
        id_first = table.kind(0) is not Kind.NUMBER
    else:
        top = np.column_stack([table.numbers(column, _TOP) for column in range(4)])
        top = np.unique(top[~np.isnan(top).any(axis=1)], axis=0)
        is_array = table.report.format == "table in memory"
        id_first = _as_an_array(top) if is_array else _by_evidence(table, top)
    if id_first is None:
        raise ValueError(
            "it has no header, and its values do not settle whether the frame or the id comes "
            f"first: say which with {columns.hint(t=0, id=1)} or {columns.hint(id=0, t=1)}."
        )
    return {"t": int(id_first), "id": 1 - id_first}


def _as_an_array(top: np.ndarray) -> bool | None:
    """An array begins with the time, unless it looks otherwise."""
    if not len(top):
        return False
    first, second = (top[:, :2] % 1 != 0).any(axis=0)
    frame_first, id_first = _usual_steps(top)
    n_first, n_second = (len(np.unique(top[:, column])) for column in (0, 1))
    margin = 2 if n_second > n_first else 10
    return None if (second and not first) or 0 < margin * id_first < frame_first < np.inf else False


def _by_evidence(table: Table, top: np.ndarray) -> bool | None:
    first, second = (top[:, :2] % 1 != 0).any(axis=0)
    numbers_the_rows = table.width > 4 and len(np.unique(top[:, 0])) == len(top) > 1
    if (first and second) or not len(top) or (numbers_the_rows and np.ptp(top[:, 1])):
        raise _unknown(table)
    if first or second:  # ids are whole
        return bool(second)
    first, second = (top[:, :2] == top[:1, :2]).all(axis=0)
    if first or second:  # a lone client
        return not second
    frame_first, id_first = _usual_steps(top)
    if 0 < 10 * id_first < frame_first < np.inf:  # the rarer order needs more proof
        return True
    spacings = [np.diff(np.unique(top[:, column])).min() for column in (0, 1)]
    is_like_eth = spacings == [10, 1]  # every tenth frame, and ids one by one
    return False if 2 * frame_first <= id_first or is_like_eth else None


def _usual_steps(rows: np.ndarray) -> tuple[float, float]:
    """With the frame first, and with the id first. In the right order they are short."""
    steps = []
    for client, time in ((1, 0), (0, 1)):
        moves = np.diff(rows[np.lexsort((rows[:, time], rows[:, client]))], axis=0)
        lengths = np.linalg.norm(moves[moves[:, client] == 0, 2:], axis=1)
        steps.append(np.median(lengths) if len(lengths) else np.inf)
    return steps[0], steps[1]
