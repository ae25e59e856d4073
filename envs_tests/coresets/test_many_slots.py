"""The methods for many slots give what the plain loops give."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from coreset_gym.compiler.rows import row
from coreset_gym.coresets.net import Net
from coreset_gym.coresets.net.sweeps import Sweeps
from coreset_gym.coresets.net.visits import Visits
from coreset_gym.coresets.owners import place, weigh
from coreset_gym.coresets.state import EMPTY, new_clients, new_coreset
from envs_tests.geometry.clouds import CLOUDS

SEATS, SLOTS = 3000, 300
STREAM = np.ones(1, np.uint64)


def wander(cloud, n_steps):
    """Clients that drift, jump, and come and go: at times there are few, or none."""
    rng, clients = np.random.default_rng(0), row(new_clients(1, SEATS, 2), 0)
    clients.position[:] = CLOUDS[cloud](rng, SEATS, 2).T
    for step in range(n_steps):
        yield clients
        movers = rng.random(SEATS) < [1, 0.05, 0.5][step % 3]
        clients.position[:, movers] = clients.position[:, rng.permutation(SEATS)][:, movers]
        if cloud != "lattice":
            clients.position[:] += rng.normal(0, 0.002, (2, SEATS))
        if step > 4:
            clients.present[:] = rng.random(SEATS) < [0.98, 0.5, 0.05, 0, 0.001, 1][step % 6]


def play(net, cloud):
    coreset = row(new_coreset(1, SLOTS, 2), 0)
    for step, clients in enumerate(wander(cloud, 18)):
        yield clients, coreset, (net.update if step else net.start)(clients, coreset, STREAM)


@pytest.mark.parametrize("cloud", CLOUDS)
def test_the_certificate_bounds_each_client_to_the_slot_that_counts_it(cloud):
    net = row(Net.new(1, SEATS, SLOTS, 2), 0)
    assert isinstance(net.keeper, Visits)
    for clients, coreset, error in play(net, cloud):
        owners, used = net.ties.owner[clients.present], coreset.client != EMPTY
        assert np.array_equal(np.bincount(owners, minlength=SLOTS), coreset.weight)
        offsets = clients.position[:, clients.present].astype(float) - coreset.position[:, owners]
        assert np.linalg.norm(offsets, axis=0).max(initial=0) == pytest.approx(error, rel=1e-5)
        assert np.linalg.norm(offsets, axis=0).max(initial=0) <= error
        assert error <= 1.5 * (1 + 1e-5) * pdist(coreset.position.T[used]).min(initial=np.inf)


@pytest.mark.parametrize("cloud", ["even", "clusters", "line", "spot"])
def test_visits_keep_the_same_net_as_sweeps(cloud):
    visiting, sweeping = (row(Net.new(1, SEATS, SLOTS, 2), 0) for _ in range(2))
    sweeping = sweeping._replace(keeper=Sweeps())
    for ours, theirs in zip(play(visiting, cloud), play(sweeping, cloud), strict=True):
        assert np.array_equal(ours[1].client, theirs[1].client)
        assert np.array_equal(visiting.ties.owner, sweeping.ties.owner)
        assert ours[2] == theirs[2]


@pytest.mark.parametrize("cloud", CLOUDS)
@pytest.mark.parametrize("room", [None, 2048])
def test_weights_count_the_nearest_clients(cloud, room):
    coreset = row(new_coreset(1, SLOTS, 2), 0)
    *_, clients = wander(cloud, 8)
    for slot in range(SLOTS):
        place(clients, coreset, slot, slot if slot % 7 else EMPTY)
    offsets = clients.position[:, clients.present, None] - coreset.position[:, None]
    squares = (offsets**2).sum(axis=0)
    error = weigh(clients, coreset, room)
    assert np.array_equal(coreset.weight, np.bincount(squares.argmin(axis=1), minlength=SLOTS))
    assert error == pytest.approx(np.sqrt(squares.min(axis=1).max()), rel=1e-5)
