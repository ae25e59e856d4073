"""Delimited text. DuckDB finds the delimiter and parses; the header is the row of column names."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import duckdb

from coreset_gym.readers.formats.header import HEAD, IsName, Row, find_header, tidy
from coreset_gym.readers.report import Report
from coreset_gym.readers.tables.table import Cells, require_few_rows
from coreset_gym.readers.text import open_text

_CHUNK = 1 << 22  # characters
_DECIMAL_COMMA = re.compile(r"(?<![^;\t])(-?\d+),(?=[\deE+-]+(?:[;\t]|$))")


def read_text(
    database: duckdb.DuckDBPyConnection, path: Path, folder: Path, is_name: IsName, report: Report
) -> Cells:
    """The cells come from a UTF-8 copy in `folder`."""
    with open_text(path) as file:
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
    rows = [tidy(row) for row in cells(widest, 0).limit(HEAD).fetchall()]
    header, n_titles, start = find_header(rows, is_name)
    if n_titles:
        report.notes.append(f"Skipped {n_titles} line(s) above the table.")
    width = len(header) if header else max(map(len, rows[start:]))
    header = header or _commented_header(comments, delimiter, width, is_name)
    data = cells(len(header) if header else width, start)
    if has_quotes:
        _refuse_open_quotes(data, delimiter or " ")
    return Cells(data, header, delimiter=delimiter or " ", comments="".join(comments))


def _read_head(file: IO[str]) -> tuple[list[str], list[str]]:
    """The comments at the top, and the first lines after them that are not blank."""
    comments: list[str] = []
    lines: list[str] = []
    for line in itertools.islice(filter(str.strip, file), 50 * HEAD):
        (lines if lines or not line.lstrip().startswith("#") else comments).append(line)
        if len(lines) == HEAD:
            break
    if not lines:
        raise ValueError("it has no rows.")
    if "\0" in lines[0]:
        raise ValueError("it is not text, and its ending names no other format that is read.")
    return comments, lines


def _read_rest(file: IO[str]) -> Iterator[str]:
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


def _commented_header(
    comments: list[str], delimiter: str | None, width: int, is_name: IsName
) -> Row | None:
    """NumPy and the Jülich archive put the column names in a comment."""
    for comment, separator in itertools.product(reversed(comments), (delimiter, None)):
        row = [cell.strip() for cell in comment.lstrip("# \t").split(separator)]
        n_names = sum(map(is_name, row))
        if n_names >= 2 if len(row) == width else n_names >= 3 and is_name(row[0]):
            return row + [""] * (width - len(row))
    return None
