"""Which column plays which role: by its usual names, or as `columns=` says."""

import functools
import re
import unicodedata
from collections.abc import Mapping, Sequence

from coreset_gym.core.settings import suggest
from coreset_gym.readers.tables import Table

Columns = Mapping[str, str | int] | Sequence[str] | str | None
Found = dict[str, list[list[int]]]
"""For each role that some column may play: those columns, in groups, the best first."""
Names = Mapping[str, Sequence[str]]
"""For each role, patterns of its usual names in lower case without punctuation, the best first."""

_UNITS = "mm|cm|km|m|ft|px|ms|us|ns|s|secs?|seconds|mins?|minutes|h|hours|days|deg|degrees|utc"
_UNIT = re.compile(rf"\s*[(\[](?:in )?(.*)[)\]]$|(?:[\s_]in)?[\s_/]+({_UNITS})$")


@functools.lru_cache
def split_unit(name: str) -> tuple[str, str | None]:
    """`Pos X [cm]` gives `posx` and `cm`."""
    name = unicodedata.normalize("NFKC", name).strip().lower()
    unit = _UNIT.search(name)
    bare = name[: unit.start()] if unit else name
    return re.sub(r"[\W_]", "", bare), unit and (unit[1] or unit[2])


class Roles:
    """The roles of one kind of table. `order` is the meaning of a plain list of column names."""

    def __init__(self, names: Names, order: Sequence[str], columns: Columns) -> None:
        self._names = names
        if isinstance(columns, str):
            columns = columns.replace(",", " ").split()
        self._listed = [] if isinstance(columns, Mapping) else list(columns or ())
        self._order = order
        self._given = dict(columns) if isinstance(columns, Mapping) else {}

    def role_of(self, name: str) -> str | None:
        fitting = (role for role in self._names if self._rank(role, name) is not None)
        return name if name in self._names else next(fitting, None)

    def knows(self, name: str) -> bool:
        """Whether a cell is the name of a column that has a role."""
        chosen = (str(each).lower() for each in (*self._given.values(), *self._listed))
        is_word = name.lstrip("# ")[:1].isalpha()
        return is_word and (name.lower() in chosen or self.role_of(name) is not None)

    def candidates(self, table: Table) -> Found:
        given = self.given(table)
        found = {role: [[column]] for role, column in given.items()}
        free = [each for each in enumerate(table.header or ()) if each[0] not in given.values()]
        for role in self._names.keys() - given.keys():
            ranks = {column: self._rank(role, name) for column, name in free}
            levels = sorted({rank for rank in ranks.values() if rank is not None})
            if levels:
                found[role] = [[each for each in ranks if ranks[each] == rank] for rank in levels]
        return found

    def given(self, table: Table) -> dict[str, int]:
        """The columns that the user chose, by role."""
        chosen = {}
        for key, column in (self._given or self._from_list(table)).items():
            role = self.role_of(key)
            if role is None:
                raise ValueError(f"{key!r} in columns is not a role. {suggest(key, self._names)}")
            chosen[role] = _locate(table, column)
        if len(set(chosen.values())) < len(chosen):
            raise ValueError("columns gives one column two roles.")
        return chosen

    def _from_list(self, table: Table) -> Mapping[str, str | int]:
        """A list labels the columns from the left, unless it quotes the header."""
        quotes_header = set(self._listed) <= set(table.header or ())
        if not quotes_header:
            return {name: at for at, name in enumerate(self._listed) if self.role_of(name)}
        roles = [self.role_of(name) for name in self._listed]
        unused = (role for role in self._order if role not in roles)
        pairs = zip(roles, self._listed, strict=True)
        return {role or next(unused, name): name for role, name in pairs}

    def _rank(self, role: str, name: str) -> int | None:
        bare = split_unit(name)[0]
        patterns = enumerate(self._names[role])
        return next((rank for rank, pattern in patterns if re.fullmatch(pattern, bare)), None)


def _locate(table: Table, column: str | int) -> int:
    if isinstance(column, int):
        if not 0 <= column < table.width:
            raise ValueError(f"columns names column {column}, of columns 0 to {table.width - 1}.")
        return column
    header = table.header or []
    if not header:
        raise ValueError(f"it has no header, so give {column!r} in columns as a number from 0.")
    for spell in (str, str.lower, lambda name: split_unit(name)[0]):
        matches = [at for at, name in enumerate(header) if spell(name) == spell(column)]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise ValueError(f"columns {matches} are all named {column!r}: give one by number.")
    raise ValueError(f"it has no column {column!r}. {suggest(column, header)}")


def pick(table: Table, found: Found, role: str, meaning: str) -> int:
    """The one best column for a role, which goes into the report."""
    if role not in found:
        have = f"Its columns are {table.header!s:.600}" if table.header else "It has no header"
        example = '"name"' if table.header else "number"
        raise ValueError(
            f"no column is named like {meaning}. {have}: say which with "
            f"columns={{{role}={example}}}."
        )
    best, *others = found[role][0]
    if others:
        names = " or ".join(map(table.name, found[role][0]))
        raise ValueError(
            f"{meaning} may be {names}: say which with columns={{{role}={table.key(best)!r}}}."
        )
    table.report.columns[role] = table.key(best)
    return best


def unit_of(table: Table, column: int) -> str | None:
    return split_unit(table.header[column])[1] if table.header else None
