"""Shortest paths on a grid, by SciPy."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree


def path_lengths(free, cells):
    """Between all pairs of some flat indices into `free`: 8-connected, and no corner is cut."""
    floor = np.argwhere(free)
    pairs = KDTree(floor).query_pairs(1.5, output_type="ndarray")
    (r, c), (s, d) = floor[pairs].transpose(1, 2, 0)
    legal = free[r, d] & free[s, c]
    graph = csr_array((np.hypot(r - s, c - d)[legal], pairs[legal].T), (len(floor),) * 2)
    nodes = np.searchsorted(np.flatnonzero(free), cells)
    return dijkstra(graph, directed=False, indices=nodes)[:, nodes]
