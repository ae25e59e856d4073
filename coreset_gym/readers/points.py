"""Columns of positions: x and y, longitude and latitude, or points in well-known text (WKT)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from coreset_gym.readers.columns import Columns
from coreset_gym.readers.degrees import orders_as_degrees, refuse_hidden_degrees
from coreset_gym.readers.positions import Projection, project
from coreset_gym.readers.tables.kinds import Kind
from coreset_gym.readers.tables.table import NO_VALUE, Table
from coreset_gym.readers.tables.units import DEGREES, METRES

AXES = ("x", "y", "lon", "lat", "point")
_STOREY = 2.5  # heights that differ by more are on different floors


class Points(NamedTuple):
    values: np.ndarray  # (rows, 2), NaN where blank
    unit: str | None


def has_points(columns: Columns, prefix: str = "") -> bool:
    roles = [prefix + axis for axis in AXES]
    is_denied = any(columns.given.get(role, 0) is None for role in roles)
    return any(role in columns for role in roles) and not is_denied


def read_points(columns: Columns, prefix: str = "", like: Points | None = None) -> Points:
    """The point whose roles have this prefix. One that is `like` another may be blank."""
    table, axes = columns.table, _axes(columns, prefix)
    first = second = columns.pick(prefix + axes[0])
    in_degrees = axes[0] == "lon"
    if table.kind(first) is Kind.POINT:
        values, is_wgs84 = _well_known_points(table, first)
        seem_degrees = is_wgs84 or ("lon", "lat") in orders_as_degrees(values)
        in_degrees |= axes[0] == "point" and (like.unit == DEGREES if like else seem_degrees)
    else:
        second = columns.pick(prefix + axes[-1], like=first)
        values = np.column_stack([table.numbers(first), table.numbers(second)])
    for column, axis in zip((first, second), values.T, strict=True):
        table.require(column, axis, "number", or_blank=like is not None)
    units = table.unit(first) or table.unit(second), table.unit(second) or table.unit(first)
    if in_degrees or units == (DEGREES, DEGREES):
        _drop_off_the_globe(table, values, like)
        return Points(values, DEGREES)
    if units[0] == units[1]:
        return Points(values, units[0])
    if not METRES.keys() >= {*units}:
        raise ValueError(f"{table.name(first)} and {table.name(second)} have different units.")
    return Points(values * [METRES[str(unit)] for unit in units], "m")


def on_one_plane(
    columns: Columns,
    ends: Sequence[Points],
    *,
    in_metres: bool = False,
    are_lengths: bool = False,
    are_slow: bool = False,
) -> tuple[list[np.ndarray], Projection | None]:
    """In one unit: the file's own if it has just one, and otherwise metres.

    Positions without a unit may be degrees, unless they must be `in_metres` or `are_lengths`. Those
    that `are_slow` as lengths are the more suspect.
    """
    units, report = {end.unit for end in ends}, columns.table.report
    whole = np.concatenate([end.values for end in ends]) if ends[1:] else ends[0].values
    report.units["position"] = "m"
    if units == {DEGREES}:
        metres, projection = project(whole)
        report.units["position"] = (
            f"m east and north of longitude {projection.lon:.4f}, latitude {projection.lat:.4f}"
        )
        return np.split(metres, len(ends)), projection
    has_unit = not units.isdisjoint({"px", *METRES})
    if len(units) == 1 and not (has_unit or in_metres or are_lengths):
        refuse_hidden_degrees(columns, whole, are_slow)
    if len(units) == 1 and not (has_unit and in_metres):
        report.units["position"] = units.pop() or "as in the input"
        return [end.values for end in ends], None
    if not (units <= METRES.keys() or units == {"m", None}):
        named = " and ".join(sorted(unit or "no stated unit" for unit in units))
        raise ValueError(
            f"its positions have {named}, and cannot be brought to metres. In columns, give each "
            "one's name with its unit in brackets."
        )
    return [end.values * METRES[end.unit or "m"] for end in ends], None


def refuse_floors(columns: Columns) -> None:
    table, floors = columns.table, columns.candidates("floor")
    if any(heading.has("aisle|bay|rack|shelf|bin") for heading in table.headings):
        floors = [column for column in floors if not table.headings[column].has("level|z")]
    heights = [column for column in floors if table.headings[column].has("z")]
    levels = {text for c in floors if c not in heights for text in table.labels(c)[1].str.lower()}
    metres = [table.numbers(c) * METRES.get(table.unit(c) or "m", 1) for c in heights]
    if len(levels - {*NO_VALUE}) > 1 or (
        metres and np.nanmax(metres) - np.nanmin(metres) > _STOREY
    ):
        raise ValueError(
            f"its rows are on several floors, by {' and '.join(map(table.name, floors))}, and "
            "robots move on one. Keep the rows of one floor, or ignore the floors with "
            f"{columns.hint(floor='')}."
        )


def _axes(columns: Columns, prefix: str) -> tuple[str, ...]:
    """What the user chose, else a plain name before a loose one, else degrees before lengths."""
    choices = (("lon", "lat"), ("x", "y"), ("point",))

    def merit(axes: tuple[str, ...]) -> tuple[bool, bool, int]:
        roles = [prefix + axis for axis in axes]
        is_given = any(columns.given.get(role) is not None for role in roles)
        share = 2 * sum(role in columns for role in roles) // len(roles)
        return is_given, all(map(columns.is_named, roles)), share

    best = max(choices, key=merit)
    return best if any(merit(best)) else ("x", "y")


def _well_known_points(table: Table, column: int) -> tuple[np.ndarray, bool]:
    """And whether they say that they are in degrees."""
    codes, texts = table.labels(column)
    shapes = shapely.from_wkt(texts.str.replace(r"(?i)^srid=\d+;", "", regex=True), "ignore")
    shapes[shapely.is_empty(shapes)] = None
    points = np.column_stack([shapely.get_x(shapes), shapely.get_y(shapes)])
    return points[codes], bool(texts.str.upper().str.startswith("SRID=4326;").any())


def _drop_off_the_globe(table: Table, degrees: np.ndarray, like: Points | None) -> None:
    lon, lat = degrees.T
    off = (abs(lat) > 90) | (lon < -180) | (lon > 360)
    if off.mean() > 0.5:
        raise ValueError(
            "its longitudes and latitudes are out of range. If they are swapped, or are not "
            "degrees, give them in columns as lon and lat, or as x and y."
        )
    table.drop(off, "a longitude or latitude out of range")
    if (no_fix := (lon == 0) & (lat == 0)).any():
        others = degrees[table.kept & ~no_fix] if like is None else like.values[table.kept]
        if len(others) and not (abs(others).max(axis=1) < 1).any():
            table.drop(no_fix, "longitude and latitude 0, as a receiver without a fix reports")
