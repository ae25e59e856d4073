"""What a column holds, to judge by some of its cells."""

import enum
import functools
import re

from coreset_gym.readers.tables.numerals import NUMBER


class Kind(enum.Flag):
    NUMBER = enum.auto()
    SPAN = enum.auto()  # a duration or a time of day
    DATE = enum.auto()
    MOMENT = enum.auto()  # a date with a time
    POINT = enum.auto()  # in well-known text (WKT)
    WORDS = enum.auto()  # text without digits
    OTHER = enum.auto()
    EMPTY = enum.auto()


CLOCK_READING = (
    r"(?:(?P<days>-?\d+)(?: days?,? \+?|:(?=\d+:\d+:)|\.(?=\d\d:\d\d:)))?"
    r"(?P<hours>\d+):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d))?(?P<fraction>[.,]\d+)?"
    r"\s?(?P<half>[AaPp][Mm])?"
)
SPELT_SPAN = r"(?i)(?:[\d.]+ ?(?:d|days?|h|hrs?|hours?|m|min\w*|s|sec\w*|ms) ?)+|P[\dT][\d.DTHMS]+"
_DAY = r"\d{1,4}[-/. ]+(\d\d?|[a-z]{3,9})[-/., ]+\d{1,4}|[a-z]{3,9}\.? +\d\d?\b|\d{8}"
_PATTERNS = {
    Kind.NUMBER: NUMBER,
    Kind.POINT: r"(?i)(srid=\d+;)?point\b.*",
    Kind.SPAN: f"(?i){CLOCK_READING}|{SPELT_SPAN.removeprefix('(?i)')}",
    Kind.DATE: rf"(?i)(?=.*(19|20)\d\d)({_DAY})(,? \d{{4}})?([ T]00:00(:00(\.0+)?)?)?",
    Kind.MOMENT: rf"(?i)(\w+,? )?({_DAY}).*(\d:\d\d|T\d{{4}}).*",
    Kind.WORDS: r"\D*",
}


@functools.lru_cache(256)
def kind_of_texts(texts: tuple[str, ...]) -> Kind:
    """The kind of most of these cells, none of which is blank."""
    kinds = [
        next((kind for kind, form in _PATTERNS.items() if re.fullmatch(form, text)), Kind.OTHER)
        for text in texts
    ]
    if Kind.MOMENT in kinds:  # the others fell on midnight
        kinds = [Kind.MOMENT if kind is Kind.DATE else kind for kind in kinds]
    return max(Kind, key=kinds.count) if kinds else Kind.EMPTY
