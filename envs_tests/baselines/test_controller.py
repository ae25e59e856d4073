"""Coverage policies on measured positions."""

import gymnasium as gym
import numpy as np
import pytest
from scipy.spatial.distance import pdist

from coreset_baselines import make_policy, per_robot
from coreset_baselines.live import Controller
from coreset_gym.registry import find_spec
from envs_tests.coverage import oracles

STARTS = np.array([(40.0, 50), (50, 50), (60, 50)])
LIMITS = {"n_robots": 3, "link_range": 15, "robot_radius": 1, "obstacles": [(30, 20, 70, 30)]}
CLIENTS = np.array([(10.0, 5), (90, 5), (50, 5)])


def cost_inside_and_outside(name, policy, seeds, horizon):
    env, totals = gym.make(find_spec(name), horizon=horizon).unwrapped, np.zeros(2)
    inside, controller = make_policy(policy, env), Controller(name, policy)
    speed = env.worlds.config.max_speed
    for seed in range(seeds):
        for side in range(2):
            observation, _ = env.reset(seed=seed)
            controller.reset()
            for _ in range(horizon):
                if side:
                    action = (controller.step(env.robots, env.clients) - env.robots).ravel() / speed
                observation, *_, info = env.step(action if side else inside(observation))
            totals[side] += info["mean_cost"]
    return totals


def test_it_costs_what_the_policy_costs_in_the_simulator():
    inside, outside = cost_inside_and_outside("Relay", "kcenter", 8, 100)
    assert outside == pytest.approx(inside, rel=0.02)


@per_robot
def reckless(env):
    return lambda views: np.full((len(views), 2), -1e9)


@pytest.mark.parametrize("policy", ["kcenter", reckless])
def test_targets_keep_every_limit(policy):
    controller, path = Controller("Relay", policy, **LIMITS), [STARTS]
    for _ in range(60):
        path.append(controller.step(path[-1], CLIENTS))
    path, config = np.array(path), gym.make(find_spec("Relay"), **LIMITS).unwrapped.worlds.config
    assert oracles.worst_breach(path[:-1], path[1:], config).max() < 1e-4
    assert oracles.least_clearance(path[:-1], path[1:], 1, LIMITS["obstacles"]) >= 0
    assert np.linalg.norm(path[-1] - STARTS) > 30


@pytest.mark.parametrize(
    "robots",
    [
        [(-9, 50), (5, 50), (15, 50)],
        [(50, 50)] * 3,
        [(50, 27), (50, 40), (60, 40)],
        [(5, 60), (50, 60), (95, 60)],
    ],
    ids=["outside", "overlapping", "in an obstacle", "out of range"],
)
def test_a_broken_limit_is_led_back(robots):
    controller, robots = Controller("Relay", "kcenter", **LIMITS), np.array(robots, float)
    config = gym.make(find_spec("Relay"), **LIMITS).unwrapped.worlds.config
    for _ in range(20):
        before, robots = robots, controller.step(robots, CLIENTS)
        assert np.linalg.norm(robots - before, axis=1).max() <= 2 + 1e-6
        breaches = [oracles.worst_breach(each, each, config) for each in (robots, before)]
        assert breaches[0] <= max(breaches[1], 0) + 1e-4
    assert breaches[0] < 1e-4
    assert pdist(robots).min() >= 2
    assert oracles.least_clearance(robots, robots, 1, LIMITS["obstacles"]) >= 0


def test_ids_say_who_is_who():
    seen = []

    def watcher(env):
        return lambda observations: (
            seen.append(env.layout.split(observations[0])) or np.zeros((1, 6))
        )

    controller = Controller("Relay", watcher, **LIMITS)
    controller.step(STARTS, [(10, 10), (90, 90)], ids=["a", "b"])
    crowd = [(91, 90), *[(20, 70)] * 500]
    controller.step(STARTS, crowd, ids=["b", *map(str, range(500))])
    view = seen[-1]
    shown = np.c_[view.slot_position + 1, view.slot_velocity, view.slot_share * 501 / 50] * 50
    assert sorted(shown[view.slot_present > 0].round(3).tolist()) == [
        [20, 70, 0, 0, 500],
        [91, 90, 1, 0, 1],
    ]
    assert (seen[0].first, view.first) == (1, 0)


def test_with_no_clients_the_team_stands_still():
    controller = Controller("Relay", "kcenter", **LIMITS)
    np.testing.assert_allclose(controller.step(STARTS, []), STARTS)
    assert abs(controller.step(STARTS, CLIENTS) - STARTS).max() > 1
    np.testing.assert_allclose(controller.step(STARTS, np.empty((0, 2))), STARTS)


@pytest.mark.parametrize(
    ("robots", "clients", "ids", "message"),
    [
        (STARTS * np.nan, CLIENTS, None, "robots must be finite"),
        (STARTS, [(1, np.inf)], None, "clients must be finite"),
        (STARTS[:2], CLIENTS, None, "2 rows, for n_robots=3"),
        (STARTS.ravel(), CLIENTS, None, "shape"),
        (STARTS, np.ones((4, 3)), None, "shape"),
        (STARTS, [(1, 2), (3,)], None, "rows of numbers"),
        (STARTS, CLIENTS, [1, 2], "each of 3"),
        (STARTS, CLIENTS, [1, 2, 1], "1 comes twice"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(robots, clients, ids, message):
    controller, twin = (Controller("Relay", "kcenter", **LIMITS) for _ in range(2))
    with pytest.raises(ValueError, match=message):
        controller.step(robots, clients, ids)
    np.testing.assert_array_equal(controller.step(STARTS, CLIENTS), twin.step(STARTS, CLIENTS))


def test_it_refuses_what_it_cannot_be():
    with pytest.raises(ValueError, match="Dispatcher"):
        Controller("Tasks", "auction")
    with pytest.raises(ValueError, match="obstacles="):
        Controller("Airspace", "lloyd", n_obstacles=3)


def test_a_trained_agent_drives_a_real_team():
    controller, robots = Controller("Depots", "pretrained", n_robots=3), STARTS
    for _ in range(60):
        robots = controller.step(robots, CLIENTS)
    assert oracles.radius(CLIENTS, robots) < 5
