"""A column of frames, seconds, times of day or timestamps, as numbers."""

import re
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from coreset_gym.readers.columns import Found, pick, split_unit
from coreset_gym.readers.tables import Table

FRAME = "(frame|fr|step|tick)(s|id|no|nr|num|number|index|idx)?"
TIME_NAMES = {
    "t": (
        "t|ts|time|timestamp|(base)?datetime|(utc|gps|sim|unix|epoch|timestep)time(stamp)?",
        "stamp|epoch|sec(ond)?s?|elapsed|timestep|(recorded|created)at(time)?|zeit",
        FRAME,
    ),
    "date": ("date|datum",),
}
SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "h": 3600, "hours": 3600, "days": 86_400}
SECONDS |= dict.fromkeys(("s", "sec", "secs", "seconds"), 1)
SECONDS |= dict.fromkeys(("min", "mins", "minutes"), 60)
_SERIAL_DAYS = (36_526, 73_051)  # the years 2000 to 2099, as spreadsheets number their days
_BRIEF = 0.004  # as days this is six minutes, and as seconds it is too short between samples
_ISO = "ISO8601"
_TIME_OF_DAY = r"(\d+ days?,? )?\d+:\d\d(:\d\d(\.\d+)?)?"


class Clock(NamedTuple):
    """How to turn the numbers back into times as the input writes them."""

    zero: float | pd.Timestamp | pd.Timedelta = 0.0
    spelling: str = _ISO
    unit: float = 1  # what one of the input's numbers has become

    @property
    def is_numeric(self) -> bool:
        return isinstance(self.zero, float)

    def tell(self, time: float) -> float | str:
        if self.is_numeric:
            return float(f"{self.zero + time / self.unit:.15g}")
        moment = self.zero + pd.Timedelta(round(time * 1e6), "us")
        if isinstance(moment, pd.Timedelta):
            return str(moment).removeprefix("0 days ")
        return moment.isoformat() if self.spelling == _ISO else moment.strftime(self.spelling)


def read_times(
    table: Table, found: Found, time_format: str | None
) -> tuple[np.ndarray, Clock, int]:
    """The role `t`, and its column. Numbers stay; anything else becomes seconds since the earliest.

    Times of day are joined to the role `date`. Rows without a time are dropped. `time_format` may
    also be a unit in `SECONDS`, which `in_seconds` then applies.
    """
    if "t" not in found and "date" in found:
        found["t"] = found.pop("date")
    column = pick(table, found, "t", "the time")
    has_unit = time_format in SECONDS
    time_format = None if has_unit else time_format
    if time_format is None and table.holds_numbers(column):
        times = table.numbers(column)
        if not ((times > 1.9e13) & (times < 2.1e13)).all():
            table.require(column, times, "number")
            times += _serial_days(table, found, times)
            if not has_unit:
                _check_serial_dates(table, column, times)
            return times, Clock(), column
        time_format = "%Y%m%d%H%M%S"
    codes, texts = table.labels(column) if time_format else _labels(table, column)
    if _mostly(texts, r"\d\d?:\d\d.*") and "date" in found:
        codes, texts = _with_dates(table, pick(table, found, "date", "the date"), codes, texts)
    if time_format is None and _mostly(texts, _TIME_OF_DAY):
        moments, spelling = _parse_durations(texts), _ISO
        _doubt_midnight(table, moments)
    else:
        moments, spelling = _parse_dates(texts, time_format, table.name(column))
    times = (moments - moments.min()).dt.total_seconds().to_numpy()[codes]
    table.require(column, times, "time that fits the others (see time_format)")
    return times, Clock(moments.min(), spelling), column


def in_seconds(times: np.ndarray, unit: float, zero: float) -> tuple[np.ndarray, Clock]:
    """Numbers of some unit as seconds since `zero`. A spreadsheet's days hold milliseconds."""
    seconds = (times - zero) * unit
    return seconds.round(3) if unit == SECONDS["days"] else seconds, Clock(zero, unit=unit)


def are_serial_days(times: np.ndarray) -> bool:
    return bool(_SERIAL_DAYS[0] < times.min() and times.max() < _SERIAL_DAYS[1])


def serial_doubt(table: Table, column: int, times: np.ndarray) -> str:
    return (
        f"{times.min():.15g} in {table.name(column)} may be a spreadsheet's date: say which it is "
        "with time_format='days' or time_format='s'."
    )


def _check_serial_dates(table: Table, column: int, times: np.ndarray) -> None:
    """Seconds since midnight look the same, but rarely have fine digits and never come so fast."""
    name, unit = split_unit(table.header[column]) if table.header else ("", None)
    if unit or not are_serial_days(times := times[table.kept]):
        return
    times = np.unique(times)
    is_fine = len(times) > 1 and abs(times - times.round(3)).max() > 1e-7
    if re.match("(base)?dat[eu]", name) or (is_fine and np.median(np.diff(times)) < _BRIEF):
        raise ValueError(serial_doubt(table, column, times))
    if is_fine and np.ptp(times) < 366:
        table.report.doubts.append(serial_doubt(table, column, times))


def _serial_days(table: Table, found: Found, times: np.ndarray) -> np.ndarray | int:
    """A spreadsheet's dates, where they stand beside its times of day, which are shares of 1."""
    if "date" not in found or not ((times >= 0) & (times < 1))[table.kept].all():
        return 0
    days = table.numbers(found["date"][0][0])
    return days if are_serial_days(days[table.kept]) else 0


def read_durations(table: Table, column: int) -> np.ndarray:
    """Numbers as they are, and h:mm:ss in seconds. Any other cell gives NaN."""
    if table.holds_numbers(column):
        return table.numbers(column)
    codes, texts = _labels(table, column)
    return _parse_durations(texts).dt.total_seconds().to_numpy()[codes]


def _labels(table: Table, column: int) -> tuple[np.ndarray, pd.Series]:
    """As `Table.labels`, with two spellings changed to those that pandas reads."""
    codes, texts = table.labels(column)
    for pattern, usual in ((r"(?<=:\d\d),(?=\d)", "."), (" UTC$", "+00:00")):
        if _some(texts).str.contains(pattern).any():
            texts = texts.str.replace(pattern, usual, regex=True)
    return codes, texts


def _with_dates(
    table: Table, column: int, codes: np.ndarray, hours: pd.Series
) -> tuple[np.ndarray, pd.Series]:
    day_codes, days = table.labels(column)
    codes, pairs = pd.factorize(day_codes * len(hours) + codes)
    day, hour = np.divmod(pairs, len(hours))
    return codes, pd.Series(days.str.removesuffix(" 00:00:00").array[day] + " " + hours.array[hour])


def _doubt_midnight(table: Table, moments: pd.Series) -> None:
    hours = np.sort(moments.dropna().dt.total_seconds()) / 3600
    if len(hours) > 1 and 0 < hours[0] + 24 - hours[-1] < min(1, np.diff(hours).max() / 10):
        table.report.doubts.append(
            "The times have no date and are read as one day, yet seem to pass midnight: add a "
            "column named date."
        )


def _some(texts: pd.Series) -> pd.Series:
    """A few dozen of the texts that hold a digit, from all over the column."""
    spread = texts[:: len(texts) // 40 + 1]
    return spread[spread.str.contains(r"\d")]


def _mostly(texts: pd.Series, pattern: str) -> bool:
    return bool(_some(texts).str.fullmatch(pattern).mean() > 0.5)


def _parse_durations(texts: pd.Series) -> pd.Series:
    texts = texts.where(texts.str.fullmatch(_TIME_OF_DAY))
    with_seconds = texts.where(texts.str.count(":") == 2, texts + ":00")
    return pd.to_timedelta(with_seconds, errors="coerce")


def _parse_dates(texts: pd.Series, time_format: str | None, name: str) -> tuple[pd.Series, str]:
    """Try each spelling that the texts suggest, and keep the one that reads the most."""
    texts = texts.where(texts.str.contains(r"\d"), "")  # pandas reads "now" and "today"
    spellings = [time_format] if time_format else _guess_spellings(_some(texts))
    readings = {
        spelling: pd.to_datetime(texts, format=spelling, errors="coerce", utc=True)
        for spelling in spellings
    }
    most = max((moments.count() for moments in readings.values()), default=0)
    if most == 0:
        raise ValueError(
            f"{name} holds {texts.max()!r:.40}, which is no time that is understood. Name another "
            "column in columns, or give the spelling, such as time_format='%d/%m/%Y %H:%M:%S'."
        )
    (spelling, moments), *rivals = (each for each in readings.items() if each[1].count() == most)
    for rival, others in rivals:
        reads_the_same = others.isna().equals(moments.isna())
        if reads_the_same and not (others - others.min()).equals(moments - moments.min()):
            raise ValueError(
                f"dates such as {texts[(others != moments) & moments.notna()].iloc[0]!r} in {name} "
                f"may have the day or the month first: say which with time_format={spelling!r} or "
                f"time_format={rival!r}."
            )
    zoned = _some(texts).str.contains(r":\d\d(?:\.\d+)? ?(?:Z|UTC|[+-]\d\d)").any()
    return moments if zoned else moments.dt.tz_localize(None), spelling


def _guess_spellings(texts: pd.Series) -> list[str]:
    if _mostly(texts, r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+ ?(?:Z|[+-][\d:]+)?)?"):
        return [_ISO]
    guesses = {_guess_spelling(text, day_first) for text in texts for day_first in (True, False)}
    unheard_of = re.compile(r"%Y.?%d|%m\.%d\.%[Yy]")
    return sorted(guess for guess in guesses if guess and not unheard_of.match(guess))


def _guess_spelling(text: str, day_first: bool) -> str | None:
    """pandas guesses only for texts with a date, a year of four digits and a 24-hour clock."""
    if twelve := re.fullmatch(r"(.*\d)( ?)[AP]M", text, re.IGNORECASE):
        guess = _guess_spelling(twelve[1], day_first)
        return guess and guess.replace("%H", "%I") + twelve[2] + "%p"
    if re.match(r"\d\d?:", text):
        return (_guess_spelling(f"2000-12-31 {text}", False) or "").removeprefix("%Y-%m-%d ")
    full, short_years = re.subn(r"^(\d\d?[-/.]\w{1,3}[-/.])(\d\d)\b", r"\g<1>20\2", text)
    with warnings.catch_warnings(action="ignore"):
        guess = guess_datetime_format(full, day_first)
    return guess.replace("%Y", "%y") if guess and short_years else guess
