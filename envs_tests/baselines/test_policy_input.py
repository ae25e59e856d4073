"""A coverage policy acts on what it is handed, through every team interface."""

import gymnasium as gym
import numpy as np
import pytest

from coreset_baselines import make_policy
from coreset_gym import aec_env, make_team_vec, parallel_env
from coreset_gym.registry import find_spec

SMALL = {"n_clients": 150}


def noisy(views):
    return views + np.random.default_rng(0).normal(0, 0.2, np.shape(views))


@pytest.mark.parametrize("name", ["kcenter", "lookahead", "relaxation", "local"])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_an_observation_that_is_not_finite_is_refused(name, value):
    env = gym.make(find_spec("Depots"), **SMALL)
    observation, _ = env.reset(seed=0)
    observation[7] = value
    with pytest.raises(ValueError, match=r"NaN or infinity, first at index \[7\]"):
        make_policy(name, env)(observation)


@pytest.mark.parametrize("name", ["kcenter", "lookahead", "relaxation", "local"])
def test_a_huge_observation_gives_an_action(name):
    env = gym.make(find_spec("Depots"), **SMALL)
    observation = noisy(env.reset(seed=0)[0]) * 1e37
    assert make_policy(name, env)(observation) in env.action_space


@pytest.mark.parametrize("name", ["kcenter", "local"])
def test_noise_in_the_views_reaches_the_actions(name):
    envs = make_team_vec("Depots", 3, **SMALL)
    views, _ = envs.reset(seed=0)
    clean, from_state = make_policy(name, envs)(views), make_policy(name, envs)(envs.state())
    assert clean.shape == from_state.shape == (3, 5, 2)
    np.testing.assert_allclose(clean, from_state, atol=1e-3)
    assert abs(make_policy(name, envs)(noisy(views)) - clean).max() > 0.3
    assert not make_policy(name, envs)(0 * views).any()

    env = parallel_env("Depots", **SMALL)
    own, _ = env.reset(seed=0)
    for given in (own, env.state()):
        np.testing.assert_allclose(
            list(make_policy(name, env)(given).values()), clean[0], atol=1e-3
        )
    assert not np.any(list(make_policy(name, env)({key: 0 * own[key] for key in own}).values()))

    turns = aec_env("Depots", **SMALL)
    turns.reset(seed=0)
    turns.step(np.zeros(2))
    np.testing.assert_allclose(make_policy(name, turns)(turns.last()[0]), clean[0, 1], atol=1e-3)
    assert not make_policy(name, turns)(0 * turns.last()[0]).any()


def test_under_limited_sensing_a_central_policy_asks_for_the_state():
    envs = make_team_vec("Depots", 2, sensing_range=20, **SMALL)
    views, _ = envs.reset(seed=0)
    with pytest.raises(ValueError, match=r"state\(\)"):
        make_policy("kcenter", envs)(views)
    assert make_policy("kcenter", envs)(envs.state()).shape == (2, 5, 2)
    assert make_policy("random", envs)(views).shape == (2, 5, 2)


def test_a_policy_that_fetches_views_notices_another_worlds_observation():
    env, twin = (gym.make(find_spec("Depots"), sensing_range=20, **SMALL) for _ in range(2))
    policy = make_policy("local", env)
    assert policy(env.reset(seed=0)[0]) in env.action_space
    with pytest.raises(ValueError, match="not that environment's present one"):
        policy(twin.reset(seed=1)[0])
