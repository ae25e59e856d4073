"""A user's table, wherever it comes from, as columns of numbers, times or labels."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

from coreset_gym.readers.report import Report
from coreset_gym.readers.tables.headings import Heading, parse_heading
from coreset_gym.readers.tables.kinds import Kind, kind_of_texts
from coreset_gym.readers.tables.numerals import GROUPED, Numerals

MAX_ROWS = 30_000_000
NO_VALUE = ("", "nan", "na", "n/a", "#n/a", "null", "none", "nat", "-")
_MAX_UNREADABLE = 0.05  # beyond this share of a column, the fault is not in single cells
_NUMERIC = ("INTEGER", "UINTEGER", "FLOAT", "DOUBLE", "DECIMAL")
_TOTALS = r"(?i)((.* |sub-?)?totals?|sum|summe|gesamt\w*|average|mean|итого|合計|合计) ?:?"


class Cells(NamedTuple):
    """What a format makes of a file."""

    rows: duckdb.DuckDBPyRelation  # of text: with a last column for surplus fields
    header: list[str] | None
    durations: Mapping[int, float] = {}  # columns that count time, and their unit in seconds
    delimiter: str | None = None  # of text
    comments: str = ""


def require_few_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise ValueError(f"it has over {MAX_ROWS:,} rows, which is the limit. Split or thin it.")


def are_totals(labels: pd.Series) -> np.ndarray:
    return labels.str.fullmatch(_TOTALS).to_numpy(bool)


class Table:
    """Columns go by number, so that nothing a user wrote becomes part of a query.

    `load` fetches the columns that are needed. `drop` then strikes rows from `kept`, and says why
    in `report`.
    """

    def __init__(
        self, database: duckdb.DuckDBPyConnection, cells: Cells, report: Report, decimal: str | None
    ) -> None:
        self.header, self.comments, self.report = cells.header, cells.comments, report
        self.is_text = cells.delimiter is not None
        self.width = len(cells.rows.columns) - self.is_text
        self.headings = [parse_heading(name) for name in self.header or [""] * self.width]
        self.kept = np.ones(0, bool)
        self.numerals = Numerals(self._fetch, cells.delimiter, decimal)
        self._database, self._durations = database, cells.durations
        self._types = [str(each) for each in cells.rows.types]
        self._loaded: list[int] = []
        self._samples: dict[int, tuple[str, ...]] = {}
        cells.rows.create_view("given")
        names = ", ".join(f"c{column}" for column in range(len(self._types)))
        database.execute(f"CREATE VIEW source({names}) AS FROM given")

    def name(self, column: int) -> str:
        """How a message speaks of a column."""
        key = self.key(column)
        return repr(key) if isinstance(key, str) else f"column {key}"

    def key(self, column: int) -> str | int:
        """How `columns=` would give it."""
        name = self.header[column] if self.header else ""
        return name if name and (self.header or []).count(name) == 1 else column

    def unit(self, column: int) -> str | None:
        return self.headings[column].unit

    def set_unit(self, column: int, unit: str | None) -> None:
        self.headings[column] = Heading(self.headings[column].words, unit)

    def load(self, columns: Iterable[int]) -> None:
        self._loaded = sorted(set(columns))
        surplus = _is_filled(self.width) if self.is_text else "false"
        filled = " OR ".join(map(_is_filled, self._loaded)) if self.is_text else "true"
        self._database.execute(
            f"CREATE TABLE cells AS SELECT {_listed(self._loaded)}, {surplus} AS surplus "
            f"FROM source WHERE {filled}"
        )
        too_long = self._fetch("surplus")
        if not len(too_long):
            raise ValueError("it has no rows of data.")
        self.kept = np.ones(len(too_long), bool)
        self.report.rows = len(too_long)
        self._drop_unreadable(too_long, "more fields than there are columns")

    def unload(self) -> None:
        """Free the cells' memory, once all that is needed has been read."""
        self.numerals.check_all()
        self._database.close()

    def kind(self, column: int) -> Kind:
        """What most of a column's first values are."""
        kind = kind_of_texts(self.sample(column))
        return Kind.SPAN if self.is_duration(column) and kind is not Kind.EMPTY else kind

    def sample(self, column: int) -> tuple[str, ...]:
        if column not in self._samples:
            rows = "cells" if column in self._loaded else "source"
            top = f"{rows} WHERE {_has_value(column)} LIMIT 200"
            self._samples[column] = tuple(self._fetch(f"trim(c{column}::VARCHAR)", top))
        return self._samples[column]

    def numbers(self, column: int, limit: int | None = None) -> np.ndarray:
        """Finite numbers, and NaN for any other cell. `limit` takes a look at the first rows."""
        rows, text = f"cells LIMIT {limit}" if limit else "cells", f"c{column}::VARCHAR"
        if self._is_numeric(column):
            values = self._floats(f"c{column}", rows)
        else:
            are_plain = not np.isnan(values := self._floats(text, rows)).any()
            if not limit:
                is_small_unit = self.unit(column) in ("mm", "ms")
                self.numerals.check(text, self.name(column), is_small_unit, are_plain)
            if not are_plain or self.numerals.decimal == ",":
                values = self._floats(self.numerals.value(text), rows)
        values[np.isinf(values)] = np.nan
        return values

    def varies(self, column: int) -> bool:
        rows = "cells" if column in self._loaded else "source"
        values = f"(SELECT DISTINCT c{column} FROM {rows} WHERE {_has_value(column)} LIMIT 2)"
        return len(self._fetch("true", values)) > 1

    def has_repeats(self, column: int) -> bool:
        """Whether a value comes twice in the first 100,000 rows."""
        top = f"(SELECT c{column} FROM source WHERE {_has_value(column)} LIMIT 100000)"
        return bool(self._fetch(f"count(DISTINCT c{column}) < count(*)", top)[0])

    def is_duration(self, column: int) -> bool:
        """Whether the file gives the column that type."""
        return column in self._durations or self._types[column] == "INTERVAL"

    def stated_seconds(self, column: int) -> np.ndarray | None:
        """Durations or times of day, if the file gives the column such a type."""
        if column in self._durations:
            return self.numbers(column) * self._durations[column]
        if self._types[column] in ("INTERVAL", "TIME"):
            return self._floats(f"epoch(c{column})")
        return None

    def stated_moments(self, column: int) -> pd.Series | None:
        """Dates and timestamps, if the file gives the column such a type."""
        if not self._types[column].startswith(("TIMESTAMP", "DATE")):
            return None
        moments = pd.Series(self._arrow(f"c{column}::TIMESTAMP").to_numpy())
        return moments.dt.tz_localize("UTC") if "ZONE" in self._types[column] else moments

    def labels(self, column: int) -> tuple[np.ndarray, pd.Series]:
        """For each row an index into the column's distinct texts, and those.

        7.0 counts as 7, but 7.000 does not: it may be 7000.
        """
        is_whole = self._types[column].endswith(("INT", "INTEGER"))
        cell = f"c{column}" if is_whole else f"c{column}::VARCHAR"
        encoded = self._arrow(cell).dictionary_encode("encode").combine_chunks()
        texts = encoded.dictionary.cast("string").to_pandas().fillna("").astype(str)
        texts = texts.str.replace("\u00a0", " ").str.strip(" \t\0").str.normalize("NFC")
        whole = texts.str.replace(r"^(-?\d+)[.,]0+$", r"\1", regex=True)
        texts = texts.where(texts.str.fullmatch(GROUPED.format(".,")), whole)
        codes, distinct = pd.factorize(texts, sort=True)
        rows = codes[encoded.indices.to_numpy()]
        del encoded
        pa.default_memory_pool().release_unused()
        return rows, pd.Series(distinct)

    def repeats(self) -> np.ndarray:
        """The rows that equal an earlier one in every loaded column."""
        again = np.ones(len(self.kept), bool)
        again[self._fetch("min(rowid)", f"cells GROUP BY {_listed(self._loaded)}")] = False
        return again

    def blanks(self, column: int) -> np.ndarray:
        return ~self._fetch(_has_value(column))

    def cell(self, column: int, row: int) -> str:
        return str(self._fetch(f"c{column}::VARCHAR", f"cells WHERE rowid = {row}")[0])

    def merge(self, columns: Sequence[int], *, keep_apart: bool) -> None:
        """Fill the first column from the others. `keep_apart` marks where each value came from."""
        cases = " ".join(
            f"WHEN {_has_value(each)} THEN '{f'{each} ' * keep_apart}' || c{each}::VARCHAR"
            for each in columns
        )
        self._database.execute(
            f"ALTER TABLE cells ALTER c{columns[0]} TYPE TEXT USING CASE {cases} END"
        )
        self._types[columns[0]] = "VARCHAR"
        self._samples.pop(columns[0], None)

    def drop(self, rows: np.ndarray, reason: str) -> None:
        self.report.drop(int((rows & self.kept).sum()), reason)
        self.kept &= ~rows
        if not self.kept.any():
            raise ValueError(f"no row can be used: {self.report.losses()}.")

    def refuse(self, rows: np.ndarray, fault: str) -> None:
        if (rows := rows & self.kept).any():
            raise ValueError(f"data row {rows.argmax() + 1} has {fault}.")

    def require(self, column: int, values: np.ndarray, kind: str, or_blank: bool = False) -> None:
        """Drop the rows in which reading a column as `kind` gave NaN."""
        if not (failed := np.isnan(values) & self.kept).any():
            return
        blanks = self.blanks(column)
        if (unreadable := failed & ~blanks).any():
            row = int(unreadable.argmax())
            example = f"{self.cell(column, row)!r:.40} in data row {row + 1}"
            self._drop_unreadable(unreadable, f"no {kind} in {self.name(column)}, first {example}")
        if not or_blank:
            self.drop(blanks, f"no value in {self.name(column)}")

    def _drop_unreadable(self, rows: np.ndarray, reason: str) -> None:
        if rows.sum() > max(2, _MAX_UNREADABLE * len(rows)):
            raise ValueError(f"{rows.sum():,} of its {len(rows):,} rows have {reason}.")
        self.drop(rows, reason)

    def _is_numeric(self, column: int) -> bool:
        return self._types[column].endswith("INT") or self._types[column].startswith(_NUMERIC)

    def _floats(self, expression: str, rows: str = "cells") -> np.ndarray:
        return self._fetch(f"coalesce(try_cast({expression} AS DOUBLE), 'nan'::DOUBLE)", rows)

    def _fetch(self, expression: str, rows: str = "cells") -> np.ndarray:
        found = self._database.execute(f"SELECT {expression} AS value FROM {rows}")
        return np.asarray(found.fetchnumpy()["value"])

    def _arrow(self, expression: str) -> pa.ChunkedArray:
        return self._database.sql(f"SELECT {expression} FROM cells").to_arrow_table()[0]


def _listed(columns: Iterable[int]) -> str:
    return ", ".join(f"c{column}" for column in columns)


def _is_filled(column: int) -> str:
    """The first two cases spare most cells the trimming."""
    cell = f"c{column}"
    cases = f"WHEN {cell} IS NULL THEN false WHEN {cell} >= '!' THEN true"
    return f"CASE {cases} ELSE trim({cell}) <> '' END"


def _has_value(column: int) -> str:
    return f"coalesce(lower(trim(c{column}::VARCHAR)) NOT IN {NO_VALUE}, false)"
