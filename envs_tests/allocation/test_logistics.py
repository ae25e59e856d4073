"""Loads, windows, speeds, parking, noise and repairs, on positions small enough to work by hand."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import coreset_gym
from coreset_gym.allocation import rules
from coreset_gym.allocation.objectives import STOP_OBJECTIVES
from coreset_gym.allocation.state import parking_of
from coreset_gym.compiler.jit import kernel, part
from coreset_gym.compiler.rows import row
from envs_tests.allocation.plans import check_plan, cost_of
from envs_tests.allocation.playing import finish, make

RUSH = (0, 3000, 6000), (0.04, 0.12, 0.04)  # times and rates
BY_NUMBER = {"compressor": "none", "n_slots": "all"}
ORDERS = {
    "release": [0, 1],
    "x": [2, 4],
    "y": 0,
    "service": 1,
    "drop_x": [10, 8],
    "drop_y": 0,
    "drop_service": 2,
    "load": [2, 1],
    "earliest": [0, 7],
    "due": [14, 30],
    "priority": [3, 1],
}


def orders(columns=ORDERS, **settings):
    fleet = {"robot_starts": [(0, 0)], "n_robots": 1}
    return make("TaskLog", instance=pd.DataFrame(columns), **fleet | settings)


def played(env, actions):
    """The last info of an episode in which exactly these actions are taken."""
    actions = iter(actions)
    info = finish(env, lambda _: next(actions))
    assert info["illegal_actions"] == 0
    assert next(actions, None) is None
    check_plan(env.stops, info, env.worlds.config)
    return info


def at_random(env, seed=0):
    rng = np.random.default_rng(seed)
    return finish(env, lambda _: rng.choice(np.flatnonzero(env.action_masks())), seed)


def test_two_orders_on_board_at_once():
    env = orders(capacity=3, objective={"delivery": 1, "lateness": 1}, **BY_NUMBER)
    info = played(env, [0, 1, 1, 0])
    # The second pickup opens at 7. The first order is 2 late at its drop-off, with priority 3.
    times = [(stop["kind"], stop["arrived"], stop["time"], stop["left"]) for stop in env.stops[1:]]
    assert times == [
        ("task", 2, 2, 3),
        ("task", 5, 7, 8),
        ("drop_off", 12, 12, 14),
        ("drop_off", 16, 16, 18),
    ]
    assert (info["mean_delivery"], info["lateness"], info["on_time_share"]) == (13.5, 3, 0.5)
    assert (info["cost"], info["makespan"], info["mean_wait"]) == (16.5, 18, 4)
    assert info["return"] * env.reward_scale == pytest.approx(-16.5)
    assert info["utilisation"] == pytest.approx(16 / 18)


def test_a_full_robot_sees_the_open_order_and_may_only_deliver():
    env = orders(capacity=2)
    env.reset(seed=0)
    seen = env.layout.split(env.step(0)[0])  # the arena runs from 0 to 10, so its unit is 5
    assert np.flatnonzero(seen.mask).tolist() == [0]
    assert (seen.robot_load, seen.robot_room) == (1, 0)
    assert seen.slot_carried[:3].tolist() == [1, 0, 0]
    assert seen.slot_load[:3].tolist() == [1, 0.5, 0]
    assert seen.slot_priority[:2].tolist() == [3, 1]
    np.testing.assert_allclose(seen.slot_distance[:2], [8 / 5, 2 / 5])
    np.testing.assert_allclose(seen.slot_slack[:2], [11 / 5, 27 / 5])
    np.testing.assert_allclose(seen.slot_opens[:2], [0, 4 / 5])
    np.testing.assert_allclose(seen.slot_exit_distance[:2], [0, 4 / 5])
    np.testing.assert_allclose(seen.slot_exit_position[:2, 0], [1, 0.6])


def test_a_cluster_shows_its_weight_and_urgency_and_leads_to_a_task_that_fits():
    columns = {"release": 0, "x": [1, 2, 3], "y": 0, "load": [4, 1, 2], "due": [9, 6, 30]}
    fleet = {"n_robots": 2, "capacity": [2, 4], "n_clusters": 1}
    env = orders(columns | {"priority": [1, 1, 4]}, **fleet)
    seen = env.layout.split(env.reset(seed=0)[0])
    assert (seen.slot_count[0], seen.slot_load[0], seen.slot_priority[0]) == (3, 7 / 4, 2)
    assert (seen.slot_slack[0], seen.slot_distance[0]) == pytest.approx((6 / 1.5, 2 / 1.5))


def test_without_a_capacity_loads_and_deadlines_add_metrics_only():
    plain = ["release", "x", "y", "service", "drop_x", "drop_y"]
    bare = orders({name: ORDERS[name] for name in plain})
    rich = orders({name: ORDERS[name] for name in [*plain, "load", "priority"]} | {"due": [9, 30]})
    np.testing.assert_array_equal(bare.reset(seed=0)[0], rich.reset(seed=0)[0])
    for _ in range(2):
        action = bare.action_masks().argmax()
        (one, reward, *_, few), (other, same, *_, info) = bare.step(action), rich.step(action)
        assert (one.tolist(), reward) == (other.tolist(), same)
    assert info.keys() - few.keys() == {"lateness", "on_time_share"}
    assert (info["lateness"], info["mean_delivery"], few["mean_delivery"]) == (3, 16, 16)


def test_tasks_with_no_drop_off_use_up_room_until_the_robot_reloads():
    line = [(1, 0), (2, 0), (3, 0)]
    env = make(instance=line, robot_starts=(0, 0), n_robots=1, capacity=2, **BY_NUMBER)
    env.reset(seed=0)
    assert env.action_masks().tolist() == [1, 1, 1, 0, 0]
    env.step(2)
    seen = env.layout.split(env.step(1)[0])
    assert (*seen.depot_position[0], *seen.depot_distance) == pytest.approx((-1, 0, 2 / 1.5))
    assert env.action_masks().tolist() == [0, 0, 0, 1, 0]
    assert played(env, [2, 1, 3, 0])["total_distance"] == 7
    assert env.worlds.solution(0) == "Route #1: 3 2\nRoute #2: 1\nCost 7.0\n"


def test_each_robot_has_its_own_speed():
    env = make(instance=[(6, 0), (0, 6)], robot_starts=(0, 0), max_speed=[1, 3], **BY_NUMBER)
    seen = env.layout.split(env.reset(seed=0)[0])
    np.testing.assert_allclose(seen.robot_speed, [1 / 3, 1])
    np.testing.assert_allclose(seen.slot_lead, -4)  # 4 later, at speed 3, in units of 3
    played(env, [0, 1])
    assert env.visit_times.tolist() == [6, 2]


def test_an_idle_robot_parks_where_tasks_have_appeared():
    columns = {"release": [0, 100], "x": 10, "y": 0, "drop_x": 0, "drop_y": 0}
    env = orders(columns, n_parking=2, **BY_NUMBER)
    assert played(env, [0, 2, 1])["mean_wait"] == 5
    assert [stop["kind"] for stop in env.stops[2:5]] == ["drop_off", "park", "task"]
    assert played(env, [0, 4, 1])["mean_wait"] == 10


def test_parking_spots_stand_for_the_recent_tasks():
    env = make("Deliveries", n_tasks=200)
    env.reset(seed=0)
    while len(env.tasks) < 150 or len(env.tasks) != env.worlds.state.clock["next_spots"][0] - 8:
        observation = env.step(env.action_masks().argmax())[0]
    recent, spots = env.tasks[-32:], env.tasks[parking_of(row(env.worlds.state, 0))]
    ways = np.linalg.norm(recent[:, None] - spots, axis=2)
    shares = np.bincount(ways.argmin(axis=1), minlength=6) / 32
    np.testing.assert_allclose(env.layout.split(observation).parking_share, shares)
    rng = np.random.default_rng(0)
    others = np.linalg.norm(recent[:, None, None] - rng.choice(recent, (200, 6)), axis=3)
    assert ways.min(axis=1).mean() < np.percentile(others.min(axis=2).mean(axis=0), 5)


def test_noise_delays_the_way_to_a_task_by_the_same_share_under_any_policy():
    def shares(order):
        env = make(n_tasks=40, n_robots=1, travel_noise=0.5, **BY_NUMBER)
        played(env, order)
        ways = np.linalg.norm(np.diff([*env.starts, *env.tasks[order]], axis=0), axis=1)
        return (np.diff(env.visit_times[order], prepend=0) / ways - 1)[np.argsort(order)]

    forward = shares(np.arange(40))
    np.testing.assert_allclose(forward, shares(np.arange(40)[::-1]))
    assert 0 <= forward.min() < 0.1 < 0.4 < forward.max() < 0.5


def test_failed_robots_return():
    settings = {"n_tasks": 60, "failure_rate": 0.01}
    env, working = make("Deliveries", repair_time=40, **settings), []

    def watch(observation):
        working.append(env.layout.split(observation).robot_working.sum())
        return env.action_masks().argmax()

    info = finish(env, watch)
    check_plan(env.stops, info, env.worlds.config, n_tasks=60)
    assert np.mean(working) == pytest.approx(8 / (1 + 40 * 0.01), abs=1)
    assert info["cost"] < finish(make("Deliveries", **settings), lambda _: 0)["cost"] / 2


def test_the_only_robot_that_can_carry_a_task_never_fails():
    columns = {"release": 0, "x": [50, 60], "y": 0, "load": [5, 1]}
    env = orders(columns, n_robots=3, capacity=[1, 5, 1], failure_rate=10)
    at_random(env)
    assert sorted(map(sorted, env.routes)) == [[], [], [0, 1]]


def test_robots_that_wait_for_news_are_not_asked_at_each_event():
    def steps(wake):
        env = make(n_tasks=30, n_robots=20, wake=wake, show_slots=False, **BY_NUMBER)
        observation, _ = env.reset(seed=0)
        assert "slots" not in env.layout.split(observation)
        finish(env, lambda _: env.action_masks().argmax() if env.worlds.chooser(0) == 0 else 30)
        return env.worlds.readings["steps"][0]

    assert (steps("news"), steps("event")) == (30 + 19, 29 * 20 + 1)


def test_on_news_the_nearest_free_robot_is_asked_first():
    env = make("TaskLog", instance=[(0, 100, 0)], robot_starts=[(0, 0), (99, 0)], wake="news")
    assert finish(env, lambda _: 0)["mean_wait"] == 1


@part
class SquaredWait(NamedTuple):
    weight: float

    @kernel
    def price(self, visit):
        return self.weight * (visit.time - visit.release) ** 2 * visit.first


def test_a_new_objective_is_one_part_and_one_line(monkeypatch):
    monkeypatch.setitem(STOP_OBJECTIVES, "squared_wait", SquaredWait)
    env = make("TaskStream", n_tasks=5, objective={"squared_wait": 1, "distance": 2})
    env.worlds._play = getattr(rules.play, "py_func", rules.play)  # which spares a compilation
    info = at_random(env)
    waits = env.visit_times - env.release_times
    assert info["cost"] == pytest.approx((waits**2).mean() + 2 * info["total_distance"])


def test_deliveries_has_the_stated_demand():
    worlds = coreset_gym.make_team_vec("Deliveries", 40).worlds
    for index in range(40):
        worlds.seed(index, index)
    worlds.reset()
    tasks, fleet = worlds.state.tasks, worlds.problem.fleet
    rates = np.histogram(tasks["release"], np.arange(0, 5001, 1000))[0] / 40 / 1000
    np.testing.assert_allclose(rates, np.interp(range(500, 5000, 1000), *RUSH), rtol=0.06)
    allowed = (tasks["drop_due"] - tasks["release"]).round(6)
    assert set(zip(allowed.flat, tasks["priority"].flat, strict=True)) == {(120, 3), (200, 1)}
    assert (allowed == 120).mean() == pytest.approx(0.2, abs=0.01)
    assert fleet[["speed", "capacity"]].tolist() == [(1, 3)] * 4 + [(1.5, 3)] * 4
    assert make("Deliveries", n_robots=3).worlds.config.max_speed == (1, 1, 1.5)


@pytest.mark.parametrize(("name", "cost"), [("Deliveries", 466.7464), ("Routing", 2911.1348)])
def test_a_recorded_episode(name, cost):
    env = make(name)
    info = finish(env, lambda _: env.action_masks().argmax(), seed=1)
    check_plan(env.stops, info, env.worlds.config)
    assert info["cost"] == pytest.approx(cost_of(info, env.worlds.problem.weights))
    assert info["cost"] == pytest.approx(cost, abs=1e-3)


@pytest.mark.parametrize(
    ("change", "settings", "cause"),
    [
        ({"id": ["a", "b"], "load": [1, 9]}, {"capacity": 8}, r"row 2 \(b\).*heavier than every"),
        ({"earliest": [0, 31]}, {}, "row 2"),
        ({}, {"capacity": [3, 3], "n_robots": 3}, "capacity has 2 values for 3 robots"),
        ({}, {"max_speed": [1, 0]}, "max_speed.*greater than 0"),
        ({}, {"capacity": float("nan")}, "capacity"),
        ({}, {"show_slots": False}, "n_slots='all'"),
    ],
)
def test_what_no_robot_could_serve_is_refused(change, settings, cause):
    with pytest.raises(ValueError, match=cause):
        orders(ORDERS | change, **settings)


def test_a_task_with_no_load_weighs_one():
    with pytest.raises(ValueError, match="weighs 1"):
        make("Routing", instance=[(0, 0), (1, 1)], capacity=0.5)


@pytest.mark.parametrize("name", ["Deliveries", "TaskStream"])
def test_in_turns_each_robots_mask_is_that_of_its_view(name):
    env, rng = coreset_gym.aec_env(name, n_tasks=12), np.random.default_rng(0)
    env.reset(seed=0)
    while not any(env.terminations.values()):
        for agent, info in env.infos.items():
            assert (env.layout.split(env.observe(agent)).mask == info["action_mask"]).all()
        env.step(rng.choice(np.flatnonzero(env.last()[-1]["action_mask"])))
