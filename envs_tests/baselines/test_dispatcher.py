"""A Dispatcher plans for a real fleet as the same policy does inside the simulator."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from coreset_baselines import make_policy
from coreset_baselines.live import Dispatcher
from envs_tests.allocation.playing import play

TWO = [(0, 0), (10, 0)]


def times(plan, kind="task"):
    """When each task's stop of that kind is served, by row."""
    return plan.stops[plan.stops["kind"] == kind].sort_values("task")["time"].tolist()


@pytest.mark.parametrize("policy", ["planner", "auction", "first_come", "kmeans", "nearest"])
def test_it_gives_the_routes_that_the_policy_plays_in_the_simulator(policy):
    env, _ = play(policy, n_tasks=15, n_robots=3)
    assert Dispatcher("Tasks", policy).assign(env.starts, env.tasks).routes == env.routes


@pytest.mark.parametrize("policy", ["pretrained", "cbba", lambda env: make_policy("random", env)])
def test_any_policy_serves_every_row_once(policy):
    tasks = pd.DataFrame(np.random.default_rng(0).uniform(0, 90, (12, 3)), columns=["t", "x", "y"])
    plan = Dispatcher("TaskLog", policy).assign(TWO, tasks, now=100)
    assert sorted(task for route in plan.routes for task in route) == list(range(12))
    visits = plan.stops[plan.stops["kind"] == "task"]
    np.testing.assert_allclose(
        visits[["released", "x", "y"]].to_numpy(float), tasks.iloc[visits["task"]]
    )
    assert visits["time"].min() >= 100


@pytest.mark.parametrize("policy", ["planner", "auction", "first_come"])
def test_a_busy_robot_gets_a_task_only_if_it_is_still_the_sooner(policy):
    dispatcher = Dispatcher("TaskLog", policy, max_speed=2)
    for free_at, routes, time in [(52, [[], [0]], 52.5), (60, [[0], []], 54.5)]:
        robots = {"x": [0, 10], "y": [0, 0], "free_at": [None, free_at]}
        plan = dispatcher.assign(robots, [(9, 0)], now=50)
        assert (plan.routes, times(plan)) == (routes, [time])


@pytest.mark.parametrize("now", [0, 45_000, 1_700_000_000])
def test_a_task_that_has_waited_keeps_its_age(now):
    tasks = [{"release": now - 1, "x": 1, "y": 0}, {"release": now - 100, "x": -5, "y": 0}]
    plan = Dispatcher("TaskLog", "first_come").assign([(0, 0)], tasks, now=now)
    visits = plan.stops[plan.stops["kind"] == "task"]
    assert plan.routes == [[1, 0]]
    assert (visits["time"] - visits["released"]).tolist() == [105, 12]


def test_times_may_be_timestamps():
    tasks = {"created": ["2030-05-01 08:00:00"], "x": [9], "y": [0]}
    robots = {"x": [0, 10], "y": [0, 0], "free_at": [None, "2030-05-01 08:01:05"]}
    dispatcher = Dispatcher("TaskLog", "auction")
    plan = dispatcher.assign(robots, tasks, now=pd.Timestamp("2030-05-01 08:01"))
    assert plan.routes == [[], [0]]
    assert pd.Timestamp(plan.stops["timestamp"].iloc[-1]) == pd.Timestamp("2030-05-01 08:01:06")
    assert dispatcher.assign(robots, [], now="2030-05-01 08:01").routes == [[], []]
    with pytest.raises(ValueError, match="now must be on the same clock"):
        dispatcher.assign(TWO, tasks)


def test_loads_deadlines_and_speeds_are_honoured():
    tasks = pd.DataFrame(
        {"x": [1, 2, -3], "y": 0, "drop_x": [8, 9, -4], "drop_y": 0, "load": [1, 1, 5]}
    )
    dispatcher = Dispatcher(
        "Deliveries", "planner", capacity=[2, 5], max_speed=[1, 0.5], n_parking=0
    )
    plan = dispatcher.assign([(0, 0), (0, 0)], tasks)
    assert (plan.routes, times(plan, "drop_off")) == ([[0, 1], [2]], [8, 9, 8])
    urgent = {"x": [1, -5], "y": [0, 0], "due": [99, 5]}
    plan = Dispatcher("TaskLog", "planner", objective="lateness").assign([(0, 0)], urgent)
    assert plan.routes == [[1, 0]]


def test_on_a_map_robots_go_around_walls():
    walls = np.zeros((9, 9), bool)
    walls[:8, 4] = True
    robots, tasks = [(3, 0), (8, 0)], [(5, 0)]
    plan = Dispatcher("TaskLog", "planner", map=walls).assign(robots, tasks)
    assert (plan.routes, times(plan)) == ([[], [0]], [3])


def test_an_idle_robot_parks_where_tasks_have_been():
    dispatcher = Dispatcher("TaskLog", "auction", n_parking=2)
    for now in range(0, 3_000, 1_000):
        dispatcher.assign([(0, 0)], [(30, 40)], now=now)
    plan = dispatcher.assign([(0, 0)], [], now=3_000)
    assert plan.stops[["kind", "x", "y", "time"]].iloc[-1].tolist() == ["park", 30, 40, 3_050]


@pytest.mark.parametrize("tasks", [[], np.empty((0, 2)), pd.DataFrame(columns=["t", "x", "y"])])
@pytest.mark.parametrize("policy", ["planner", "kmeans", "pretrained"])
def test_with_no_tasks_every_robot_stays(policy, tasks):
    plan = Dispatcher("TaskLog", policy).assign(TWO, tasks)
    assert plan.routes == [[], []]
    assert plan.stops["kind"].tolist() == ["start", "start"]


def test_robots_and_tasks_may_lie_outside_the_arena_and_tasks_may_coincide():
    tasks = {"x": [-900, -900, 4], "y": [0, 0, 0]}
    plan = Dispatcher("Tasks", "planner").assign([(-1_000, 0), (0, 0)], tasks)
    assert [sorted(route) for route in plan.routes] == [[0, 1], [2]]


@pytest.mark.parametrize(
    ("robots", "tasks", "now", "cause"),
    [
        ([(0, np.nan)], TWO, 0, "robots must be finite"),
        ([], TWO, 0, "no robots"),
        ([0, 0], TWO, 0, "robots must have the shape"),
        ({"a": [1]}, TWO, 0, "columns x and y"),
        ({"x": [1], "y": [1], "free_at": [np.inf]}, TWO, 0, "free_at must be a finite"),
        (TWO, [(1, np.inf)], 0, "tasks must be finite"),
        (TWO, np.zeros((2, 5)), 0, "tasks must have the shape"),
        (TWO, {"t": [0, 0], "x": [1, np.nan], "y": [1, 1]}, 0, "cannot be planned"),
        (TWO, {"x": [1], "y": [1], "load": [9]}, 0, "row 1.*heavier"),
        (TWO, TWO, np.nan, "now must be a finite"),
    ],
)
def test_bad_input_is_refused_with_its_cause(robots, tasks, now, cause):
    with pytest.raises(ValueError, match=cause):
        Dispatcher("TaskLog", "planner", capacity=3).assign(robots, tasks, now)


def test_bad_settings_are_refused():
    with pytest.raises(ValueError, match="Controller"):
        Dispatcher("Relay", "planner")
    with pytest.raises(ValueError, match="max_speed"):
        Dispatcher("TaskLog", "planner", max_sped=2)
    with pytest.raises(ValueError, match="n_robots is 3"):
        Dispatcher("TaskLog", "planner", n_robots=3).assign(TWO, TWO)


def test_the_example_serves_its_orders_promptly():
    example = Path(__file__).parents[2] / "examples/live_dispatcher.py"
    waits = runpy.run_path(str(example))["main"]()
    assert len(waits) > 20
    assert np.mean(waits) < 40
