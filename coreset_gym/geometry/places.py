"""Places, and the one rule for the distance between two of them.

On a map each place stands on a site, and `table` holds the shortest paths between sites. On an open
plane the table is empty.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from coreset_gym.compiler.jit import inlined
from coreset_gym.core.batch import Record, shared
from coreset_gym.core.checks import MAX_COORDINATE, checked_points

PLACE = np.dtype((np.record, [("x", "f8"), ("y", "f8"), ("site", "i4"), ("cluster", "i4")]))


@inlined
def distance(table: np.ndarray, a: Record, b: Record) -> float:
    if len(table):
        return table[np.uint32(a.site), np.uint32(b.site)]
    return math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2)


def planar_points(values: ArrayLike, name: str = "points") -> np.ndarray:
    """A fresh (n, 2) float64 array of finite numbers."""
    return checked_points(values, name, 2).copy()


def as_places(points: ArrayLike) -> np.ndarray:
    """Points as places, each on the site of its own index."""
    checked = planar_points(points)
    places = np.zeros(len(checked), PLACE)
    places["x"], places["y"] = checked.T
    places["site"] = np.arange(len(places))
    return places


def positions(places: np.ndarray) -> np.ndarray:
    return np.stack([places["x"], places["y"]], axis=-1)


def as_table(distances: ArrayLike | None, n_points: int = 0) -> np.ndarray:
    """A user's matrix of distances as a table. None gives the open plane's."""
    if distances is None:
        return shared(np.empty((0, 0)), np.float64)
    table = shared(distances, np.float64)
    if table.shape != (n_points, n_points):
        raise ValueError(f"distances must have the shape {(n_points,) * 2}, not {table.shape}.")
    if not (((table >= 0) & (table <= MAX_COORDINATE)).all() and np.allclose(table, table.T)):
        raise ValueError(f"distances must be finite, symmetric, and from 0 to {MAX_COORDINATE:g}.")
    return shared((table + table.T) / 2, np.float64)
