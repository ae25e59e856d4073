"""What holds for every episode, under any settings and any actions."""

import numpy as np
import pytest

import coreset_gym
from envs_tests.allocation.playing import check_episode, draw_settings, finish, make, play


def any_action(env, rng):
    """Often illegal, and often an attempt to wait."""
    wait = env.worlds.n_slots
    return wait if rng.uniform() < 0.3 else rng.integers(wait + 1)


@pytest.mark.filterwarnings("ignore:Number of distinct clusters")
@pytest.mark.parametrize("seed", range(8))
def test_any_actions_serve_every_task_once_and_are_scored_truly(seed):
    rng = np.random.default_rng(seed)
    for _ in range(30):
        env = make(**draw_settings(rng))
        check_episode(env, finish(env, lambda _, env=env: any_action(env, rng), seed))


@pytest.mark.filterwarnings("ignore:Number of distinct clusters")
def test_so_do_any_actions_of_robots_that_act_together():
    rng = np.random.default_rng(8)
    for seed in range(60):
        env = coreset_gym.parallel_env("Tasks", **draw_settings(rng))
        env.reset(seed=seed)
        total = 0.0
        while env.agents:
            views, rewards, *_, infos = env.step({a: any_action(env, rng) for a in env.agents})
            assert all(view in env.state_space for view in views.values())
            total += rewards["robot_0"]
        check_episode(env, infos["robot_0"] | {"return": total})


@pytest.mark.parametrize("compressor", ["agglomerative", "kmeans", "kmeans_threshold", "none"])
@pytest.mark.parametrize("instance", [[], [(3, 4)], [(3, 4)] * 30, [(0, 1), (0, 2), (0, 9)]])
@pytest.mark.parametrize("name", ["Tasks", "TaskStream", "TaskBursts"])
def test_degenerate_instances_just_work(name, instance, compressor):
    check_episode(*play("random", name, instance=instance, compressor=compressor, commit="cluster"))


@pytest.mark.parametrize("ends", [(5e6, 5e6 + 0.0003), (0.3, 0.1 + 0.2)])
def test_rounding_puts_no_position_out_of_bounds(ends):
    env = make(instance=[(x, 0) for x in ends], compressor="none", n_slots="all")
    observation, _ = env.reset(seed=0)
    assert observation in env.observation_space
    assert abs(env.layout.split(observation).slot_entry).max() == 1


@pytest.mark.parametrize("name", ["TaskStream", "TaskBursts", "FloorPlan"])
def test_a_seed_gives_the_same_tasks_whatever_the_policy_and_compressor(name):
    one, _ = play("nearest", name, seed=4, compressor="none")
    other, _ = play("kmeans", name, seed=4)
    assert len(one.tasks) == 100
    np.testing.assert_array_equal(one.tasks, other.tasks)
    np.testing.assert_array_equal(one.starts, other.starts)


@pytest.mark.parametrize(
    ("name", "cost"),
    [
        ("Tasks", 521.0014),
        ("TaskStream", 973.0678),
        ("TaskBursts", 989.1771),
        ("FloorPlan", 1430.5656),
        ("Dispatch", 1640.5897),
    ],
)
def test_a_recorded_episode(name, cost):
    env, info = play("random", name, seed=1)
    check_episode(env, info)
    assert info["cost"] == pytest.approx(cost, abs=1e-3)
