"""The earliest times and the deadlines of a log, on the clock of its releases."""

import numpy as np
import pandas as pd

from coreset_gym.readers.columns import Columns
from coreset_gym.readers.tables.kinds import Kind
from coreset_gym.readers.tables.units import SECONDS
from coreset_gym.readers.tables.vocabulary import AFTER_RELEASE, PICKUP
from coreset_gym.readers.times import Times, clocks, unit_or_spelling
from coreset_gym.readers.times.clocks import DAY, Clock, read_days, read_spans
from coreset_gym.readers.times.dates import parse_dates

_BLANK = {"drop_earliest": -np.inf, "drop_due": np.inf, "earliest": -np.inf, "due": np.inf}


def read_windows(
    columns: Columns, release: Times, time_format: str | None, delivered: np.ndarray
) -> dict[str, np.ndarray]:
    """By role. A log's only deadline is that of a task's last stop, unless it names the pickup."""
    table, windows = columns.table, {}
    for role, blank in _BLANK.items():
        if role in columns:
            with columns.optional(role):
                times = _read_bound(columns, role, release, unit_or_spelling(time_format)[1])
                table.require(columns.used[role], times, "time like the others", or_blank=True)
            windows[role] = np.where(np.isnan(times), blank, times)
    start = release.values
    for end in ("", "drop_"):
        start = np.maximum(start, windows.get(f"{end}earliest", -np.inf))
        if (role := f"{end}due") in windows:
            fault = f"a window that ends before it starts, in {table.name(columns.used[role])}"
            with columns.optional(role):
                table.refuse(windows[role] < start, fault)
    if "drop_due" in windows:
        last, first = windows.pop("drop_due"), windows.get("due", np.inf)
    elif "due" in windows and not table.headings[columns.used["due"]].has(PICKUP):
        last, first = windows["due"], np.inf
    else:
        return windows
    windows["due"] = np.where(delivered, first, np.minimum(first, last))
    return windows | ({"drop_due": np.where(delivered, last, np.inf)} if delivered.any() else {})


def _read_bound(columns: Columns, role: str, release: Times, spelling: str | None) -> np.ndarray:
    table, clock = columns.table, release.clock
    dates = [each for each in columns.matching(role) if table.kind(each) is Kind.DATE]
    column = columns.pick(role)
    kind, is_relative = table.kind(column), table.headings[column].has(f"{AFTER_RELEASE}|in")
    if kind is Kind.NUMBER:
        numbers = table.numbers(column)
        digits = clocks.spelling_of_digits(table, column, numbers)
        if clock.is_dated and ("%Y" in (digits or "") or clocks.are_serial_days(numbers)):
            return _on_clock(columns, role, *read_days(table, column, None), clock)
        spelling = digits or spelling
        if not spelling or table.unit(column) in SECONDS:
            return _from_numbers(columns, role, numbers, release, is_relative)
    elif kind is not Kind.SPAN:
        return _on_clock(columns, role, *_read_dates(columns, role, clock, spelling), clock)
    elif is_relative or (table.is_duration(column) and clock.is_dated):
        return release.values + read_spans(columns, role, column)
    date_format, clock_format = clocks.split_format(spelling)
    hours = read_spans(columns, role, column, clock_format, of_day=True)
    if dates and clock.is_dated:
        days, own = read_days(table, columns.use(f"{role} date", dates[0]), date_format)
        return _on_clock(columns, role, days + hours, own, clock)
    if clock.is_numeric or (clock.is_dated and clock.zero.tz):
        raise _other_clock(columns, role)
    return _next_time_of_day(hours, release)


def _from_numbers(
    columns: Columns, role: str, numbers: np.ndarray, release: Times, is_relative: bool
) -> np.ndarray:
    """Beside timestamps or Unix times, small numbers with a unit count from each release."""
    clock, unit = release.clock, clocks.seconds_in_unit(columns.table, columns.used[role])
    epoch = clock.zero * clock.unit if clock.is_numeric else 1e8
    if is_relative or (unit and epoch and not (numbers * unit > epoch / 2).any()):
        return release.values + numbers * (unit or clock.unit)
    if not clock.is_numeric:
        raise _other_clock(columns, role)
    counted = Times(numbers * ((unit or clock.unit) / clock.unit))
    return counted.in_seconds(clock.unit, clock.zero).values


def _read_dates(
    columns: Columns, role: str, clock: Clock, spelling: str | None
) -> tuple[np.ndarray, Clock]:
    """Text is read with the first release, so that both have the day or the month first."""
    table, column = columns.table, columns.used[role]
    if not clock.is_dated:
        raise _other_clock(columns, role)
    if table.stated_moments(column) is not None:
        return clocks.read_dates(table, column, None)
    codes, texts = table.labels(column)
    if spelling and not texts.str.contains(":").any():
        spelling = clocks.split_format(spelling)[0]
    both = pd.concat([texts, pd.Series([clock.tell(0)])], ignore_index=True)
    moments = parse_dates(both, spelling, table.name(column))[0]
    if (
        pd.isna(zero := moments.iloc[-1])
        or moments.count() == 1
        or not texts.str.contains(":").any()
    ):
        moments = parse_dates(texts, spelling, table.name(column), to_the_day=True)[0]
        zero = moments.min()
        clock = Clock(zero)
    return (moments - zero).dt.total_seconds().to_numpy()[codes], clock


def _on_clock(
    columns: Columns, role: str, seconds: np.ndarray, own: Clock, clock: Clock
) -> np.ndarray:
    """From one clock to the other. A deadline that is a bare date lasts to the end of that day."""
    if (own.zero.tz is None) != (clock.zero.tz is None):
        raise _other_clock(columns, role)
    are_dates = not (np.nan_to_num(seconds + own.time_of_day).round(3) % DAY).any()
    has_hours = columns.table.kind(columns.used[role]) in Kind.SPAN | Kind.MOMENT
    rest_of_day = DAY * (role.endswith("due") and are_dates and not has_hours)
    return seconds + (own.zero - clock.zero).total_seconds() + rest_of_day


def _next_time_of_day(hours: np.ndarray, release: Times) -> np.ndarray:
    """On the day of the release, or on the next if that would be over half a day before it."""
    zero = release.clock.time_of_day
    if (hours >= DAY).any():
        return hours - zero
    seconds = (release.values + zero) // DAY * DAY + hours - zero
    return seconds + DAY * (seconds < release.values - DAY / 2)


def _other_clock(columns: Columns, role: str) -> ValueError:
    name = columns.table.name(columns.used[role])
    return ValueError(f"the times in {name} are not written as the releases are.")
