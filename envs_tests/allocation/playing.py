"""Episodes for the tests."""

import itertools

import gymnasium as gym
import numpy as np
import pytest
from sklearn.cluster import DBSCAN, KMeans

from coreset_baselines import env_settings, make_policy
from coreset_baselines.allocation import BASELINES
from envs_tests.allocation.oracles import Episodes, check_episodes

GENERAL = [name for name in BASELINES if name != "pyvrp"]  # which serves static routing alone
CHOICES = {
    "n_tasks": [0, 1, 2, 9, 30],
    "n_robots": [1, 2, 5, 12],
    "n_slots": [1, 3, 16, "all"],
    "max_speed": [1.0, 0.3],
    "compressor": ["agglomerative", "kmeans", "kmeans_threshold", "none", DBSCAN(15), KMeans(3)],
    "commit": ["task", "cluster"],
    "new_tasks": ["greedy", "recluster"],
    "arrivals": ["none", "frequent", "infrequent", "poisson"],
    "burst_trigger": ["tasks", "clusters"],
    "objective": ["makespan", "distance", "waiting", {"makespan": 2, "distance": 1, "waiting": 3}],
    "n_clusters": [None, None, 4],
    "metric": ["path", "euclidean", "manhattan"],
    "robot_starts": ["random", "depot"],
    "return_home": [False, True],
    "failure_rate": [0, 0, 0.01],
    "n_hot_spots": [0, 2],
    "map": [None, None, "office"],
}


def draw_settings(rng, choices=CHOICES):
    return {key: values[rng.integers(len(values))] for key, values in choices.items()}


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
    """Hold what a single environment shows of its finished episode against the oracle."""
    tasks, routes = env.tasks, env.routes
    served = np.array([*itertools.chain(*routes)], int)
    assert sorted(served) == list(range(len(tasks)))
    turn = np.argsort(served)
    episode = Episodes(
        starts=env.starts,
        tasks=tasks,
        exits=np.where(np.isnan(env.drop_offs), tasks, env.drop_offs),
        robot=np.repeat(range(len(routes)), [len(route) for route in routes])[turn],
        turn=turn,
        service=np.broadcast_to(services, len(tasks)),
        release=env.release_times,
        reached=env.visit_times,
        finished=env.finish_times,
    )
    batch = Episodes._make(each[None] for each in episode)
    check_episodes(batch, info, info["return"] * env.reward_scale, env.worlds.config, env.map)
