"""The columns of a table of tasks that play no role: ids, and those that were perhaps meant to."""

import re

import numpy as np

from coreset_gym.readers.columns import split_unit, unit_of
from coreset_gym.readers.tables import Table
from coreset_gym.readers.times import SECONDS

_IDS = ("(task|order|job|request|trip)(id|no|nr|num|number|name)?", "id|name")
_PAIRS = (("x", "y"), ("lon", "lat"), ("lng", "lat"), ("longitude", "latitude"))


def name_rows(table: Table) -> dict[str, np.ndarray]:
    """How a user finds each kept row again: its number from 1 and, if there is one, its id."""
    names = {"row": np.flatnonzero(table.kept) + 1}
    if (column := _id_column(table)) is not None:
        codes, texts = table.labels(column)
        names["id"] = texts.to_numpy()[codes[table.kept]]
    return names


def note_unused(table: Table) -> None:
    if unused := sorted({*_unused(table).values()} - {_id_column(table)}):
        table.report.notes.append(f"Not used: {', '.join(map(table.name, unused))}.")


def doubt_unused(table: Table, axes: tuple[str, str]) -> None:
    """Where a log lacks service times or drop-offs, point to the columns that look like them."""
    unused, used = _unused(table), table.report.columns
    guesses = []
    if "service" not in used:
        guesses += [
            {"service": each} for each in unused.values() if unit_of(table, each) in SECONDS
        ]
    if f"drop_{axes[0]}" not in used:
        guesses += [
            {f"drop_{axes[0]}": column, f"drop_{axes[1]}": unused[twin]}
            for name, column in unused.items()
            for first, second in (_PAIRS[:1] if axes[0] == "x" else _PAIRS[1:])
            if name.endswith(first) and (twin := name.removesuffix(first) + second) in unused
        ]
    for guess in guesses[:3]:
        names = " and ".join(map(table.name, guess.values()))
        roles = ", ".join(f"{role}={table.key(column)!r}" for role, column in guess.items())
        table.report.doubts.append(f"No use is made of {names}: perhaps give columns={{{roles}}}.")


def _id_column(table: Table) -> int | None:
    unused = _unused(table)
    ids = (unused[name] for pattern in _IDS for name in unused if re.fullmatch(pattern, name))
    return next(ids, None)


def _unused(table: Table) -> dict[str, int]:
    """By their names in lower case, without units or punctuation."""
    used = table.report.columns.values()
    columns = enumerate(table.header or ())
    return {split_unit(name)[0]: at for at, name in columns if name and table.key(at) not in used}
