import numpy as np
import pytest
from scipy.stats import chisquare

from coreset_gym.compiler.rows import row
from coreset_gym.coresets.heaps import select
from coreset_gym.coresets.kinematic import Kinematic
from coreset_gym.coresets.state import EMPTY, new_clients, new_coreset
from coreset_gym.coresets.static import Static
from envs_tests.coresets.invariants import check_kinematic, check_levels, true_error


def assemble(compressor, n_seats, size):
    parts = compressor.new(1, n_seats, size, 2), new_clients(1, n_seats, 2), new_coreset(1, size, 2)
    return [row(each, 0) for each in parts]


def stir(clients, random, grid):
    """Small moves for all, some jumps, and now and then a crowd that enters or leaves."""
    n_seats = len(clients.present)
    clients.position[:] += random.normal(0, 0.3, (2, n_seats))
    jumps = random.random(n_seats) < 0.02
    clients.position[:, jumps] = random.uniform(0, 100, (2, jumps.sum()))
    clients.present[:] ^= random.random(n_seats) < 0.02
    if random.random() < 0.05:
        clients.present[:] = random.random(n_seats) < random.choice([0, 0.1, 0.5, 1])
    if grid:
        clients.position[:] = np.round(clients.position / 25) * 25


@pytest.mark.parametrize("compressor", [Static, Kinematic])
@pytest.mark.parametrize("grid", [False, True], ids=["distinct", "duplicates"])
@pytest.mark.parametrize(
    ("n_seats", "size"), [(1, 1), (5, 2), (5, 3), (9, 12), (40, 1), (33, 32), (300, 6), (600, 32)]
)
def test_the_papers_properties_hold_on_every_step(compressor, grid, n_seats, size):
    random, stream = np.random.default_rng(n_seats + size), np.ones(1, np.uint64)
    state, clients, coreset = assemble(compressor, n_seats, size)
    clients.position[:] = random.uniform(0, 100, (2, n_seats))
    error = state.start(clients, coreset, stream)
    for _ in range(250):
        if compressor is Kinematic:
            check_kinematic(state, clients.present)
        else:
            check_levels(state.levels, clients.position.T, clients.present)
        used, points = coreset.client != EMPTY, clients.position.T[clients.present]
        truth = true_error(points, coreset.position.T[used])
        assert truth <= error <= truth * (1 + 1e-5)
        assert len(points) > size or error == 0
        assert coreset.weight.sum() == len(points)
        assert clients.present[coreset.client[used]].all()

        before = coreset.client.copy()
        stir(clients, random, grid)
        error = state.update(clients, coreset, stream)
        stayed = (before != EMPTY) & np.isin(before, coreset.client)
        assert np.array_equal(coreset.client[stayed], before[stayed])


@pytest.mark.parametrize("compressor", [Static, Kinematic])
def test_the_first_sample_is_uniform(compressor):
    state, clients, coreset = assemble(compressor, 30, 8)
    clients.position[:] = np.random.default_rng(0).random((2, 30))
    stream, counts = np.ones(1, np.uint64), np.zeros(30)
    for _ in range(3000):
        state.start(clients, coreset, stream)
        counts[state.levels.sample[: state.levels.first[1]]] += 1
    assert chisquare(counts).pvalue > 1e-3


@pytest.mark.parametrize("count", [0, 1, 2, 250, 499, 500])
def test_selection_agrees_with_sorting(count):
    entries = np.random.default_rng(count).permutation(500)
    select(entries, count)
    assert np.array_equal(np.sort(entries[:count]), np.arange(count))
