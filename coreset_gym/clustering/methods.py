"""Clustering of places: all of them afresh, or one newcomer into the clusters that there are."""

from typing import NamedTuple

import numpy as np

from coreset_gym.clustering.linkage import link
from coreset_gym.clustering.means import split
from coreset_gym.clustering.metrics import EUCLIDEAN, MAX_POINTS, PATH, Cloud, measure_pairs
from coreset_gym.compiler.jit import allocating_kernel
from coreset_gym.core.batch import Record

KINDS = ("agglomerative", "kmeans", "kmeans_threshold")
AGGLOMERATIVE, KMEANS, KMEANS_THRESHOLD = range(3)
_TOO_MANY = f"This clustering holds every pair's distance, for at most {MAX_POINTS:,} points."


class Method(NamedTuple):
    kind: int
    linkage: int
    metric: int
    factor: float  # the threshold, over the mean distance of a pair
    n_clusters: int  # 0 leaves it to the threshold


@allocating_kernel
def recluster(
    places: np.ndarray, members: np.ndarray, table: np.ndarray, method: Method, stream: np.ndarray
) -> int:
    """Set the `cluster` of each member, of which there must be one. Returns a bound on labels."""
    n = len(members)
    metric = EUCLIDEAN if method.metric == PATH and len(table) == 0 else method.metric
    cloud = Cloud(np.empty(n), np.empty(n), np.empty(n, np.int32), table, metric)
    for i in range(n):
        place = places[members[i]]
        cloud.x[i], cloud.y[i], cloud.site[i] = place.x, place.y, place.site
    all_pairs = method.kind == AGGLOMERATIVE or metric != EUCLIDEAN
    if all_pairs and n > MAX_POINTS:
        raise ValueError(_TOO_MANY)
    distances, labels = np.empty((n if all_pairs else 1, n), np.float32), np.empty(n, np.int32)
    threshold = np.inf
    if all_pairs or method.kind == KMEANS_THRESHOLD:
        threshold = method.factor * measure_pairs(cloud, distances)
    if method.kind == AGGLOMERATIVE:
        count = link(distances, method.linkage, threshold, method.n_clusters, labels)
    else:
        count = min(method.n_clusters, n) if method.kind == KMEANS else 1
        most = count if method.kind == KMEANS else n
        while split(cloud, distances, count, stream, labels) > threshold and count < most:
            count += 1
    for i in range(n):
        places[members[i]].cluster = labels[i]
    return count


@allocating_kernel
def nearest_cluster(
    places: np.ndarray,
    members: np.ndarray,
    table: np.ndarray,
    newcomer: Record,
    n_labels: int,
    fill_vacant: bool,
) -> int:
    """The label with the nearest mean or, given a table, the shortest mean path to its members.

    With `fill_vacant`, a label that has no members comes first.
    """
    sums = np.empty((n_labels, 3))
    for label in range(n_labels):
        sums[label, 0] = sums[label, 1] = sums[label, 2] = 0.0
    for member in members:
        place = places[np.uint32(member)]
        own = sums[np.uint32(place.cluster)]
        own[2] += 1
        if len(table):
            own[0] += table[newcomer.site, place.site]
        else:
            own[0], own[1] = own[0] + (place.x - newcomer.x), own[1] + (place.y - newcomer.y)
    best, least = 0, np.inf
    for label in range(n_labels):
        if sums[label, 2] > 0:
            square = (sums[label, 0] ** 2 + sums[label, 1] ** 2) / sums[label, 2] ** 2
            if square < least:
                best, least = label, square
        elif fill_vacant:
            return label
    return best
