import csv
import itertools

import cvxpy as cp
import numpy as np
import pytest
import vrplib
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from coreset_baselines.solvers.connected import solve_connected_kcenter
from coreset_baselines.solvers.kcenter import solve_kcenter


def spanning_trees(n_nodes):
    for edges in itertools.combinations(itertools.combinations(range(n_nodes), 2), n_nodes - 1):
        graph = np.zeros((n_nodes, n_nodes))
        for edge in edges:
            graph[edge] = 1
        if connected_components(graph)[0] == 1:
            yield edges


def enumerate_all(
    points, k, starts=None, max_speed=None, tethers=(), base_station=None, connected=True
):
    """The least cost over every assignment and every tree, with no pruning."""
    centres, cost = cp.Variable((k, points.shape[1])), cp.Variable()
    serves = cp.Parameter((len(points), k))
    limits = [cp.norm(serves @ centres - points, axis=1) <= cost]
    for robot, other, length in tethers:
        end = centres[other] if isinstance(other, int) else np.array(other)
        limits.append(cp.norm(centres[robot] - end) <= length)
    if starts is not None:
        limits.append(cp.norm(centres - starts, axis=1) <= max_speed)
    nodes = [centres[i] for i in range(k)] + ([] if base_station is None else [base_station])
    costs = []
    for tree in spanning_trees(len(nodes)) if connected else [()]:
        links = [cp.norm(nodes[one] - nodes[other]) <= cost for one, other in tree]
        problem = cp.Problem(cp.Minimize(cost), limits + links)
        for owners in itertools.product(range(k), repeat=len(points)):
            serves.value = np.eye(k)[list(owners)]
            costs.append(problem.solve(solver=cp.CLARABEL))
    return min(costs)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("n_points", "k", "n_axes"), [(4, 1, 2), (3, 2, 2), (5, 2, 2), (3, 3, 2), (4, 3, 3)]
)
@pytest.mark.parametrize("kind", ["free", "limited", "station", "cover"])
def test_the_exact_solver_equals_enumeration(seed, n_points, k, n_axes, kind):
    random = np.random.default_rng([seed, n_points, k])
    points, starts = 10 * random.random((n_points, n_axes)), 4 + random.random((k, n_axes))
    tethers = [(0, (4.0,) * n_axes, 2.0), *[(1, 0, 2.5)][: k - 1]]
    limits = {
        "free": {},
        "limited": {"starts": starts, "max_speed": 2.0, "tethers": tethers},
        "station": {"base_station": np.full(n_axes, -3.0)} if k < 3 else {"tethers": tethers},
        "cover": {"connected": False},
    }[kind]
    found = solve_connected_kcenter(points, k, **limits)
    optimum = enumerate_all(points, k, **limits)
    assert found.radius == pytest.approx(optimum, abs=2e-5)
    assert optimum - 2e-5 <= found.lower_bound <= optimum + 1e-7
    assert cdist(points, found.centers).min(axis=1).max() <= found.radius
    if kind == "limited":
        assert np.linalg.norm(found.centers - starts, axis=1).max() <= 2 + 1e-6
        assert np.linalg.norm(found.centers[0] - 4) <= 2 + 1e-6


@pytest.mark.parametrize("offset", [0, 1e7])
@pytest.mark.parametrize(("k", "cost"), [(2, 4), (3, 3)])
def test_the_network_pulls_centres_off_their_clusters(k, cost, offset):
    """Both kinds of the paper's Fig. 2. The centres divide the longest span into equal links."""
    points = offset + np.array([(0, 0), (1, 1), (12, 0)])
    assert solve_connected_kcenter(points, k).radius == pytest.approx(cost, abs=1e-5)
    unlinked = solve_connected_kcenter(points, k, connected=False)
    assert unlinked.radius == pytest.approx(0.5**0.5 if k == 2 else 0, abs=1e-5)


@pytest.mark.parametrize(
    ("n_points", "k", "arguments", "message"),
    [
        (3, 5, {}, "limit"),
        (65, 3, {}, "64 points for 3"),
        (3, 2, {"max_speed": 1}, "together"),
        (3, 2, {"tethers": [(0, 2, 1)]}, "centres 0 to 1"),
        (3, 2, {"tethers": [(0, 1, np.nan)]}, "at least 0"),
        (3, 1, {"tethers": [(0, (0, 0), 1), (0, (9, 9), 1)]}, "conflict"),
    ],
)
def test_the_exact_solver_refuses_with_a_reason(n_points, k, arguments, message):
    with pytest.raises(ValueError, match=message):
        solve_connected_kcenter(np.random.default_rng(0).random((n_points, 2)), k, **arguments)


@pytest.mark.parametrize(("n_points", "k"), [(50, 1), (40, 2), (2000, 2), (30, 3), (10, 4)])
def test_the_heuristic_brackets_the_optimum(n_points, k):
    points = 1e7 + np.random.default_rng(k).random((n_points, 2))
    found, exact = solve_kcenter(points, k), solve_connected_kcenter(points, k, connected=False)
    assert found.radius == pytest.approx(cdist(points, found.centers).min(axis=1).max())
    assert found.lower_bound <= exact.radius
    assert exact.lower_bound <= found.radius <= 1.01 * exact.radius
    assert found.radius <= 2.0001 * found.lower_bound


def test_the_heuristic_finds_planted_clusters_in_many_dimensions():
    corners = np.vstack([np.eye(8), -np.eye(8)])
    points = np.vstack([corners + 10 * centre for centre in np.eye(8)[:5]])
    assert solve_kcenter(points, 5, effort=0.1).radius == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("solve", [solve_kcenter, solve_connected_kcenter])
def test_degenerate_input(solve):
    assert solve(np.ones((5, 2)), 3).centers == pytest.approx(np.ones((3, 2)), abs=1e-6)
    assert solve([(0, 0), (3, 4), (6, 8), (6, 8)], 1).radius == pytest.approx(5)
    for points, k, message in [
        (np.empty((0, 2)), 1, "empty"),
        ([(0, np.nan)], 1, "NaN"),
        ([(0, 0)], 0, "k must"),
    ]:
        with pytest.raises(ValueError, match=message):
            solve(points, k)


def test_the_heuristic_refuses_a_huge_problem():
    with pytest.raises(ValueError, match="limit"):
        solve_kcenter(np.zeros((100_000, 2)), 50_000)


def test_free_centres_beat_the_best_known_radii_of_u1060(public_data):
    path = public_data / "tsplib" / "u1060.tsp"
    points = vrplib.read_instance(path, compute_edge_weights=False)["node_coord"]
    with (public_data / "reference" / "vertex_pcenter.csv").open() as file:
        for case in csv.DictReader(file):
            found = solve_kcenter(points, int(case["centers"]))
            assert found.radius < float(case["best_known_radius"])
