"""One column of dates, times of day or durations, as seconds."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from coreset_gym.readers.columns import Columns
from coreset_gym.readers.tables.kinds import Kind
from coreset_gym.readers.tables.table import Table
from coreset_gym.readers.tables.units import DIGITS, SECONDS
from coreset_gym.readers.times.dates import ISO, parse_dates, parse_spans

DAY = SECONDS["days"]
_SERIAL_ZERO = pd.Timestamp(1899, 12, 30)  # spreadsheets number their days from here
_SERIAL_DAYS = (36_526, 73_051)  # the years 2000 to 2099
_LONGEST_DAY = 30 * 3600  # timetables count on past 24:00


class Clock(NamedTuple):
    """How to turn the numbers back into times as the input writes them."""

    zero: Any = 0.0  # a float, or pandas' Timestamp or Timedelta
    spelling: str = ISO
    unit: float = 1  # what one of the input's numbers has become

    @property
    def is_numeric(self) -> bool:
        return isinstance(self.zero, float)

    @property
    def is_dated(self) -> bool:
        return isinstance(self.zero, pd.Timestamp)

    @property
    def time_of_day(self) -> float:
        """Of the zero, in seconds."""
        return (self.zero - self.zero.normalize() if self.is_dated else self.zero).total_seconds()

    def at(self, time: float) -> pd.Timestamp | pd.Timedelta:
        return self.zero + pd.Timedelta(round(time * 1e6), "us")

    def tell(self, time: float) -> float | str:
        if self.is_numeric:
            return float(f"{self.zero + time / self.unit:.15g}")
        moment = self.at(time)
        if isinstance(moment, pd.Timedelta):
            return str(moment).removeprefix("0 days ")
        return moment.isoformat() if self.spelling == ISO else moment.strftime(self.spelling)


def read_dates(table: Table, column: int, spelling: str | None) -> tuple[np.ndarray, Clock]:
    """Dates, perhaps with a time, as seconds since the earliest."""
    moments, codes = table.stated_moments(column), slice(None)
    if moments is None:
        codes, texts = table.labels(column)  # type: ignore[assignment]
        moments, spelling = parse_dates(texts, spelling, table.name(column))
    seconds = (moments - moments.min()).dt.total_seconds().to_numpy()[codes]
    return seconds, Clock(moments.min(), spelling or ISO)


def read_days(table: Table, column: int, spelling: str | None) -> tuple[np.ndarray, Clock]:
    """As `read_dates`. Numbers are dates without separators or a spreadsheet's, or count days."""
    if table.kind(column) is Kind.NUMBER and not spelling:
        days = table.numbers(column)
        if not (spelling := spelling_of_digits(table, column, days)):
            zero = _SERIAL_ZERO if are_serial_days(days) else pd.Timedelta(0)
            if isinstance(zero, pd.Timedelta) and (days > 10_000).any():
                raise ValueError(
                    f"the dates in {table.name(column)} are not understood: give the spelling of "
                    "date and time as time_format, in the codes of strftime."
                )
            return (days * DAY).round(3), Clock(zero)
    return read_dates(table, column, spelling)


def are_serial_days(numbers: np.ndarray) -> bool:
    low, high = _SERIAL_DAYS
    return bool(low < np.fmin.reduce(numbers) and np.fmax.reduce(numbers) < high)


def read_spans(
    columns: Columns, role: str, column: int, spelling: str | None = None, *, of_day: bool = False
) -> np.ndarray:
    """Durations, or times `of_day`, in seconds. A duration such as 01:30 needs a unit."""
    table, unit = columns.table, columns.table.unit(column)
    if (seconds := table.stated_seconds(column)) is not None:
        return seconds
    codes, texts = table.labels(column)
    if spelling:
        moments = parse_dates(texts, spelling, table.name(column))[0]
        midnight = pd.Timestamp(1900, 1, 1, tz=moments.dt.tz)
        return (moments - midnight).dt.total_seconds().to_numpy()[codes]
    seconds = parse_spans(texts, unit == "mm:ss" or (unit in ("min", "s") and not of_day))
    is_short = texts.str.fullmatch(r"\d+:\d\d").to_numpy() & (seconds > 0)
    is_unclear = is_short & (not of_day or seconds > _LONGEST_DAY)
    if unit not in ("mm:ss", "h:mm", "h:mm:ss", "min", "s", "h") and is_unclear.any():
        hints = (columns.hint_unit(role, column, each) for each in ("h:mm", "mm:ss"))
        raise ValueError(
            f"{texts[is_unclear.argmax()]!r} in {table.name(column)} may be hours and minutes, or "
            f"minutes and seconds: say which with {' or '.join(hints)}."
        )
    return seconds[codes]


def seconds_in_unit(table: Table, column: int) -> float | None:
    """Of a column of numbers, by its heading."""
    unit = table.unit(column)
    if unit and unit not in SECONDS and table.kind(column) is Kind.NUMBER:
        raise ValueError(
            f"the unit of {table.name(column)} is none of {', '.join(SECONDS)}: give its name in "
            "columns with one of those in brackets."
        )
    return SECONDS.get(unit or "")


def spelling_of_digits(table: Table, column: int, numbers: np.ndarray) -> str | None:
    """Of dates without separators, such as 20260317, or as the heading says."""
    if spelling := DIGITS.get(table.unit(column) or ""):
        return spelling
    top = numbers[:1000][np.isfinite(numbers[:1000])]
    texts = pd.Series([f"{number:.15g}" for number in top], dtype=str)
    for spelling in ("%Y%m%d", "%Y%m%d%H%M", "%Y%m%d%H%M%S"):
        form = rf"(199|20\d)\d{{{len(spelling) - 1}}}"
        if len(top) and not table.unit(column) and texts.str.fullmatch(form).all():
            is_date = pd.to_datetime(texts, format=spelling, errors="coerce").notna().all()
            return spelling if is_date else None
    return None


def split_format(time_format: str | None) -> tuple[str | None, str | None]:
    """The spelling of the date, and that of the time of day."""
    date, *time = re.split(r"[ T]?(?=%[HIMS])", time_format or "", maxsplit=1)
    return date or None, "".join(time) or None
