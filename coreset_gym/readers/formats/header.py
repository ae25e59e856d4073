"""Where a table begins in a text or on a sheet, and what its columns are named."""

import itertools
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from coreset_gym.readers.tables.headings import parse_heading
from coreset_gym.readers.tables.numerals import NUMBER
from coreset_gym.readers.tables.units import UNITS

HEAD = 200  # rows in which the header is looked for
_NUMBER = re.compile(NUMBER)

Row = list[str]
IsName = Callable[[str], bool]
"""Tells whether a cell names a column that has a role."""


class Header(NamedTuple):
    names: Row | None
    n_titles: int  # rows above it
    start: int  # the first row of data


def tidy(cells: Iterable[Any]) -> Row:
    row = ["" if cell is None else str(cell).strip() for cell in cells]
    while row and not row[-1]:
        row.pop()
    return row


def find_header(rows: list[Row], is_name: IsName) -> Header:
    numbers = [sum(bool(_NUMBER.fullmatch(cell)) for cell in row) for row in rows]
    names = [sum(map(is_name, row)) for row in rows]
    names = [count if count > n else 0 for count, n in zip(names, numbers, strict=True)]
    if max(names) >= 2:
        return _with_neighbours(rows, names.index(max(names)))
    start = next((index for index, count in enumerate(numbers) if count >= 2), None)
    if start is None:
        start = next((at for at, row in enumerate(rows) if "POINT" in "".join(row)), None)
    if start is None:
        raise ValueError(
            f"it does not look like a table of positions: it begins with {rows[:1]!s:.120}."
        )
    if _numbers_the_columns(rows):
        return Header(None, 0, 1)
    if start == 0 or len(rows[start - 1]) < len(rows[start]):
        return Header(None, start, start)
    return _with_neighbours(rows, start - 1 - (start > 1 and _are_units(rows[start - 1])))


def _with_neighbours(rows: list[Row], at: int) -> Header:
    """A row above may tell equal names apart, and a row below may give the units."""
    names, named = rows[at], [name for name in rows[at] if name]
    if at and len(set(named)) < len(named) and sum(map(bool, rows[at - 1])) > 1:
        above = rows[at - 1] + [""] * len(names)
        groups: Iterable[str] = itertools.accumulate(above, lambda left, cell: cell or left)
        names = [
            f"{group} {name}".strip() if named.count(name) > 1 else name or own
            for group, name, own in zip(groups, names, above, strict=False)
        ]
    if at + 1 == len(rows) or not _are_units(rows[at + 1]):
        return Header(names, at, at + 1)
    units = (cell.strip("()[]-") for cell in rows[at + 1] + [""] * len(names))
    names = [
        f"{name} ({unit})" if unit and not parse_heading(name).unit else name
        for name, unit in zip(names, units, strict=False)
    ]
    return Header(names, at, at + 2)


def _are_units(row: Row) -> bool:
    has_digits = any(character.isdigit() for cell in row for character in cell[:1])
    return not has_digits and any(cell.strip("()[]").lower() in UNITS for cell in row)


def _numbers_the_columns(rows: list[Row]) -> bool:
    """pandas writes 0,1,2,3 above the floats of an array."""
    is_count = rows[0] == [str(column) for column in range(len(rows[0]))]
    return is_count and len(rows) > 1 and all("." in cell for cell in rows[1])
