"""What a log says of its tasks besides when and where: service times, loads and priorities."""

import difflib
import unicodedata
from collections.abc import Mapping

import numpy as np

from coreset_gym.readers.columns import Columns
from coreset_gym.readers.tables.kinds import Kind
from coreset_gym.readers.times.clocks import read_spans, seconds_in_unit

_LONG_SERVICE = 4 * 3600


def read_terms(columns: Columns, priorities: Mapping[str, float] | None) -> dict[str, np.ndarray]:
    """A value for each row, by the roles that the log has."""
    roles = ("drop_service", "service")
    terms = {role: _read_service(columns, role) for role in roles if role in columns}
    if "load" in columns:
        terms["load"] = _read_amount(columns, "load", blank=0)
    if priorities:
        terms["priority"] = _weigh_words(columns, priorities)
    elif (column := columns.best("priority")) is not None:
        if columns.table.kind(column) is Kind.NUMBER:
            terms["priority"] = _read_amount(columns, "priority", blank=1)
        else:
            note = f"The words in {columns.table.name(column)} count once priorities is set."
            columns.table.report.notes.append(note)
    return terms


def _read_service(columns: Columns, role: str) -> np.ndarray:
    """Numbers with no unit of their own have the unit in the releases' heading."""
    table, column = columns.table, columns.pick(role)
    if table.kind(column) is Kind.NUMBER:
        unit = seconds_in_unit(table, column)
        shared = seconds_in_unit(table, columns.used["t"]) if "t" in columns.used else None
        seconds = table.numbers(column) * (unit or shared or 1)
    else:
        seconds = read_spans(columns, role, column)
        is_told = role in columns.given or table.is_duration(column)
        if not is_told and np.fmin.reduce(seconds) > _LONG_SERVICE:
            raise ValueError(
                f"{table.name(column)} may hold times of day. If so, set "
                f"{columns.hint(**{role: ''})}, and for durations {columns.hint(**{role: column})}."
            )
    table.require(column, seconds, "duration", or_blank=True)
    table.drop(seconds < 0, f"a negative time in {table.name(column)}")
    return np.nan_to_num(seconds)


def _read_amount(columns: Columns, role: str, blank: float) -> np.ndarray:
    table, column = columns.table, columns.pick(role)
    values = table.numbers(column)
    with columns.optional(role):
        table.require(column, values, "number", or_blank=True)
        table.refuse(values < 0, f"a negative {role} in {table.name(column)}")
    return np.nan_to_num(values, nan=blank)


def _weigh_words(columns: Columns, weights: Mapping[str, float]) -> np.ndarray:
    """A word that `weights` does not list weighs 1."""
    codes, texts = columns.table.labels(columns.pick("priority"))
    given = {_keyword(str(word)): weight for word, weight in weights.items()}
    words = texts.map(_keyword)
    unlisted = sorted({*words} - given.keys() - {""})
    for word in given.keys() - {*words}:
        if close := difflib.get_close_matches(word, unlisted, 1, 0.7):
            raise ValueError(f"no row has the priority {word!r}. Did you mean {close[0]!r}?")
    if unlisted:
        columns.table.report.notes.append(f"These priorities weigh 1: {', '.join(unlisted[:12])}.")
    return words.map(given).fillna(1).to_numpy(float)[codes]


def _keyword(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().strip(" .!")
