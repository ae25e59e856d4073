"""Which column plays which role: by the words in its heading and what it holds, or as told."""

import contextlib
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from coreset_gym.core.settings import suggest
from coreset_gym.readers.formats import open_table
from coreset_gym.readers.tables.headings import Heading, parse_heading
from coreset_gym.readers.tables.kinds import Kind
from coreset_gym.readers.tables.table import Table
from coreset_gym.readers.tables.vocabulary import ANY_TIME, DATE, Role, Vocabulary

Choice = Mapping[str, str | int | None] | Sequence[str] | str | None
"""The setting `columns`. An empty name says that no column plays a role."""

OPTIONS = ("sheet", "decimal")  # keys of `columns` that are not roles


class Columns:
    """The columns of one table, and the roles that they have taken so far."""

    def __init__(self, table: Table, vocabulary: Vocabulary, choice: Mapping[str, Any]) -> None:
        self.table, self.vocabulary = table, vocabulary
        self.choice = {key: choice[key] for key in OPTIONS if key in choice}  # to repeat in hints
        self.given: dict[str, int | None] = {}
        self.assumed: dict[str, int] = {}  # what a table without a header is taken to hold
        self.used: dict[str, int] = {}
        for key, name in choice.items():
            if key in OPTIONS:
                continue
            role = role_of(vocabulary, key)
            if role is None:
                raise ValueError(f"{key!r} in columns is not a role. {suggest(key, vocabulary)}")
            self.choice[role] = name
            is_none = name in (None, "", "none") and not (name and name in (table.header or ()))
            self.given[role] = None if is_none else _locate(table, name)
        located = [column for column in self.given.values() if column is not None]
        if len(set(located)) < len(located):
            raise ValueError("columns gives one column two roles.")

    def __contains__(self, role: str) -> bool:
        return bool(self.ranked(role))

    def unused(self) -> list[int]:
        taken = {*self.used.values(), *self.given.values(), *self.assumed.values()}
        return [column for column in range(self.table.width) if column not in taken]

    def unclaimed(self) -> list[int]:
        """The unused columns whose headings fit no role."""
        claimed = {column for role in self.vocabulary for column in self.matching(role)}
        return [column for column in self.unused() if column not in claimed]

    def matching(self, role: str) -> list[int]:
        """The unused columns that fit a role, even one that is taken."""
        return [column for column in self.unused() if self._rank(self.vocabulary[role], column)]

    def is_named(self, role: str) -> bool:
        """Whether a column has one of the role's own names, with no unknown word."""
        headings = (self.table.headings[group[0]] for group in self.ranked(role))
        return any(_exact_rank(self.vocabulary[role], heading) for heading in headings)

    def is_settled(self, role: str) -> bool:
        """Whether a column has taken a role, or the user has given it one."""
        return (self.given | self.used).get(role) is not None

    def misfits(self, role: str) -> list[int]:
        """Columns with the right name and the wrong content, whose cells an error can then show."""
        headings, wanted = self.table.headings, self.vocabulary[role]
        named = [column for column in self.unused() if _exact_rank(wanted, headings[column])]
        return [] if role in self.given else named

    def is_partial(self, column: int) -> bool:
        """A date without its time, or the hour alone."""
        heading, kind = self.table.headings[column], self.table.kind(column)
        is_dated = kind is Kind.DATE or (heading.has(DATE) and kind is not Kind.MOMENT)
        is_coarse = not heading.words and heading.unit in ("h", "min", "days")
        return is_coarse or (is_dated and not heading.has(ANY_TIME))

    def best(self, role: str) -> int | None:
        """The first of the best columns for a role."""
        return next((group[0] for group in self.ranked(role)), None)

    def candidates(self, role: str) -> list[int]:
        return [column for group in self.ranked(role) for column in group]

    def ranked(self, role: str) -> list[list[int]]:
        """The columns that may play a role, in groups of equals, the best first."""
        if role in (settled := self.assumed | self.given | self.used):
            return [] if (column := settled[role]) is None else [[column]]
        if role not in self.vocabulary or not self.table.header:
            return []
        ranks = {
            column: (self.is_partial(column), *rank)
            for column in self.unused()
            if (rank := self._rank(self.vocabulary[role], column))
        }
        best_first = sorted(ranks, key=ranks.__getitem__)
        return [list(group) for _, group in itertools.groupby(best_first, ranks.get)]

    def pick(self, role: str, like: int | None = None) -> int:
        """The one best column for a role. Of several, that whose heading is most `like` another."""
        table, meaning = self.table, self.vocabulary[role].meaning
        groups = self.ranked(role) or [[column] for column in self.misfits(role)]
        if not groups:
            have = f"Its columns are {table.header!s:.600}" if table.header else "It has no header"
            raise ValueError(
                f"no column is named like {meaning}. {have}: give {role} in columns, by name or by "
                "its number from 0."
            )
        if like is not None:
            words = set(table.headings[like].words)
            twins = [c for g in groups for c in g if len(words ^ {*table.headings[c].words}) == 2]
            groups = [twins] if len(twins) == 1 else groups
        if len(groups[0]) > 1:
            raise self.ambiguity(role, groups[0])
        return self.use(role, groups[0][0])

    def use(self, role: str, column: int) -> int:
        self.used[role] = column
        return column

    def hint(self, without: Sequence[str] = (), /, **changes: int | str) -> str:
        """The whole setting `columns`, with some roles changed."""
        keys = {
            role: self.table.key(each) if isinstance(each, int) else each
            for role, each in changes.items()
        }
        whole = {k: v for k, v in (self.assumed | self.choice).items() if k not in without} | keys
        pairs = (f"{role}={'' if key is None else key!r}" for role, key in whole.items())
        return f"columns={{{', '.join(pairs)}}}"

    def hint_unit(self, role: str, column: int, unit: str) -> str:
        key = self.table.key(column)
        name = " ".join(self.table.headings[column].words) if self.table.unit(column) else key
        return self.hint(**{role: f"{key if isinstance(key, int) else name} ({unit})"})

    @contextlib.contextmanager
    def optional(self, role: str) -> Iterator[None]:
        """An error about a column that can be done without says how."""
        try:
            yield
        except ValueError as error:
            advice = f" To ignore that column, set {self.hint(**{role: ''})}."
            raise ValueError(f"{error}{advice * ('columns=' not in str(error))}") from None

    def ambiguity(self, role: str, rivals: Sequence[int]) -> ValueError:
        names = " or ".join(map(self.table.name, rivals))
        hints = " or ".join(self.hint(**{role: rival}) for rival in rivals)
        return ValueError(
            f"{self.vocabulary[role].meaning} may be {names}: say which with {hints}."
        )

    def _rank(self, role: Role, column: int) -> tuple[int, ...] | None:
        heading = self.table.headings[column]
        if rank := _exact_rank(role, heading):
            may_fit = self.table.kind(column) in role.holds | Kind.NUMBER | Kind.OTHER
            return (0, *rank) if may_fit else None
        if heading.has(role.never):
            return None
        for tier, name in enumerate(role.loose):
            if _has(heading, name) and self.table.kind(column) in role.holds:
                return 1, tier
        is_plain = role.under_any_name and self.table.kind(column) in role.under_any_name
        return (2,) if is_plain else None


@contextlib.contextmanager
def open_columns(
    source: Any, vocabulary: Vocabulary, order: Sequence[str], choice: Choice
) -> Iterator[Columns]:
    """A file, a DataFrame or an array. `order` is the meaning of a plain list of column names."""
    choice = choice.replace(",", " ").split() if isinstance(choice, str) else choice or {}
    named: dict[Any, Any] = dict(choice) if isinstance(choice, Mapping) else dict(enumerate(choice))
    quoted = {str(name).lower() for name in named.values()}

    def is_name(cell: str) -> bool:
        is_word = cell.lstrip("# ")[:1].isalpha() and len(cell) < 100
        return is_word and (cell.lower() in quoted or role_of(vocabulary, cell) is not None)

    with open_table(source, is_name, *map(named.get, OPTIONS)) as table:
        if not isinstance(choice, Mapping):
            named = _from_list(table, vocabulary, order, choice)
        columns = Columns(table, vocabulary, named)
        yield columns
        table.unload()
        in_order = sorted(columns.used.items(), key=lambda use: use[1])
        table.report.columns = {role: table.key(column) for role, column in in_order}
        left = (at for at in range(table.width) if at not in columns.used.values())
        shown = (at for at in left if not table.header or table.header[at])
        table.report.unused_columns = list(map(table.name, shown))


def role_of(vocabulary: Vocabulary, name: str) -> str | None:
    heading = parse_heading(name)
    fitting = (key for key, role in vocabulary.items() if _exact_rank(role, heading))
    return name if name in vocabulary else next(fitting, None)


def _exact_rank(role: Role, heading: Heading) -> tuple[int, bool] | None:
    """Which of a role's names a heading has, with no unknown word, and whether it says more."""
    for tier, name in enumerate(role.names):
        own = "|".join(name.split())
        if _has(heading, name) and not heading.without(f"{own}|{role.beside}"):
            return tier, bool(set(heading.words).difference(own.split("|")))
    return None


def _has(heading: Heading, name: str) -> bool:
    return all(map(heading.has, name.split()))


def _from_list(
    table: Table, vocabulary: Vocabulary, order: Sequence[str], names: Sequence[str]
) -> dict[Any, Any]:
    """A list labels the columns from the left, unless it quotes the header."""
    roles = [role_of(vocabulary, name) for name in names]
    if not set(names) <= set(table.header or ()):
        for column, name in enumerate(names[: table.width]):
            table.set_unit(column, parse_heading(name).unit or table.unit(column))
        return {role: column for column, role in enumerate(roles) if role}
    free = (role for role in order if role not in roles)
    return {role or next(free, name): name for role, name in zip(roles, names, strict=True)}


def _locate(table: Table, name: str | int) -> int:
    """A column by its number or name. A unit after the name is that column's."""
    if isinstance(name, int):
        if not 0 <= name < table.width:
            raise ValueError(f"columns names column {name}, of columns 0 to {table.width - 1}.")
        return name
    header, (words, unit) = table.header or [], parse_heading(name)
    for spell in (str, str.lower, lambda each: "".join(parse_heading(each).words)):
        if matches := [at for at, each in enumerate(header) if spell(each) == spell(name)]:
            break
    else:
        if len(words) != 1 or not words[0].isdecimal():
            advice = suggest(name, header) if header else "Without a header, give a number from 0."
            raise ValueError(f"it has no column {name!r}. {advice}")
        matches = [_locate(table, int(words[0]))]
    if len(matches) > 1:
        raise ValueError(f"columns {matches} are all named {name!r}: give one by number.")
    table.set_unit(matches[0], unit or table.unit(matches[0]))
    return matches[0]
