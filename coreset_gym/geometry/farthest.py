"""Gonzalez's farthest-first choice among points, which are columns.

`squares` holds each point's squared distance to the nearest of those chosen so far, in float32 or
float64, and `owners` (int32) says which that is. The length of `squares` is the number of points.
"""

import numpy as np

from coreset_gym.compiler.interrupts import pace_interrupts
from coreset_gym.compiler.jit import kernel, stage
from coreset_gym.geometry.distances import Axes, bits, column_square

_TAGS = np.int32(4095)  # among up to so many points, one pass mostly finds the farthest


@kernel
def farthest_first(
    axes: Axes, points: np.ndarray, chosen: np.ndarray, owners: np.ndarray, squares: np.ndarray
) -> tuple[int, float]:
    """Fill `chosen` on from its first entry, until no other point is left or it is full.

    Returns how many were chosen, and the largest square. `owners` gets places in `chosen`.
    """
    squares[:] = np.inf
    owners[: len(squares)] = 0
    count, point = 0, chosen[0]
    while count < len(chosen) and squares[point] > 0:
        pace_interrupts(count, len(squares) * len(axes))
        chosen[count] = point
        point = attract(axes, points, point, count, owners, squares)
        count += 1
    return count, np.float64(squares[point])


@stage
def attract(
    axes: Axes, points: np.ndarray, point: int, owner: int, owners: np.ndarray, squares: np.ndarray
) -> int:
    """Give `owner` the points to which `point` is the nearest yet. Returns the farthest after."""
    top = key = np.int32(0)
    for i in range(len(squares)):
        old, new = squares[i], column_square(axes, points, i, points, point)
        least = new if new < old else old
        owners[i], squares[i] = owner if new < old else owners[i], least
        top = max(top, bits(least))
        key = max(key, np.int32(np.int32(bits(least) | _TAGS) ^ np.int32(i)))
    guess = np.int64(~key & _TAGS)  # its number rode in the low bits, so it needs a check
    if len(squares) <= _TAGS and squares.itemsize == 4 and bits(squares[guess]) == top:
        return int(guess)
    return farthest(squares, top)


@stage
def farthest(squares: np.ndarray, top: np.int32) -> int:
    """The first of the points with the largest square, whose `bits` are `top`."""
    first, last = np.int32(2**31 - 1), np.int32(0)
    for i in range(len(squares)):  # unlike a search that stops, this vectorises
        is_top = bits(squares[i]) == top
        first = min(first, np.int32(i) if is_top else np.int32(2**31 - 1))
        last = max(last, np.int32(i) if is_top else np.int32(0))
    best = int(np.int64(min(first, last)))
    for i in range(best + 1, last + 1):  # float64 squares with equal `bits` may differ
        best = i if squares[np.uintp(i)] > squares[np.uintp(best)] else best
    return best
