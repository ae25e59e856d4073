"""Times that are not what they seem: 0855 for 8:55, a spreadsheet's dates, a night's shift."""

import re

import numpy as np

from coreset_gym.readers.columns import Columns
from coreset_gym.readers.tables.table import Table
from coreset_gym.readers.times.clocks import DAY

_RECENT_DAYS = (40_179, 49_675)  # the years 2010 to 2035, as spreadsheets number their days
_HOUR = 3600


def clock_digits(table: Table, column: int, numbers: np.ndarray) -> str | None:
    """The spelling of numbers that seem times of day: 0855, or many that all skip 60 to 99."""
    if (
        not 100 <= numbers.max() < 240_000
        or numbers.min() < 0
        or (numbers[:1000] % 100 >= 60).any()
    ):
        return None
    least = (
        table.cell(column, int(np.flatnonzero(table.kept)[numbers.argmin()]))
        .partition(".")[0]
        .strip()
    )
    numbers = np.unique(numbers)
    has_seconds = len(least) > 4 or numbers[-1] >= 2400
    minutes = numbers // 100 if has_seconds else numbers
    if (numbers % 1).any() or (numbers % 100 >= 60).any() or (minutes % 100 >= 60).any():
        return None
    uneven = numbers[numbers % 50 > 0]
    is_beyond_chance = len(uneven) >= 15 and np.ptp(uneven) > 100 and (uneven % 100).max() > 40
    if re.fullmatch(r"0\d{3}(\d\d)?", least) or (
        is_beyond_chance and numbers[0] >= 100 and table.header
    ):
        return "%H%M%S" if has_seconds else "%H%M"
    return None


def seem_serial_days(numbers: np.ndarray) -> bool:
    """Seconds since midnight look the same, but rarely span so little and have such fine digits."""
    is_recent = _RECENT_DAYS[0] < numbers.min() and numbers.max() < _RECENT_DAYS[1]
    fractions = abs(numbers - numbers.round(0 if is_recent else 3))
    return bool(np.ptp(numbers) < 366 and fractions.max() > 1e-7)


def may_be(table: Table, column: int, meaning: str, time_format: str) -> ValueError:
    return ValueError(
        f"{table.cell(column, int(table.kept.argmax()))} in {table.name(column)} may be {meaning}: "
        f"say which it is with time_format={time_format!r}, or with a unit, as in time_format='s'."
    )


def numbers_beside_dates(columns: Columns, date: int) -> ValueError:
    table = columns.table
    return ValueError(
        f"{table.name(columns.used['t'])} holds numbers, and {table.name(date)} several dates. If "
        "the numbers are times of day, give their spelling or unit as time_format: '%H%M%S', "
        f"'%H%M', 's', 'min' or 'h'. If they run on for days, set {columns.hint(date='')}."
    )


def over_midnight(table: Table, seconds: np.ndarray, client: int | None) -> np.ndarray:
    """Times of day without a date. In a night's shift, those after midnight are of the next day."""
    times = seconds[table.kept]
    if np.ptp(times) < DAY / 2 or times.max() >= DAY or times.min() < 0:
        return seconds
    distinct, steps = np.unique(times), np.diff(times)
    gaps, backward = np.diff(distinct), steps[steps < 0]
    across = distinct[0] + DAY - distinct[-1]
    is_night = across < min(3 * _HOUR, gaps.max() / 4)
    start = distinct[gaps.argmax() + 1] if is_night and len(backward) else 0
    if len(backward) == 1 and backward[0] < -DAY / 2 and times[-1] < times[0]:
        start = times[0]
    owners = np.zeros(len(times)) if client is None else table.labels(client)[0][table.kept]
    if _go_round((times - start) % DAY, owners) or (not start and is_night and across < _HOUR):
        raise ValueError(
            "its times have no date, and may be of several days. Add a column named date, or say "
            "that they are of one day by giving their spelling as time_format."
        )
    return np.where(seconds < start, seconds + DAY, seconds)


def _go_round(times: np.ndarray, owners: np.ndarray) -> bool:
    """Whether each owner's rows are in order of time, but for jumps from evening to morning."""
    order = np.argsort(owners, kind="stable")
    steps = np.diff(times[order])[np.diff(owners[order]) == 0]
    return bool((steps < 0).any() and (steps[steps < 0] < -DAY / 2).all())
