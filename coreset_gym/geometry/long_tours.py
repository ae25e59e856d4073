"""Local search on a long path, which tries only the moves that join a stop to a near one."""

import numpy as np

from coreset_gym.compiler.interrupts import allow_interrupt
from coreset_gym.compiler.jit import allocating_kernel, inlined, kernel, scratch
from coreset_gym.geometry.places import distance
from coreset_gym.geometry.tour_moves import move_gain, move_stretch, reversal_pays, reverse

_NEAR = 10
_STOPS_PER_INTERRUPT = 1_024


@allocating_kernel
def shorten_long(places: np.ndarray, table: np.ndarray, path: np.ndarray) -> None:
    """Go to the nearest stop each time, and improve that by 2-opt and Or-opt."""
    near = np.empty((len(places), _NEAR), np.int32)  # of each place on the path
    at, order = np.empty(len(places), np.int32), np.empty(len(path), np.int32)
    for i in range(len(path)):
        at[path[i]], order[i] = i, path[i]
    _find_near(places, order, near)
    _nearest_first(places, table, path, near, at)
    improved = True
    while improved:
        improved = False
        for i in range(1, len(path)):
            if i % _STOPS_PER_INTERRUPT == 0:
                allow_interrupt()
            for other in near[path[i]]:
                low, high = _improve(places, table, path, i, at[other])
                for j in range(low, high + 1):
                    at[path[j]], improved = j, True


@inlined
def _along(places: np.ndarray, place: int) -> float:
    """On a slanted axis, since rows and columns of stops are common."""
    return 0.8660254 * places[place].x + 0.5 * places[place].y


@kernel
def _find_near(places: np.ndarray, order: np.ndarray, near: np.ndarray) -> None:
    """In straight lines. From each stop a sweep goes outward until no nearer one can come."""
    _sort_along(places, order)
    squares = scratch(_NEAR, np.float64)
    for i in range(len(order)):
        here, own = places[order[i]], near[order[i]]
        for rank in range(_NEAR):
            squares[rank] = np.inf
        for step in (-1, 1):
            for j in range(i + step, len(order) if step > 0 else -1, step):
                if (_along(places, order[j]) - _along(places, order[i])) ** 2 >= squares[-1]:
                    break
                other, rank = places[order[j]], _NEAR
                square = (other.x - here.x) ** 2 + (other.y - here.y) ** 2
                while rank > 0 and square < squares[rank - 1]:
                    if rank < _NEAR:
                        squares[rank], own[rank] = squares[rank - 1], own[rank - 1]
                    rank -= 1
                if rank < _NEAR:
                    squares[rank], own[rank] = square, order[j]
        if i % _STOPS_PER_INTERRUPT == _STOPS_PER_INTERRUPT - 1:
            allow_interrupt()


@inlined
def _sort_along(places: np.ndarray, order: np.ndarray) -> None:
    """Shell's sort, which compiles in a fraction of the time of NumPy's."""
    stride = len(order)
    while stride > 1:
        stride = max(stride * 5 // 11, 1)
        for i in range(stride, len(order)):
            place, j = order[i], i
            while j >= stride and _along(places, order[j - stride]) > _along(places, place):
                order[j], j = order[j - stride], j - stride
            order[j] = place


@kernel
def _nearest_first(
    places: np.ndarray, table: np.ndarray, path: np.ndarray, near: np.ndarray, at: np.ndarray
) -> None:
    """All stops that are left are searched only where every near one has been visited."""
    for i in range(1, len(path)):
        best = _nearest_left(places, table, path[i - 1], near[path[i - 1]], at, i)
        if best < 0:
            best = _nearest_left(places, table, path[i - 1], path[i:], at, i)
        path[at[best]], at[path[i]] = path[i], at[best]
        path[i], at[best] = best, i
        if i % _STOPS_PER_INTERRUPT == 0:
            allow_interrupt()


@kernel
def _nearest_left(
    places: np.ndarray, table: np.ndarray, here: int, among: np.ndarray, at: np.ndarray, first: int
) -> int:
    best, least = -1, np.inf
    for place in among:
        way = distance(table, places[here], places[place])
        if way < least and at[place] >= first:
            best, least = place, way
    return best


@kernel
def _improve(
    places: np.ndarray, table: np.ndarray, path: np.ndarray, i: int, j: int
) -> tuple[int, int]:
    """Put the stop at i beside that at j, if it pays. Returns the positions that changed."""
    for side in range(2):
        first, last = min(i, j) + 1 - side, max(i, j) - side
        if 0 < first < last and reversal_pays(places, table, path, first, last):
            reverse(path, first, last)
            return first, last
        for size in range(3):
            first, last, behind = i - side * size, i + (1 - side) * size, j - side
            is_inside = first > 0 and last < len(path) and behind >= 0
            if is_inside and move_gain(places, table, path, first, last, behind) > 0:
                move_stretch(path, first, last, behind)
                return min(first, behind), max(last, behind)
    return 0, -1
