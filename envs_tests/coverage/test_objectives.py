"""Each objective against plain NumPy, with its metrics and each robot's own reward."""

import gymnasium as gym
import numpy as np
import pytest

from coreset_gym import make_team_vec
from coreset_gym.coverage.objectives.radio import gain, new_radio
from coreset_gym.registry import find_spec
from envs_tests.coverage import oracles
from envs_tests.scenarios import visitors

CASES = {
    "cover": ("Depots", {}),
    "connected": ("Depots", {"base_station": (0, 0)}),
    "mean": ("Depots", {}),
    "p95": ("Depots", {"n_clients": 600}),
    "p0": ("Depots", {}),
    "p33.3": ("Depots", {}),
    "p100": ("Depots", {}),
    "unserved": ("Depots", {"service_range": 55}),
    "delay": ("Airspace", {}),
}


@pytest.mark.parametrize("objective", CASES)
def test_the_cost_and_each_robots_share_in_it(objective):
    name, settings = CASES[objective]
    settings = {"n_clients": 701, "objective": objective, "robot_reward": "difference"} | settings
    envs = make_team_vec(name, 2, **settings)
    config, tolerance = envs.worlds.config, 1e-3 if objective == "delay" else 1e-6
    envs.reset(seed=0)
    envs.action_space.seed(0)
    for _ in range(8):
        _, rewards, _, _, info = envs.step(envs.action_space.sample())
        cost = oracles.cost(envs.clients, envs.robots, config)
        assert info["cost"] == pytest.approx(cost, rel=tolerance)
    for robot, reward in enumerate(rewards.T):
        without = oracles.cost(envs.clients, np.delete(envs.robots, robot, axis=1), config)
        assert cost + reward * envs.reward_scale == pytest.approx(without, rel=2 * tolerance)


def test_a_lone_robot_is_worth_all():
    settings = {"n_robots": 1, "objective": "unserved", "service_range": 60}
    envs = make_team_vec("Depots", 1, robot_reward="difference", **settings)
    envs.reset(seed=0)
    _, rewards, _, _, info = envs.step(np.zeros((1, 1, 2)))
    assert rewards[0] == pytest.approx((1 - info["cost"]) / 5)


@pytest.mark.parametrize("terrain", oracles.TERRAINS)
@pytest.mark.parametrize("power", [30, -40])
def test_delay_and_its_metrics(terrain, power):
    settings = {"n_clients": 2100, "horizon": 3, "terrain": terrain, "power": power}
    env = gym.make(find_spec("Airspace"), **settings).unwrapped
    env.reset(seed=1)
    expected = []
    for _ in range(3):
        info = env.step(np.ones(18))[-1]
        rates = oracles.rates(env.clients, env.robots, env.worlds.config)
        low = np.percentile(rates, 5, method="inverted_cdf")
        jain = rates.mean() ** 2 / np.mean(rates**2)
        expected.append([np.mean(1 / rates), rates.mean(), low, jain])
    reported = [info[key] for key in ("mean_cost", "mean_rate", "p5_rate", "fairness")]
    assert reported == pytest.approx(np.mean(expected, axis=0), rel=3e-3)


@pytest.mark.parametrize(
    ("terrain", "published"),
    [("suburban", 20.34), ("urban", 42.44), ("dense_urban", 54.62), ("high_rise", 75.52)],
)
def test_the_widest_cell_is_at_the_published_elevation(terrain, published):
    radio, degrees = new_radio(terrain, 2e9, 30, 20e6, 1000), np.arange(1, 89, 0.02)
    ground, height = np.float32([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    # Power falls with the square of the distance, so this is the radius at a fixed loss.
    radius = ground * np.sqrt([gain(radio, x * x, z) for x, z in zip(ground, height, strict=True)])
    top = abs(degrees - degrees[radius.argmax()]) < 1
    peak = np.polynomial.Polynomial.fit(degrees[top], radius[top], 3).deriv().roots()
    assert abs(peak - published).min() < 0.05


@pytest.mark.parametrize("name", ["Depots", "Trace"])
def test_the_certificate_bounds_the_mean_and_the_percentiles(name):
    settings = {"Depots": {"n_clients": 300}, "Trace": {"trace": visitors()}}[name]
    env = gym.make(find_spec(name), objective="mean", coreset_size=4, **settings).unwrapped
    env.reset(seed=0)
    env.action_space.seed(0)
    for _ in range(40):
        observation, *_, info = env.step(env.action_space.sample())
        view, scale = env.layout.split(observation), env.worlds.frame.scale
        slots = np.linalg.norm(view.slot_position[:, None] - view.robot_position, axis=2).min(
            axis=1
        )
        shown = np.repeat(slots * scale, (view.slot_share * len(env.clients)).round().astype(int))
        true = np.linalg.norm(env.clients[:, None] - env.robots, axis=2).min(axis=1)
        assert info["cost"] == pytest.approx(true.mean(), rel=1e-5)
        assert abs(np.sort(shown) - np.sort(true)).max() <= info["coreset_error"] + 1e-4


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"objective": "unserved"}, "needs a service_range"),
        ({"objective": "delay"}, "arena with a height"),
        ({"objective": "p101"}, "percentile such as"),
    ],
)
def test_an_objective_says_what_it_lacks(settings, message):
    with pytest.raises(ValueError, match=message):
        gym.make(find_spec("Depots"), **settings)
