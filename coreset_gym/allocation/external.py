"""A scikit-learn clusterer as the compressor. The compiled step pauses for it."""

import copy
from typing import Any

import numpy as np

from coreset_gym.allocation.state import State
from coreset_gym.core.streams import COMPRESSOR, below
from coreset_gym.geometry.places import positions


def cluster_externally(world: State, clusterer: Any) -> None:
    """Label the open tasks of one world. Noise, which is labelled -1, becomes single tasks."""
    members = np.sort(world.pool[: world.clock.n_open])
    points = positions(world.places[members])
    labels = _fit(clusterer, points, below(world.streams[COMPRESSOR], 2**31))
    labels = np.where(labels < 0, -1 - np.arange(len(labels)), labels)
    names, world.places["cluster"][members] = np.unique(labels, return_inverse=True)
    world.clock.n_labels, world.clock.unclustered = max(world.rules.n_kept, len(names)), False


def _fit(clusterer: Any, points: np.ndarray, seed: int) -> np.ndarray:
    fewest = [getattr(clusterer, name, None) for name in _LEAST_POINTS]
    if len(points) < max([2, *(count for count in fewest if isinstance(count, int))]):
        return np.arange(len(points))
    model = copy.deepcopy(clusterer)
    if getattr(model, "random_state", 0) is None:
        model.random_state = seed
    labels = np.asarray(model.fit_predict(points))
    if labels.shape != (len(points),) or labels.dtype.kind not in "iu":
        raise ValueError(
            f"The compressor {clusterer!r:.60} must return an integer label for each of "
            f"{len(points)} tasks, not {labels.dtype} of shape {labels.shape}."
        )
    return labels.astype(np.int64)


# Clusterers refuse fewer points than these parameters say. So few are each a cluster.
_LEAST_POINTS = ("n_clusters", "n_components", "n_neighbors", "min_samples", "min_cluster_size")
