"""Minimum spanning trees."""

import math

import numpy as np

from coreset_gym.compiler.jit import inlined, merged, scratch, stage
from coreset_gym.geometry.distances import Axes, row_square

_FEW = 96  # nodes, below which entering a vectorised loop costs more than it saves


@merged
def spanning_tree(axes: Axes, nodes: np.ndarray, parent: np.ndarray) -> float:
    """Prim's tree over the first `len(parent) + 1` rows, rooted at the last of them.

    Fills `parent` and returns the length of the longest edge.
    """
    if len(parent) < _FEW:
        return math.sqrt(_prim(axes, nodes, parent))
    return math.sqrt(_prim_in_vectors(axes, nodes, parent))


@inlined
def _prim(axes: Axes, nodes: np.ndarray, parent: np.ndarray) -> float:
    count = len(parent)
    outside, squares = scratch(count, np.int64), scratch(count, np.float64)
    for node in range(count):
        outside[node], squares[node], parent[node] = node, np.inf, count
    newest, longest = count, 0.0
    for remaining in range(count, 0, -1):
        nearest = 0
        for i in range(remaining):
            square = row_square(axes, nodes, outside[i], nodes, newest)
            if square < squares[i]:
                parent[np.uintp(outside[i])] = newest
            squares[i] = min(squares[i], square)
            nearest = i if squares[i] < squares[nearest] else nearest
        newest, longest = outside[nearest], max(longest, squares[nearest])
        outside[nearest], squares[nearest] = outside[remaining - 1], squares[remaining - 1]
    return longest


@stage
def _prim_in_vectors(axes: Axes, nodes: np.ndarray, parent: np.ndarray) -> float:
    """The same tree. The nodes outside it lie side by side, and squares are kept as their bits."""
    count = len(parent)
    outside, nearest = scratch(count, np.int64), scratch(count, np.int64)
    squares, columns = scratch(count, np.int64), scratch((len(axes), count), np.float64)
    for node in range(count):
        outside[node], nearest[node], squares[node] = node, count, 2**63 - 1
        for axis in range(len(axes)):
            columns[axis, node] = nodes[node, axis]
    newest, longest = count, 0
    for last in range(count - 1, -1, -1):
        least, best = 2**63 - 1, last
        for i in range(last + 1):
            total = 0.0
            for axis in range(len(axes)):
                total += (columns[axis, i] - nodes[np.uintp(newest), axis]) ** 2
            square = np.float64(total).view(np.int64)
            nearest[i] = newest if square < squares[i] else nearest[i]
            squares[i] = min(squares[i], square)
            least = min(least, squares[i])
        for i in range(last + 1):
            best = min(best, i if squares[i] == least else last)
        newest, longest = outside[best], max(longest, least)
        parent[newest] = nearest[best]
        outside[best], nearest[best], squares[best] = outside[last], nearest[last], squares[last]
        for axis in range(len(axes)):
            columns[axis, best] = columns[axis, last]
    return np.int64(longest).view(np.float64)
