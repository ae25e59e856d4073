"""A table of tasks is refused while an unused column looks like something that it lacks."""

import re

from coreset_gym.readers import points
from coreset_gym.readers.columns import Columns
from coreset_gym.readers.tables.kinds import Kind
from coreset_gym.readers.tables.vocabulary import (
    AFTERWARDS,
    ANY_TIME,
    PICKUP,
    SPAN,
    TIME_UNIT,
    TRAVEL,
)

_TRIP_END = "end|ended|stop|dropoff"
_NO_SERVICE = f"{TRAVEL}|trip|ride|age|delay|late|response|delivery|{AFTERWARDS}"


def lacks_times(columns: Columns) -> bool:
    """Whether no column could be the release, so that all tasks are there from the start."""
    if "t" in columns.given or "t" in columns or not columns.table.header:
        return columns.given.get("t", 0) is None
    kinds = [columns.table.kind(column) for column in columns.unclaimed()]
    return all(kind in Kind.WORDS | Kind.EMPTY for kind in kinds) and not columns.misfits("t")


def refuse_missing_roles(columns: Columns, has_drop_offs: bool) -> None:
    _refuse_rival_release(columns)
    if not has_drop_offs:
        _refuse_second_point(columns)
    if "service" not in columns.given:
        _refuse_unclear_service(columns, has_drop_offs)


def refuse_named_places(columns: Columns, role: str) -> None:
    name = columns.table.name(columns.ranked(role)[0][0])
    advice = f", or ignore it with {columns.hint(drop_place='')}" * (role == "drop_place")
    raise ValueError(f"{name} names places: give locations, a table of where they are{advice}.")


def refuse_work(columns: Columns) -> None:
    """For the scenarios whose tasks are bare positions."""
    table = columns.table
    roles = ["service", "drop_service"]
    roles += [f"drop_{axis}" for axis in points.AXES if points.has_points(columns, "drop_")]
    found = {role: column for role in roles if (column := columns.best(role)) is not None}
    if found := {role: column for role, column in found.items() if _counts(columns, column)}:
        raise ValueError(
            f"it has {' and '.join(map(table.name, found.values()))}, and this scenario's tasks "
            "are bare positions. Run it as TaskLog, which has service times and drop-offs, or "
            f"ignore those with {columns.hint(**dict.fromkeys(found, ''))}."
        )


def _counts(columns: Columns, column: int) -> bool:
    table = columns.table
    return table.kind(column) is not Kind.NUMBER or bool((abs(table.numbers(column)) > 0).any())


def _refuse_rival_release(columns: Columns) -> None:
    """Beside the moment of ordering, "time" may be a duration, and "arrival" a robot's."""
    table, column = columns.table, columns.used.get("t")
    if column is None or "t" in columns.given:
        return
    heading = table.headings[column]
    is_vague = table.kind(column) is Kind.NUMBER and not heading.without(f"time|{TIME_UNIT}")
    rivals = [
        each
        for each in columns.matching("t")
        if table.kind(each) is Kind.MOMENT and table.headings[each].has("created|order|date")
    ]
    if rivals and (is_vague or heading.has("arrival")):
        raise columns.ambiguity("t", [column, *rivals])


def _refuse_second_point(columns: Columns) -> None:
    table = columns.table
    if any(role.startswith("drop_") and column is None for role, column in columns.given.items()):
        return
    for axes in (("x", "y"), ("lon", "lat"), ("point",)):
        if ("place" in columns.used or axes[0] in columns.used) and (
            found := _points(columns, axes)
        ):
            roles = [f"drop_{axis}" for axis in axes]
            hints = (columns.hint(**dict(zip(roles, each, strict=True))) for each in found)
            raise ValueError(
                f"{' and '.join(map(table.name, found[0]))} may be a drop-off point. If so, set "
                f"{' or '.join(hints)}, and if tasks have none, {columns.hint(**{roles[0]: ''})}."
            )


def _points(columns: Columns, axes: tuple[str, ...]) -> list[tuple[int, ...]]:
    """Unused columns that may be a point: two of numbers whose names differ only by the axis."""
    table = columns.table
    free = [each for each in columns.unused() if not table.headings[each].has(f"{PICKUP}|task")]
    if axes == ("point",):
        return [(each,) for each in free if table.kind(each) is Kind.POINT]
    names = {table.name(c).lower(): c for c in free if table.kind(c) is Kind.NUMBER}
    first, second = ("x", "y") if "x" in axes else ("lo?ng|lon", "lat")
    return [
        (column, names[twin])
        for name, column in names.items()
        for axis in re.finditer(first, name)
        if (twin := name[: axis.start()] + second + name[axis.end() :]) in names
    ]


def _refuse_unclear_service(columns: Columns, has_drop_offs: bool) -> None:
    """A bare "duration" beside the time at which a trip ended is probably that trip's."""
    table, used = columns.table, columns.used.get("service")
    if used is None:
        rivals = [column for column in columns.unused() if _is_duration(columns, column)]
    else:
        ends = (each for each in columns.unused() if table.headings[each].has(_TRIP_END))
        is_bare = has_drop_offs and table.headings[used].words == ("duration",)
        rivals = [used] * (is_bare and any(table.kind(each) is Kind.MOMENT for each in ends))
    if rivals:
        hints = " or ".join(columns.hint(service=each) for each in rivals)
        raise ValueError(
            f"{' or '.join(map(table.name, rivals))} may be the service time. If so, set {hints}, "
            f"and if tasks take no time, {columns.hint(service='')}."
        )


def _is_duration(columns: Columns, column: int) -> bool:
    table, heading = columns.table, columns.table.headings[column]
    if heading.has(_NO_SERVICE) or table.kind(column) not in Kind.NUMBER | Kind.SPAN:
        return False
    is_another_time = column in columns.matching("t") and heading.has(ANY_TIME) and not heading.unit
    is_hour_of_day = not heading.words and not table.name(column).lower().endswith("s'")
    is_named = heading.has(SPAN) and not is_hour_of_day
    is_brief = all(re.fullmatch(r"0+:.*|[^:]*", text) for text in table.sample(column))
    is_span = table.is_duration(column) or (table.kind(column) is Kind.SPAN and is_brief)
    return is_span or (is_named and not is_another_time)
