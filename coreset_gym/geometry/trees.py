"""Minimum spanning trees."""

import math

import numpy as np

from coreset_gym.compiler.jit import kernel, scratch
from coreset_gym.geometry.distances import Axes, row_square


@kernel
def spanning_tree(axes: Axes, nodes: np.ndarray, parent: np.ndarray) -> float:
    """Prim's tree over the first `len(parent) + 1` rows, rooted at the last of them.

    Fills `parent` and returns the length of the longest edge.
    """
    count = len(parent)
    outside = scratch(count, np.int64)
    squares = scratch(count, np.float64)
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
    return math.sqrt(longest)
