"""Delimited text. DuckDB finds the delimiter and parses; the header is the row of column names."""

import gzip
import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

import duckdb

MAX_ROWS = 30_000_000
_HEAD = 200  # lines in which the delimiter and the header are looked for
_CHUNK = 1 << 22  # characters
_NUMBER = re.compile(r"[-+\u2212]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_DECIMAL_COMMA = re.compile(r"(?<![^;\t])(-?\d+),(?=[\deE+-]+(?:[;\t]|$))")

Row = list[str]


class Text(NamedTuple):
    cells: duckdb.DuckDBPyRelation  # the data rows, and a last column for surplus fields
    header: Row | None
    comments: str  # the lines at the top that begin with "#"
    n_titles: int  # other lines above the header
    delimiter: str | None  # None for runs of white space


def require_few_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise ValueError(f"it has over {MAX_ROWS:,} rows, which is the limit. Split or thin it.")


def read_text(
    database: duckdb.DuckDBPyConnection, path: Path, folder: Path, known: Callable[[str], bool]
) -> Text:
    """`known` recognises column names. The cells come from a UTF-8 copy in `folder`."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig", errors="backslashreplace") as file:
        comments, lines = _read_head(file)
        delimiter = _find_delimiter(database, lines, folder / "sample")
        chunks = itertools.chain(["".join(lines)], _read_rest(file))
        has_quotes = _write(chunks if delimiter else map(_single_spaces, chunks), folder / "copy")

    def cells(width: int, skip: int) -> duckdb.DuckDBPyRelation:
        return database.read_csv(
            str(folder / "copy"),
            columns={f"c{column}": "VARCHAR" for column in range(width + 1)},
            delimiter=delimiter or " ",
            skiprows=skip,
            quotechar='"',
            escapechar='"',
            header=False,
            auto_detect=False,
            null_padding=True,
            strict_mode=False,
            parallel=False,
        )

    widest = max(len(line.split(delimiter)) for line in lines)
    rows = [_tidy(row) for row in cells(widest, 0).limit(_HEAD).fetchall()]
    header, start = _find_header(rows, known)
    n_titles = start - (header is not None)
    width = len(header) if header else max(map(len, rows[start:]))
    header = header or _commented_header(comments, delimiter, width, known)
    data = cells(len(header) if header else width, start)
    if has_quotes:
        _refuse_open_quotes(data, delimiter or " ")
    return Text(data, header, "".join(comments), n_titles, delimiter)


def _read_head(file: TextIO) -> tuple[list[str], list[str]]:
    """The comments at the top, and the first lines after them that are not blank."""
    comments: list[str] = []
    lines: list[str] = []
    for line in itertools.islice(filter(str.strip, file), 50 * _HEAD):
        (lines if lines or not line.lstrip().startswith("#") else comments).append(line)
        if len(lines) == _HEAD:
            break
    if not lines:
        raise ValueError("it has no rows.")
    if "\0" in lines[0]:
        raise ValueError("it is not UTF-8 text. Save it as CSV in UTF-8, or as Parquet.")
    return comments, lines


def _read_rest(file: TextIO) -> Iterator[str]:
    count = 0
    while chunk := file.read(_CHUNK) + file.readline():
        count += chunk.count("\n")
        require_few_rows(count)
        yield chunk


def _write(chunks: Iterator[str], path: Path) -> bool:
    """Also tells whether the text has quotation marks."""
    has_quotes = False
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for chunk in chunks:
            file.write(chunk)
            has_quotes |= '"' in chunk
    return has_quotes


def _refuse_open_quotes(data: duckdb.DuckDBPyRelation, delimiter: str) -> None:
    """A quotation mark that is never closed would swallow the rows below it."""
    n_delimiters, mark = len(data.columns) - 2, f"\\x{ord(delimiter):02x}"
    text = f"concat_ws('', {', '.join(data.columns)})"
    has_row = f"regexp_matches({text}, '\\n([^\\n{mark}]*{mark}){{{n_delimiters}}}')"
    if rows := data.filter(f"contains({text}, chr(10)) AND {has_row}").limit(1).fetchall():
        cell = next(cell for cell in rows[0] if cell and "\n" in cell)
        raise ValueError(f"the quotation mark before {cell!r:.40} is not closed on its line.")


def _find_delimiter(database: duckdb.DuckDBPyConnection, lines: list[str], at: Path) -> str | None:
    """None stands for runs of white space. DuckDB sees no titles, quotes or decimal commas."""
    lines = re.sub(r'"[^"]*"', "text", "".join(lines)).splitlines(keepends=True)
    sample = (_DECIMAL_COMMA.sub(r"\1.", line) for line in lines[len(lines) // 3 :])
    at.write_text("".join(sample), encoding="utf-8")
    query = "SELECT Delimiter, len(Columns) FROM sniff_csv(?, ignore_errors=true, header=false)"
    ((delimiter, width),) = database.execute(query, [str(at)]).fetchall()
    has_words = any(len(line.split()) > 2 for line in lines[len(lines) // 3 :])
    return delimiter if width > 1 + has_words else None


def _single_spaces(chunk: str) -> str:
    chunk = chunk.replace("\t", " ")
    while "  " in chunk:
        chunk = chunk.replace("  ", " ")
    return chunk.replace("\n ", "\n").lstrip(" ")


def _tidy(cells: tuple[str | None, ...]) -> Row:
    row = [(cell or "").strip() for cell in cells]
    while row and not row[-1]:
        row.pop()
    return row


def _find_header(rows: list[Row], known: Callable[[str], bool]) -> tuple[Row | None, int]:
    """The header, if there is one, and the index of the first row below it."""
    numbers = [sum(bool(_NUMBER.fullmatch(cell)) for cell in row) for row in rows]
    names = [sum(map(known, row)) for row in rows]
    start = next((index for index, count in enumerate(numbers) if count >= 2), None)
    if max(names) >= 2:
        start = names.index(max(names)) + 1
    elif start is None:
        raise ValueError(
            f"it does not look like a table of positions: it begins with {rows[0]!s:.120}. Save it "
            "as CSV or Parquet."
        )
    elif _numbers_the_columns(rows):
        return None, 1
    elif start == 0 or len(rows[start - 1]) < len(rows[start]):
        return None, start
    return rows[start - 1], start


def _numbers_the_columns(rows: list[Row]) -> bool:
    """pandas writes 0,1,2,3 above the floats of an array."""
    is_count = rows[0] == [str(column) for column in range(len(rows[0]))]
    return is_count and len(rows) > 1 and all("." in cell for cell in rows[1])


def _commented_header(
    comments: list[str], delimiter: str | None, width: int, known: Callable[[str], bool]
) -> Row | None:
    """NumPy and the Jülich archive put the column names in a comment."""
    for comment, separator in itertools.product(reversed(comments), (delimiter, None)):
        row = [cell.strip() for cell in comment.lstrip("# \t").split(separator)]
        n_names = sum(map(known, row))
        if n_names >= 2 if len(row) == width else n_names >= 3 and known(row[0]):
            return row + [""] * (width - len(row))
    return None
