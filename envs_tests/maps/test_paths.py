import numpy as np
import pytest

from coreset_gym.maps import load_map, tables
from envs_tests.maps.oracles import path_lengths


@pytest.mark.parametrize("shape", [(12, 17), (1, 9), (9, 1), (14, 2)])
def test_a_star_and_the_table_match_scipy(shape):
    rng = np.random.default_rng(0)
    grid = load_map(rng.uniform(size=shape) < 0.3)
    points = np.argwhere(grid.free)[:, ::-1]
    expected = path_lengths(grid.free, np.flatnonzero(grid.free))
    np.testing.assert_allclose(grid.distances(points), expected)
    for i, j in rng.integers(len(points), size=(150, 2)):
        assert grid.distance(points[i], points[j]) == pytest.approx(expected[i, j])
        connected = len(set(grid.islands[grid.free_cells(points[[i, j]])])) == 1
        assert connected == np.isfinite(expected[i, j])


def test_a_path_stays_on_the_floor_and_cuts_no_corner():
    grid, rng = load_map("office"), np.random.default_rng(1)
    floor = np.argwhere(grid.free)[:, ::-1]
    for start, goal in rng.choice(floor, (20, 2)):
        path = grid.path(start, goal).astype(int)
        x, y = path.T
        assert path[[0, -1]].tolist() == [start.tolist(), goal.tolist()]
        assert np.abs(np.diff(path, axis=0)).max() == 1
        assert (grid.free[y[:-1], x[1:]] & grid.free[y[1:], x[:-1]] & grid.free[y, x][1:]).all()
        steps = np.linalg.norm(np.diff(path, axis=0), axis=1)
        assert steps.sum() == pytest.approx(grid.distance(start, goal))


@pytest.mark.parametrize("name", ["room-64-64-8", "warehouse-10-20-10-2-1", "den520d"])
def test_every_published_length_is_matched(public_data, name):
    folder = public_data / "maps/movingai"
    grid = load_map(folder / f"{name}.map")
    cases = np.loadtxt(folder / f"{name}-random-1.scen", skiprows=1, usecols=range(4, 9))
    ours = [grid.distance(case[:2], case[2:4]) for case in cases]
    np.testing.assert_allclose(ours, cases[:, 4], atol=1e-5)
    table = grid.distances(cases[:40, :4].reshape(-1, 2))
    np.testing.assert_allclose(table[::2, 1::2].diagonal(), cases[:40, 4], atol=1e-5)


def test_a_wide_robot_does_not_fit_through_a_narrow_door():
    walls = np.zeros((21, 21))
    walls[:, 10] = 1
    walls[9:12, 10] = 0  # a door of 0.3 m
    ends = (0.2, 1.0), (1.8, 1.0)
    assert load_map(walls, resolution=0.1, robot_radius=0.15).distance(*ends) == pytest.approx(1.6)
    wide = load_map(walls, resolution=0.1, robot_radius=0.16)
    assert wide.distance(*ends) == np.inf
    with pytest.raises(ValueError, match="no path"):
        wide.path(*ends)


@pytest.mark.parametrize(
    ("point", "cause"), [((1, 0), "inside a wall"), ((-1, 0), "outside"), ((0, np.nan), "finite")]
)
def test_a_point_off_the_floor_is_refused(point, cause):
    with pytest.raises(ValueError, match=cause):
        load_map([[0, 1]]).distance((0, 0), point)


def test_a_slow_table_is_read_back_from_disk(tmp_path, monkeypatch):
    grid, points = load_map("office"), [(5, 5), (90, 90), (50, 25)]
    expected = [grid.distance(points[0], point) for point in points]
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(tables, "_SLOW", 0)
    grid.distances(points)
    (entry,) = tmp_path.rglob("*.table")
    entry.write_bytes(entry.read_bytes()[:-64] + bytes(64))  # so it must be measured again
    tables._remembered.cache_clear()
    grid.distances(points)
    tables._remembered.cache_clear()
    monkeypatch.setattr(tables, "flood", None)
    np.testing.assert_allclose(grid.distances(points)[0], expected)


@pytest.mark.parametrize("cells", [[0, 10_000], [-1], [0.5]])
def test_a_cell_off_the_map_never_reaches_the_search(cells):
    with pytest.raises(ValueError, match="whole numbers below 10,000"):
        load_map("office").table(np.array(cells))
