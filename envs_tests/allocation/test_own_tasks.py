"""Tasks from a user's log, table or generator."""

import importlib
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from coreset_baselines import evaluate
from coreset_gym.allocation.scenarios import Tasks
from envs_tests.allocation.playing import GENERAL, check_episode, make, play

EXAMPLES = Path(__file__).parents[2] / "examples"
LOG = """task,release,x,y,service,drop_x,drop_y
a,0,3,4,2,3,10
b,5,11,4,0,,
c,40,11,0,5,,
"""


def random_log(seed, n=25):
    rng = np.random.default_rng(seed)
    log = rng.uniform(0, (300, 50, 50, 10, 50, 50), (n, 6))
    log[::3, 3], log[::2, 4:] = 0, np.nan
    return log[log[:, 0].argsort()]


def test_a_worked_example(tmp_path):
    (tmp_path / "day.csv").write_text(LOG)
    env, info = play(
        "nearest", "TaskLog", instance=tmp_path / "day.csv", n_robots=1, robot_starts=(0, 0)
    )
    # 5 to a, 2 of service and 6 to deliver; 10 to b; idle until 40, 4 to c and 5 of service.
    assert env.visit_times.tolist() == [5, 23, 44]
    assert env.finish_times.tolist() == [13, 23, 49]
    assert np.nan_to_num(env.drop_offs, nan=-1).tolist() == [[3, 10], [-1, -1], [-1, -1]]
    assert (info["cost"], info["total_distance"], info["makespan"]) == pytest.approx((9, 25, 49))
    assert info["utilisation"] == pytest.approx(32 / 49)


@pytest.mark.parametrize("baseline", GENERAL)
def test_every_baseline_replays_services_and_deliveries(baseline):
    for seed, rate in enumerate([0, 0, 0.01]):
        log = random_log(seed)
        settings = {"instance": log, "n_robots": 3, "return_home": seed == 1, "failure_rate": rate}
        env, info = play(baseline, "TaskLog", render_mode="rgb_array", **settings)
        check_episode(env, info, services=log[:, 3])
        np.testing.assert_array_equal(env.release_times, log[:, 0])
        assert info["illegal_actions"] == 0
    assert env.render().std() > 0


def test_the_planner_chains_deliveries():
    log = [(0, 1, 0, 0, 30, 0), (0, 2, 0, 0, 1, 0), (0, 30, 0, 0, 2, 9)]
    settings = {"instance": log, "n_robots": 1, "robot_starts": (0, 0), "objective": "distance"}
    assert play("planner", "TaskLog", **settings)[0].routes == [[1, 0, 2]]


def test_a_pose_just_inside_a_wall_is_moved_and_reported():
    walls = np.zeros((9, 20))
    walls[:, 10:] = 1
    with pytest.warns(UserWarning, match=r"Moved 2 pose.*by 2 from \(11, 7\)"):
        env, _ = play("nearest", "TaskLog", instance=[(0, 10, 3, 0, 11, 7)], map=walls)
    assert (env.tasks.tolist(), env.drop_offs.tolist()) == ([[9, 3]], [[9, 7]])
    with pytest.raises(ValueError, match=r"\(15, 3\) is inside a wall"):
        make("TaskLog", instance=[(0, 15, 3)], map=walls)


def test_a_log_in_degrees_is_played_in_metres_and_exported_in_degrees(tmp_path):
    (tmp_path / "day.csv").write_text("release,lon,lat\n0,10,0.01\n")
    settings = {"instance": tmp_path / "day.csv", "n_robots": 1, "robot_starts": (10, 0)}
    env, info = play("nearest", "TaskLog", **settings)
    assert info["total_distance"] == pytest.approx(1105.7, abs=0.1)
    columns = env.worlds.problem.coordinates(env.tasks)
    assert (*columns["lon"], *columns["lat"]) == pytest.approx((10, 0.01))


@pytest.mark.parametrize("text", ["id,x,y\n1,3,4\n2,0.5,1\n", "Name;Y;X\na;4;3\nb;1;0,5\n"])
def test_a_table_of_positions_is_an_instance(tmp_path, text):
    (tmp_path / "stops.csv").write_text(text)
    assert play("nearest", instance=tmp_path / "stops.csv")[0].tasks.tolist() == [[3, 4], [0.5, 1]]


@pytest.mark.filterwarnings("ignore:.*Moved")
def test_the_sample_day_replays_on_the_willow_map(public_data):
    (willow,) = (public_data / "maps/ros/willow").glob("*.yaml")
    settings = {"instance": EXAMPLES / "willow_day.csv", "map": willow, "n_sites": 8}
    (result,) = evaluate("TaskLog", ["nearest"], 1, 0, settings).results
    assert result.episodes["tasks_done"].tolist() == [200]


def test_the_example_generator_is_seeded_in_single_and_batched_environments(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    importlib.import_module("own_tasks")
    native, oracle = (gym.make_vec("RushHours-v0", 2, mode, n_tasks=6) for mode in (None, "sync"))
    assert data_equivalence(native.reset(seed=1), oracle.reset(seed=1), exact=True)
    drawn = set()
    for _ in range(21):
        assert data_equivalence(native.step([0, 0]), oracle.step([0, 0]), exact=True)
        for index in range(2):
            tasks = native.worlds.tasks(index)
            np.testing.assert_allclose(np.linalg.norm(tasks - 50, axis=1), 40)
            assert (np.diff(native.worlds.release_times(index)) > 0).all()
            drawn.add(tuple(tasks[0]))
    assert len(drawn) >= 6  # each episode of each world has its own


@pytest.mark.parametrize(
    ("drawn", "cause"),
    [
        ([(1, 1)], "2 positions"),
        ([(1, 1), (1, 101)], "outside the arena"),
        ([(1, 1), (1, np.nan)], "finite"),
        (([(1, 1), (2, 2)], [0, -1]), "release times"),
    ],
)
def test_a_generator_is_checked(drawn, cause):
    class Faulty(Tasks):
        def draw_tasks(self, rng, count):
            return drawn

    with pytest.raises(ValueError, match=f"Faulty.draw_tasks.*{cause}"):
        Faulty(n_tasks=2).build(1).reset()
