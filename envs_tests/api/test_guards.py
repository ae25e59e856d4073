"""Threads, assignments and interruptions never leave a world that is silently wrong."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence

import coreset_gym
from coreset_gym.core import snapshots
from envs_tests.api.episodes import MAKERS, begin, play
from envs_tests.scenarios import SMALL

DEPOTS, TASKS = "CoresetGym/Depots-v0", "CoresetGym/Tasks-v0"
OURS = [name for name in MAKERS if name != "sb3"]


@pytest.mark.parametrize("env_id", [DEPOTS, TASKS])
def test_threads_that_step_one_batch_take_turns(env_id):
    shared, alone = (gym.make_vec(env_id, 4) for _ in range(2))
    actions = np.zeros(shared.action_space.shape)
    for env in (shared, alone):
        env.reset(seed=0)
    with ThreadPoolExecutor(4) as pool:
        seen = list(pool.map(lambda _: shared.step(actions)[0].tobytes(), range(600)))
    assert sorted(seen) == sorted(alone.step(actions)[0].tobytes() for _ in range(600))


@pytest.mark.parametrize("interface", OURS)
@pytest.mark.parametrize("name", ["robots", "max_speed"])
def test_neither_the_world_nor_a_setting_can_be_assigned(interface, name):
    with pytest.raises(AttributeError, match=f"'{name}' cannot be set"):
        setattr(MAKERS[interface](DEPOTS).unwrapped, name, 3)


def test_wrappers_find_the_worlds_attributes_and_cannot_set_them():
    env = gym.make(DEPOTS)
    assert env.has_wrapper_attr("robots")
    assert not env.has_wrapper_attr("drones")
    with pytest.raises(ResetNeeded):
        env.unwrapped.robots  # noqa: B018
    with pytest.raises(AttributeError, match="cannot be set"):
        env.set_wrapper_attr("max_speed", 3)


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
@pytest.mark.parametrize("interface", OURS)
@pytest.mark.parametrize("env_id", [DEPOTS, TASKS])
def test_a_step_that_was_cut_short_asks_for_a_reset(env_id, interface, error):
    faults = []

    def reward(world):
        if faults:
            raise faults.pop()
        return world.reward

    env = MAKERS[interface](env_id, reward=reward, **SMALL[env_id])
    env.reset(seed=5)
    faults.append(error)
    with pytest.raises(error):
        play(env)
    for use in (lambda: play(env, 1), env.unwrapped.snapshot):
        with pytest.raises(ResetNeeded, match=f"{error.__name__} left it halfway"):
            use()
    env.reset(seed=1)
    play(env, 4)
    assert data_equivalence(play(env, 20), play(begin(env_id, interface, 1), 20), exact=True)


@pytest.mark.parametrize("env_id", SMALL)
def test_every_row_of_a_batch_takes_one_worlds_snapshot(env_id):
    single, batch = begin(env_id, "single", seed=1), gym.make_vec(env_id, 3, **SMALL[env_id])
    batch.restore(single.unwrapped.snapshot())
    action = np.zeros(single.action_space.shape, single.action_space.dtype)
    expected, outcome = single.step(action), batch.step([action] * 3)
    for ours, theirs in zip(outcome[:4], expected[:4], strict=True):
        np.testing.assert_array_equal(ours, [theirs] * 3)
    with pytest.raises(ValueError, match="of 3 worlds, and here are 1"):
        single.unwrapped.restore(batch.snapshot())


def test_another_release_refuses_our_pickles_and_snapshots(monkeypatch):
    env = begin(DEPOTS, "vector", seed=0)
    saved, snapshot = pickle.dumps(env), env.snapshot()
    monkeypatch.setattr(snapshots, "release", lambda: "9.0")
    for use in (lambda: pickle.loads(saved), lambda: env.restore(snapshot)):
        with pytest.raises(ValueError, match=r"another release of coreset-gym, and 9\.0 cannot"):
            use()


def test_a_batch_stacks_its_worlds_arrays_and_pads_the_shorter():
    settings = SMALL["CoresetGym/Trace-v0"]
    batch, counts = coreset_gym.make_team_vec("Trace", 6, **settings), set()
    single = gym.make("CoresetGym/Trace-v0", **settings).unwrapped
    batch.reset(seed=0)
    for row, (clients, robots) in enumerate(zip(batch.clients, batch.robots, strict=True)):
        single.reset(seed=row)
        counts.add(count := len(single.clients))
        np.testing.assert_array_equal(robots, single.robots)
        np.testing.assert_array_equal(clients[:count], single.clients)
        assert np.isnan(clients[count:]).all()
    assert len(counts) > 1
