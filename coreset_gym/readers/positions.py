"""The flat map on which longitude and latitude become metres, and the way back."""

from typing import NamedTuple

import numpy as np
import pyproj

MAX_ERROR = 0.02  # in any distance on a flat map
_EARTH_DIAMETER = 2 * 6_371_000


class Projection(NamedTuple):
    """A stereographic map of WGS 84, in metres east and north of its centre."""

    lon: float
    lat: float
    scale: float = 1  # at the centre

    def to_metres(self, degrees: np.ndarray) -> np.ndarray:
        return np.column_stack(self._map()(degrees[:, 0], degrees[:, 1]))

    def to_degrees(self, metres: np.ndarray) -> np.ndarray:
        return np.column_stack(self._map()(metres[:, 0], metres[:, 1], inverse=True))

    def _map(self) -> pyproj.Proj:
        return pyproj.Proj(
            proj="stere", ellps="WGS84", lon_0=self.lon, lat_0=self.lat, k_0=self.scale
        )


def project(degrees: np.ndarray) -> tuple[np.ndarray, Projection]:
    """Metres on the map around these points. A wide one is shrunk, which halves its worst error."""
    known = ~np.isnan(degrees[:, 0])
    if not known.all():
        metres = np.full_like(degrees, np.nan)
        metres[known], projection = project(degrees[known])
        return metres, projection
    lon, lat = unbroken(degrees[:, 0]), degrees[:, 1]
    projection = Projection(*(round(float(each.min() + each.max()) / 2, 4) for each in (lon, lat)))
    metres = projection.to_metres(degrees)
    stretch = 1 + np.einsum("ij,ij->i", metres, metres).max() / _EARTH_DIAMETER**2
    if stretch <= 1 + MAX_ERROR:
        return metres, projection
    scale = round(2 / (1 + float(stretch)), 6)
    require_flat(1 - scale)
    return metres * scale, projection._replace(scale=scale)


def require_flat(error: float) -> None:
    if not error <= MAX_ERROR:
        raise ValueError(
            f"its positions cover so much of the globe that distances on a flat map would be over "
            f"{MAX_ERROR:.0%} wrong. Keep a region of up to 4,000 km across."
        )


def unbroken(lon: np.ndarray) -> np.ndarray:
    """Longitudes that do not jump at the date line."""
    return min((lon + 180) % 360 - 180, lon % 360, key=np.ptp) if np.ptp(lon) > 180 else lon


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
