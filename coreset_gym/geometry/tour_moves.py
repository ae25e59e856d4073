"""The moves of 2-opt and Or-opt on an open path. `i` and `j` are positions in it."""

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel
from coreset_gym.geometry.places import distance

_GAIN = 1 - 1e-12  # a move must beat rounding, or the search could cycle


@inlined
def leg(places: np.ndarray, table: np.ndarray, path: np.ndarray, i: int, j: int) -> float:
    """Past the path's end, nothing is left to travel."""
    return distance(table, places[path[i]], places[path[j]]) if j < len(path) else 0.0


@kernel
def reversal_pays(places: np.ndarray, table: np.ndarray, path: np.ndarray, i: int, j: int) -> bool:
    old = leg(places, table, path, i - 1, i) + leg(places, table, path, j, j + 1)
    new = leg(places, table, path, i - 1, j) + leg(places, table, path, i, j + 1)
    return new < old * _GAIN


@kernel
def reverse(path: np.ndarray, first: int, last: int) -> None:
    while first < last:
        path[first], path[last] = path[last], path[first]
        first, last = first + 1, last - 1


@inlined
def move_gain(
    places: np.ndarray, table: np.ndarray, path: np.ndarray, first: int, last: int, i: int
) -> float:
    """What it saves to move `path[first : last + 1]` behind position i."""
    if first - 1 <= i <= last:
        return 0.0
    cut = leg(places, table, path, first - 1, first) + leg(places, table, path, last, last + 1)
    old = cut + leg(places, table, path, i, i + 1)
    new = leg(places, table, path, i, first) + leg(places, table, path, last, i + 1)
    return old * _GAIN - new - leg(places, table, path, first - 1, last + 1)


@inlined
def move_stretch(path: np.ndarray, first: int, last: int, i: int) -> None:
    low, middle, high = (i + 1, first, last) if i < first else (first, last + 1, i)
    reverse(path, low, middle - 1)
    reverse(path, middle, high)
    reverse(path, low, high)
