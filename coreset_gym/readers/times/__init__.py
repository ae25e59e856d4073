"""The time of each row: frames, seconds or timestamps, in one column or spread over several."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from coreset_gym.readers.columns import Columns
from coreset_gym.readers.tables.kinds import Kind
from coreset_gym.readers.tables.table import Table
from coreset_gym.readers.tables.units import SECONDS, UNITS
from coreset_gym.readers.tables.vocabulary import ANY_TIME, DATE, FRAME
from coreset_gym.readers.times import checks, clocks
from coreset_gym.readers.times.clocks import DAY, Clock, read_dates, read_days, read_spans
from coreset_gym.readers.times.dates import ISO

_FITTING = "time that fits the others (see time_format)"
_COMPACT_DATE = re.compile(r"20\d\d[01]\d[0-3]\d")
_LAST_OF_DAY = 240_000  # as hhmmss; larger numbers cannot be times of day


class Times(NamedTuple):
    values: np.ndarray  # numbers stay; anything else is seconds since the earliest
    clock: Clock = Clock()
    unit: str | None = None  # of numbers that are to become seconds

    def in_seconds(self, unit: float, zero: float) -> Times:
        """Numbers of some unit as seconds since `zero`. A spreadsheet's days hold milliseconds."""
        seconds = (self.values - zero) * unit
        return Times(seconds.round(3) if unit == DAY else seconds, Clock(zero, unit=unit))


def read_times(
    columns: Columns, time_format: str | None, client: int | None = None, live: bool = False
) -> Times:
    """The role `t`. Rows without a time are dropped.

    `client` is the column of ids, if any. Numbers from a `live` program are what they seem.
    """
    table = columns.table
    unit, spelling = unit_or_spelling(time_format)
    if (total := _sum_of_parts(columns)) is not None:
        return _from_numbers(columns, total, "s")
    column = columns.pick("t")
    if table.kind(column) is Kind.NUMBER and not spelling:
        numbers = table.numbers(column)
        spelling = None if unit else clocks.spelling_of_digits(table, column, numbers)
        if not spelling:
            table.require(column, numbers, "number")
            return Times(numbers, unit=unit) if live else _from_numbers(columns, numbers, unit)
    if table.kind(column) is Kind.DATE and (hours := _unnamed_hours(columns)) is not None:
        columns.use("date", column)
        column = columns.use("t", hours)
    if table.kind(column) is Kind.SPAN or (spelling and not clocks.split_format(spelling)[0]):
        return _from_times_of_day(columns, spelling, client)
    seconds, clock = read_dates(table, column, spelling)
    table.require(column, seconds, _FITTING)
    return Times(seconds, clock)


def unit_or_spelling(time_format: str | None) -> tuple[str | None, str | None]:
    unit = UNITS.get(time_format or "")
    return (unit, None) if unit in SECONDS else (None, time_format)


def _from_times_of_day(columns: Columns, spelling: str | None, client: int | None) -> Times:
    table, column = columns.table, columns.used["t"]
    date_format, clock_format = clocks.split_format(spelling)
    seconds = read_spans(columns, "t", column, clock_format, of_day=True)
    table.require(column, seconds, _FITTING)
    if not table.is_duration(column) or seconds[table.kept].max() < DAY:
        if _has_dates(columns):
            return _with_dates(columns, seconds, date_format)
        if not spelling and not table.is_duration(column):
            seconds = checks.over_midnight(table, seconds, client)
    return _from_first(table, seconds, Clock(pd.Timedelta(0)))


def _from_numbers(columns: Columns, numbers: np.ndarray, unit: str | None) -> Times:
    """Numbers may stand for times of day or for dates, and then must not be taken as they are."""
    table, column = columns.table, columns.used["t"]
    heading, kept = table.headings[column], numbers[table.kept]
    if heading.has(FRAME) and not heading.has(ANY_TIME):
        return Times(numbers, unit=unit)
    stated = unit or heading.unit
    digits = None if stated else checks.clock_digits(table, column, kept)
    may_be_of_day = kept.min() >= 0 and kept.max() * SECONDS.get(stated or "s", 1) < _LAST_OF_DAY
    if may_be_of_day and "date" in columns and _has_dates(columns):
        date = columns.ranked("date")[0][0]
        if digits:
            return _from_times_of_day(columns, digits, None)
        are_shares = stated in (None, "days") and kept.max() < 1  # of a day, as in a spreadsheet
        if are_shares and clocks.are_serial_days(table.numbers(date, 1000)):
            return _with_dates(columns, (numbers * DAY).round(3), None)
        if table.varies(date):
            if not unit and not (stated in SECONDS and "date" in columns.given):
                raise checks.numbers_beside_dates(columns, date)
            return _with_dates(columns, numbers * SECONDS[str(stated)], None)
    if digits:
        raise checks.may_be(table, column, "a time of day", digits)
    if not stated and clocks.are_serial_days(kept):
        if heading.has(f"{DATE}|datetime"):
            return Times(numbers, unit="days")
        if checks.seem_serial_days(kept):
            raise checks.may_be(table, column, "a spreadsheet's date", "days")
    return Times(numbers, unit=unit)


def _with_dates(columns: Columns, seconds: np.ndarray, spelling: str | None) -> Times:
    table, column = columns.table, columns.pick("date", like=columns.used["t"])
    days, clock = read_days(table, column, spelling)
    table.require(column, days, "date that fits the others (see time_format)")
    if clock.is_dated and not clock.zero.tz:  # the dates may repeat the time
        days = (days + clock.time_of_day).round(3) // DAY * DAY - clock.time_of_day
    if clock.spelling != ISO:
        clock = clock._replace(spelling=f"{clocks.split_format(clock.spelling)[0]} %H:%M:%S")
    return _from_first(table, days + seconds, clock)


def _from_first(table: Table, seconds: np.ndarray, clock: Clock) -> Times:
    first = seconds[table.kept].min()
    return Times((seconds - first).round(6), clock._replace(zero=clock.at(first)))


def _has_dates(columns: Columns) -> bool:
    """Whether a column has the dates of the times of day. None that might is passed over."""
    table, dates = columns.table, columns.ranked("date")
    are_whole = bool(dates) and table.kind(dates[0][0]) in Kind.DATE | Kind.MOMENT
    for column in () if are_whole or "date" in columns.given else columns.unused():
        is_part = table.headings[column].has("month|year|week|weekday|day")
        is_part |= all(map(_COMPACT_DATE.fullmatch, table.sample(column)))
        is_stamp = table.kind(column) is Kind.MOMENT and column in columns.matching("t")
        if (is_part or is_stamp) and [column] not in dates and table.varies(column):
            raise ValueError(
                f"its times lack their dates, and {table.name(column)} may hold them. Give "
                "a column of whole dates as date or t in columns, or say that all rows are of one "
                f"day with {columns.hint(date='')}."
            )
    return bool(dates)


def _unnamed_hours(columns: Columns) -> int | None:
    """The times of day beside a column of dates, under a heading that has no known word."""
    table = columns.table
    spans = [column for column in columns.unclaimed() if table.kind(column) is Kind.SPAN]
    if not spans or "t" in columns.given or table.is_duration(spans[0]):
        return None
    if len(spans) > 1:
        raise columns.ambiguity("t", [columns.used["t"], *spans])
    return spans[0]


def _sum_of_parts(columns: Columns) -> np.ndarray | None:
    """Seconds from columns such as hour, minute and second, or stamp.sec and stamp.nanosec."""
    table = columns.table
    found = [each for each in columns.candidates("t") if not table.headings[each].has(DATE)]
    alike = [each for each in found if table.headings[each].words == table.headings[found[0]].words]
    units = {each: SECONDS[unit] for each in alike if (unit := table.unit(each)) in SECONDS}
    parts = sorted(units, key=units.__getitem__)
    if len(parts) < 2 or found[0] not in parts:
        return None
    seconds = [table.numbers(part) * units[part] for part in parts]
    if any((small >= units[big]).any() for small, big in zip(seconds, parts[1:], strict=False)):
        return None
    for part, values in zip(parts, seconds, strict=True):
        table.require(part, values, "number")
        columns.use("t" if part == parts[-1] else f"t ({table.unit(part)})", part)
    return np.sum(seconds, axis=0)
