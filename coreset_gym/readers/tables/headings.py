"""A column's heading as words and a unit: `dropoffX [mm]` is dropoff and x, in millimetres."""

import functools
import re
import unicodedata
from typing import NamedTuple

from coreset_gym.readers.tables.units import UNITS, is_time_unit
from coreset_gym.readers.tables.vocabulary import TIME_UNIT, WORDS

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_BRACKET = re.compile(r"[(\[](?:in )?([^(\[]*)[)\]]\W*$")
_ENDING = re.compile(
    r"(.{3,}?)(datetime|timestamp|time|date|duration|zeit|datum|dauer|latitude|longitude)"
)
_ONLY_IN_BRACKETS = {"in", "d", "day", "std"}  # elsewhere these are ordinary words


class Heading(NamedTuple):
    words: tuple[str, ...] = ()
    unit: str | None = None  # a short name from `UNITS`, or whatever else stood in brackets

    @property
    def terms(self) -> set[str]:
        """What a role's names are compared with."""
        return {*self.words, *[TIME_UNIT] * is_time_unit(self.unit)}

    def has(self, group: str) -> bool:
        """Whether one of the words in a group such as "drop|dest" is here."""
        return not self.terms.isdisjoint(group.split("|"))

    def without(self, group: str) -> set[str]:
        return self.terms.difference(group.split("|"))


@functools.lru_cache(4096)
def parse_heading(name: str) -> Heading:
    name = unicodedata.normalize("NFKC", name).strip()
    if bracket := _BRACKET.search(name):
        inside = bracket[1].strip(" .").lower()
        if inside in UNITS or not WORDS.issuperset(_words(inside)):
            return Heading(tuple(_words(name[: bracket.start()])), UNITS.get(inside, inside))
    words = _words(name)
    for at, word in reversed(list(enumerate(words))):
        may_be_unit = (at == len(words) - 1 or len(word) > 3) and word not in _ONLY_IN_BRACKETS
        if may_be_unit and word in UNITS and (len(words) > 1 or len(word) > 2):
            before = words[: at - 1] if words[at - 1 : at] == ["in"] else words[:at]
            return Heading((*before, *words[at + 1 :]), UNITS[word])
    return Heading(tuple(words))


def _words(name: str) -> list[str]:
    words = re.findall(r"[^\W\d_]+|\d+", _HUMP.sub(" ", name).lower())
    return [part for word in words for part in _known_parts(word) or _by_ending(word)]


def _known_parts(word: str, most: int = 3) -> list[str]:
    """`starttime` is two words. Of the single letters, only x and y are split off."""
    if word in WORDS or word in UNITS:
        return [word]
    for cut in range(len(word) - 1, 0, -1) if most > 1 and len(word) > 3 else ():
        parts = [word[:cut], *_known_parts(word[cut:], most - 1)]
        if parts[0] in WORDS and parts[1:] and all(part[1:] or part in "xy" for part in parts):
            return parts
    return []


def _by_ending(word: str) -> list[str]:
    match = _ENDING.fullmatch(word)
    return list(match.groups()) if match else [word]
