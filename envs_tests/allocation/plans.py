"""An exported plan, checked against the rules and scored again in plain Python."""

import collections
import itertools
import math

import numpy as np
import pytest

SLACK = 1e-7


def check_plan(stops, info, config, way=math.dist, n_tasks=None):
    """The stops keep every rule, and the metrics in `info` are theirs."""
    speeds = np.broadcast_to(config.max_speed, config.n_robots)
    capacities = np.broadcast_to(config.capacity or np.inf, config.n_robots)
    carried = {stop["task"] for stop in stops if stop["kind"] == "drop_off"}
    lengths = []
    for robot, route in itertools.groupby(stops, lambda stop: stop["robot"]):
        route = list(route)
        lengths.append(_check_legs(route, speeds[robot], config, way))
        _check_loads(route, capacities[robot], carried, config)
    for kind in ("task", "drop_off"):
        visits = collections.Counter(stop["task"] for stop in stops if stop["kind"] == kind)
        assert set(visits.values()) <= {1}, "a task is served twice"
    served = {stop["task"] for stop in stops if stop["kind"] == "task"}
    assert served == set(range(info["tasks_done"] if n_tasks is None else n_tasks))
    expected = _task_metrics(stops, carried)
    if not config.failure_rate:  # a leg that was broken off is in no plan
        expected |= {"total_distance": sum(lengths), "max_distance": max(lengths)}
        if "left" in stops[0]:
            expected["makespan"] = np.ptp([stop["left"] for stop in stops])
    for name in expected.keys() & info.keys():
        assert info[name] == pytest.approx(expected[name], rel=1e-7, abs=1e-6), name


def _check_legs(route, speed, config, way):
    assert route[0]["kind"] == "start"
    length = 0.0
    for last, stop in itertools.pairwise(route):
        leg = way((last["x"], last["y"]), (stop["x"], stop["y"]))
        length += leg
        leaves = last.get("left", last["time"])
        if stop["kind"] == "task" and not config.failure_rate:  # or it may have come part-way
            leaves = max(leaves, stop["released"])
        arrived = stop.get("arrived", stop["time"])
        assert arrived >= (leaves + leg / speed) * (1 - SLACK) - SLACK, "a robot is too fast"
        opens = stop.get("earliest")
        assert stop["time"] == pytest.approx(arrived if opens is None else max(arrived, opens))
    if config.return_home and len(route) > 1 and not config.failure_rate:
        assert route[-1]["kind"] == "home"
    return length


def _check_loads(route, capacity, carried, config):
    on_board, spent = {}, 0.0
    for stop in route:
        if stop["kind"] == "task" and stop["task"] in carried:
            assert config.capacity or not on_board, "a second order, with no capacity"
            on_board[stop["task"]] = stop.get("load", 1)
        elif stop["kind"] == "task":
            spent += stop.get("load", 1)
        elif stop["kind"] == "drop_off":
            assert stop["task"] in on_board, "a drop-off precedes its pickup"
            del on_board[stop["task"]]
        elif stop["kind"] == "reload":
            assert (stop["x"], stop["y"]) == (route[0]["x"], route[0]["y"])
            spent = 0.0
        assert spent + sum(on_board.values()) <= capacity * (1 + SLACK), "a robot is overloaded"
    assert not on_board, "an order is never dropped off"


def _task_metrics(stops, carried):
    waits, deliveries, late, total = [], [], set(), 0.0
    for stop in stops:
        if stop["kind"] == "task":
            waits.append(stop["time"] - stop["released"])
        if stop["kind"] == ("drop_off" if stop["task"] in carried else "task"):
            deliveries.append(stop["time"] - stop["released"])
        if stop.get("due") is not None and stop["time"] > stop["due"] + 1e-9 * stop["time"]:
            priority = stop.get("priority")
            total += (stop["time"] - stop["due"]) * (1 if priority is None else priority)
            late |= {stop["task"]} - {None}
    if not waits:
        return {}
    return {
        "mean_wait": np.mean(waits),
        "p95_wait": np.percentile(waits, 95),
        "mean_delivery": np.mean(deliveries),
        "p95_delivery": np.percentile(deliveries, 95),
        "lateness": total / len(waits),
        "on_time_share": 1 - len(late) / len(waits),
    }


def cost_of(info, weights):
    """The objective, from the metrics."""
    metrics = {"distance": "total_distance", "waiting": "mean_wait", "delivery": "mean_delivery"}
    return sum(weight * info[metrics.get(name, name)] for name, weight in weights.items())
