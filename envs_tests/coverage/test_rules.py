import cvxpy as cp
import gymnasium as gym
import numpy as np
import pytest
from scipy.spatial.distance import pdist

import coreset_gym  # noqa: F401
from envs_tests.coverage import oracles
from envs_tests.scenarios import visitors


def make(name, **settings):
    env = gym.make(f"CoresetGym/{name}-v0", **settings).unwrapped
    return env, env.worlds.config


def check_episode(env, config, seed, steps):
    """Play hostile actions, and hold every step against the oracles."""
    rng, size = np.random.default_rng(seed), min(config.arena)
    observation, info = env.reset(seed=seed)
    before, costs, moved = env.robots, [], 0
    for step in range(steps):
        assert observation in env.observation_space
        assert env.layout.split(observation).first == (step == 0)
        assert oracles.worst_breach(before, env.robots, config) <= 1e-6 * size
        assert oracles.radius(env.clients, env.coreset) <= info["coreset_error"] + 2e-9
        expected = oracles.cost(env.clients, env.robots, config)
        assert info["cost"] == pytest.approx(expected, abs=1e-6 * max(config.arena))
        before = env.robots
        observation, reward, _, truncated, info = env.step(
            oracles.hostile_action(rng, before, step)
        )
        assert reward == pytest.approx(-info["cost"] / np.linalg.norm(config.arena))
        assert truncated == (step + 1 >= config.horizon)
        costs.append(info["cost"])
        moved += np.linalg.norm(env.robots - before, axis=1).sum()
        if step + 1 == config.horizon:
            totals = [info[key] for key in ("mean_cost", "worst_cost", "distance_moved")]
            assert totals == pytest.approx([np.mean(costs), max(costs), moved], abs=1e-5)


@pytest.mark.parametrize("n_axes", [2, 3])
@pytest.mark.parametrize("seed", range(12))
def test_hostile_actions_break_no_limit_and_no_certificate(seed, n_axes):
    rng = np.random.default_rng([seed, n_axes])
    settings = oracles.random_limits(rng, n_axes, origins=(0, -30, 5e6))
    objective, size = rng.choice(["cover", "connected"]), int(rng.integers(1, 12))
    env, config = make(
        "Depots", n_clients=70, objective=objective, coreset_size=size, horizon=100, **settings
    )
    check_episode(env, config, seed, 100)


@pytest.mark.parametrize("name", ["Depots", "Tethered", "Relay", "Crowd"])
def test_the_scenarios_keep_their_rules(name):
    check_episode(*make(name), seed=0, steps=6 if name == "Crowd" else 256)


@pytest.mark.parametrize("compressor", ["net", "kinematic", "static", "uniform", "none"])
def test_clients_may_enter_and_leave(compressor):
    env, config = make("Trace", trace=visitors(), compressor=compressor, coreset_size=3)
    check_episode(env, config, 0, config.horizon)


@pytest.mark.parametrize(
    "settings",
    [
        {"n_clients": 1},
        {"n_robots": 1, "objective": "connected", "link_range": 5},
        {"n_clients": 3, "n_robots": 9},
        {"depots": [(40, 40)], "group_radius": 0},
        {"coreset_size": 1, "max_speed": 0},
        {"max_speed": 1e9, "tethers": [(0, 1, 0), (2, (0, 0), 0)]},
        {"n_robots": 1, "tethers": [(0, (0, 50), 50.01), (0, (100, 50), 50.01)]},
        {"link_range": 20, "base_station": (0, 0), "tethers": [(2, (90, 0), 1)]},
        {"n_robots": 40, "link_range": 3},
    ],
    ids=str,
)
def test_extreme_worlds_just_work(settings):
    check_episode(*make("Depots", **{"n_clients": 50} | settings), seed=1, steps=60)


@pytest.mark.parametrize("seed", [*range(12), 62, 104])  # the last two are nearly rigid webs
def test_the_projection_matches_cvxpy(seed):
    rng = np.random.default_rng([seed, 2027])
    name = {0: "Tethered", 1: "Relay"}.get(seed, "Depots")
    settings = {} if seed < 2 else oracles.random_limits(rng, 2 + seed % 2)
    env, config = make(name, n_clients=5, **settings)
    env.reset(seed=seed)
    for step in range(100):
        before, action = env.robots, oracles.hostile_action(rng, env.robots, step)
        env.step(action)
        if step % 10 == 1:
            request = before + config.max_speed * action.clip(-1, 1).reshape(before.shape)
            after = cp.Variable(before.shape)
            limits = oracles.cone_limits(after, before, config)
            cp.Problem(cp.Minimize(cp.sum_squares(after - request)), limits).solve(cp.CLARABEL)
            assert np.linalg.norm(after.value - env.robots, axis=1).max() <= 0.02 * config.max_speed


def test_a_robot_slides_along_its_taut_tether():
    env, _ = make("Depots", n_robots=1, tethers=[(0, (50, 50), 10)], robot_starts=[(60, 50)])
    env.reset(seed=0)
    for _ in range(80):
        env.step([0, 1])
    np.testing.assert_allclose(env.robots, [[50, 60]], atol=1e-3)


def test_the_net_keeps_its_invariant_and_its_slots():
    env, _ = make("Depots", n_clients=700)
    last = env.layout.split(env.reset(seed=0)[0])
    kept = []
    for _ in range(150):
        observation, *_, info = env.step(np.zeros(10))
        assert info["coreset_error"] <= 1.5 * pdist(env.coreset).min() * (1 + 1e-5)
        view = env.layout.split(observation)
        assert view.slot_share.sum() == pytest.approx(1)
        came_from = view.slot_position - view.slot_velocity
        kept.append(np.isclose(came_from, last.slot_position, atol=1e-6).all(axis=1).mean())
        last = view
    assert np.mean(kept) > 0.9


def test_a_uniform_sample_favours_nobody():
    envs = gym.make_vec(
        "CoresetGym/Depots-v0", 2000, n_clients=10, coreset_size=3, compressor="uniform"
    )
    envs.reset(seed=0)
    counts = np.bincount(envs.worlds.state.coreset.client.ravel())
    assert abs(counts - 600).max() < 4 * np.sqrt(2000 * 0.3 * 0.7)


def test_clients_do_not_depend_on_the_policy_or_the_compressor():
    (one, _), (other, _) = make("Depots"), make("Depots", compressor="uniform", n_robots=2)
    for env, action in ((one, np.ones(10)), (other, np.zeros(4))):
        env.reset(seed=3)
        for _ in range(30):
            env.step(action)
    np.testing.assert_array_equal(one.clients, other.clients)


def test_the_served_share_counts_clients_in_range():
    env, _ = make("Relay", service_range=30, horizon=20)
    env.reset(seed=0)
    shares = []
    for _ in range(20):
        info = env.step(np.zeros(12))[-1]
        nearest = np.linalg.norm(env.clients[:, None] - env.robots, axis=-1).min(axis=1)
        shares.append(np.mean(nearest <= 30))
    assert 0 < info["served_share"] == pytest.approx(np.mean(shares), abs=1e-3)


def test_the_observation_shows_slack_in_its_own_units():
    starts = [(3, 4), (7, 4)]
    env, _ = make("Tethered", robot_starts=starts, link_range=4.5)
    view = env.layout.split(env.reset(seed=0)[0])
    np.testing.assert_allclose(view.robot_position * 5 + [5, 4], starts, atol=1e-6)
    np.testing.assert_allclose(view.robot_tether_slack * 5, [1, 1], atol=1e-6)
    np.testing.assert_allclose(view.robot_link_slack * 5, [0.5, 0.5], atol=1e-6)
    np.testing.assert_allclose(view.robot_pull * 5, [(4, 0), (-4, 0)], atol=1e-6)
