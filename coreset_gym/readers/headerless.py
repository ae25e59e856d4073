"""A trace without a header: whether the time or the id comes first."""

import re

import numpy as np

from coreset_gym.readers.columns import Found
from coreset_gym.readers.tables import Table

FRAME_RATE = re.compile(r"frame\s*rate\D{0,9}(\d+\.?\d*)", re.IGNORECASE)


def by_position(table: Table, found: Found) -> Found:
    """Load the table, and complete the roles that the user gave."""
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
    elif table.is_text:
        id_first = _has_id_first(table)
    else:
        id_first = False
        _doubt_order(table)
    return {"t": [[int(id_first)]], "id": [[1 - id_first]]} | found


def _has_id_first(table: Table) -> bool:
    """ETH/UCY files begin with the frame and Jülich files with the id, and neither says so."""
    if FRAME_RATE.search(table.comments):
        return True
    numeric = [table.holds_numbers(column) for column in (0, 1)]
    if not all(numeric):
        words = numeric.index(False)
        is_time = table.labels(words)[1].str.contains(r"\d:\d\d|\d[-/.]\d+[-/.]\d").any()
        return bool(words == is_time)
    top = _first_rows(table)
    if table.width > 4 and len(np.unique(top[:, 0])) == len(top) and np.ptp(top[:, 1]):
        raise ValueError(
            "it has no header, and its first column may number the rows: name the columns in their "
            'order, as in columns=["row", "t", "id", "x", "y"].'
        )
    for evidence in (_fractions, _lone_client, _short_steps, _frame_spacing):
        if (id_first := evidence(top)) is not None:
            return id_first
    raise ValueError(
        "it has no header, and its values do not show whether the frame or the id comes first: "
        'say which with columns=["t", "id", "x", "y"] or columns=["id", "t", "x", "y"].'
    )


def _doubt_order(table: Table) -> None:
    """An array begins with the time, even if it does not look so."""
    if len(top := _first_rows(table)) and _short_steps(top):
        doubt = "The first column is read as the time, yet looks like the id: see columns."
        table.report.doubts.append(doubt)


def _first_rows(table: Table) -> np.ndarray:
    top = np.column_stack([table.numbers(column, 100_000) for column in range(4)])
    return np.unique(top[~np.isnan(top).any(axis=1)], axis=0)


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
