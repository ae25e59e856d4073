"""The units of time and length that a heading may state."""

SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600, "days": 86_400}
METRES = {"um": 1e-6, "mm": 1e-3, "cm": 0.01, "dm": 0.1, "m": 1, "km": 1000}
METRES |= {"in": 0.0254, "ft": 0.3048, "yd": 0.9144, "mi": 1609.344}
DEGREES = "deg"
DIGITS = {"hhmm": "%H%M", "hhmmss": "%H%M%S", "yyyymmdd": "%Y%m%d"}  # times without separators

_SPELLINGS = {
    "ns": "nsec nanosec nanosecond nano",
    "us": "μs usec microsec microsecond micro",
    "ms": "msec millisec millisecond milli",
    "s": "sec second sek sekunden",
    "min": "min minute minuten",
    "h": "hr hour std stunden",
    "days": "d day",
    "um": "μm micron micrometre micrometer",
    "mm": "millimetre millimeter",
    "cm": "centimetre centimeter",
    "dm": "decimetre decimeter",
    "m": "metre meter",
    "km": "kilometre kilometer",
    "in": "inch inches",
    "ft": "foot feet",
    "yd": "yard",
    "mi": "mile",
    "px": "pixel",
    DEGREES: "degree °",
    "h:mm": "hh:mm h:m",
    "mm:ss": "m:ss m:s min:sec min:s",
    "h:mm:ss": "hh:mm:ss",
    **dict.fromkeys(DIGITS, ""),
}
UNITS = {
    word + plural: unit
    for unit, words in _SPELLINGS.items()
    for word in words.split()
    for plural in ("", "s" * (len(word) > 1))
} | {unit: unit for unit in _SPELLINGS}
"""Each spelling, and the short name that it stands for."""


def is_time_unit(unit: str | None) -> bool:
    return unit in SECONDS or unit in ("h:mm", "mm:ss", "h:mm:ss")
