"""A signal's handler runs inside a long kernel, and the coreset is whole afterwards."""

import contextlib
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from coreset_baselines.solvers.covering import improve
from coreset_gym.coresets import KinematicCoreset, NetCoreset
from envs_tests.coresets.invariants import true_error


@contextlib.contextmanager
def interrupted():
    """Ctrl-C after 50 ms of CPU time."""
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def test_a_search_of_many_moves_stops():
    points = np.random.default_rng(0).random((1000, 2))
    improve(points, points[:5], 1, 0)
    with interrupted():
        improve(points, points[:5], 10**15, 0)


@pytest.mark.parametrize("kind", [NetCoreset, KinematicCoreset])
def test_an_update_stops_halfway_and_nothing_is_lost(kind):
    rng = np.random.default_rng(0)
    before, after = rng.random((2, 6000, 200))
    coreset = kind(before, size=600)
    coreset.update(before)
    stale = coreset._error
    with interrupted():
        coreset.update(3 * after)
    assert coreset._error == stale  # so the kernel never returned
    assert coreset.weights.sum() == 6000
    assert stale < true_error(3 * after[:500], coreset.points) <= coreset.error


@pytest.mark.parametrize("kind", [NetCoreset, KinematicCoreset])
def test_threads_take_turns(kind):
    clouds = np.random.default_rng(0).random((60, 3000, 2))
    coreset = kind(clouds[0], size=40)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(coreset.update, clouds))
    coreset.update(clouds[0])
    assert coreset.weights.sum() == 3000
    assert coreset.weights.min() > 0
    assert true_error(clouds[0], coreset.points) <= coreset.error
