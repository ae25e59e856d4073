"""Logs that name their places, and the table of `locations` that says where each is."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from coreset_gym.core.settings import suggest
from coreset_gym.readers.columns import Columns, open_columns
from coreset_gym.readers.degrees import refuse_hidden_degrees
from coreset_gym.readers.points import Points, has_points, read_points, refuse_floors
from coreset_gym.readers.report import Report
from coreset_gym.readers.tables.kinds import Kind
from coreset_gym.readers.tables.table import NO_VALUE, Table
from coreset_gym.readers.tables.vocabulary import DROP, LOCATIONS, PICKUP


class Locations(NamedTuple):
    names: list[pd.Series]  # each column that may name the places, the likeliest first
    points: Points
    report: Report


def read_locations(source: Any, columns: Columns) -> Locations:
    """A table of names and positions, or a mapping from one to the other."""
    if isinstance(source, Mapping) and not {"x", "lon"} & source.keys():
        rows = [(str(name), *np.ravel(point)) for name, point in source.items()]
        if any(len(row) != 3 for row in rows):
            raise ValueError("each of the locations must be a pair of x and y.")
        source = pd.DataFrame(rows, columns=["name", "x", "y"])
    options = {"decimal": columns.choice["decimal"]} if "decimal" in columns.choice else None
    try:
        with open_columns(source, LOCATIONS, (), options) as found:
            table = found.table
            table.load(range(table.width))
            if not table.header and table.width == 3:
                found.assumed = {"id": 0, "x": 1, "y": 2}
            where = read_points(found)
            if where.unit is None:
                refuse_hidden_degrees(found, where.values, however_wide=False)
            if "floor" not in columns.given:
                refuse_floors(found)
            labels = found.candidates("id")
            found.use("id", labels[0] if labels else found.pick("id"))
            names = [_texts(table, column)[table.kept] for column in labels]
    except ValueError as error:
        advice = " For locations, rename the headings instead." * ("columns" in str(error))
        raise ValueError(f"its locations are at fault. {error}{advice}") from None
    return Locations(names, where._replace(values=where.values[table.kept]), table.report)


def find_places(columns: Columns, locations: Locations) -> None:
    """Under whatever heading, a column that holds names of the locations is a place."""
    table = columns.table
    known = pd.concat(locations.names).str.casefold()
    naming = [
        column
        for column in columns.unused()
        if table.kind(column) is not Kind.NUMBER or column not in columns.unclaimed()
        if table.labels(column)[1].str.casefold().isin(known).sum() * 2 >= _n_texts(table, column)
    ]
    for prefix, end in (("drop_", DROP), ("", PICKUP)):
        named = columns.candidates(role := f"{prefix}place")
        named += [c for c in naming if c in columns.unused() and table.headings[c].has(end)]
        fitting = [column for column in named if column in naming]
        if role not in columns.given and (fitting or (named and not has_points(columns, prefix))):
            columns.use(role, (fitting or named)[0])
    rest = [c for c in naming if c in columns.unused() and table.kind(c) is not Kind.NUMBER]
    free = {"place", "drop_place"} - columns.used.keys() - columns.given.keys()
    if len(rest) == 1 and "place" in free:
        columns.use("place", rest[0])
    elif (rest and free) or len(free) == 2:
        shown = " or ".join(map(table.name, rest)) or "no column"
        raise ValueError(
            f"{shown} holds names of the locations, and no heading tells where a task begins or "
            "ends: give place and drop_place in columns, with '' for one that it lacks."
        )


def read_places(columns: Columns, role: str, locations: Locations) -> Points:
    """A blank place is dropped, but a blank drop-off is none. An unknown one is an error."""
    table, column = columns.table, columns.pick(role)
    texts = _texts(table, column)
    names = max(locations.names, key=lambda each: texts.isin(each).sum())
    if not texts[texts != ""].isin(names).all():
        texts, names = texts.str.casefold(), names.str.casefold()
    distinct = (
        pd.DataFrame(locations.points.values, names.to_numpy()).reset_index().drop_duplicates()
    )
    where = distinct.set_index("index").loc[lambda rows: rows.index.isin(texts[texts != ""])]
    if len(twice := where.index[where.index.duplicated()]):
        raise ValueError(f"its locations give {twice[0]!r} two positions.")
    values = where.reindex(texts).to_numpy(float, copy=True)
    if (unknown := np.isnan(values[:, 0]) & (texts != "").to_numpy() & table.kept).any():
        row = int(unknown.argmax())
        raise ValueError(
            f"data row {row + 1} has the unknown place {table.cell(column, row)!r} in "
            f"{table.name(column)}. {suggest(texts[row], list(names[:20_000]))[:200]}"
        )
    if role == "place":
        table.drop(np.isnan(values[:, 0]), f"no value in {table.name(column)}")
    return Points(values, locations.points.unit)


def _texts(table: Table, column: int) -> pd.Series:
    codes, texts = table.labels(column)
    return pd.Series(texts.mask(texts.str.lower().isin(NO_VALUE), "").array[codes])


def _n_texts(table: Table, column: int) -> int:
    return max(1, int((table.labels(column)[1] != "").sum()))
