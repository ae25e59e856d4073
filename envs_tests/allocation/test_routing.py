"""Benchmark files with their constraints, and solutions that replay."""

import re

import numpy as np
import pytest

from coreset_gym.allocation.present import present_problem
from coreset_gym.allocation.worlds import AllocationWorlds
from coreset_gym.core.worlds import STEP
from envs_tests.allocation.plans import check_plan
from envs_tests.allocation.playing import finish, make
from envs_tests.cli.running import run

CVRP = """NAME : four
TYPE : CVRP
CAPACITY : 10
NODE_COORD_SECTION
1 3 4
2 0 0
3 6 8
4 0 2
DEMAND_SECTION
1 4
2 0
3 6
4 5
DEPOT_SECTION
2
-1
"""
SOLOMON = """two

VEHICLE
NUMBER CAPACITY
 2 10

CUSTOMER
CUST NO. XCOORD. YCOORD. DEMAND READY TIME DUE DATE SERVICE TIME
 0 0 0 0 0 36 0
 1 3 4 1 20 25 2
 2 6 8 1 0 12 2
"""
LI_LIM = """1 10 1
0 0 0 0 0 100 0 0 0
1 4 0 -3 9 50 1 3 0
2 3 0 -7 0 50 1 4 0
3 1 0 3 0 50 1 0 1
4 2 0 7 0 50 1 0 2
"""


def routing(tmp_path, text, **settings):
    (tmp_path / "instance.txt").write_text(text)
    by_number = {"compressor": "none", "n_slots": "all"}
    return make("Routing", instance=tmp_path / "instance.txt", **by_number | settings)


def trips_of(text):
    return [list(map(int, line.split())) for line in re.findall(r"Route #\d+:(.*)", text)]


def follow(env, actions):
    """The first robot takes these actions, and the others wait."""
    actions, wait = iter(actions), env.action_space.n - 1
    info = finish(env, lambda _: wait if env.worlds.chooser(0) else next(actions))
    assert info["illegal_actions"] == 0
    check_plan(env.stops, info, env.worlds.config)
    return info


def replay(env, trips):
    reload = env.worlds.problem.actions.reload
    return follow(env, [each for trip in trips for each in (*np.subtract(trip, 1), reload)])


def test_a_robot_reloads_between_trips_and_the_depot_is_node_zero(tmp_path):
    env = routing(tmp_path, CVRP)
    assert replay(env, [[1, 2], [3]])["cost"] == 24
    assert env.worlds.solution(0) == "Route #1: 1 2\nRoute #2: 3\nCost 24.0\n"
    assert [stop["row"] for stop in env.stops if stop["kind"] == "task"] == [1, 3, 4]


def test_a_late_stop_and_a_late_return_are_charged(tmp_path):
    env = routing(tmp_path, SOLOMON)
    assert env.worlds.n_robots == 2
    assert follow(env, [1, 0])["cost"] == 20
    late = follow(env, [0, 1])  # at the second customer at 27, and home at 39
    assert (late["lateness"], late["on_time_share"]) == ((15 + 3) / 2, 0.5)
    assert late["cost"] == pytest.approx(20 + 18 * 100_000)


def test_a_pickup_and_its_delivery_are_one_task(tmp_path):
    env = routing(tmp_path, LI_LIM)
    assert follow(env, [0, 1, 1, 0])["makespan"] == 14
    assert trips_of(env.worlds.solution(0)) == [[3, 4, 2, 1]]


def test_the_users_fleet_wins_over_the_files(tmp_path):
    config = routing(tmp_path, SOLOMON, n_robots=8, capacity=1).worlds.config
    assert (config.n_robots, config.capacity) == (8, 1)
    with pytest.raises(ValueError, match="load of 6 in row 3"):
        routing(tmp_path, CVRP, capacity=5)


def test_a_table_is_refused_since_its_loads_would_be_lost(tmp_path):
    with pytest.raises(ValueError, match="TaskLog reads a table"):
        routing(tmp_path, "x,y,load\n0,0,0\n3,4,5\n")


def test_tasks_says_what_routing_would_honour(tmp_path):
    (tmp_path / "two.txt").write_text(SOLOMON)
    with pytest.warns(UserWarning, match="Routing would also honour.*time windows"):
        make(instance=tmp_path / "two.txt")


def test_an_exported_solution_replays_to_its_cost(tmp_path):
    env, out = routing(tmp_path, CVRP), tmp_path / "four.sol"
    run(f"export Routing --policy random --set instance={tmp_path / 'instance.txt'} --out {out}")
    cost = float(out.read_text().split()[-1])
    assert replay(env, trips_of(out.read_text()))["total_distance"] == pytest.approx(cost)


def test_a_solution_needs_one_depot():
    env = make(n_tasks=3)
    finish(env, lambda _: 0)
    with pytest.raises(ValueError, match="robot_starts=depot"):
        env.worlds.solution(0)


@pytest.mark.parametrize("name", ["X-n101-k25", "X-n200-k36", "X-n1001-k43"])
def test_the_published_solutions_replay_to_their_lengths(public_data, name):
    text = (public_data / f"cvrp/{name}.sol").read_text()
    env = make(
        "Routing", instance=public_data / f"cvrp/{name}.vrp", compressor="none", n_slots="all"
    )
    assert replay(env, trips_of(text))["cost"] == pytest.approx(float(text.split()[-1]), rel=1e-3)
    assert trips_of(env.worlds.solution(0)) == trips_of(text)


def test_a_real_team_begins_busy_and_its_plan_is_on_its_own_clock():
    config = make(robot_starts=[(0, 0), (9, 0)]).worlds.config
    problem = present_problem(config, [(3, 4)], free_at=[1010, 1050], now=1000)
    worlds = AllocationWorlds(problem, 1)
    worlds.reset()
    worlds.advance(worlds.orders(STEP), np.array([0]))
    (stop,) = (each for each in worlds.stops(0) if each["kind"] == "task")
    assert (stop["robot"], stop["released"], stop["time"]) == (0, 1000, 1015)
    with pytest.raises(ValueError, match="free_at must be a finite number for each of 2 robots"):
        present_problem(config, [(3, 4)], free_at=[0, np.nan])
