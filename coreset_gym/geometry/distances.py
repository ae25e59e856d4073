"""Distances between points.

Many points are float32 columns, (axes, points), so that loops over them vectorise. A few, such as
the robots, are float64 rows, (points, axes). `axes` is a tuple whose length fixes the dimension.
"""

import math

import numpy as np

from coreset_gym.compiler.jit import inlined

Axes = tuple[int, ...]

BLOCK = 512  # points handled at a time, so that their running distances stay in the fastest cache
INFINITE = np.float32(np.inf).view(np.int32)  # the `bits` of an infinite square


@inlined
def column_square(
    axes: Axes, these: np.ndarray, i: int | np.integer, those: np.ndarray, j: int | np.integer
) -> np.float32:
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
