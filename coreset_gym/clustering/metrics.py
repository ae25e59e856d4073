"""Distances between the points that are being clustered."""

import math
from typing import NamedTuple

import numpy as np

from coreset_gym.compiler.interrupts import allow_interrupt
from coreset_gym.compiler.jit import allocating_kernel, inlined, kernel

METRICS = ("path", "euclidean", "manhattan", "cosine")
PATH, EUCLIDEAN, MANHATTAN, COSINE = range(4)
MAX_POINTS = 20_000  # where every pair's distance is held: 1.6 GB
_WORK_PER_INTERRUPT = 1 << 20  # distances


class Cloud(NamedTuple):
    """The points side by side, so that loops over them vectorise."""

    x: np.ndarray  # (n,) float64
    y: np.ndarray  # (n,) float64
    site: np.ndarray  # (n,) int32
    table: np.ndarray  # (sites, sites), for PATH
    metric: int


@inlined
def allow_interrupt_after(n_passes: int, n_points: int) -> None:
    """Let Ctrl-C through now and then, in a loop that has passed over the points this often."""
    if (n_passes * n_points + n_points) % _WORK_PER_INTERRUPT < n_points:
        allow_interrupt()


@kernel
def measure_from(cloud: Cloud, i: int, distances: np.ndarray) -> None:
    """Write the distance from point i to every point."""
    x, y, x0, y0 = cloud.x, cloud.y, cloud.x[i], cloud.y[i]
    if cloud.metric == EUCLIDEAN:
        for j in range(len(distances)):
            distances[j] = math.sqrt(np.float32((x[j] - x0) ** 2 + (y[j] - y0) ** 2))
    elif cloud.metric == PATH:
        for j in range(len(distances)):
            distances[j] = cloud.table[cloud.site[i], cloud.site[j]]
    elif cloud.metric == MANHATTAN:
        for j in range(len(distances)):
            distances[j] = abs(x[j] - x0) + abs(y[j] - y0)
    else:
        for j in range(len(distances)):
            norms = math.sqrt((x[j] ** 2 + y[j] ** 2) * (x0**2 + y0**2))
            distances[j] = max(1 - (x[j] * x0 + y[j] * y0) / norms, 0.0) if norms > 0 else 1.0
        distances[i] = 0.0


@allocating_kernel
def measure_pairs(cloud: Cloud, distances: np.ndarray) -> float:
    """The mean distance over all pairs (thesis, Eq. 3.2).

    `distances` receives them all if it has a row per point. A single row is enough for the mean.
    """
    n = len(cloud.x)
    totals = np.empty(n)
    for j in range(n):
        totals[j] = 0.0
    for i in range(n):
        own = distances[min(i, len(distances) - 1)]
        measure_from(cloud, i, own)
        allow_interrupt_after(i, n)
        for j in range(n):
            totals[j] += own[j]
    total = 0.0
    for j in range(n):
        total += totals[j]
    return total / max(n * (n - 1), 1)
