"""What each robot sees."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import coreset_gym
from envs_tests.coverage import oracles


def test_a_robot_sees_the_central_summary_from_its_own_place():
    env = coreset_gym.parallel_env("Relay")
    views, _ = env.reset(seed=0)
    central, own = env.layout.split(env.state()), env.layout.split(views["robot_2"])
    np.testing.assert_array_equal(own.viewpoint, central.robot_position[2])
    rolled = np.roll(central.robot_position, -2, axis=0)
    np.testing.assert_allclose(own.robot_position + own.viewpoint, rolled, atol=1e-6)
    np.testing.assert_allclose(own.slot_position + own.viewpoint, central.slot_position, atol=1e-6)
    np.testing.assert_array_equal(own.robot_link_slack, np.roll(central.robot_link_slack, -2))


def sensed(clients, robots):
    """The first robot's view of clients that stand still."""
    trace = [(time, who, *place) for time in (0, 1) for who, place in enumerate(clients)]
    env = coreset_gym.parallel_env(
        "Trace",
        trace=np.array(trace),
        arena=(100, 100),
        origin=(0, 0),
        max_speed=2,
        coreset_size=4,
        n_robots=len(robots),
        robot_starts=robots,
        link_range=90,
        tethers=[(0, 2, 200), (0, (0, 0), 60)],
        sensing_range=20,
    )
    view = env.reset(seed=0)[0]["robot_0"]
    assert view in env.observation_space("robot_0")
    return env.layout.split(view)


@pytest.mark.parametrize("seed", range(5))
def test_a_view_depends_on_nothing_beyond_the_sensing_range(seed):
    rng = np.random.default_rng(seed)
    near = rng.uniform(10, 30, (15, 2))
    first, second = (
        sensed(
            [*rng.uniform(45, 100, (count, 2)), *near],
            [(20, 20), (30, 25), *rng.uniform(45, 80, (2, 2)).tolist()],
        )
        for count in (30, 11)
    )
    for name, values in first.items():
        np.testing.assert_array_equal(values, second[name], name)
    assert first.robot_present.tolist() == [1, 1, 0, 0]
    assert first.robot_link_slack[0] == 1
    assert first.robot_tether_slack[0] * 50 == pytest.approx(60 - 20 * 2**0.5, abs=1e-4)
    assert first.slot_share.sum() == pytest.approx(1)
    error = oracles.radius(near, first.slot_position * 50 + 20)
    assert first.coreset_error * 50 == pytest.approx(error, abs=1e-4)


def test_a_sized_view_holds_the_nearest_robots_and_slots_where_all_is_sensed():
    envs = coreset_gym.make_team_vec("Relay", 2, n_neighbours=2, view_size=5)
    views, _ = envs.reset(seed=0)
    central, own = envs.layout.split(envs.state()[1]), envs.view_layout.split(views[1])
    robots, slots = central.robot_position, central.slot_position[central.slot_present > 0]
    mates, nearest = cdist(robots, robots).argsort()[:, :3], cdist(robots, slots).argsort()[:, :5]
    np.testing.assert_array_equal(envs.neighbours()[1], mates[:, 1:])
    np.testing.assert_allclose(own.robot_position + robots[:, None], robots[mates], atol=1e-6)
    np.testing.assert_array_equal(own.robot_link_slack, central.robot_link_slack[mates])
    np.testing.assert_allclose(own.slot_position + robots[:, None], slots[nearest], atol=1e-6)


def test_a_robot_sees_the_obstacles_in_its_range_and_no_others():
    envs = coreset_gym.make_team_vec("Airspace", 8, n_clients=150, sensing_range=60)
    seen = envs.view_layout.split(envs.reset(seed=0)[0])
    assert "obstacles" not in seen
    assert not seen.robot_obstacle_nearness[:, :, 1:].any()
    discs, robots = np.array(envs.obstacles), envs.robots[..., None, :2]
    ways = np.linalg.norm(robots - discs[:, None, :, :2], axis=3) - discs[:, None, :, 2]
    nearness = (1 - np.sort(ways)[..., :4] / 60).clip(0)
    assert nearness.any()
    np.testing.assert_allclose(seen.robot_obstacle_nearness[:, :, 0], nearness, atol=1e-5)
