"""Episodes for the tests, and their metrics worked out again from the routes."""

import itertools
import math

import gymnasium as gym
import numpy as np
import pytest

from coreset_baselines import env_settings, make_policy


def make(name="Tasks", **settings):
    return gym.make(f"CoresetGym/{name}-v0", **settings).unwrapped


def finish(env, policy, seed=0):
    """Play one episode. Returns its last info, with the sum of its rewards."""
    observation, info = env.reset(seed=seed)
    total = 0.0
    for _ in range(100_000):
        assert observation in env.observation_space
        assert info["action_mask"].any()
        observation, reward, terminated, truncated, info = env.step(policy(observation))
        total += reward
        assert not truncated
        if terminated:
            return info | {"return": total}
    pytest.fail("the episode does not end")


def play(baseline, name="Tasks", seed=0, options=None, **settings):
    env = make(name, **env_settings(baseline) | settings)
    return env, finish(env, make_policy(baseline, env, seed=seed, **options or {}), seed)


def check_episode(env, info, services=0):
    """Every task was served once, in time, and the metrics are those of the routes."""
    config, tasks, routes = env.worlds.config, env.tasks, env.routes
    assert sorted(itertools.chain(*routes)) == list(range(len(tasks)))
    assert info["tasks_done"] == len(tasks)
    way = env.map.distance if env.map else math.dist
    visits, lengths, ends = env.visit_times, [], []
    exits = np.where(np.isnan(env.drop_offs), tasks, env.drop_offs)
    carried = np.array([way(a, b) for a, b in zip(tasks, exits, strict=True)])
    np.testing.assert_allclose(env.finish_times, visits + services + carried / config.max_speed)
    for start, route in zip(env.starts, routes, strict=True):
        stops = [start, *exits[route]]
        legs = np.array([way(a, b) for a, b in zip(stops, tasks[route], strict=False)])
        times = np.append(0, env.finish_times[route])
        earliest = np.maximum(times[:-1], env.release_times[route]) + legs / config.max_speed
        assert (visits[route] >= earliest - 1e-6).all()
        home = way(stops[-1], start) * config.return_home
        lengths.append(legs.sum() + carried[route].sum() + home)
        ends.append(times[-1] + home / config.max_speed)
    waits = visits - env.release_times if len(tasks) else [0]
    expected = {"mean_wait": np.mean(waits), "p95_wait": np.percentile(waits, 95)}
    if config.failure_rate:  # a leg that was broken off is on no route
        assert config.return_home or info["total_distance"] >= sum(lengths) - 1e-6
    else:
        busy = np.mean(lengths) / config.max_speed + np.sum(services) / len(routes)
        expected |= {
            "total_distance": sum(lengths),
            "max_distance": max(lengths),
            "makespan": max(ends),
            "balance_index": np.mean(lengths) / max(lengths) if max(lengths) else 1,
            "utilisation": busy / max(ends) if max(ends) else 0,
        }
    assert {key: info[key] for key in expected} == pytest.approx(expected, abs=1e-6)
    cost = np.dot(config.weights, [info["makespan"], info["total_distance"], info["mean_wait"]])
    assert info["cost"] == pytest.approx(cost)
    assert info["return"] * env.reward_scale == pytest.approx(-cost, abs=1e-6)
