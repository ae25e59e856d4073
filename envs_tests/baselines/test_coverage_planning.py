"""`posts` and `lloyd`, and the planners under other objectives and among obstacles."""

import gymnasium as gym
import numpy as np
import pytest
from sklearn.cluster import KMeans

from coreset_baselines import make_policy
from coreset_gym.registry import find_spec
from envs_tests.baselines.test_coverage_baselines import costs


def still(depots, **settings):
    """Depots, with clients who stand on them."""
    fixed = {"n_clients": 60, "wave_size": 0, "client_speed": 0, "group_radius": 0}
    return gym.make(find_spec("Depots"), depots=depots, **fixed | settings).unwrapped


def settle(env, name, steps=90):
    policy, (observation, _) = make_policy(name, env), env.reset(seed=0)
    for _ in range(steps):
        observation, *_, info = env.step(policy(observation))
    return info["cost"]


def test_lloyd_ends_at_a_fixed_point_of_k_means():
    env = still([(20, 20), (80, 30), (50, 90)], group_radius=15, n_robots=4, coreset_size=60)
    settle(env, "lloyd")
    centres = KMeans(4, init=env.robots, n_init=1).fit(env.clients).cluster_centers_
    np.testing.assert_allclose(env.robots, centres, atol=0.01)


@pytest.mark.parametrize("name", ["kcenter", "lookahead", "posts"])
def test_under_the_mean_a_robot_finds_the_fermat_point(name):
    env = still([(10, 10), (90, 10), (50, 50)], n_robots=1, objective="mean")
    assert settle(env, name) == pytest.approx((40 + 40 * 3**0.5) / 3, rel=0.002)


def test_posts_ignores_the_episode():
    envs = gym.make_vec(find_spec("Depots"), 3, n_clients=60, objective="mean")
    policy, (observations, _) = make_policy("posts", envs), envs.reset(seed=0)
    for _ in range(80):
        envs.layout.split(observations).slots[:] = 0
        observations, *_, info = envs.step(policy(observations))
    places = np.sort(envs.robots, axis=1)
    np.testing.assert_allclose(places, places[[1, 2, 0]], atol=1e-3)
    assert info["cost"].mean() < 12


def test_on_airspace_planning_beats_lloyd_and_lloyd_beats_posts():
    settings = {"n_clients": 400, "horizon": 120}
    lookahead, lloyd, posts = costs("Airspace", ["lookahead", "lloyd", "posts"], 6, **settings)
    assert lookahead < 0.97 * lloyd < 0.85 * posts


TRAP = [(40, 10, 40, 90), (20, 10, 40, 10), (20, 90, 40, 90)]
MAZE = np.zeros((100, 100), int)
MAZE[:90, 40] = MAZE[10:, 60] = 1
MAZE[50, 60:80] = MAZE[30:, 80] = 1


@pytest.mark.parametrize("walls", [{"obstacles": TRAP}, {"map": MAZE}], ids=["trap", "maze"])
def test_kcenter_finds_the_way_around(walls):
    env = still([(90, 50)], n_robots=1, robot_starts=[(30, 50)], max_speed=3, **walls)
    assert settle(env, "kcenter", 130) < 1


def test_exact_refuses_by_name():
    env = still([(9, 9)], n_robots=2, objective="mean", robot_starts="random", max_acceleration=1)
    with pytest.raises(ValueError, match="max_acceleration, objective='mean'"):
        make_policy("exact", env)
