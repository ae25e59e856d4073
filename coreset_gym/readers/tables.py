"""A user's table, wherever it comes from, as columns of numbers or labels."""

import contextlib
import glob
import gzip
import os
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd

from coreset_gym.readers.delimited import Text, read_text, require_few_rows
from coreset_gym.readers.report import Report
from coreset_gym.readers.sumo import read_fcd

NO_VALUE = ("", "nan", "na", "n/a", "#n/a", "null", "none", "nat", "-")
_OFFLINE = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
# Numbers with thousands separators, where they cannot be mistaken: 1 200,5 and 1,200.5 and 1.200,5
_SPACED = r" *[-\x{2212}]?\d+([ \x{a0}\x{202f}]\d{3})*([.,]\d+)? *"
_ENGLISH = r" *-?\d+(,\d{3})+\.\d+ *"
_GERMAN = r" *-?\d+(\.\d{3})+,\d+ *"
_GROUPED = r" *-?[1-9]\d?\d?([{0}]\d\d\d)+ *"  # with a mark that may be either: 1,200 and 1.200
_MARKS = {",": "comma", ".": "point"}
_MAX_UNREADABLE = 0.05  # beyond this share of a column, the fault is not in single cells


class Table:
    """Columns go by number, so that nothing a user wrote becomes part of a query.

    `load` fetches the columns that are needed. `drop` then strikes rows from `kept`, and says why
    in `report`.
    """

    def __init__(
        self,
        database: duckdb.DuckDBPyConnection,
        cells: duckdb.DuckDBPyRelation,
        header: list[str] | None,
        report: Report,
        text: Text | None = None,
    ) -> None:
        self.header, self.report, self.comments = header, report, text.comments if text else ""
        self.is_text = text is not None
        self.width = len(cells.columns) - self.is_text
        self.kept = np.ones(0, bool)
        self._database = database
        self._is_numeric = [_is_number_type(str(each)) for each in cells.types]
        self._may_group_by_points = text is not None and text.delimiter in (";", "\t")
        self._decimal_marks: set[str] = set()  # those seen in the columns read so far
        self._unclear_marks: dict[str, int] = {}  # and the column in which each may be either
        cells.create_view("source")

    def name(self, column: int) -> str:
        """How a message speaks of a column."""
        key = self.key(column)
        return repr(key) if isinstance(key, str) else f"column {key}"

    def key(self, column: int) -> str | int:
        """How `columns=` would give it."""
        header = self.header
        return header[column] if header and header.count(header[column]) == 1 else column

    def load(self, columns: Iterable[int]) -> None:
        columns = sorted(set(columns))
        names = ", ".join(f"c{column}" for column in range(self.width + self.is_text))
        cells = ", ".join(f"c{column}" for column in columns)
        surplus = _is_filled(self.width) if self.is_text else "false"
        filled = " OR ".join(map(_is_filled, columns))
        self._database.execute(
            f"CREATE TABLE cells AS SELECT {cells}, {surplus} AS surplus FROM source AS s({names})"
            + (f" WHERE {filled}" if self.is_text else "")
        )
        too_long = self._fetch("surplus")
        if not len(too_long):
            raise ValueError("it has no rows of data.")
        self.kept = np.ones(len(too_long), bool)
        self.report.rows = len(too_long)
        self._drop_unreadable(too_long, "more fields than there are columns")

    def holds_numbers(self, column: int) -> bool:
        """Whether most values of a column are numbers, to judge by the first thousand."""
        top = f"(SELECT * FROM cells WHERE {_has_value(column)} LIMIT 1000)"
        return bool(self._fetch(f"2 * count({self._number(column)}) >= count(*)", top)[0])

    def numbers(self, column: int, limit: int | None = None) -> np.ndarray:
        """Finite numbers, and NaN for any other cell. `limit` takes a look at the first rows."""
        if not (self._is_numeric[column] or limit):
            self._check_marks(column)
        rows = f"cells LIMIT {limit}" if limit else "cells"
        values = self._fetch(f"coalesce({self._number(column)}, 'nan'::DOUBLE)", rows)
        return np.where(np.isfinite(values), values, np.nan)

    def labels(self, column: int) -> tuple[np.ndarray, pd.Series]:
        """For each row an index into the column's distinct texts, and those.

        7.0 counts as 7, but 7.000 does not: it may be 7000.
        """
        text = f"nfc_normalize(trim(coalesce(c{column}::VARCHAR, '')))"
        whole = rf"regexp_replace({text}, '^(-?\d+)[.,]0+$', '\1')"
        text = f"if(regexp_full_match({text}, '{_GROUPED.format('.,')}'), {text}, {whole})"
        spellings = f"(SELECT DISTINCT c{column} FROM cells)"
        query = f"SELECT hash(c{column}) AS key, {text} AS text FROM {spellings}"
        found = self._database.execute(query).df()
        codes, texts = pd.factorize(found["text"], sort=True)
        rows = pd.Index(found["key"]).get_indexer(self._fetch(f"hash(c{column})"))
        return codes[rows], pd.Series(texts)

    def repeats(self) -> np.ndarray:
        """The rows that equal an earlier one in every loaded column."""
        return pd.Series(self._fetch("hash(*COLUMNS(*))")).duplicated().to_numpy()

    def _blanks(self, column: int) -> np.ndarray:
        return ~self._fetch(_has_value(column))

    def cell(self, column: int, row: int) -> str:
        return str(self._fetch(f"c{column}::VARCHAR", f"cells WHERE rowid = {row}")[0])

    def drop(self, rows: np.ndarray, reason: str, *, harmless: bool = False) -> None:
        self.report.drop(int((rows & self.kept).sum()), reason, harmless=harmless)
        self.kept &= ~rows
        if not self.kept.any():
            raise ValueError(f"no row can be used: {self.report.losses()}.")

    def require(
        self, column: int, values: np.ndarray, kind: str, *, or_blank: bool = False
    ) -> None:
        """Drop the rows in which reading a column as `kind` gave NaN."""
        if not (failed := np.isnan(values) & self.kept).any():
            return
        blanks = self._blanks(column)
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

    def _number(self, column: int) -> str:
        if self._is_numeric[column]:
            return f"c{column}::DOUBLE"
        text = f"c{column}::VARCHAR"
        typeset = f"translate({text}, ',\u2212 \u00a0\u202f', '.-')"
        spellings = (
            text,
            f"replace({text}, ',', '.')",
            f"if(regexp_full_match({text}, '{_SPACED}'), {typeset}, NULL)",
            f"if(regexp_full_match({text}, '{_ENGLISH}'), replace({text}, ',', ''), NULL)",
            f"if(regexp_full_match({text}, '{_GERMAN}'), translate({text}, ',.', '.'), NULL)",
        )
        return f"coalesce({', '.join(f'try_cast({each} AS DOUBLE)' for each in spellings)})"

    def _check_marks(self, column: int) -> None:
        """A lone comma or point is read as the decimal one. Refuse where the table belies that."""
        text, is_number = f"c{column}::VARCHAR", f"{self._number(column)} IS NOT NULL"
        for mark in _MARKS:
            marked = f"cells WHERE contains({text}, '{mark}')"
            if not self._any(marked):
                continue
            grouped = f"regexp_full_match({text}, '{_GROUPED.format(mark)}')"
            decimal = f"regexp_matches({text}, '[{mark}][^.,]*$') AND {is_number}"
            if self._any(f"{marked} AND NOT {grouped} AND {decimal}"):
                self._decimal_marks.add(mark)
            elif self._any(f"{marked} AND {grouped}"):
                self._unclear_marks[mark] = column
                if self._suggests_thousands(text, mark):
                    raise self._unclear(mark)
        for mark in self._unclear_marks:
            if self._decimal_marks - {mark}:
                raise self._unclear(mark)

    def _suggests_thousands(self, text: str, mark: str) -> bool:
        """Whether a column has 1.234.567, or whole numbers that are out of place among decimals."""
        if self._any(rf"cells WHERE regexp_matches({text}, '[{mark}]\d\d\d[{mark}]')"):
            return True
        size, is_whole = f"abs(try_cast({text} AS DOUBLE))", f"NOT contains({text}, '{mark}')"
        if mark == ",":
            return self._any(f"cells WHERE {size} IS NOT NULL")
        whole, other = (
            self._fetch(f"coalesce(max({size}), 0)", f"cells WHERE {rows}")[0]
            for rows in (is_whole, f"NOT {is_whole}")
        )
        # Whoever writes the decimal 1.200 also writes 5.000, and not 5.
        is_padded = self._any(rf"cells WHERE regexp_matches({text}, '\.\d\d0')")
        least = 1 if is_padded else max(other, 100)
        return self._may_group_by_points and bool(least <= whole < 1000)

    def _unclear(self, mark: str) -> ValueError:
        column = self._unclear_marks[mark]
        text = f"c{column}::VARCHAR"
        rows = f"cells WHERE regexp_full_match({text}, '{_GROUPED.format(mark)}') LIMIT 1"
        return ValueError(
            f"the {_MARKS[mark]} of {self._fetch(text, rows)[0]!r} in {self.name(column)} may mark "
            "decimals or thousands. Save the numbers without a thousands separator, or with "
            "another number of decimals than three."
        )

    def _any(self, rows: str) -> bool:
        return len(self._fetch("true", f"{rows} LIMIT 1")) > 0

    def _fetch(self, expression: str, rows: str = "cells") -> np.ndarray:
        found = self._database.execute(f"SELECT {expression} AS value FROM {rows}")
        return np.asarray(found.fetchnumpy()["value"])


def _is_filled(column: int) -> str:
    """The first two cases spare most cells the trimming."""
    cell = f"c{column}"
    cases = f"WHEN {cell} IS NULL THEN false WHEN {cell} >= '!' THEN true"
    return f"CASE {cases} ELSE trim({cell}) <> '' END"


def _has_value(column: int) -> str:
    return f"coalesce(lower(trim(c{column}::VARCHAR)) NOT IN {NO_VALUE}, false)"


def _is_number_type(name: str) -> bool:
    return name.endswith("INT") or name.startswith(("INTEGER", "UINT", "FLOAT", "DOUBLE", "DECIM"))


@contextlib.contextmanager
def open_table(source: Any, known: Callable[[str], bool]) -> Iterator[Table]:
    """A file, a DataFrame or an array. Every ValueError raised within gains the source's name."""
    is_file = isinstance(source, str | os.PathLike)
    report = Report(str(source) if is_file else f"the {type(source).__name__}")
    with tempfile.TemporaryDirectory() as folder:
        options: dict[str, Any] = _OFFLINE | {"threads": 1, "temp_directory": folder}
        with duckdb.connect(config=options) as database:
            database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            try:
                if is_file:
                    yield _open_file(database, Path(source), Path(folder), known, report)
                else:
                    yield _open_rows(database, source, report)
            except (ValueError, duckdb.Error, gzip.BadGzipFile, zlib.error, EOFError) as error:
                reason = str(error).partition("\n")[0]
                raise ValueError(f"Cannot read {report.source}: {reason}") from None


def _open_file(
    database: duckdb.DuckDBPyConnection,
    path: Path,
    folder: Path,
    known: Callable[[str], bool],
    report: Report,
) -> Table:
    path = path.expanduser().resolve(strict=True)
    name = path.name.lower().removesuffix(".gz")
    if name.endswith(".xml"):
        report.format = "SUMO FCD"
        return _open_rows(database, read_fcd(path), report)
    if name.endswith((".parquet", ".pq")):
        report.format = "Parquet"
        cells = database.read_parquet(glob.escape(str(path)), hive_partitioning=False)
        require_few_rows(len(cells))
        return Table(database, cells, cells.columns, report)
    report.format = "delimited text"
    text = read_text(database, path, folder, known)
    if text.n_titles:
        report.notes.append(f"Skipped {text.n_titles} line(s) above the table.")
    return Table(database, text.cells, text.header, report, text)


def _open_rows(database: duckdb.DuckDBPyConnection, source: Any, report: Report) -> Table:
    if isinstance(source, np.ndarray) and source.ndim != (1 if source.dtype.names else 2):
        raise ValueError(f"an array needs a row per sample, and this has the shape {source.shape}.")
    if not hasattr(source, "__len__") or not len(source):
        raise ValueError("it has no rows. Pass a file's path, a DataFrame or an array.")
    require_few_rows(len(source))
    rows = pd.DataFrame(source, copy=False)
    rows = rows.reset_index([name for name in rows.index.names if name and name not in rows])
    header = None if rows.columns.dtype.kind == "i" else [str(name) for name in rows.columns]
    rows = rows.set_axis([f"c{column}" for column in range(rows.shape[1])], axis=1)
    return Table(database, database.from_df(rows), header, report)
