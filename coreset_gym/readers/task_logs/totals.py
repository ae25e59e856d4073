"""The rows of totals that spreadsheets put among and below the tasks."""

import numpy as np

from coreset_gym.readers.columns import Columns
from coreset_gym.readers.tables.kinds import Kind
from coreset_gym.readers.tables.table import Table, are_totals


def drop_totals(columns: Columns) -> None:
    """They are labelled in the first column or among the ids. The last row may be in any column."""
    table = columns.table
    totals = np.any([_labelled(table, each) for each in {0, columns.used.get("id", 0)}], axis=0)
    worded = [each for each in columns.unused() if table.kind(each) is not Kind.NUMBER]
    labels = (_labelled(table, each) for each in worded)
    totals[-1] |= any(rows[-1] and rows.sum() == 1 for rows in labels) or _adds_up(columns)
    table.drop(totals, "totals")


def _labelled(table: Table, column: int) -> np.ndarray:
    codes, texts = table.labels(column)
    return are_totals(texts)[codes]


def _adds_up(columns: Columns) -> bool:
    """Whether the last row alone has no name, and its position is the sum of those above."""
    table = columns.table
    blanks = table.blanks(columns.used.get("id", 0))
    if len(blanks) < 3 or not blanks[-1] or blanks[:-1].any():
        return False
    axes = [c for axis in ("x", "y", "lon", "lat") for c in columns.candidates(axis)]
    values = [table.numbers(column) for column in axes if table.kind(column) is Kind.NUMBER]
    return bool(values) and all(np.isclose(np.nansum(each[:-1]), each[-1]) for each in values)
