import cvxpy as cp
import gymnasium as gym
import numpy as np
import pytest
from scipy.spatial.distance import cdist

import coreset_gym
from coreset_baselines import env_settings, evaluate, make_policy
from envs_tests.coverage import oracles
from envs_tests.scenarios import visitors

PLANNERS = ["relaxation", "kcenter", "lookahead:mutations=20", "local"]


def costs(env, policies, episodes, **settings):
    results = evaluate(env, policies, episodes, seed=100, settings=settings)
    assert [result.error for result in results] == [None] * len(policies)
    return [result.metrics["cost"].mean for result in results]


def standing(points, **settings):
    """A scenario whose clients never move."""
    trace = [(time, who, *place) for time in range(61) for who, place in enumerate(points)]
    return {
        "trace": np.array(trace),
        "arena": (100, 100),
        "origin": (0, 0),
        "max_speed": 3,
        **settings,
    }


def final_cost(name, settings):
    env = gym.make("CoresetGym/Trace-v0", **settings)
    policy, (observation, _) = make_policy(name, env), env.reset(seed=0)
    for _ in range(60):
        observation, *_, info = env.step(policy(observation))
    return info["cost"]


def algorithm_6(robots, coreset):
    """Lines 1 to 3, after farthest-first has reduced the coreset to a point per robot."""
    points = [coreset[0]]
    while len(points) < len(robots):
        points.append(coreset[cdist(coreset, points).min(axis=1).argmax()])
    return np.array([points.pop(cdist([robot], points).argmin()) for robot in robots])


@pytest.mark.parametrize("name", ["Depots", "Tethered", "Relay"])
def test_relaxation_solves_the_papers_cone_program(name):
    env = gym.make(f"CoresetGym/{name}-v0").unwrapped
    config, policy, (observation, _) = (
        env.worlds.config,
        make_policy("relaxation", env),
        env.reset(seed=0),
    )
    for step in range(160):
        before, points = env.robots, algorithm_6(env.robots, env.coreset)
        observation = env.step(policy(observation))[0]
        if step % 10 == 0:
            after = cp.Variable(before.shape)
            objective = cp.Minimize(cp.max(cp.norm(after - points, axis=1)))
            best = cp.Problem(objective, oracles.cone_limits(after, before, config)).solve()
            reached = np.linalg.norm(env.robots - points, axis=1).max()
            assert reached == pytest.approx(best, abs=0.02 * config.max_speed)


@pytest.mark.parametrize("name", ["kcenter", "lookahead"])
@pytest.mark.parametrize(
    ("points", "settings", "optimum"),
    [
        ([(10, 10), (20, 10), (80, 80), (80, 96)], {"n_robots": 2}, 8),
        ([(5, 50), (95, 50)], {"n_robots": 2, "objective": "connected"}, 30),
        ([(5, 50), (95, 50)], {"n_robots": 4, "objective": "connected"}, 18),
        ([(5, 50), (95, 50)], {"n_robots": 3, "link_range": 20}, 25),
        ([(5, 50), (95, 50)], {"n_robots": 2, "tethers": [(0, (0, 50), 20), (1, 0, 40)]}, 35),
    ],
)
def test_planners_find_the_optimum_of_a_worked_example(name, points, settings, optimum):
    assert final_cost(name, standing(points, **settings)) == pytest.approx(optimum, rel=0.03)


def test_the_baselines_rank_as_published_on_depots():
    policies = ["hold", "relaxation", "kcenter", "kcenter:compressor=uniform", "lookahead", "local"]
    hold, relaxation, kcenter, on_a_sample, lookahead, local = costs("Depots", policies, 8)
    assert lookahead < 0.69 * relaxation
    assert lookahead < kcenter < 0.76 * relaxation < 0.5 * hold
    assert kcenter < 0.6 * on_a_sample
    assert kcenter < local < relaxation


def test_robots_that_sense_little_still_find_the_clients():
    hold, local = costs("Depots", ["hold", "local"], 8, n_clients=200, sensing_range=30)
    assert local < 0.85 * hold


@pytest.mark.parametrize(
    "settings",
    [
        {"n_clients": 1},
        {"n_robots": 1, "objective": "connected"},
        {"n_clients": 2, "n_robots": 7, "link_range": 30, "base_station": (0, 0)},
        {"depots": [(40, 40)], "group_radius": 0},
        {"coreset_size": 1, "depots": [(20, 20)]},
        {"max_speed": 0},
    ],
    ids=str,
)
def test_every_baseline_copes_with_extreme_worlds(settings):
    hold, *others = costs(
        "Depots", ["hold", *PLANNERS], 2, **{"n_clients": 30, "horizon": 30} | settings
    )
    assert others[1] <= hold
    assert others[2] <= hold


@pytest.mark.parametrize("name", ["random", "relaxation", "kcenter", "lookahead"])
def test_a_baseline_sees_only_the_observation(name):
    env, unused = (gym.make("CoresetGym/Trace-v0", trace=visitors()) for _ in range(2))
    policy, twin, (observation, _) = (
        make_policy(name, env),
        make_policy(name, unused),
        env.reset(seed=0),
    )
    for _ in range(20):
        action = policy(observation)
        assert action in env.action_space
        np.testing.assert_array_equal(action, twin(observation))
        observation = env.step(action)[0]


def test_a_baseline_forgets_the_last_episode():
    env = gym.make("CoresetGym/Relay-v0")
    used = make_policy("kcenter", env)
    used(env.reset(seed=0)[0])
    observation, _ = env.reset(seed=1)
    np.testing.assert_array_equal(used(observation), make_policy("kcenter", env)(observation))


def test_a_baseline_drives_a_pettingzoo_team():
    env = coreset_gym.parallel_env("Depots", horizon=60)
    policy, (views, _) = make_policy("kcenter", env), env.reset(seed=100)
    while env.agents:
        views, *_, infos = env.step(policy(views))
    (central,) = costs("Depots", ["kcenter"], 1, horizon=60)
    assert infos["robot_0"]["mean_cost"] == pytest.approx(central, rel=0.02)


def test_a_baseline_says_what_it_needs():
    env = gym.make("CoresetGym/Depots-v0")
    assert env_settings("kinematic") == {"compressor": "kinematic"}
    with pytest.raises(ValueError, match="made with compressor='kinematic'"):
        make_policy("kinematic", env)
    with pytest.raises(ValueError, match="Did you mean 'kcenter'"):
        make_policy("kcentre", env)
    with pytest.raises(ValueError, match="Did you mean 'restarts'"):
        make_policy("kcenter", env, restart=3)
    with pytest.raises(ValueError, match="observations of shape"):
        make_policy("kcenter", env)(np.zeros(3))


def test_a_baseline_serves_sync_vectors_and_team_batches():
    native, sync = (gym.make_vec("CoresetGym/Depots-v0", 2, mode) for mode in (None, "sync"))
    team = coreset_gym.make_team_vec("Depots", 2)
    expected, *others = (
        make_policy("local", env)(env.reset(seed=0)[0]) for env in (native, sync, team)
    )
    np.testing.assert_array_equal(others[0], expected)
    np.testing.assert_array_equal(others[1], expected.reshape(2, 5, 2))


def test_wrappers_that_change_what_a_baseline_reads_are_refused():
    env = gym.make("CoresetGym/Depots-v0")
    for wrapped in (gym.wrappers.NormalizeObservation(env), gym.wrappers.RescaleAction(env, 0, 1)):
        with pytest.raises(ValueError, match="changes them"):
            make_policy("kcenter", wrapped)
    counted = gym.wrappers.RecordEpisodeStatistics(env)
    assert make_policy("kcenter", counted)(counted.reset(seed=0)[0]) in env.action_space
