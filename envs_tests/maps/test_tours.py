import itertools

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from coreset_gym.geometry.tours import MAX_EXACT, shortest_path


def length(distances, order):
    return distances[order[..., :-1], order[..., 1:]].sum(axis=-1)


def test_held_karp_matches_brute_force():
    rng = np.random.default_rng(0)
    for n in range(1, 10):
        orders = np.array([(0, *rest) for rest in itertools.permutations(range(1, n))])
        for _ in range(5):
            points = rng.uniform(size=(n, 2))
            for given in (None, squareform(rng.uniform(size=n * (n - 1) // 2))):
                distances = squareform(pdist(points)) if given is None else given
                order = shortest_path(points, given)
                assert order[0] == 0
                assert sorted(order) == list(range(n))
                assert np.isclose(length(distances, order), length(distances, orders).min())


def test_no_reversal_or_move_shortens_a_long_path():
    points = np.random.default_rng(1).uniform(size=(3 * MAX_EXACT, 2))
    distances, order = squareform(pdist(points)), shortest_path(points)
    assert order[0] == 0
    assert sorted(order) == list(range(len(points)))
    for i, j in itertools.permutations(range(1, len(order)), 2):
        moved = np.insert(np.delete(order, i), j, order[i])
        flipped = np.concatenate([order[:i], order[i : j + 1][::-1], order[max(i, j + 1) :]])
        assert (
            min(length(distances, moved), length(distances, flipped))
            >= length(distances, order) - 1e-9
        )


def test_coinciding_stops_do_not_make_the_search_cycle():
    points = np.tile([(0.1, 0.2), (0.7, 0.3), (0.4, 0.9)], (20, 1))
    changes = np.diff(points[shortest_path(points)], axis=0).any(axis=1)
    assert changes.sum() == 2


@pytest.mark.parametrize("shape", ["uniform", "line", "three places"])
def test_a_long_path_is_near_the_shortest(shape):
    rng = np.random.default_rng(2)
    points = rng.uniform(size=(3_000, 2))
    least = 0.7124 * len(points) ** 0.5  # Beardwood, Halton and Hammersley's constant
    if shape != "uniform":
        points[:, 0], points[0], least = 0, 0, 1
    if shape == "three places":
        points = (2 * points).round() / 2
    order = shortest_path(points)
    assert order[0] == 0
    assert sorted(order) == list(range(len(points)))
    assert np.linalg.norm(np.diff(points[order], axis=0), axis=1).sum() < 1.08 * least
