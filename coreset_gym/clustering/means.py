"""k-means from k-means++ seeds. Where a metric has no mean, a cluster's centre is its medoid."""

import numpy as np

from coreset_gym.clustering.metrics import EUCLIDEAN, Cloud, allow_interrupt_after
from coreset_gym.compiler.interrupts import allow_interrupt
from coreset_gym.compiler.jit import allocating_kernel, inlined
from coreset_gym.core.streams import below, uniform

_RESTARTS = 10
_MAX_ROUNDS = 100
_LONG_ROUND = 20_000  # points times centres
_X, _Y, _MEDOID, _COUNT, _SCATTER = range(5)  # the columns of `centres`


@allocating_kernel
def split(
    cloud: Cloud, distances: np.ndarray, k: int, stream: np.ndarray, labels: np.ndarray
) -> float:
    """Label the points with the best of several runs. Returns the farthest from its centre.

    `distances` holds the distance of each pair, unless the metric is Euclidean.
    """
    n = len(labels)
    centres, trial, squares = np.empty((k, 5)), np.empty(n, np.int32), np.empty(n)
    least, radius = np.inf, 0.0
    for _ in range(_RESTARTS if k > 1 else 1):
        _seed(cloud, distances, centres, stream, trial, squares)
        inertia = np.inf
        for _ in range(_MAX_ROUNDS):
            _recentre(cloud, distances, centres, trial)
            before, inertia = inertia, _assign(cloud, distances, centres, trial, squares)
            if n * k > _LONG_ROUND:
                allow_interrupt()
            if inertia >= before:
                break
        if inertia < least:
            least, radius = inertia, 0.0
            for i in range(n):
                labels[i], radius = trial[i], max(radius, squares[i])
    return np.sqrt(radius)


@inlined
def _attract(
    cloud: Cloud,
    distances: np.ndarray,
    centres: np.ndarray,
    label: int,
    labels: np.ndarray,
    squares: np.ndarray,
) -> None:
    """Give one centre the points that are nearer to it than to their own."""
    x, y, medoid = centres[label, _X], centres[label, _Y], int(centres[label, _MEDOID])
    for i in range(len(labels)):
        if cloud.metric == EUCLIDEAN:
            square = (cloud.x[i] - x) ** 2 + (cloud.y[i] - y) ** 2
        else:
            square = np.float64(distances[medoid, i]) ** 2
        own = squares[i] if label else np.inf
        labels[i] = label if square < own else labels[i]
        squares[i] = min(square, own)
    allow_interrupt_after(label, len(labels))


@inlined
def _total(values: np.ndarray) -> float:
    total = 0.0
    for value in values:
        total += value
    return total


@inlined
def _seed(
    cloud: Cloud,
    distances: np.ndarray,
    centres: np.ndarray,
    stream: np.ndarray,
    labels: np.ndarray,
    squares: np.ndarray,
) -> None:
    pick = below(stream, len(labels))
    for label in range(len(centres)):
        centres[label, _X], centres[label, _Y] = cloud.x[pick], cloud.y[pick]
        centres[label, _MEDOID] = pick
        _attract(cloud, distances, centres, label, labels, squares)
        left, pick = uniform(stream) * _total(squares), 0
        while pick < len(labels) - 1 and left >= squares[pick]:
            left -= squares[pick]
            pick += 1


@inlined
def _assign(
    cloud: Cloud,
    distances: np.ndarray,
    centres: np.ndarray,
    labels: np.ndarray,
    squares: np.ndarray,
) -> float:
    for label in range(len(centres)):
        _attract(cloud, distances, centres, label, labels, squares)
    return _total(squares)


@inlined
def _recentre(cloud: Cloud, distances: np.ndarray, centres: np.ndarray, labels: np.ndarray) -> None:
    for label in range(len(centres)):
        centres[label, _COUNT], centres[label, _SCATTER] = 0, np.inf
    for i in range(len(labels)):
        centre = centres[labels[i]]
        if cloud.metric == EUCLIDEAN:
            centre[_COUNT] += 1  # a running mean is exact on coinciding points
            share = 1 / centre[_COUNT]
            centre[_X] += (cloud.x[i] - centre[_X]) * share
            centre[_Y] += (cloud.y[i] - centre[_Y]) * share
        else:
            scatter = 0.0
            for j in range(len(labels)):
                scatter += np.float64(distances[i, j]) ** 2 if labels[j] == labels[i] else 0.0
            if scatter < centre[_SCATTER]:
                centre[_MEDOID], centre[_SCATTER] = i, scatter
            allow_interrupt_after(i, len(labels))
