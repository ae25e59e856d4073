"""Points that are awkward for grids and trees, as rows."""

import numpy as np


def _clusters(rng, count, n_axes):
    """Groups whose sizes span five orders of magnitude."""
    group = rng.integers(6, size=count)
    spread = 10.0 ** -group[:, None]
    return rng.random((6, n_axes))[group] + spread * rng.normal(0, 0.1, (count, n_axes))


CLOUDS = {
    "even": lambda rng, count, n_axes: rng.random((count, n_axes)),
    "clusters": _clusters,
    "lattice": lambda rng, count, n_axes: rng.integers(12, size=(count, n_axes)) / 8,
    "line": lambda rng, count, n_axes: np.outer(rng.random(count), np.eye(n_axes)[1]),
    "spot": lambda rng, count, n_axes: np.full((count, n_axes), 0.25),
    "bunch": lambda rng, count, n_axes: 3 + 0.01 * rng.random((count, n_axes)),
}
