"""Tables whose columns have types: DataFrames, arrays and Parquet. Times never become text."""

import datetime
import glob
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from coreset_gym.readers.tables.table import Cells, require_few_rows
from coreset_gym.readers.tables.units import SECONDS


def from_parquet(database: duckdb.DuckDBPyConnection, path: Path) -> Cells:
    """Parquet stores a duration as a bare integer. Its unit is in the schema that Arrow adds."""
    rows = database.read_parquet(glob.escape(str(path)), hive_partitioning=False)
    require_few_rows(len(rows))
    durations = {
        column: SECONDS[stated.unit]
        for column, stated in enumerate(pyarrow.parquet.read_schema(path).types)
        if pa.types.is_duration(stated)
    }
    return Cells(rows, rows.columns, durations)


def from_rows(database: duckdb.DuckDBPyConnection, source: Any) -> Cells:
    if isinstance(source, np.ndarray) and source.ndim != (1 if source.dtype.names else 2):
        raise ValueError(f"an array needs a row per sample, and this has the shape {source.shape}.")
    if not hasattr(source, "__len__") or not len(source):
        raise ValueError("it has no rows. Pass a file's path, a DataFrame or an array.")
    require_few_rows(len(source))
    rows = pd.DataFrame(source, copy=False)
    rows = rows.reset_index([name for name in rows.index.names if name and name not in rows])
    header = None if rows.columns.dtype.kind == "i" else [str(name) for name in rows.columns]
    columns = [_of_one_type(values) for _, values in rows.items()]
    durations = {at: 1.0 for at, values in enumerate(columns) if values.dtype.kind == "m"}
    plain = {
        f"c{at}": values.dt.total_seconds() if at in durations else values
        for at, values in enumerate(columns)
    }
    return Cells(database.from_df(pd.DataFrame(plain, copy=False)), header, durations)


def _of_one_type(values: pd.Series) -> pd.Series:
    """Python's objects, as a workbook or JSON holds them. Only a mixture of types becomes text."""
    if values.dtype != object or pd.api.types.infer_dtype(values) == "time":
        return values
    values = values.map(_widened, na_action="ignore")
    if values.dtype != object:
        return values
    if pd.api.types.infer_dtype(values) == "datetime" and all(v.tzinfo for v in values.dropna()):
        return pd.to_datetime(values, utc=True)
    return values.map(str, na_action="ignore").astype("str")


def _widened(value: Any) -> Any:
    """A workbook gives midnight as a date, and a duration below a day as a time of day."""
    if isinstance(value, datetime.time):
        return pd.Timedelta(value.replace(tzinfo=None).isoformat())
    return pd.Timestamp(value) if isinstance(value, datetime.date) else value
