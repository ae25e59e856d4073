import copy
import itertools
import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from coreset_gym.coresets import KinematicCoreset, NetCoreset, library
from envs_tests.coresets.invariants import check_kinematic, true_error

both = pytest.mark.parametrize("kind", [KinematicCoreset, NetCoreset])


def check(coreset, points):
    """The certificate, the weights, and each kind's own invariant. `points` maps index to row."""
    assert len(coreset) == len(points) == coreset.weights.sum()
    assert set(coreset.indices) <= set(points)
    assert len(coreset.points) <= coreset.size
    rows = np.array(list(points.values()))
    assert true_error(rows, coreset.points) <= coreset.error
    assert len(points) > coreset.size or coreset.error == 0
    if isinstance(coreset, KinematicCoreset):
        check_kinematic(coreset._state, coreset._clients.present)
    elif len(coreset.points) > 1:
        assert np.array_equal(coreset.points, [points[index] for index in coreset.indices])
        assert coreset.error <= 1.5 * pdist(coreset.points).min() * (1 + 1e-5)


def shuffle(coreset, points, random, offset, growth):
    """One small move, jump, duplicate, insertion, removal or move of all."""
    n_axes, action = coreset.points.shape[1], random.random()
    anywhere = offset + random.random(n_axes)
    if not points or action < 0.1 + growth:
        points[coreset.insert(anywhere)] = anywhere
        return
    index, other = random.choice(list(points), 2)
    if action < 0.4:
        coreset.remove(index)
        del points[index]
    elif action < 0.98:
        nudged = points[index] + random.normal(0, 0.05, n_axes)
        points[index] = [nudged, nudged, anywhere, points[other]][random.integers(4)]
        coreset.move(index, points[index])
    else:
        points.update({key: at + random.normal(0, 0.05, n_axes) for key, at in points.items()})
        coreset.update([points[key] for key in sorted(points)])


@both
@pytest.mark.parametrize(
    ("n_points", "n_axes", "size", "offset"),
    [(0, 2, 3, 0), (5, 2, 1, 0), (40, 2, 16, 1e7), (150, 2, 24, 0), (60, 20, 8, -1e7)],
)
def test_long_runs_keep_every_invariant(kind, n_points, n_axes, size, offset):
    random = np.random.default_rng(n_points)
    start = offset + random.random((n_points, n_axes))
    coreset, points = kind(start, size=size), dict(enumerate(start))
    for step in range(1500):
        shuffle(coreset, points, random, offset, growth=0.0 if 400 < step < 1000 else 0.25)
        check(coreset, points)


@both
def test_the_error_holds_when_nothing_is_read_between_moves(kind):
    random = np.random.default_rng(0)
    points = random.random((3000, 2))
    coreset = kind(points, size=40)
    for index in random.integers(3000, size=20_000):
        points[index] += random.normal(0, 0.1, 2)
        coreset.move(index, points[index])
    check(coreset, dict(enumerate(points)))


def test_the_net_is_within_three_times_the_best_subset():
    random = np.random.default_rng(1)
    points = random.random((12, 2))
    coreset = NetCoreset(points, size=3)
    subsets = list(itertools.combinations(range(12), 3))
    for index in random.integers(12, size=200):
        points[index] = random.random(2)
        coreset.move(index, points[index])
        best = cdist(points, points)[subsets].min(axis=1).max(axis=1).min()
        assert true_error(points, coreset.points) <= 3 * best


@both
def test_k_and_eps_grow_the_coreset_against_a_true_lower_bound(kind):
    """Three circles of radius 1, far apart, have the optimum 1. Then they shrink to a fifth."""
    angles = np.linspace(0, 2 * np.pi, 600, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    centres = np.tile([(0, 0), (50, 0), (0, 50)], (200, 1))
    coreset = kind(centres + circle, k=3, eps=0.5)
    assert len(coreset.points) < 300
    for radius in (1, 0.2):
        for index, position in enumerate(centres + radius * circle):
            coreset.move(index, position)
        assert 0.4 * radius < coreset.lower_bound <= radius
        assert coreset.error <= 0.5 * coreset.lower_bound
        check(coreset, dict(enumerate(centres + radius * circle)))


def test_each_move_counts_as_one_of_four_outcomes():
    random = np.random.default_rng(0)
    points = random.random((500, 2))
    coreset = KinematicCoreset(points, size=24)
    coreset.move(0, points[0])
    assert coreset.counts == {"none": 1, "heap": 0, "level": 0, "coreset": 0}
    coreset.move(coreset.indices[0], (9, 9))
    assert coreset.counts["coreset"] == 1
    for index in range(500):
        coreset.move(index, points[index] + random.normal(0, 0.05, 2))
    coreset.update(points)
    coreset.remove(coreset.insert((0, 0)))
    assert sum(coreset.counts.values()) == 1002
    assert min(coreset.counts.values()) > 0


def test_the_seed_decides_the_sample():
    points = np.random.default_rng(0).random((200, 2))
    one, same, other = (KinematicCoreset(points, size=16, seed=seed).points for seed in (1, 1, 2))
    assert np.array_equal(one, same)
    assert not np.array_equal(one, other)


@both
@pytest.mark.parametrize("arguments", [{"size": 8}, {"k": 2, "eps": 0.3}])
@pytest.mark.parametrize(
    "points",
    [np.ones((300, 2)), np.tile([(0, 0), (1, 1)], (150, 1)), np.outer(np.arange(300), (1, 2))],
    ids=["one spot", "two spots", "collinear"],
)
def test_degenerate_points(kind, arguments, points):
    check(kind(points, **arguments), dict(enumerate(points)))


@both
def test_copies_go_on_alone(kind):
    points = np.random.default_rng(0).random((50, 2))
    original = kind(points, size=8)
    original.move(0, points[0])
    twin = pickle.loads(pickle.dumps(copy.deepcopy(original)))
    for each in (twin, original):
        check(each, dict(enumerate(points)))
        each.update(points[::-1])
    assert np.array_equal(twin.points, original.points)


@both
@pytest.mark.parametrize(
    ("points", "arguments", "message"),
    [
        ([], {"size": 3}, "is empty"),
        ([1, 2, 3], {"size": 3}, "shape"),
        ([(1, 2), (3,)], {"size": 3}, "one length"),
        ([(0, 0), (np.nan, 0)], {"size": 3}, "NaN.*row 1"),
        ([(0, 1e30)], {"size": 3}, "within"),
        ([(0, 0)], {"size": 0}, "size must"),
        ([(0, 0)], {"size": 3, "k": 2, "eps": 1}, "either"),
        ([(0, 0)], {"k": 2}, "either"),
        ([(0, 0)], {"k": 2, "eps": np.nan}, "eps must"),
        (np.zeros((40_000, 2)), {"size": 40_000}, "limit"),
    ],
)
def test_bad_arguments_are_named(kind, points, arguments, message):
    with pytest.raises(ValueError, match=message):
        kind(points, **arguments)


@both
def test_growth_stops_at_the_limit(kind, monkeypatch):
    monkeypatch.setattr(library, "MAX_SIZE", 20)
    with pytest.raises(ValueError, match="raise eps"):
        kind(np.random.default_rng(0).random((100, 2)), k=2, eps=0.01)


@both
def test_a_refused_change_leaves_the_coreset_whole(kind):
    points = np.random.default_rng(0).random((20, 2))
    coreset = kind(points, size=4)
    coreset.remove(19)
    for index in (19, 20, -1):
        with pytest.raises(IndexError, match="No point"):
            coreset.move(index, (0, 0))
    for position in [(np.nan, 0), (np.inf, 0), (0, 0, 0), 1]:
        with pytest.raises(ValueError, match="A position must"):
            coreset.move(0, position)
        with pytest.raises(ValueError, match="A position must"):
            coreset.insert(position)
    with pytest.raises(ValueError, match=r"shape \(19, 2\)"):
        coreset.update(points)
    check(coreset, dict(enumerate(points[:19])))


def test_the_import_is_light():
    code = (
        "import sys; from coreset_gym.coresets import NetCoreset;"
        "assert not {'pandas', 'cvxpy', 'matplotlib', 'torch', 'scipy.spatial'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
