"""Linear systems on a forest of springs, solved leaf by leaf in linear time.

Each node has a small symmetric matrix of its own, and each edge one that ties its two ends.
"""

from typing import NamedTuple

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel, scratch
from coreset_gym.geometry.distances import Axes

ROOT = -1


class Forest(NamedTuple):
    order: np.ndarray  # (nodes,) int32: each comes before its parent
    parent: np.ndarray  # (nodes,) int32, or ROOT
    edge: np.ndarray  # (nodes,) int32, the one to the parent


@kernel
def grow_forest(edges: np.ndarray, forest: Forest) -> None:
    """Take each edge between two of the nodes that closes no cycle."""
    n_nodes = len(forest.order)
    group, degree = scratch(n_nodes, np.int32), scratch(n_nodes, np.int32)
    for node in range(n_nodes):
        group[node], degree[node], forest.parent[node], forest.edge[node] = node, 0, 0, 0
    for index in range(len(edges)):
        one, other = edges[index].robot, edges[index].other
        if other < n_nodes and _find(group, one) != _find(group, other):
            group[_find(group, one)] = _find(group, other)
            _toggle(forest, degree, one, other, index, 1)
            _toggle(forest, degree, other, one, index, 1)
    count = 0
    for start in range(n_nodes):
        node = start
        while degree[node] == 1:  # the exclusive or of a leaf's neighbours is its parent
            degree[node], forest.order[count], count = -1, node, count + 1
            _toggle(forest, degree, forest.parent[node], node, forest.edge[node], -1)
            node = np.int64(forest.parent[node])  # type: ignore[assignment]
    for node in range(n_nodes):
        if degree[node] == 0:
            forest.parent[node], forest.order[count], count = ROOT, node, count + 1


@inlined
def _toggle(forest: Forest, degree: np.ndarray, node: int, other: int, edge: int, by: int) -> None:
    forest.parent[node] ^= other
    forest.edge[node] ^= edge
    degree[node] += by


@inlined
def _find(group: np.ndarray, node: int) -> int:
    at = np.int64(node)
    while group[at] != at:
        group[at] = group[group[at]]
        at = np.int64(group[at])
    return int(at)


@kernel
def solve_forest(
    axes: Axes, forest: Forest, own: np.ndarray, springs: np.ndarray, values: np.ndarray
) -> None:
    """Replace the forces in `values` by the shifts that balance them.

    `own` is per node, and `springs` per node for the edge to its parent. Both are used up.
    """
    d = len(axes)
    work = scratch((d, 2 * d + 1), np.float64)
    for node in forest.order:
        parent = forest.parent[node]
        for i in range(d):
            work[i, 2 * d] = values[node, i]
            for j in range(d):
                spring = springs[node, i, j] if parent != ROOT else 0.0
                work[i, j], work[i, d + j] = own[node, i, j] + spring, spring
        _eliminate(axes, work)
        for i in range(d if parent != ROOT else 0):
            for j in range(d):
                values[parent, i] += springs[node, i, j] * work[j, 2 * d]
                for m in range(d):  # in this form nothing cancels, however stiff the spring
                    own[parent, i, j] += own[node, i, m] * work[m, d + j]
        for i in range(d):
            values[node, i] = work[i, 2 * d]
            for j in range(d):
                springs[node, i, j] = work[i, d + j]
    for node in forest.order[::-1]:
        for i in range(d if forest.parent[node] != ROOT else 0):
            for j in range(d):
                values[node, i] += springs[node, i, j] * values[forest.parent[node], j]


@inlined
def _eliminate(axes: Axes, work: np.ndarray) -> None:
    """Gauss and Jordan's method. Every matrix here is at least the identity."""
    d = len(axes)
    for pivot in range(d):
        inverse = 1 / max(work[pivot, pivot], 0.5)
        for j in range(2 * d + 1):
            work[pivot, j] *= inverse
        for i in range(d):
            factor = work[i, pivot] if i != pivot else 0.0
            for j in range(2 * d + 1):
                work[i, j] -= factor * work[pivot, j]
