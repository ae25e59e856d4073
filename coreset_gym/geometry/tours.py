"""The shortest open path from a start through a set of stops."""

import numpy as np
from numpy.typing import ArrayLike

from coreset_gym.compiler.instructions import lowest_bit
from coreset_gym.compiler.jit import allocating_kernel, inlined, kernel, stage
from coreset_gym.geometry.long_tours import shorten_long
from coreset_gym.geometry.places import as_places, as_table, distance
from coreset_gym.geometry.tour_moves import leg, move_gain, move_stretch, reversal_pays, reverse

MAX_EXACT = 12  # Held-Karp's work doubles with each stop; longer paths get local search
MAX_THOROUGH = 200  # up to here the search tries every move, and beyond only those to near stops


def shortest_path(points: ArrayLike, distances: ArrayLike | None = None) -> np.ndarray:
    """An order in which to visit all points, starting at the first and ending anywhere.

    It is the shortest for up to `MAX_EXACT` points after the first, and a local optimum beyond.
    `distances`, an (n, n) matrix, takes the place of straight lines between the (n, 2) `points`.
    """
    places = as_places(points)
    path = np.arange(len(places), dtype=np.int32)
    if len(path):
        shorten(places, as_table(distances, len(places)), path, len(path) - 1)
    return path.astype(np.int64)


@kernel
def shorten(places: np.ndarray, table: np.ndarray, path: np.ndarray, n_new: int) -> None:
    """Reorder all of `path` but its first place. It is in good order up to its last `n_new`."""
    last = len(path) - 1
    if last <= MAX_EXACT:
        _held_karp(places, table, path)
    elif n_new == 1:
        _move_best(places, table, path, last, last)
    elif last > MAX_THOROUGH:
        shorten_long(places, table, path)
    else:
        _nearest_first(places, table, path)
        while _reverse_stretches(places, table, path) or _move_stretches(places, table, path):
            pass


@allocating_kernel
def _held_karp(places: np.ndarray, table: np.ndarray, path: np.ndarray) -> None:
    n = len(path) - 1
    stops, legs = np.empty(n, np.int32), np.empty((n, n))
    rest = np.empty((1 << n, n))  # [set, i]: the shortest way from stop i through the set
    for i in range(n):
        stops[i], rest[0, i] = path[i + 1], 0.0
        for j in range(n):
            legs[i, j] = leg(places, table, path, i + 1, j + 1)
    _fill_ways(legs, rest)
    ahead = (1 << n) - 1
    for step in range(n):
        here, best, least = places[path[step]], 0, np.inf
        for j in range(n):
            if ahead >> j & 1:
                length = distance(table, here, places[stops[j]]) + rest[ahead ^ 1 << j, j]
                if length < least:
                    best, least = j, length
        path[step + 1] = stops[best]
        ahead ^= 1 << best


@stage
def _fill_ways(legs: np.ndarray, rest: np.ndarray) -> None:
    """Only stops outside a set need their way through it. Two at a time share their look-ups."""
    one, everything = np.uint64(1), np.uint64(len(rest) - 1)
    for index in range(1, len(rest)):
        ahead = np.uint64(index)
        outside = everything ^ ahead
        while outside:
            i, outside = np.uint64(lowest_bit(outside)), outside & outside - one
            k = np.uint64(lowest_bit(outside)) if outside else i
            outside &= ~(one << k)
            inside, from_i, from_k = ahead, np.inf, np.inf
            while inside:
                j, inside = np.uint64(lowest_bit(inside)), inside & inside - one
                onward = rest[ahead ^ one << j, j]
                from_i, from_k = min(from_i, legs[j, i] + onward), min(from_k, legs[j, k] + onward)
            rest[ahead, i], rest[ahead, k] = from_i, from_k


@inlined
def _nearest_first(places: np.ndarray, table: np.ndarray, path: np.ndarray) -> None:
    for i in range(1, len(path)):
        best, least = i, np.inf
        for j in range(i, len(path)):
            length = leg(places, table, path, i - 1, j)
            if length < least:
                best, least = j, length
        path[i], path[best] = path[best], path[i]


@inlined
def _reverse_stretches(places: np.ndarray, table: np.ndarray, path: np.ndarray) -> bool:
    """One pass of 2-opt."""
    improved = False
    for i in range(1, len(path)):
        for j in range(i + 1, len(path)):
            if reversal_pays(places, table, path, i, j):
                reverse(path, i, j)
                improved = True
    return improved


@inlined
def _move_stretches(places: np.ndarray, table: np.ndarray, path: np.ndarray) -> bool:
    """One pass of Or-opt, over stretches of up to three stops."""
    improved = False
    for first in range(1, len(path)):
        for last in range(first, min(first + 3, len(path))):
            improved |= _move_best(places, table, path, first, last)
    return improved


@kernel
def _move_best(
    places: np.ndarray, table: np.ndarray, path: np.ndarray, first: int, last: int
) -> bool:
    """Move `path[first : last + 1]` to where it adds least, if that shortens the path."""
    best, most = -1, 0.0
    for i in range(len(path)):
        gain = move_gain(places, table, path, first, last, i)
        if gain > most:
            best, most = i, gain
    if best >= 0:
        move_stretch(path, first, last, best)
    return best >= 0
