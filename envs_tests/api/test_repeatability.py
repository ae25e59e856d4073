"""A seed, a copy and a snapshot give the same episodes, here and in another process."""

import copy
import multiprocessing
import os
import pickle
from unittest import mock

import pytest
from gymnasium.utils.env_checker import data_equivalence

from envs_tests.api.episodes import MAKERS, begin, play, play_elsewhere
from envs_tests.scenarios import SMALL


@pytest.fixture(scope="module")
def other_process():
    hash_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    with mock.patch.dict(os.environ, PYTHONHASHSEED=hash_seed):
        pool = multiprocessing.get_context("spawn").Pool(1)
    with pool:
        assert pool.apply(hash, ["robot"]) != hash("robot")
        yield pool


@pytest.mark.parametrize("interface", MAKERS)
@pytest.mark.parametrize("env_id", SMALL)
def test_episodes_repeat_exactly(env_id, interface, other_process):
    env = begin(env_id, interface, seed=1)
    snapshot = None if interface == "sb3" else env.unwrapped.snapshot()
    arguments = env_id, interface, 1, env, snapshot
    repeats = other_process.apply_async(play_elsewhere, arguments).get(timeout=300)
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = play(env)
    repeats += [play(twin) for twin in twins]
    for _ in range(0 if snapshot is None else 2):  # restoring must not use the snapshot up
        env.unwrapped.restore(snapshot)
        repeats.append(play(env))
    for repeat in repeats:
        assert data_equivalence(repeat, expected, exact=True)
    assert not data_equivalence(play(begin(env_id, interface, seed=3)), expected, exact=True)


@pytest.mark.parametrize("env_id", ["CoresetGym/Relay-v0", "CoresetGym/Tasks-v0"])
@pytest.mark.parametrize("interface", [name for name in MAKERS if name != "sb3"])
def test_a_snapshot_of_any_moment_resumes_it(env_id, interface):
    """The moments include an episode's end, and the turns in which its robots leave."""
    env, twin = begin(env_id, interface, seed=1), begin(env_id, interface, seed=2)
    for _ in range(90):
        twin.unwrapped.restore(env.unwrapped.snapshot())
        assert data_equivalence(play(twin, 1), play(env, 1), exact=True)


def test_a_processor_without_wide_registers_plays_the_same_episode():
    env_id, interface = "CoresetGym/Relay-v0", "vector"
    env = begin(env_id, interface, seed=1)
    with mock.patch.dict(os.environ, NUMBA_CPU_NAME="generic"):
        pool = multiprocessing.get_context("spawn").Pool(1)
    with pool:
        repeats = pool.apply_async(play_elsewhere, (env_id, interface, 1, env, None)).get(300)
    assert data_equivalence(repeats, [play(env)] * 2, exact=True)
