"""Distances between points.

Many points are float32 columns, (axes, points), so that loops over them vectorise. A few, such as
the robots, are float64 rows, (points, axes). `axes` is a tuple whose length fixes the dimension.
"""

import math

import numpy as np

from coreset_gym.core.jit import inlined, kernel, scratch

Axes = tuple[int, ...]

BLOCK = 512  # points handled at a time, so that their running distances stay in the fastest cache


@inlined
def column_gap(axes: Axes, these: np.ndarray, i: int, those: np.ndarray, j: int) -> np.float32:
    """The squared distance between two columns."""
    total = np.float32(0)
    for axis in range(len(axes)):
        offset = these[axis, np.uintp(i)] - those[axis, np.uintp(j)]
        total += offset * offset
    return total


@inlined
def row_gap(axes: Axes, these: np.ndarray, i: int, those: np.ndarray, j: int) -> float:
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
def largest(gaps: np.ndarray) -> np.float32:
    """The largest of some non-negative float32 numbers, or 0. Their bits sort as they do."""
    top = np.int32(0)
    for i in range(len(gaps)):
        top = max(top, np.float32(gaps[i]).view(np.int32))
    return np.int32(top).view(np.float32)


@inlined
def upper_distance(gap: float) -> float:
    """A distance that is certainly no shorter than the one whose float32 square is `gap`."""
    return math.sqrt(np.float64(gap)) * (1 + 2e-6)


@kernel
def cover(
    axes: Axes, points: np.ndarray, present: np.ndarray, centres: np.ndarray, reach: float
) -> tuple[float, float]:
    """How far the worst present point (a column) is from its nearest centre (a row).

    Also the share of present points within `reach` of a centre, unless `reach` is negative.
    """
    centre = scratch((len(axes), 1), np.float32)
    gaps = scratch(BLOCK, np.float32)
    worst, n_present, n_missed = np.float32(0), 0, 0
    for start in range(0, len(present), BLOCK):
        size = min(BLOCK, len(present) - start)
        for i in range(size):
            gaps[i] = np.float32(np.inf) if present[np.uintp(start + i)] else np.float32(0)
        for j in range(len(centres)):
            for axis in range(len(axes)):
                centre[axis, 0] = centres[j, axis]
            for i in range(size):
                gaps[i] = min(gaps[i], column_gap(axes, points, start + i, centre, 0))
        worst = max(worst, largest(gaps[:size]))
        if reach >= 0:
            for i in range(size):
                n_present += present[np.uintp(start + i)]
                n_missed += gaps[i] > np.float32(reach * reach)
    return math.sqrt(np.float64(worst)), 1 - n_missed / max(n_present, 1)
