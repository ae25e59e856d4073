"""Each format becomes cells, with the types that it states. The file's name tells the format."""

import contextlib
import gzip
import os
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb

from coreset_gym.readers.formats import delimited, gpx, mobility, records, sumo, typed, workbook
from coreset_gym.readers.formats.header import IsName
from coreset_gym.readers.report import Report
from coreset_gym.readers.tables.table import Cells, Table
from coreset_gym.readers.text import open_text

WAYPOINT_FORMATS = ("ns-2", "BonnMotion")  # they list only where a client turns
_OFFLINE = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_FORMATS = {
    ".xml": ("SUMO FCD", sumo.read_fcd),
    ".gpx": ("GPX", gpx.read_gpx),
    ".movements": ("BonnMotion", mobility.read_bonnmotion),
    ".ns_movements": ("ns-2", mobility.read_ns2),
    **dict.fromkeys((".json", ".jsonl", ".ndjson", ".geojson"), ("JSON", records.read_json)),
}


@contextlib.contextmanager
def open_table(
    source: Any, is_name: IsName, sheet: Any = None, decimal: Any = None
) -> Iterator[Table]:
    """A file, a DataFrame or an array. Every ValueError raised within gains the source's name."""
    is_file = isinstance(source, str | os.PathLike)
    report = Report(str(source) if is_file else f"the {type(source).__name__}")
    with tempfile.TemporaryDirectory() as folder:
        options: dict[str, Any] = _OFFLINE | {"threads": 1, "temp_directory": folder}
        with duckdb.connect(config=options) as database:
            try:
                database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
                if is_file:
                    cells = _read_file(database, Path(source), Path(folder), is_name, sheet, report)
                else:
                    cells = typed.from_rows(database, source)
                yield Table(database, cells, report, decimal)
            except (ValueError, duckdb.Error, gzip.BadGzipFile, zlib.error, EOFError) as error:
                reason = str(error).partition("\n")[0]
                raise ValueError(f"Cannot read {report.source}: {reason}") from None
            except RuntimeError as error:
                if str(error) == "Query interrupted":  # as DuckDB passes on Ctrl-C
                    raise KeyboardInterrupt from None
                raise


def _read_file(
    database: duckdb.DuckDBPyConnection,
    path: Path,
    folder: Path,
    is_name: IsName,
    sheet: str | None,
    report: Report,
) -> Cells:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    path = path.expanduser()
    path.stat()  # so that a missing file gives the same error in every format
    if suffix in (".parquet", ".pq"):
        report.format = "Parquet"
        return typed.from_parquet(database, path.resolve())
    if suffix in _WORKBOOKS:
        report.format = "workbook"
        return typed.from_rows(database, workbook.read_workbook(path, is_name, sheet, report))
    with open_text(path) as file:
        if mobility.NS2_SIGN.search(file.read(4096)):  # such files often have no ending
            suffix = ".ns_movements"
    if suffix in _FORMATS:
        report.format, read = _FORMATS[suffix]
        return typed.from_rows(database, read(path))
    report.format = "delimited text"
    return delimited.read_text(database, path, folder, is_name, report)
