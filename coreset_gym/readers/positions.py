"""Columns of positions. Longitude and latitude become metres on a local map."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyproj

from coreset_gym.readers.columns import Found, pick, unit_of
from coreset_gym.readers.tables import Table

_PLACE = "(pos|pose|position|location|loc|coord|center|centre|world|map|utm|vehicle|gps)"
NAMES = {
    "x": ("x", f"{_PLACE}x|x{_PLACE}|px|easting|east"),
    "y": ("y", f"{_PLACE}y|y{_PLACE}|py|northing|north"),
    "lon": (f"{_PLACE}?(lon|lng|long|longitude)",),
    "lat": (f"{_PLACE}?(lat|latitude)",),
}
_TRUE_RANGE = 900e3  # metres from the centre within which the map's scale is true to 0.5%
_MEANINGS = {"x": "x or the longitude", "y": "y", "lon": "the longitude", "lat": "the latitude"}


class Projection(NamedTuple):
    """A stereographic map of WGS 84, in metres east and north of its centre."""

    lon: float
    lat: float

    def to_metres(self, degrees: np.ndarray) -> np.ndarray:
        return np.column_stack(self._map()(degrees[:, 0], degrees[:, 1]))

    def to_degrees(self, metres: np.ndarray) -> np.ndarray:
        return np.column_stack(self._map()(metres[:, 0], metres[:, 1], inverse=True))

    def _map(self) -> pyproj.Proj:
        return pyproj.Proj(proj="stere", lon_0=self.lon, lat_0=self.lat, ellps="WGS84")


def corners_around(points: np.ndarray) -> np.ndarray:
    """The lowest and the highest corner. NumPy reduces single columns ten times faster."""
    return np.array([(axis.min(), axis.max()) for axis in points.T]).T


def own_coordinates(points: np.ndarray, projection: Projection | None) -> dict[str, np.ndarray]:
    """Rows of points as named columns, in the coordinates of the input."""
    columns = dict(zip("xyz", points.T, strict=False))
    if projection is None:
        return columns
    lon, lat = projection.to_degrees(points).T
    return {"lon": lon, "lat": lat} | {name: columns[name] for name in columns if name == "z"}


def choose_axes(found: Found, given: Mapping[str, int]) -> tuple[str, str]:
    """The roles that hold the position: degrees if there are any, unless the user chose x or y."""
    in_degrees = {"lon", "lat"} <= found.keys() or ("x" not in found and "lon" in found)
    return ("lon", "lat") if in_degrees and not {"x", "y"} & given.keys() else ("x", "y")


def read_points(table: Table, found: Found, axes: tuple[str, str], prefix: str = "") -> np.ndarray:
    """Rows of two coordinates. Those of roles with a prefix may be blank, and are then NaN."""
    columns = [
        pick(table, found, prefix + axis, prefix + axis if prefix else _MEANINGS[axis])
        for axis in axes
    ]
    points = np.column_stack([table.numbers(column) for column in columns])
    for column, values in zip(columns, points.T, strict=True):
        table.require(column, values, "number", or_blank=bool(prefix))
    units = {unit for column in columns if (unit := unit_of(table, column))}
    if axes[0] == "lon":
        _drop_off_the_globe(table, points)
    elif len(units) > 1:
        raise ValueError(f"{' and '.join(map(table.name, columns))} have different units.")
    elif not prefix:
        table.report.units["position"] = units.pop() if units else "as in the input"
        _doubt_degrees(table, points[table.kept], columns)
    return points


def centred_map(table: Table, degrees: np.ndarray) -> Projection:
    """The map around these points, which may lie on both sides of the date line."""
    lon, lat = degrees.T
    if np.ptp(lon) > 180:
        lon = min((lon + 180) % 360 - 180, lon % 360, key=np.ptp)
    middle = (round(float(each.min() + each.max()) / 2, 4) for each in (lon, lat))
    projection = Projection(*middle)
    corners = np.array([(x, y) for x in (lon.min(), lon.max()) for y in (lat.min(), lat.max())])
    reach = np.linalg.norm(projection.to_metres(corners), axis=1).max()
    if reach > _TRUE_RANGE:
        table.report.doubts.append(
            f"Positions lie up to {reach / 1e3:,.0f} km from their centre, so distances on a flat "
            "map can be more than 0.5% too long."
        )
    table.report.units["position"] = (
        f"m east and north of longitude {projection.lon:.4f}, latitude {projection.lat:.4f}"
    )
    return projection


def _drop_off_the_globe(table: Table, degrees: np.ndarray) -> None:
    lon, lat = degrees.T
    off = (abs(lat) > 90) | (lon < -180) | (lon > 360)
    if off.mean() > 0.5:
        raise ValueError(
            "its longitudes and latitudes are out of range. If they are swapped, or are not "
            "degrees, say so with columns={lon=..., lat=...} or columns={x=..., y=...}."
        )
    table.drop(off, "a longitude or latitude out of range")
    no_fix = (lon == 0) & (lat == 0)
    others = degrees[table.kept & ~no_fix] if no_fix.any() else degrees[:0]
    if len(others) and not (abs(others).max(axis=1) < 1).any():
        table.drop(no_fix, "longitude and latitude 0, as a receiver without a fix reports")


def _doubt_degrees(table: Table, points: np.ndarray, columns: list[int]) -> None:
    low, high = corners_around(points)
    on_globe = (np.maximum(-low, high) <= (180, 90)).all()
    if on_globe and 0 < (high - low).max() < min(1, abs(low).max() / 50):
        lon, lat = map(table.key, columns)
        table.report.doubts.append(
            "The positions are read as lengths, yet look like degrees. If they are, set "
            f"columns={{lon={lon!r}, lat={lat!r}}}."
        )
