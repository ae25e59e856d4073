"""Dates, times of day and durations that are written as text."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from coreset_gym.readers.tables.kinds import CLOCK_READING, SPELT_SPAN

ISO = "ISO8601"
# A zone's winter and summer names are an hour apart, wherever else the same letters are used.
_ZONES = {
    "-10": "HST",
    "-09": "AKST",
    "-08": "PST AKDT",
    "-07": "MST PDT",
    "-06": "CST MDT",
    "-05": "EST CDT",
    "-04": "AST EDT",
    "-03": "ADT",
    "+00": "UTC GMT WET",
    "+01": "CET MEZ BST WEST",
    "+02": "EET CEST MESZ",
    "+03": "EEST MSK",
    "+08": "AWST HKT SGT",
    "+09": "JST KST",
    "+10": "AEST",
    "+11": "AEDT",
    "+12": "NZST",
    "+13": "NZDT",
}
_ZONED = r":\d\d(?:\.\d+)? ?(?:[AP]M)? ?(?:Z|UTC|[+-]\d\d)"
_OFFSETS = {name: f"{hours}:00" for hours, names in _ZONES.items() for name in names.split()}


def parse_spans(texts: pd.Series, minutes_first: bool) -> np.ndarray:
    """Seconds, or NaN. `minutes_first` reads 01:30 as minutes and seconds, as 01:30.5 always is."""
    parts = texts.str.extract(f"^(?:{CLOCK_READING})$")
    days, hours, minutes, seconds = (parts.iloc[:, at].astype(float) for at in range(4))
    fraction = ("0." + parts["fraction"].str[1:]).astype(float)
    half = parts["half"].str.upper().map({"AM": 0, "PM": 12})
    hours = hours.where(half.isna(), hours % 12 + half)
    short = (60 * hours + minutes) * np.where(minutes_first | fraction.notna(), 1, 60)
    clock = (3600 * hours + 60 * minutes + seconds).fillna(short)
    spelt = texts.where(texts.str.fullmatch(SPELT_SPAN)).dropna()
    spelt = pd.to_timedelta(spelt, errors="coerce").dt.total_seconds()
    return (86_400 * days.fillna(0) + clock + fraction.fillna(0)).fillna(spelt).to_numpy()


def parse_dates(
    texts: pd.Series, time_format: str | None, name: str, *, to_the_day: bool = False
) -> tuple[pd.Series, str]:
    """Try each spelling that the texts suggest, and keep the one that reads the most.

    Two spellings that agree on the time between all texts are as good, unless `to_the_day`.
    """
    example = texts.max()
    texts = texts.where(texts.str.contains(r"\d"), "")  # pandas reads "now" and "today"
    if not time_format or "%z" in time_format:
        texts = _with_offsets(texts)
    if not time_format and _some(texts).str.contains(r":\d\d,\d").any():
        texts = texts.str.replace(r"(:\d\d),(\d)", r"\1.\2", regex=True)
    if time_format and re.fullmatch("(%[YmdHMS])+", time_format):  # 855 stands for 0855
        texts = texts.str.zfill(len(time_format) + 2 * ("%Y" in time_format)).where(texts != "")
    spellings = [time_format] if time_format else _guess_spellings(_some(texts))
    readings = {
        spelling: pd.to_datetime(texts, format=spelling, errors="coerce", utc=True)
        for spelling in spellings
    }
    most = max((moments.count() for moments in readings.values()), default=0)
    if most == 0:
        raise ValueError(
            f"{name} holds {example!r:.40}, which is no time that is understood. Name another "
            "column in columns, or give the spelling as time_format, in the codes of strftime."
        )
    (spelling, moments), *rivals = (each for each in readings.items() if each[1].count() == most)
    for rival, others in rivals:
        shifts = (others - moments).dropna()
        if shifts.nunique() > 1 or (to_the_day and shifts.abs().max() > pd.Timedelta(0)):
            raise ValueError(
                f"dates such as {texts[shifts.abs().idxmax()]!r} in {name} may have the day or the "
                f"month first: say which with time_format={spelling!r} or time_format={rival!r}."
            )
    zoned = texts[moments.notna()].str.contains(_ZONED)
    if zoned.any() and not zoned.all():
        raise ValueError(
            f"{texts[zoned.idxmax()]!r} in {name} has a time zone, and {texts[zoned.idxmin()]!r} "
            "has none. Write all of them alike."
        )
    return moments if zoned.any() else moments.dt.tz_localize(None), spelling


def _with_offsets(texts: pd.Series) -> pd.Series:
    """A zone that is not listed does not matter, if it is the only one."""
    name = r":\d\d(?:[.,]\d+)?(?: ?[AP]M)? ([A-Z]{3,4})\b"
    if not _some(texts).str.count(name).any():
        return texts
    names = set(texts.str.extract(name)[0].dropna())
    for each in names:
        if each in _OFFSETS or len(names) == 1:
            texts = texts.str.replace(f" {each}", f" {_OFFSETS.get(each, '+00:00')}")
    return texts


def _some(texts: pd.Series) -> pd.Series:
    """A few dozen of the texts that hold a digit, from all over the column."""
    spread = texts[:: len(texts) // 40 + 1].dropna()
    return spread[spread.str.contains(r"\d")]


def _guess_spellings(texts: pd.Series) -> list[str]:
    if texts.str.fullmatch(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+ ?(?:Z|[+-][\d:]+)?)?").mean() > 0.5:
        return [ISO]
    guesses = {_guess_spelling(text, day_first) for text in texts for day_first in (True, False)}
    unheard_of = re.compile(r"%Y.?%d|%m\.%d\.%[Yy]")
    return sorted(guess for guess in guesses if guess and not unheard_of.match(guess))


def _guess_spelling(text: str, day_first: bool) -> str | None:
    """pandas guesses only for texts with a date, a year of four digits and a 24-hour clock."""
    if twelve := re.fullmatch(r"(.*\d)( ?)[AP]M( [+-][\d:]+)?", text, re.IGNORECASE):
        guess = _guess_spelling(twelve[1], day_first)
        return guess and guess.replace("%H", "%I") + twelve[2] + "%p" + " %z" * bool(twelve[3])
    if re.match(r"\d\d?:", text):
        return (_guess_spelling(f"2000-12-31 {text}", False) or "").removeprefix("%Y-%m-%d ")
    full, short_years = re.subn(r"^(\d\d?[-/.]\w{1,3}[-/.])(\d\d)\b", r"\g<1>20\2", text)
    with warnings.catch_warnings(action="ignore"):
        guess = guess_datetime_format(full, day_first)
    return guess.replace("%Y", "%y") if guess and short_years else guess
