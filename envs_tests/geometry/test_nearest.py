import numpy as np
import pytest
from scipy.spatial.distance import cdist

from coreset_gym.geometry.nearest import NOBODY, cover, find_nearest
from envs_tests.geometry.clouds import CLOUDS

ROOMS = None, 16_384, 700


@pytest.mark.parametrize("cloud", CLOUDS)
@pytest.mark.parametrize(("n_axes", "n_centres"), [(2, 1), (2, 6), (2, 151), (3, 70)])
def test_loops_and_sieve_agree_with_numpy_to_the_bit(cloud, n_axes, n_centres):
    rng, axes, count = np.random.default_rng(n_centres), tuple(range(n_axes)), 4001
    rows = CLOUDS[cloud](rng, count, n_axes).astype(np.float32)
    points, present = rows.T.copy(), rng.random(count) < 0.9
    teams = [draw(rng, n_centres, n_axes) for draw in CLOUDS.values()]
    for centres in [*teams, rows[:n_centres].astype(float)]:
        table = ((rows[:, None] - centres.astype(np.float32)) ** 2).sum(axis=2)
        ranked = np.sort(np.c_[table, np.full(count, np.inf)], axis=1)
        ranked[~present] = 0
        for room in ROOMS:
            owners, (squares, seconds) = np.zeros(count, np.int32), np.ones((2, count), np.float32)
            for wanted in (None, seconds):
                find_nearest(axes, points, present, centres, room, owners, squares, wanted)
                assert np.array_equal(owners, np.where(present, table.argmin(axis=1), NOBODY))
                assert np.array_equal(squares, ranked[:, 0])
            assert np.array_equal(seconds, ranked[:, 1])
            served = np.mean(squares[present] <= np.float32(0.125**2))
            radius = np.sqrt(float(squares.max()))
            assert cover(axes, points, present, centres, -1.0, room) == (radius, 1)
            assert cover(axes, points, present, centres, 0.125, room) == pytest.approx(
                (radius, served), abs=1e-12
            )


@pytest.mark.parametrize("room", ROOMS)
def test_nobody_is_easy_to_cover(room):
    points, centres = np.ones((2, 600), np.float32), np.zeros((3, 2))
    assert cover((0, 1), points, np.zeros(600, bool), centres, 0.3, room) == (0, 1)


@pytest.mark.parametrize("n_centres", [1, 2, 5, 10])
@pytest.mark.parametrize("reach", [-1.0, 0.03, 0.3])
def test_cover_may_skip_blocks_of_neighbours(n_centres, reach):
    rng = np.random.default_rng(n_centres)
    for _ in range(10):
        points = rng.random((2, 8)).repeat(700, axis=1) + rng.normal(0, 0.02, (2, 5600))
        points, present = points.astype(np.float32), rng.random(5600) < 0.9
        centres = points.T[rng.integers(5600, size=n_centres)].astype(float)
        distances = cdist(points.T[present], centres).min(axis=1)
        radius, served = cover((0, 1), points, present, centres, reach, None)
        assert radius == pytest.approx(distances.max())
        assert reach < 0 or served == pytest.approx(np.mean(distances <= reach), abs=3e-4)
