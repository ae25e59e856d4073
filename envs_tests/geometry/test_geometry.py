import cvxpy as cp
import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from coreset_gym.geometry.balls import enclose
from coreset_gym.geometry.farthest import farthest_first
from coreset_gym.geometry.trees import spanning_tree
from envs_tests.geometry.clouds import CLOUDS


@pytest.mark.parametrize("count", [1, 2, 7, 30, 400])
def test_the_tree_is_scipys(count):
    nodes = np.random.default_rng(count).random((count, 2))
    parent = np.zeros(count - 1, np.int64)
    longest = spanning_tree((0, 1), nodes, parent)
    expected = minimum_spanning_tree(cdist(nodes, nodes))
    assert np.linalg.norm(nodes[:-1] - nodes[parent], axis=1).sum() == pytest.approx(expected.sum())
    assert longest == pytest.approx(expected.max())


ANGLES = np.linspace(0, 6, 30)
AWKWARD = [
    [[1, 1, 1], [2, 2, 2]],
    [[0, 3, 1, 2, 3], [0, 3, 1, 2, 3]],
    [np.cos(ANGLES), np.sin(ANGLES)],
    np.mgrid[:4, :4].reshape(2, -1),
]
SCATTERED = [np.random.default_rng(n).random((d, n)) for d in (2, 3) for n in (1, 2, 3, 4, 9, 40)]


@pytest.mark.parametrize("points", AWKWARD + SCATTERED)
def test_the_ball_is_cvxpys(points):
    points = np.array(points, np.float32)
    n_axes, count = points.shape
    centre, best = np.zeros(n_axes), cp.Variable((n_axes, 1))
    members = np.arange(count, dtype=np.int32)
    square = enclose(tuple(range(n_axes)), points, members, np.zeros(count), 1e-4, centre)
    radius = cp.Problem(cp.Minimize(cp.max(cp.norm(points - best, axis=0)))).solve()
    assert np.sqrt(square) == pytest.approx(cdist(points.T, [centre]).max())
    assert np.sqrt(square) == pytest.approx(radius, abs=1e-3)


def test_the_corners_of_a_regular_polygon_give_its_circle():
    for count in range(2, 200):
        angles = np.arange(count) * 2 * np.pi / count
        points, members = np.array([np.cos(angles), np.sin(angles)]), np.arange(count)
        square = enclose((0, 1), points, members, np.zeros(count), 0.0, np.zeros(2))
        assert square == pytest.approx(1)


@pytest.mark.parametrize("cloud", CLOUDS)
def test_farthest_first_is_the_textbooks(cloud):
    rows = CLOUDS[cloud](np.random.default_rng(0), 700, 2)
    table, expected = ((rows[:, None] - rows) ** 2).sum(axis=2), [5]
    while len(expected) < 200 and table[expected].min(axis=0).max() > 0:
        expected.append(table[expected].min(axis=0).argmax())
    chosen, owners, squares = np.full(200, 5), np.empty(700, np.int32), np.empty(700)
    count, worst = farthest_first((0, 1), rows.T.copy(), chosen, owners, squares)
    assert list(chosen[:count]) == expected
    assert np.array_equal(owners, table[expected].argmin(axis=0))
    assert worst == table[expected].min(axis=0).max()
