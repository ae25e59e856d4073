"""Days that differ, made from one log."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

from envs_tests.allocation.plans import check_plan
from envs_tests.allocation.playing import finish, make

HOUR = 3600


def log_of(seconds):
    """A task's x is its hour of the day, and it is due 600 s after its release."""
    times = pd.Timestamp("2026-03-02") + pd.to_timedelta(np.round(seconds), "s")
    columns = {"release": times, "x": seconds / HOUR % 24, "y": np.arange(len(times)) % 7}
    return pd.DataFrame(columns | {"due": times + pd.Timedelta(600, "s")})


def rush_day(rng):
    """From 6 to 14 at 50 an hour, and 200 more between 9 and 10."""
    return np.sort(np.append(rng.uniform(6, 14, 400), rng.uniform(9, 10, 200))) * HOUR


def episodes(n, **settings):
    envs = gym.make_vec("CoresetGym/TaskLog-v0", n, **settings)
    envs.reset(seed=0)
    state = envs.worlds.state
    each = zip(state.tasks, state.places, state.clock["n_tasks"], strict=True)
    return envs.worlds.problem, [(tasks[:count], places[:count]) for tasks, places, count in each]


def test_each_seed_plays_the_next_calendar_day():
    log = log_of(np.array([23, 23.5, 24.5, 30, 31, 100]) * HOUR)
    env = make("TaskLog", instance=log, demand="days", robot_starts=(0, 0))
    assert (env.worlds.problem.n_days, env.worlds.problem.n_distinct) == (3, 3)
    for seed, rows in enumerate([[1, 2], [3, 4, 5], [6], [1, 2]]):
        info = finish(env, lambda _: env.action_masks().argmax(), seed)
        check_plan(env.stops, info, env.worlds.config, n_tasks=len(rows))
        stops = sorted((each for each in env.stops if each["row"]), key=lambda each: each["row"])
        assert [stop["row"] for stop in stops] == rows
        assert info["on_time_share"] == 1
        waits = [pd.Timestamp(stop["timestamp"]) - log.release[stop["row"] - 1] for stop in stops]
        assert np.mean(waits).total_seconds() == pytest.approx(info["mean_wait"], abs=1e-3)


@pytest.mark.parametrize("days", [[0], [0, 1, 4]])
def test_a_resampled_day_is_poisson_at_the_logs_rate_with_rows_from_near_that_time(days):
    rng = np.random.default_rng(0)
    log = log_of(np.concatenate([rush_day(rng) + day * 24 * HOUR for day in days]))
    problem, drawn = episodes(200, instance=log, demand="resampled")
    counts = [len(tasks) for tasks, _ in drawn]
    assert problem.n_days is None
    assert np.mean(counts) == pytest.approx(600, rel=0.01)
    assert np.var(counts) == pytest.approx(600, rel=0.3)
    tasks, places = (np.concatenate(each) for each in zip(*drawn, strict=True))
    hours = 6 + tasks["release"] / HOUR
    per_hour = np.histogram(hours, [6, 8.5, 9.2, 9.8, 10.5, 14])[0][::2] / [2.5, 0.6, 3.5] / 200
    np.testing.assert_allclose(per_hour, [50, 250, 50], rtol=0.15)
    assert np.percentile(abs(places["x"] - hours), 95) < 0.5
    np.testing.assert_allclose(tasks["due"] - tasks["release"], 600)


@pytest.mark.parametrize("demand", ["replay", "days", "resampled"])
@pytest.mark.parametrize("scale", [0.5, 1.3, 2])
def test_the_scale_multiplies_the_demand(demand, scale):
    log = log_of(rush_day(np.random.default_rng(1)))
    problem, drawn = episodes(30, instance=log, demand=demand, demand_scale=scale)
    assert np.mean([len(tasks) for tasks, _ in drawn]) == pytest.approx(600 * scale, rel=0.03)
    assert problem.n_days == (1 if scale == 2 and demand != "resampled" else None)


def test_too_much_demand_is_refused():
    with pytest.raises(ValueError, match=r"demand_scale=100000.*limit is 100,000"):
        make("TaskLog", instance=[(0, 1, 1), (5, 2, 2)], demand_scale=100_000)


def test_grubhubs_day_runs_as_it_is(public_data):
    folder = public_data / "orders/grubhub"
    roles = {"t": "placement_time", "place": "restaurant", "earliest": "ready_time"}
    env = make(
        "TaskLog",
        instance=folder / "orders.txt",
        locations=folder / "restaurants.txt",
        columns=roles | {"drop_x": "x", "drop_y": "y"},
        max_speed=320,
        n_robots=20,
    )
    info = finish(env, lambda _: env.action_masks().argmax())
    table = pd.read_csv(folder / "orders.txt", sep="\t")
    check_plan(env.stops, info, env.worlds.config, n_tasks=len(table))
    pickups = [stop for stop in env.stops if stop["kind"] == "task"]
    assert all(stop["time"] >= table.ready_time[stop["row"] - 1] for stop in pickups)
