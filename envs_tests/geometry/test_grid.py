import numpy as np
import pytest

from coreset_gym.compiler.jit import kernel, scratch
from coreset_gym.geometry.grid import build_grid, find_closest, find_within, grid_room
from envs_tests.geometry.clouds import CLOUDS


@pytest.mark.parametrize("cloud", CLOUDS)
@pytest.mark.parametrize("count", [0, 1, 2, 300])
@pytest.mark.parametrize("side", [0.0, 0.125])
def test_the_grid_finds_what_brute_force_finds(cloud, count, side):
    rng, axes = np.random.default_rng(count), (0, 1, 2)
    rows, present = CLOUDS[cloud](rng, count, 3).astype(np.float32), rng.random(count) < 0.8
    points, found = rows.T.copy(), np.zeros(count, np.int32)
    grid = build_grid(points, present, side, np.zeros(grid_room(count), np.int32))
    for place in [*rows[:10].astype(float), *rng.normal(0, 3, (5, 3))]:
        squares = ((rows - place) ** 2).sum(axis=1)
        for radius in (0.0, 0.125, 1.0, np.inf):
            within = np.flatnonzero(present & (squares <= radius**2))
            n_found = find_within(axes, grid, points, place, radius, found)
            assert sorted(found[:n_found]) == list(within)
            closest, measured = np.zeros(7, np.int32), np.zeros(7)
            n_found = find_closest(axes, grid, points, place, radius, closest, measured)
            expected = within[np.argsort(squares[within], kind="stable")][:7]
            assert list(closest[:n_found]) == list(expected)
            assert list(measured[:n_found]) == list(squares[expected])


@kernel
def count_pairs(rows, radius):
    grid = build_grid(rows.T, None, radius, scratch(grid_room(len(rows)), np.int32))
    found, total = scratch(len(rows), np.int32), 0
    for i in range(len(rows)):
        total += find_within((0, 1), grid, rows.T, rows[i], radius, found) - 1
    return total // 2


def test_a_kernel_keeps_a_grid_of_rows_on_its_stack():
    lattice = np.mgrid[:20.0, :30.0].reshape(2, -1).T.copy()
    assert count_pairs(lattice, 1.0) == 19 * 30 + 20 * 29
