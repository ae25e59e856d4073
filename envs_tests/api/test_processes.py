"""Worlds in worker processes play the same episodes as the native batch."""

import contextlib
import multiprocessing

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import data_equivalence
from stable_baselines3 import PPO
from stable_baselines3.common import env_util
from stable_baselines3.common.vec_env import SubprocVecEnv

from coreset_baselines import env_settings, make_policy
from coreset_train import load_policy, make_vec_env
from envs_tests.scenarios import SMALL

METHODS = sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()})
# One baseline reads the observation, and the other the world.
CASES = [("CoresetGym/Relay-v0", "random"), ("CoresetGym/TaskStream-v0", "auction")]
pytestmark = [pytest.mark.usefixtures("busy_parent"), pytest.mark.parametrize("method", METHODS)]


@pytest.fixture(scope="module")
def busy_parent():
    """Our threads and torch's have run. A forked child inherits their pools without them."""
    usual = torch.get_num_threads()
    torch.set_num_threads(2)
    venv = make_vec_env("Relay", 64, threads=2)
    PPO("MlpPolicy", venv, n_steps=8, batch_size=512, n_epochs=1, device="cpu").learn(512)
    torch.set_num_threads(usual)


def play(env, baseline, observations):
    policy = make_policy(baseline, env)
    for _ in range(30):
        outcome = env.step(policy(observations))
        observations = outcome[0]
        yield outcome


@pytest.mark.parametrize(("env_id", "baseline"), CASES)
def test_async_vector_env(method, env_id, baseline):
    settings = SMALL[env_id] | env_settings(baseline)
    native = gym.make_vec(env_id, 2, threads=2, **settings)
    expected = list(play(native, baseline, native.reset(seed=4)[0]))
    workers = gym.make_vec(env_id, 2, "async", {"context": method}, **settings)
    with contextlib.closing(workers):
        outcomes = list(play(workers, baseline, workers.reset(seed=4)[0]))
    assert data_equivalence(outcomes, expected, exact=True)
    assert np.any([each[2:4] for each in outcomes])


@pytest.mark.parametrize(("env_id", "baseline"), CASES)
def test_subproc_vec_env(method, env_id, baseline):
    settings = SMALL[env_id] | env_settings(baseline)
    native = make_vec_env(env_id, 2, seed=4, threads=2, **settings)
    expected = list(play(native, baseline, native.reset()))
    workers = env_util.make_vec_env(
        f"coreset_gym:{env_id}",
        2,
        seed=4,
        env_kwargs=settings,
        vec_env_cls=SubprocVecEnv,
        vec_env_kwargs={"start_method": method},
    )
    with contextlib.closing(workers):
        outcomes = list(play(workers, baseline, workers.reset()))
    for (observations, rewards, dones, _), own in zip(outcomes, expected, strict=True):
        assert data_equivalence((observations, np.float32(rewards), dones), own[:3], exact=True)
    assert np.any([each[2] for each in outcomes])


def test_an_agent_plays_in_workers(method):
    native = gym.make_vec("CoresetGym/Relay-v0", 2)
    expected = load_policy("pretrained", native)(native.reset(seed=4)[0])
    with contextlib.closing(
        gym.make_vec(native.spec.id, 2, "async", {"context": method})
    ) as workers:
        actions = load_policy("pretrained", workers)(workers.reset(seed=4)[0])
    assert actions == pytest.approx(expected, abs=1e-4)


def test_a_child_steps_the_parents_batch_on_threads_of_its_own(method):
    native = gym.make_vec("CoresetGym/Relay-v0", 2, threads=2)
    native.reset(seed=4)
    actions = native.action_space.sample()
    with multiprocessing.get_context(method).Pool(1) as pool:
        outcome = pool.apply_async(native.step, [actions]).get(timeout=300)
    assert data_equivalence(outcome, native.step(actions), exact=True)
