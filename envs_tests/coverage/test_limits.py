"""Bodies, obstacles, walls, acceleration and mixed speeds."""

import cvxpy as cp
import gymnasium as gym
import numpy as np
import pytest
from scipy.spatial.distance import pdist

from coreset_gym.maps import GridMap
from coreset_gym.registry import find_spec
from envs_tests.coverage import oracles

THIN_WALLS = [(30, 0, 30, 70), (55, 35, 100, 35.01), (70, 70, 8), (74, 78, 6), (5, 80, 20, 90)]


def make(name="Depots", **settings):
    env = gym.make(find_spec(name), **{"n_clients": 5} | settings).unwrapped
    return env, env.worlds.config


def everything(seed):
    rng = np.random.default_rng(seed)
    n_robots = int(rng.integers(3, 13))
    return {
        "n_robots": n_robots,
        "max_speed": rng.uniform(1, 12, n_robots).tolist(),
        "max_acceleration": rng.choice([1.5, 30]),
        "robot_radius": rng.choice([0.3, 3]),
        "obstacles": THIN_WALLS,
        "n_obstacles": 5,
        "tethers": [(0, 1, 25), (2, (50, 50), 45)],
        "link_range": 30,
        "robot_starts": ["random", None][seed % 2],
    }


def request(config, before, velocity, action):
    speed = np.reshape(config.max_speed, (-1, 1))
    move = action.clip(-1, 1).reshape(before.shape)
    move = speed * move / np.linalg.norm(move, axis=1, keepdims=True).clip(1)
    change = np.linalg.norm(move - velocity, axis=1, keepdims=True)
    return (
        before
        + velocity
        + (move - velocity) / (change / (config.max_acceleration or np.inf)).clip(1)
    )


@pytest.mark.parametrize("seed", range(6))
def test_every_limit_at_once_holds_and_matches_cvxpy(seed):
    env, config = make(**everything(seed))
    rng, (observation, _) = np.random.default_rng(seed), env.reset(seed=seed)
    path, velocity = [env.robots], 0 * env.robots
    for step in range(140):
        before, action = path[-1], oracles.hostile_action(rng, path[-1], step)
        wanted = request(config, before, velocity, action)
        observation, *_, info = env.step(action)
        path.append(env.robots)
        velocity = path[-1] - before
        assert observation in env.observation_space
        assert info["correction"] == pytest.approx(
            np.linalg.norm(path[-1] - wanted, axis=1).sum(), abs=1e-6
        )
        if step % 14 == 5:
            after = cp.Variable(before.shape)
            limits = oracles.cone_limits(after, before, config, env.obstacles)
            cp.Problem(cp.Minimize(cp.sum_squares(after - wanted)), limits).solve(cp.CLARABEL)
            error = np.linalg.norm(after.value - path[-1], axis=1).max()
            assert error <= 0.02 * min(config.max_speed)
    path = np.array(path)
    assert oracles.worst_breach(path[:-1], path[1:], config).max() <= 4.1e-5
    assert oracles.least_clearance(path[:-1], path[1:], config.robot_radius, env.obstacles) >= 0


@pytest.mark.parametrize(("n_robots", "speed"), [(25, 2), (25, 500), (120, 3)])
def test_a_crowd_presses_into_a_corner_and_gets_out_again(n_robots, speed):
    env, _ = make(n_robots=n_robots, max_speed=speed, robot_radius=2, robot_starts="random")
    env.reset(seed=0)
    path = [env.robots]
    for step in range(100):
        env.step(np.full(2 * n_robots, -1 if step < 80 else 1))
        path.append(env.robots)
    path = np.array(path)
    assert oracles.least_clearance(path[:-1:3], path[1::3], 2, []) >= 0
    assert path[80].sum(axis=1).max() < 9 * n_robots**0.5
    assert (path[-1] - path[80]).sum(axis=1).min() > 30


def test_a_point_robot_never_crosses_a_wall_of_no_thickness():
    env, _ = make(n_robots=1, max_speed=9, obstacles=[(30, 0, 30, 100)], robot_starts=[(20, 10)])
    env.reset(seed=0)
    for _ in range(12):
        env.step([0.8, 0.6])
        assert env.robots[0, 0] < 30
    assert env.robots[0, 1] == pytest.approx(10 + 12 * 0.6 * 9)


def test_a_robot_slides_round_a_disc():
    env, _ = make(n_robots=1, robot_radius=1, obstacles=[(50, 50, 10)], robot_starts=[(30, 49)])
    env.reset(seed=0)
    for _ in range(40):
        env.step([1, 0])
    assert env.robots[0, 0] > 70


def test_a_wall_of_many_boxes_is_smooth():
    walls = np.zeros((40, 20), int)
    walls[:, 10], walls[::3, 10:] = 1, 1
    env, config = make(map=walls, n_robots=1, max_speed=1, robot_starts=[(9, 1)])
    assert (config.arena, config.origin) == ((20, 40), (-0.5, -0.5))
    env.reset(seed=0)
    for _ in range(50):
        env.step([0.8, 0.6])
    np.testing.assert_allclose(env.robots, [[9.5, 31]], atol=1e-3)


@pytest.mark.parametrize("yaw", [0, 0.5])
def test_robots_stay_on_a_maps_floor(yaw):
    rng = np.random.default_rng(0)
    plan = GridMap(rng.random((24, 30)) > 0.25, resolution=0.5, origin=(3.0, -2.0), yaw=yaw)
    env, _ = make(map=plan, robot_starts="random", robot_radius=0.1, max_speed=1.5)
    env.reset(seed=0)
    path = [env.robots]
    for step in range(140):
        env.step(oracles.hostile_action(rng, env.robots, step))
        path.append(env.robots)
    cells = plan.to_grid(np.array(path))
    boxes = [(x, y, x + 1, y + 1) for y, x in np.argwhere(~plan.free)]
    assert oracles.least_clearance(cells[:-1], cells[1:], 0.2, boxes) >= 0
    assert ((cells >= 0) & (cells <= (30, 24))).all()
    assert np.linalg.norm(np.diff(path, axis=0), axis=2).sum() > 100


def test_a_view_shows_the_nearest_obstacles_and_each_speed():
    starts, obstacles = [(50, 50), (10, 10)], [(60, 50, 4), (40, 53, 60, 60)]
    env, _ = make(n_robots=2, max_speed=(2, 1), obstacles=obstacles, robot_starts=starts)
    view = env.layout.split(env.reset(seed=0)[0])
    np.testing.assert_allclose(view.robot_max_speed * 50, [2, 1])
    np.testing.assert_allclose(view.robot_obstacle_x * 50, [[0, 6, 0, 0], [0] * 4], atol=1e-5)
    np.testing.assert_allclose(view.robot_obstacle_y * 50, [[3, 0, 0, 0], [0] * 4], atol=1e-5)
    np.testing.assert_allclose(view.robot_obstacle_nearness[0], [13 / 16, 10 / 16, 0, 0], atol=1e-6)
    np.testing.assert_allclose(view.obstacle_size * 50, [(0, 0), (10, 3.5)], atol=1e-5)


def test_each_episode_draws_its_own_layout():
    envs = gym.make_vec(find_spec("Airspace"), 200, n_clients=150)
    envs.reset(seed=0)
    discs, robots = np.array(envs.obstacles), envs.robots
    assert discs.shape == (200, 10, 3)
    assert (discs[..., 2].min(), discs[..., 2].max()) == pytest.approx((30, 80), abs=1)
    assert robots.mean(axis=(0, 1)) == pytest.approx((500, 500, 115), rel=0.05)
    assert robots.std(axis=(0, 1)) == pytest.approx(np.array([1000, 1000, 170]) / 12**0.5, rel=0.08)
    ways = np.linalg.norm(robots[:, :, None, :2] - discs[:, None, :, :2], axis=-1)
    assert (ways >= discs[:, None, :, 2] + 5).all()
    assert min(pdist(team).min() for team in robots) >= 10


def test_a_flock_keeps_its_spread_and_its_pace():
    env, _ = make("Airspace", n_clients=4000, n_groups=1, group_spread=5)
    env.reset(seed=0)
    centres = []
    for _ in range(250):
        env.step(np.zeros(18))
        centres.append(env.clients.mean(axis=0))
    assert env.clients[:, :2].std(axis=0) == pytest.approx([5, 5], rel=0.05)
    assert np.median(np.linalg.norm(np.diff(centres, axis=0), axis=1)) == pytest.approx(
        1.5, rel=0.02
    )


def test_only_new_limits_report_a_correction():
    assert "correction" not in make("Tethered")[0].reset(seed=0)[1]
    env, _ = make(robot_radius=1, n_robots=2, robot_starts=[(50, 50), (53, 50)])
    env.reset(seed=0)
    assert env.step([0, 1, 1, 1])[-1]["correction"] == 0
    env.reset(seed=0)
    assert env.step([1, 0, -1, 0])[-1]["correction"] == pytest.approx(3, abs=1e-3)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        (
            {"robot_radius": 1, "tethers": [(0, 1, 1.5), (2, 3, 9)]},
            r"\(0, 1, 1.5\) and robot_radius=1\.",
        ),
        ({"robot_radius": 1, "link_range": 1.5}, "link_range=1.5 and robot_radius=1"),
        ({"robot_radius": 10, "n_robots": 60}, "60 robots .* robot_radius=10"),
        ({"obstacles": [(-1, -1, 101, 101)], "robot_radius": 1}, "keeps the obstacles"),
        ({"obstacles": [(50, 50, 9)], "tethers": [(0, (50, 50), 5)]}, "tether .* the obstacles"),
        ({"robot_radius": 1, "n_robots": 2, "robot_starts": [(5, 5), (6, 5)]}, "robot_radius=1"),
        ({"obstacles": [(5, 5, 1)], "n_robots": 1, "robot_starts": [(5, 5)]}, "obstacles"),
        ({"max_speed": [1, 2]}, "2 speeds"),
        ({"obstacles": [(1, 2)]}, "no disc"),
    ],
)
def test_limits_that_leave_no_start_are_named(settings, named):
    with pytest.raises(ValueError, match=named):
        make(**settings)


@pytest.mark.parametrize("cords", [[], [(i + 1, i, 1.5) for i in range(79)] + [(0, (40, 50), 2)]])
def test_a_large_taut_network_matches_cvxpy(cords):
    env, config = make("Relay", n_robots=80, link_range=2, tethers=[(0, 79, 60), *cords])
    env.reset(seed=0)
    rng = np.random.default_rng(0)
    for step in range(100):
        before, action = env.robots, oracles.hostile_action(rng, env.robots, step)
        env.step(action)
        assert oracles.worst_breach(before, env.robots, config) <= 4.1e-5
        if step % 20 == 19:
            wanted, after = before + 2 * action.clip(-1, 1).reshape(-1, 2), cp.Variable((80, 2))
            limits = oracles.cone_limits(after, before, config)
            cp.Problem(cp.Minimize(cp.sum_squares(after - wanted)), limits).solve(cp.CLARABEL)
            assert np.linalg.norm(after.value - env.robots, axis=1).max() <= 0.04
