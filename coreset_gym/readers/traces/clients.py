"""Which rows of a trace belong to one client."""

import numpy as np
import pandas as pd

from coreset_gym.readers.columns import Columns
from coreset_gym.readers.tables.kinds import Kind
from coreset_gym.readers.tables.table import NO_VALUE, Table, are_totals
from coreset_gym.readers.tables.vocabulary import ID

_TOP = 100_000  # rows by which a column with an unknown name is judged


def read_clients(columns: Columns, time: np.ndarray, position: np.ndarray) -> np.ndarray:
    """A number for each row. Rows without a proper id are dropped."""
    table = columns.table
    column = _named_id(columns) if "id" in columns else _unnamed_id(columns, time, position)
    if column is None:
        table.report.notes.append("There is no id column, so all rows are of one client.")
        return np.zeros(len(table.kept), np.int64)
    client, texts = table.labels(columns.use("id", column))
    name = table.name(column)
    table.drop(texts.str.lower().isin(NO_VALUE).to_numpy()[client], f"no value in {name}")
    table.drop(are_totals(texts)[client], "totals")
    is_lone = np.bincount(client[table.kept], minlength=len(texts)) == 1
    if table.kind(column) is Kind.NUMBER and is_lone.any():
        is_word = is_lone & ~np.isfinite(pd.to_numeric(texts, errors="coerce").to_numpy(float))
        if is_word.any():
            table.drop(
                is_word[client], f"no number in {name}, first {texts[is_word.argmax()]!r:.40}"
            )
    if len(texts) > 10 and "id" not in columns.given and _numbers_the_rows(table, client):
        raise ValueError(
            f"no id in {name} occurs twice, so nobody would move. Give another column as id in "
            f"columns, or {columns.hint(id='')} if all rows are of one client."
        )
    return client


def _named_id(columns: Columns) -> int:
    """Pass over row numbers, and columns that group the rows as an earlier one does."""
    table, groups = columns.table, columns.ranked("id")
    for group in groups if sum(map(len, groups)) > 1 else ():
        plausible = [c for c in group if not _numbers_the_rows(table, table.labels(c)[0])]
        if len(distinct := _distinct_groupings(table, plausible)) > 1:
            raise columns.ambiguity("id", distinct)
        if distinct:
            return distinct[0]
    return groups[0][0]


def _unnamed_id(columns: Columns, time: np.ndarray, position: np.ndarray) -> int | None:
    """An id brings order: within its groups, steps are much shorter than from row to row."""
    table = columns.table
    if "id" in columns.given:
        return None
    rows = np.flatnonzero(table.kept)[:_TOP]
    rows = rows[np.argsort(time[rows], kind="stable")]
    unordered = _mean_step(position[rows], np.zeros(len(rows)))
    varying = [column for column in columns.unused() if table.varies(column)]
    marked = [column for column in varying if table.headings[column].has(f"{ID}|name")]
    fitting = []
    for column in varying:
        codes = table.labels(column)[0]
        if len(np.unique(codes[rows])) > len(rows) / 2:
            marked = [each for each in marked if each != column]
        elif 3 * _mean_step(position[rows], codes[rows]) < unordered:
            fitting.append(column)
    rivals = _distinct_groupings(table, sorted(fitting, key=lambda c: c not in marked) or marked)
    if len(rivals) == 1 and fitting and rivals[0] in marked:
        return rivals[0]
    if rivals:
        hints = " or ".join(columns.hint(id=each) for each in rivals)
        raise ValueError(
            f"no column is named like the id of a client: say which it is with {hints}, or with "
            f"{columns.hint(id='')} that all rows are of one client."
        )
    return None


def _mean_step(position: np.ndarray, groups: np.ndarray) -> float:
    order = np.argsort(groups, kind="stable")
    steps = np.hypot(*np.diff(position[order], axis=0).T)[np.diff(groups[order]) == 0]
    return float(steps.mean()) if len(steps) else np.inf


def _distinct_groupings(table: Table, columns: list[int]) -> list[int]:
    groupings: dict[bytes, int] = {}
    for column in columns:
        groupings.setdefault(pd.factorize(table.labels(column)[0][table.kept])[0].tobytes(), column)
    return list(groupings.values())


def _numbers_the_rows(table: Table, codes: np.ndarray) -> bool:
    n_labels = np.count_nonzero(np.bincount(codes[table.kept]))
    return bool(n_labels > len(codes) / 10 and n_labels >= (table.kept & ~table.repeats()).sum())
