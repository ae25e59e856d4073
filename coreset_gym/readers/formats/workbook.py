"""Excel's and LibreOffice's workbooks, through calamine."""

import contextlib
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from coreset_gym.core.settings import suggest
from coreset_gym.readers.formats.header import HEAD, IsName, find_header, tidy
from coreset_gym.readers.report import Report
from coreset_gym.readers.text import require_few_bytes


def read_workbook(path: Path, is_name: IsName, sheet: str | None, report: Report) -> pd.DataFrame:
    """The table on the one sheet that has the columns needed, or on `sheet`."""
    require_few_bytes(path.stat().st_size)
    with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        require_few_bytes(sum(part.file_size for part in archive.infolist()))
    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = {name: _filled_rows(book, name) for name in _sheet_names(book, sheet)}
    except CalamineError as error:
        raise ValueError(f"it is broken, locked or no workbook ({error}).") from None
    name = _best_sheet({name: rows for name, rows in sheets.items() if rows}, is_name)
    if len(sheets) > 1:
        report.notes.append(f"Took the sheet {name!r}.")
    header, n_titles, start = find_header(list(map(tidy, sheets[name][:HEAD])), is_name)
    if n_titles:
        report.notes.append(f"Skipped {n_titles} row(s) above the table.")
    if start == len(sheets[name]):
        raise ValueError("it has no rows of data.")
    rows = pd.DataFrame(sheets[name][start:], dtype=object)
    return rows.iloc[:, : len(header)].set_axis(header, axis=1) if header else rows


def _sheet_names(book: CalamineWorkbook, sheet: str | None) -> list[str]:
    if sheet is None:
        return [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if str(sheet) not in book.sheet_names:
        raise ValueError(f"it has no sheet {sheet!r}. {suggest(str(sheet), book.sheet_names)}")
    return [str(sheet)]


def _filled_rows(book: CalamineWorkbook, name: str) -> list[list[Any]]:
    rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python()
    return [[None if c == "" else c for c in row] for row in rows if row.count("") < len(row)]


def _best_sheet(sheets: dict[str, list[list[Any]]], is_name: IsName) -> str:
    if not sheets:
        raise ValueError("it has no rows.")
    n_names = {
        name: max(sum(map(is_name, tidy(row))) for row in rows[:HEAD])
        for name, rows in sheets.items()
    }
    enough = max(max(n_names.values()) - 1, min(2, max(n_names.values())))
    best, *rivals = (name for name, count in n_names.items() if count >= enough)
    if rivals:
        hints = " or ".join(f"columns={{sheet={name!r}}}" for name in (best, *rivals))
        raise ValueError(f"several of its sheets may hold the table: say which with {hints}.")
    return best
