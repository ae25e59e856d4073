"""Every id, through every interface, against the libraries' own checkers."""

import json

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from pettingzoo import test as zoo
from pettingzoo.utils.conversions import aec_to_parallel
from stable_baselines3.common import env_checker

import coreset_gym
from coreset_baselines import make_policy
from envs_tests.scenarios import SMALL

pytestmark = pytest.mark.parametrize("env_id", SMALL)


def make(env_id, **more):
    return gym.make(env_id, **SMALL[env_id], **more)


def sample(space, count):
    space.seed(0)
    return [space.sample() for _ in range(count)]


def test_gymnasiums_checker(env_id):
    check_env(make(env_id, render_mode="rgb_array").unwrapped)


def test_sb3s_checker(env_id):
    env_checker.check_env(make(env_id))


@pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")
def test_pettingzoos_checkers(env_id):
    settings = SMALL[env_id]
    zoo.parallel_api_test(coreset_gym.parallel_env(env_id, **settings), num_cycles=50)
    zoo.api_test(coreset_gym.aec_env(env_id, **settings), num_cycles=50)
    zoo.parallel_seed_test(lambda: pettingzoo.make("parallel", env_id, **settings), 20)
    zoo.seed_test(lambda: pettingzoo.make("aec", env_id, **settings), 20)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("limit", [None, 5])
def test_the_native_batch_equals_sync_vector_env(env_id, mode, limit):
    settings = SMALL[env_id] | {"max_episode_steps": limit}
    settings["disable_env_checker"] = True
    native = gym.make_vec(env_id, 3, autoreset_mode=mode, threads=2, **settings)
    oracle = gym.make_vec(env_id, 3, "sync", {"autoreset_mode": mode}, **settings)
    assert native.metadata["autoreset_mode"] is mode
    assert native.observation_space == oracle.observation_space
    assert native.action_space == oracle.action_space
    assert data_equivalence(native.reset(seed=7), oracle.reset(seed=7), exact=True)
    ends = 0
    for step, actions in enumerate(sample(native.action_space, 60)):
        ours = native.step(actions)
        assert data_equivalence(ours, oracle.step(actions), exact=True)
        ended = ours[2] | ours[3]
        ends += ended.sum()
        rows = (ended & (mode is AutoresetMode.DISABLED)) | [False, step == 2, False]
        if rows.any():
            resets = [env.reset(options={"reset_mask": rows}) for env in (native, oracle)]
            assert data_equivalence(*resets, exact=True)
    assert ends >= 3


def test_the_team_batch_equals_the_parallel_env(env_id):
    batch = coreset_gym.make_team_vec(env_id, 2, **SMALL[env_id])
    team = coreset_gym.parallel_env(env_id, **SMALL[env_id])
    policy = make_policy("random", team)
    views, (own, _) = batch.reset(seed=3)[0], team.reset(seed=4)
    while team.agents:
        np.testing.assert_array_equal(views[1], list(own.values()))
        np.testing.assert_array_equal(batch.state()[1], team.state())
        assert views in batch.observation_space
        actions = policy(own)
        views, rewards, *_ = batch.step([list(actions.values())] * 2)
        own, shared, *_ = team.step(actions)
        assert set(shared.values()) == set(rewards[1].flat)


def test_the_team_batch_keeps_the_last_state_of_an_episode(env_id):
    resets, waits = (
        coreset_gym.make_team_vec(env_id, 2, autoreset_mode=mode, **SMALL[env_id])
        for mode in ("SameStep", "Disabled")
    )
    policy, (views, _), info = make_policy("random", waits), waits.reset(seed=0), {}
    resets.reset(seed=0)
    while "final_state" not in info:
        actions = policy(views)
        views, info = waits.step(actions)[0], resets.step(actions)[-1]
    ended = info["_final_state"]
    np.testing.assert_array_equal(np.stack(info["final_state"][ended]), waits.state()[ended])


def test_pettingzoos_infos_always_hold_the_metrics_so_far(env_id):
    team = coreset_gym.parallel_env(env_id, **SMALL[env_id])
    policy, (views, infos) = make_policy("random", team), team.reset(seed=0)
    history = [infos["robot_0"]]
    while team.agents:
        views, *_, infos = team.step(policy(views))
        history.append(infos["robot_0"])
    assert all(info.keys() == history[0].keys() for info in history)
    assert history[0].keys() >= set(team.worlds.metrics.values())
    costs = [info[team.worlds.metrics["cost"]] for info in history]
    assert costs[0] == 0
    assert len(set(costs)) > 2


def test_robots_that_move_together_convert_from_turns_to_parallel(env_id):
    team = coreset_gym.parallel_env(env_id, **SMALL[env_id])
    turns = coreset_gym.aec_env(env_id, **SMALL[env_id])
    if team.worlds.takes_turns:
        with pytest.raises(AssertionError, match="not generally safe"):
            aec_to_parallel(turns)
        return
    converted, actions = aec_to_parallel(turns), make_policy("random", team)(team.reset(seed=0)[0])
    converted.reset(seed=0)
    while team.agents:
        for ours, theirs in zip(team.step(actions), converted.step(actions), strict=True):
            assert data_equivalence(ours, dict(theirs), exact=True)
    assert not converted.agents


def test_a_spec_survives_json(env_id):
    env = make(env_id)
    twin = gym.make(EnvSpec.from_json(json.dumps(json.loads(env.spec.to_json()))))
    np.testing.assert_array_equal(twin.reset(seed=2)[0], env.reset(seed=2)[0])


def test_a_baseline_plays_the_same_through_every_interface(env_id):
    single, turns = make(env_id), coreset_gym.aec_env(env_id, **SMALL[env_id])
    name = "nearest" if single.unwrapped.worlds.takes_turns else "relaxation"
    name = "scout" if single.unwrapped.worlds.problem.views_are_partial else name
    policy, (observation, _) = make_policy(name, single), single.reset(seed=5)
    total, over = 0, False
    while not over:
        observation, reward, terminated, truncated, _ = single.step(policy(observation))
        total, over = total + reward, terminated or truncated

    policy, collected = make_policy(name, turns), dict.fromkeys(turns.possible_agents, 0)
    turns.reset(seed=5)
    for agent in turns.agent_iter():
        observation, reward, terminated, truncated, _ = turns.last()
        collected[agent] += reward
        turns.step(None if terminated or truncated else policy(observation))
    assert list(collected.values()) == pytest.approx([total] * len(collected), rel=1e-3)


def test_a_picture_shows_the_world_changing(env_id):
    env = make(env_id, render_mode="rgb_array")
    policy, (observation, _) = make_policy("random", env), env.reset(seed=0)
    before = env.render()
    for _ in range(7):
        observation = env.step(policy(observation))[0]
    assert before.dtype == np.uint8
    assert len(np.unique(before.reshape(-1, 3), axis=0)) > 20
    assert (before[30:] != env.render()[30:]).any()
