"""Agglomerative clustering by the nearest-neighbour chain, in quadratic time."""

import numpy as np

from coreset_gym.clustering.metrics import allow_interrupt_after
from coreset_gym.compiler.jit import allocating_kernel, inlined, kernel

LINKAGES = ("average", "single", "complete")
AVERAGE, SINGLE, COMPLETE = range(3)


@allocating_kernel
def link(
    distances: np.ndarray, linkage: int, threshold: float, n_clusters: int, labels: np.ndarray
) -> int:
    """Label the points, and count the clusters. `distances`, the distance of each pair, is used up.

    The tree is cut into `n_clusters`, or at `threshold` if that is 0.
    """
    n = len(distances)
    # A cluster is named after its lowest point. Point i's ended by joining `parent[i]` < i.
    parent, height, ended = np.empty(n, np.int32), np.empty(n), np.empty(n - 1, np.int32)
    _build_tree(distances, linkage, parent, height, ended)
    for _ in range(min(n_clusters, n) - 1):
        top = ended[0]
        for point in ended:
            if height[point] >= height[top]:
                top = point
        parent[top], height[top] = -1, -1.0
    count = 0
    for i in range(n):
        if parent[i] < 0 or (n_clusters == 0 and height[i] > threshold):
            labels[i] = count
            count += 1
        else:
            labels[i] = labels[parent[i]]
    return count


@allocating_kernel
def _build_tree(
    distances: np.ndarray, linkage: int, parent: np.ndarray, height: np.ndarray, ended: np.ndarray
) -> None:
    n = len(distances)
    chain, size = np.empty(n, np.int32), np.empty(n, np.int32)
    gone = np.empty(n, np.float32)  # infinite for a cluster that has ended, else 0
    for i in range(n):
        distances[i, i], parent[i], height[i], size[i], gone[i] = np.inf, -1, 0.0, 1, 0.0
    depth = 0
    for merge in range(n - 1):
        depth = _extend_chain(distances, gone, chain, depth) - 2
        a, b = min(chain[depth], chain[depth + 1]), max(chain[depth], chain[depth + 1])
        height[a] = height[b] = max(distances[a, b], height[a], height[b])
        parent[b], ended[merge], gone[b] = a, b, np.inf
        _combine(distances[a], distances[b], linkage, np.float32(size[b] / (size[a] + size[b])))
        size[a] += size[b]
        distances[a, a] = np.inf
        for i in range(n):
            distances[i, a] = distances[a, i]
        allow_interrupt_after(merge, n)


@kernel
def _extend_chain(distances: np.ndarray, gone: np.ndarray, chain: np.ndarray, depth: int) -> int:
    """Follow nearest neighbours until the last two are each other's. Returns the new depth."""
    if depth == 0:
        chain[0], depth = 0, 1
    while True:
        own, least = distances[chain[depth - 1]], np.float32(np.inf)
        for i in range(len(own)):
            least = min(least, own[i] + gone[i])
        if depth > 1 and own[chain[depth - 2]] <= least:
            return depth
        nearest = np.int32(len(own))
        for i in range(len(own)):
            nearest = min(nearest, np.int32(i if own[i] + gone[i] == least else len(own)))
        chain[depth] = nearest
        depth += 1


@inlined
def _combine(kept: np.ndarray, other: np.ndarray, linkage: int, share: np.float32) -> None:
    """The Lance-Williams update. `share` is the other cluster's part of the union."""
    for i in range(len(kept)):
        low, high = min(kept[i], other[i]), max(kept[i], other[i])
        mean = (np.float32(1) - share) * kept[i] + share * other[i]
        # Rounding must not take the mean below both, or the chain could meet itself.
        kept[i] = max(mean, low) if linkage == AVERAGE else low if linkage == SINGLE else high
