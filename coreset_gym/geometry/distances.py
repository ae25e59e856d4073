"""Distances between points.

Many points are float32 columns, (axes, points), so that loops over them vectorise. A few, such as
the robots, are float64 rows, (points, axes). `axes` is a tuple whose length fixes the dimension.
"""

import math

import numpy as np

from coreset_gym.compiler.jit import inlined, scratch, stage

Axes = tuple[int, ...]

BLOCK = 512  # points handled at a time, so that their running distances stay in the fastest cache
INFINITE = np.float32(np.inf).view(np.int32)  # the `bits` of an infinite square


@inlined
def column_square(axes: Axes, these: np.ndarray, i: int, those: np.ndarray, j: int) -> np.float32:
    """The squared distance between two columns."""
    total = np.float32(0)
    for axis in range(len(axes)):
        offset = these[axis, np.uintp(i)] - those[axis, np.uintp(j)]
        total += offset * offset
    return total


@inlined
def row_square(axes: Axes, these: np.ndarray, i: int, those: np.ndarray, j: int) -> float:
    """The squared distance between two rows."""
    total = 0.0
    for axis in range(len(axes)):
        offset = these[np.uintp(i), axis] - those[np.uintp(j), axis]
        total += offset * offset
    return total


@inlined
def copy_rows(axes: Axes, source: np.ndarray, target: np.ndarray) -> None:
    """Copy all of `source` to the start of `target`."""
    for i in range(len(source)):
        for axis in range(len(axes)):
            target[i, axis] = source[i, axis]


@inlined
def bits(square: np.float32) -> np.int32:
    """Non-negative floats sort as their bits do, and integer minima vectorise far better."""
    return np.float32(square).view(np.int32)


@inlined
def from_bits(pattern: np.int32) -> np.float32:
    return np.int32(pattern).view(np.float32)


@inlined
def largest(squares: np.ndarray) -> np.float32:
    """The largest of some non-negative float32 numbers, or 0."""
    top = np.int32(0)
    for i in range(len(squares)):
        top = max(top, bits(squares[i]))
    return from_bits(top)


@inlined
def upper_distance(square: float | np.float32) -> float:
    """A distance that is certainly no shorter than the one whose float32 square is `square`."""
    return math.sqrt(np.float64(square)) * (1 + 2e-6)


@stage
def cover(
    axes: Axes, points: np.ndarray, present: np.ndarray, centres: np.ndarray, reach: float
) -> tuple[float, float]:
    """How far the worst present point (a column) is from its nearest centre (a row).

    Also the share of present points within `reach` of a centre, unless `reach` is negative.
    """
    columns = scratch((len(axes), len(centres)), np.float32)
    for j in range(len(centres)):
        for axis in range(len(axes)):
            columns[axis, j] = centres[j, axis]
    nearest, limit = scratch(BLOCK, np.int32), bits(np.float32(reach * reach))
    worst, n_present, n_missed = np.int32(0), 0, 0
    for start in range(0, len(present), BLOCK):
        size, top = min(BLOCK, len(present) - start), np.int32(0)
        j = _nearest_column(axes, points, start, columns) if start else 0
        for i in range(size):
            square = bits(column_square(axes, points, start + i, columns, j))
            nearest[i] = square * present[np.uintp(start + i)]
            top = max(top, nearest[i])
        # Where neighbours sit together, that one centre shows that most blocks do not matter.
        harmless = min(worst, limit) if reach >= 0 else worst
        for _ in range(len(centres) // 2 if top > harmless else 0):  # two a pass halve the stores
            one, top = j + 1 if j + 1 < len(centres) else 0, np.int32(0)
            j = one + 1 if one + 1 < len(centres) else 0
            for i in range(size):
                first = column_square(axes, points, start + i, columns, one)
                second = column_square(axes, points, start + i, columns, j)
                nearest[i] = min(nearest[i], bits(first), bits(second))
                top = max(top, nearest[i])
        worst = max(worst, top)
        for i in range(size if reach >= 0 else 0):
            n_present += present[np.uintp(start + i)]
            n_missed += int(nearest[i] > limit)
    return math.sqrt(np.float64(from_bits(worst))), 1 - n_missed / max(n_present, 1)


@inlined
def _nearest_column(axes: Axes, points: np.ndarray, i: int, columns: np.ndarray) -> int:
    nearest, least = 0, np.float32(np.inf)
    for j in range(columns.shape[1]):
        square = column_square(axes, points, i, columns, j)
        if square < least:
            nearest, least = j, square
    return nearest
