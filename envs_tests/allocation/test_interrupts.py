"""Ctrl-C ends a long kernel before its work is done."""

import numpy as np
import pytest

from coreset_gym.clustering.linkage import AVERAGE
from coreset_gym.clustering.methods import KINDS, Method, recluster
from coreset_gym.clustering.metrics import EUCLIDEAN
from coreset_gym.geometry.places import as_places, as_table
from coreset_gym.geometry.tours import shorten
from envs_tests.coresets.test_interrupts import interrupted


@pytest.mark.parametrize(
    ("kind", "n"), [("agglomerative", 12_000), ("kmeans", 100_000), ("kmeans_threshold", 100_000)]
)
def test_clustering_stops(kind, n):
    places = as_places(np.random.default_rng(0).random((n, 2)))
    members, method = (
        np.arange(n, dtype=np.int32),
        Method(KINDS.index(kind), AVERAGE, EUCLIDEAN, 0.5, 50),
    )
    arguments = as_table(None), method, np.zeros(1, np.uint64)
    recluster(places, members[:1], *arguments)
    with interrupted():
        recluster(places, members, *arguments)
    assert not places["cluster"].any()


def test_ordering_a_path_stops():
    places, table = as_places(np.random.default_rng(0).random((100_000, 2))), as_table(None)
    path = np.arange(len(places), dtype=np.int32)
    shorten(places, table, path[:2], 1)
    with interrupted():
        shorten(places, table, path, len(path) - 1)
    assert path[-1] == len(path) - 1
