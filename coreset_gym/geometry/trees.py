"""Minimum spanning trees."""

import math

import numpy as np

from coreset_gym.compiler.jit import kernel, scratch
from coreset_gym.geometry.distances import Axes, row_gap


@kernel
def spanning_tree(axes: Axes, nodes: np.ndarray, parent: np.ndarray) -> float:
    """Prim's tree over the first `len(parent) + 1` rows, rooted at the last of them.

    Fills `parent` and returns the length of the longest edge.
    """
    count = len(parent)
    outside = scratch(count, np.int64)
    gaps = scratch(count, np.float64)
    for node in range(count):
        outside[node], gaps[node], parent[node] = node, np.inf, count
    newest, longest = count, 0.0
    for remaining in range(count, 0, -1):
        nearest = 0
        for i in range(remaining):
            gap = row_gap(axes, nodes, outside[i], nodes, newest)
            if gap < gaps[i]:
                parent[np.uintp(outside[i])] = newest
            gaps[i] = min(gaps[i], gap)
            nearest = i if gaps[i] < gaps[nearest] else nearest
        newest, longest = outside[nearest], max(longest, gaps[nearest])
        outside[nearest], gaps[nearest] = outside[remaining - 1], gaps[remaining - 1]
    return math.sqrt(longest)
