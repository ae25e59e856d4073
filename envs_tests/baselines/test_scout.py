"""The decentralised baseline, on every interface."""

import gymnasium as gym
import numpy as np
import pytest

import coreset_gym
from coreset_baselines import evaluate, make_policy
from coreset_baselines.live import Controller

SMALL = {"n_clients": 150, "horizon": 40}


def test_it_beats_standing_still_and_gains_from_messages():
    policies = ["hold", "scout:comm_loss=1", "scout"]
    results = evaluate("Scouts", policies, 16, seed=100, settings={"n_clients": 150})
    hold, deaf, scout = (result.metrics["cost"].mean for result in results)
    assert scout < 0.95 * deaf < 0.5 * hold


def batch_path(seed=3):
    envs = coreset_gym.make_team_vec("Scouts", 2, **SMALL)
    policy, (views, _), path = make_policy("scout", envs), envs.reset(seed=seed), []
    for _ in range(40):
        views, *_ = envs.step(policy(views))
        path.append(envs.robots[0])
    return np.array(path)


def test_robots_that_act_in_turn_each_keep_their_own_memory():
    env = coreset_gym.aec_env("Scouts", **SMALL)
    policy, expected = make_policy("scout", env), batch_path()[-1]
    for seed in (9, 3):  # the first episode must leave no trace
        env.reset(seed=seed)
        for _ in range(40 * 8):
            env.step(policy(env.last()[0]))
        assert np.array_equal(env.unwrapped.robots, expected) == (seed == 3)


def test_a_live_team_moves_as_the_simulated_one():
    env = gym.make("CoresetGym/Scouts-v0", **SMALL).unwrapped
    controller, (observation, _) = Controller("Scouts", "scout", **SMALL), env.reset(seed=3)
    policy, errors = make_policy("scout", env), []
    for _ in range(20):
        targets = controller.step(env.robots, env.clients)
        observation, *_ = env.step(policy(observation))
        errors.append(np.linalg.norm(targets - env.robots, axis=1))
    assert np.quantile(errors, 0.9) < 1e-2


def test_live_robots_keep_their_reports_when_more_clients_come():
    controller = Controller("Scouts", "hold", n_robots=2)
    robots = [(50, 50), (100, 50)]
    for count in (3, 3, 500):
        controller.step(robots, np.random.default_rng(0).uniform(45, 55, (count, 2)))
    world = controller._world
    seen = world.view_layout.split(world.robot_observations(world.observe())[0])
    assert 10.0**seen.log_known - 1 == pytest.approx([500, 3], rel=1e-5)
