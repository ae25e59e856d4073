"""The compiled clusterers as functions from (n, 2) points to labels.

Labels count from 0 in order of first appearance. `distances`, an (n, n) matrix such as
`GridMap.distances(points)`, takes the place of `metric`.
"""

from collections.abc import Sequence
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from coreset_gym.clustering.linkage import AVERAGE, LINKAGES
from coreset_gym.clustering.methods import (
    AGGLOMERATIVE,
    KMEANS,
    KMEANS_THRESHOLD,
    Method,
    nearest_cluster,
    recluster,
)
from coreset_gym.clustering.metrics import METRICS, PATH
from coreset_gym.core.checks import require_count
from coreset_gym.core.settings import suggest
from coreset_gym.core.streams import checked_seed
from coreset_gym.geometry.places import as_places, as_table, planar_points


def agglomerative(
    points: ArrayLike,
    *,
    threshold_factor: float = 0.5,
    n_clusters: int | None = None,
    linkage: str = "average",
    metric: str = "euclidean",
    distances: ArrayLike | None = None,
) -> np.ndarray:
    """Merge clusters up to `threshold_factor` times the mean distance, or down to `n_clusters`.

    `linkage` is "average", "single" or "complete", and `metric` is "euclidean", "manhattan" or
    "cosine". An (n, n) matrix of `distances` takes the metric's place. Returns a label per point.
    """
    method = Method(
        AGGLOMERATIVE,
        _choice("linkage", linkage, LINKAGES),
        _choice("metric", metric, METRICS),
        _factor(threshold_factor),
        0 if n_clusters is None else _count(n_clusters),
    )
    return _label(points, method, distances, 0)


def kmeans(
    points: ArrayLike, n_clusters: int, *, distances: ArrayLike | None = None, seed: int = 0
) -> np.ndarray:
    """The best of ten runs of k-means, as a label for each of the (n, 2) `points`.

    Given an (n, n) matrix of `distances`, it is k-medoids. `seed` fixes the starts of the runs.
    """
    return _label(points, Method(KMEANS, AVERAGE, PATH, 0.0, _count(n_clusters)), distances, seed)


def kmeans_threshold(
    points: ArrayLike,
    *,
    threshold_factor: float = 0.5,
    distances: ArrayLike | None = None,
    seed: int = 0,
) -> np.ndarray:
    """`kmeans` with the first k that brings each point within the threshold of its centre.

    The threshold is `threshold_factor` times the mean distance between two points.
    """
    method = Method(KMEANS_THRESHOLD, AVERAGE, PATH, _factor(threshold_factor), 0)
    return _label(points, method, distances, seed)


def insert_greedily(
    points: ArrayLike, labels: ArrayLike, *, distances: ArrayLike | None = None
) -> np.ndarray:
    """Extend the labels of the first points to the rest, which join the nearest cluster in turn.

    That is the one with the nearest mean or, given `distances`, the least mean distance.
    """
    places = as_places(points)
    names, known = np.unique(np.ravel(labels), return_inverse=True)
    if not 0 < len(known) <= len(places):
        raise ValueError(f"Give from 1 to {len(places)} labels, not {len(known)}.")
    table, members = as_table(distances, len(places)), np.arange(len(places), dtype=np.int32)
    places["cluster"][: len(known)] = known
    for i in range(len(known), len(places)):
        label = nearest_cluster(places, members[:i], table, places[i], len(names), False)
        places["cluster"][i] = label
    return names[places["cluster"]]


def _label(points: ArrayLike, method: Method, distances: ArrayLike | None, seed: int) -> np.ndarray:
    n = len(planar_points(points))
    if n == 0:
        return np.empty(0, np.int64)
    if distances is not None:
        method = method._replace(metric=PATH)
    places, stream = as_places(points), np.array([checked_seed(seed)], np.uint64)
    recluster(places, np.arange(n, dtype=np.int32), as_table(distances, n), method, stream)
    _, first, labels = np.unique(places["cluster"], return_index=True, return_inverse=True)
    return first.argsort().argsort()[labels]


def _choice(name: str, value: str, choices: Sequence[str]) -> int:
    if value not in choices:
        raise ValueError(f"There is no {name} {value!r}. {suggest(str(value), choices)}")
    return choices.index(value)


def _factor(value: float) -> float:
    if not isinstance(value, Real) or not 0 < value < np.inf:
        raise ValueError(f"threshold_factor must be a positive number, not {value!r}.")
    return float(value)


def _count(value: int) -> int:
    require_count("n_clusters", value)
    return int(value)
