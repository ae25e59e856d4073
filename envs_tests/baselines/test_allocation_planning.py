"""The baselines that plan routes: under loads and windows, across a `restore`, and at size."""

import itertools
import math
import signal

import numpy as np
import pandas as pd
import pytest

from coreset_baselines import env_settings, evaluate, make_policy
from coreset_baselines.allocation import BASELINES
from coreset_baselines.allocation.teacher import Teacher
from envs_tests.allocation.plans import check_plan
from envs_tests.allocation.playing import finish, make, play

PLANNERS = ["first_come", "auction", "planner"]


def orders(seed, count, span=0.0):
    """A log with every column. About a third of its tasks have no drop-off."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.uniform(0, 50, (count, 4)), columns=["x", "y", "drop_x", "drop_y"])
    table.loc[rng.random(count) < 0.3, ["drop_x", "drop_y"]] = np.nan
    release = np.sort(rng.uniform(0, span, count))
    return table.assign(
        release=release,
        service=rng.integers(0, 4, count),
        load=rng.integers(1, 4, count),
        priority=rng.integers(1, 4, count),
        earliest=release + rng.uniform(0, 30, count),
        due=release + rng.uniform(30, 90, count),
    )


LOGISTICS = [
    ("Deliveries", {"n_tasks": 30}),
    ("Deliveries", {"n_tasks": 30, "failure_rate": 0.004, "repair_time": 40, "travel_noise": 0.3}),
    ("Routing", {"n_tasks": 15, "n_robots": 2, "capacity": [12, 20]}),
    ("TaskLog", {"instance": orders(0, 20, 150), "max_speed": [1, 2, 3], "n_parking": 2}),
    ("TaskLog", {"instance": orders(1, 20, 150), "capacity": [2, 5], "objective": "lateness"}),
    ("TaskLog", {"instance": orders(2, 20, 90), "capacity": [3, 4, 4], "failure_rate": 0.005}),
]


@pytest.mark.parametrize("baseline", BASELINES)
def test_every_baseline_serves_the_new_settings_or_refuses_by_name(baseline):
    refusals = []
    for name, settings in LOGISTICS:
        env = make(name, **env_settings(baseline) | settings)
        try:
            policy = make_policy(
                baseline, env, **{"iterations": 200} if baseline == "pyvrp" else {}
            )
        except ValueError as error:
            refusals.append(str(error))
            continue
        info = finish(env, policy)
        check_plan(env.stops, info, env.worlds.config)
        assert info["illegal_actions"] == 0
    assert all(repr(baseline) in each for each in refusals)
    assert len(refusals) == {"tuned": 5, "cbba": 5, "pyvrp": 5}.get(baseline, 0)


def least_cost(env):
    """Try every sequence of legal actions."""
    snapshot, least = env.snapshot(), np.inf
    for action in np.flatnonzero(env.action_masks()):
        env.restore(snapshot)
        *_, done, _, info = env.step(action)
        least = min(least, info["cost"] if done else least_cost(env))
    return least


@pytest.mark.parametrize("objective", ["distance", "makespan", "waiting", "delivery", "lateness"])
def test_the_planner_matches_the_best_of_all_episodes_under_loads_and_windows(objective):
    for seed, capacity in enumerate([4, None, 3]):
        settings = {"instance": orders(seed, 3), "capacity": capacity, "objective": objective}
        settings |= {
            "max_speed": [1, 1.5],
            "robot_starts": [(0, 0), (50, 9)],
            "return_home": seed == 2,
        }
        env, info = play("planner", "TaskLog", options={"iterations": 2_000}, **settings)
        env.reset(seed=0)
        assert info["cost"] == pytest.approx(least_cost(env), abs=1e-9)


@pytest.mark.parametrize("baseline", ["planner", "pyvrp"])
def test_one_robot_splits_its_customers_into_the_best_trips(baseline):
    options = {"iterations": 500}
    env, info = play(baseline, "Routing", options=options, n_tasks=6, n_robots=1, capacity=14)
    stops = [each for each in env.stops if each["kind"] == "task"]
    depot, least = tuple(env.starts[0]), np.inf
    for order, cuts in itertools.product(itertools.permutations(stops), range(2**5)):
        path, load = [depot], 0
        for i, stop in enumerate(order):
            path, load = [*path, (stop["x"], stop["y"])], load + stop["load"]
            if load > 14:
                break
            if cuts >> i & 1 or i == 5:
                path, load = [*path, depot], 0
        else:
            least = min(least, sum(itertools.starmap(math.dist, itertools.pairwise(path))))
    assert info["cost"] == pytest.approx(least, rel=1e-4)


def test_first_come_gives_the_oldest_task_to_the_robot_that_is_there_soonest():
    env, _ = play("first_come", "Deliveries", n_tasks=60)
    speeds, at, free = env.worlds.config.max_speed, env.starts.copy(), np.zeros(8)
    routes = [[] for _ in at]
    for task, release in enumerate(env.release_times):
        pickup, drop_off = env.tasks[task], env.drop_offs[task]
        arrivals = np.maximum(free, release) + np.linalg.norm(at - pickup, axis=1) / speeds
        robot = arrivals.argmin()
        free[robot] = arrivals[robot] + 4 + math.dist(pickup, drop_off) / speeds[robot]
        at[robot] = drop_off
        routes[robot].append(task)
    assert env.routes == routes


@pytest.mark.parametrize("baseline", ["auction", "planner"])
def test_parking_shortens_the_wait_at_light_load(baseline):
    settings = {"n_tasks": 100, "objective": "waiting"}
    costs = [play(baseline, "Deliveries", n_parking=n, **settings)[1]["cost"] for n in (0, 6)]
    assert costs[1] < 0.9 * costs[0]


def test_on_deliveries_the_reference_beats_the_planner_which_beats_first_come():
    found = evaluate("Deliveries", PLANNERS, 2, settings={"n_tasks": 40}, reference=True)
    first_come, auction, planner = (each.episodes["cost"] for each in found.results)
    assert (found.reference.episodes["cost"] < planner).all()
    assert (np.maximum(auction, planner) < first_come).all()


def test_the_reference_has_robots_there_as_tasks_are_released():
    log = np.array([(10.0, 5, 0), (12, 10, 0)])  # t, x, y: only the second makes the robot late
    settings = {"instance": log, "robot_starts": [0, 0], "n_robots": 1}
    found = evaluate("TaskLog", ["planner"], 1, settings=settings, reference=True)
    assert found.results[0].episodes["cost"] == pytest.approx((5 + 8) / 2)
    assert found.reference.episodes["cost"] == pytest.approx((0 + 3) / 2)


def test_the_reference_has_the_fleet_of_the_file(public_data):
    settings = {"instance": public_data / "routing/lr101.txt"}
    found = evaluate("Routing", ["first_come"], 1, settings=settings, reference=True)
    assert found.reference.episodes["cost"] == pytest.approx(1650.8, rel=0.01)


def advance(env, policy, observation, n_steps=10**6):
    for _ in range(n_steps):
        observation, *_, info = env.step(policy(observation))
        if "cost" in info:
            return info["cost"]
    return observation


@pytest.mark.parametrize("baseline", [*PLANNERS, "tuned", "cbba"])
@pytest.mark.parametrize("name", ["Tasks", "TaskStream"])
def test_after_a_restore_a_planner_goes_on_as_it_did_before(name, baseline):
    env = make(name, **env_settings(baseline), n_tasks=20, n_robots=3)
    policy = make_policy(baseline, env)
    observation = advance(env, policy, env.reset(seed=0)[0], 7)
    snapshot = env.snapshot()
    cost, counters = advance(env, policy, observation), policy.counters()
    for detour in (lambda: None, lambda: advance(env, policy, env.reset(seed=1)[0], 8)):
        detour()
        env.restore(snapshot)
        assert advance(env, policy, observation) == cost
        assert policy.counters() == counters


def test_after_a_restore_to_a_moment_it_never_saw_a_planner_plans_afresh():
    env = make(**env_settings("auction"), n_tasks=20)
    observation = advance(env, make_policy("random", env), env.reset(seed=0)[0], 9)
    snapshot, policy = env.snapshot(), make_policy("auction", env)
    fresh = advance(env, make_policy("auction", env), observation)
    finish(env, policy)
    env.restore(snapshot)
    assert advance(env, policy, observation) == fresh


def test_a_planner_refuses_a_twin_and_a_noisy_observation():
    env, twin = (make(**env_settings("auction")) for _ in range(2))
    policy = make_policy("auction", env)
    with pytest.raises(ValueError, match="not that environment's present one"):
        policy(twin.reset(seed=0)[0])
    observation, _ = env.reset(seed=0)
    for other in (twin.reset(seed=1)[0], observation + 1e-3):
        with pytest.raises(ValueError, match="not that environment's present one"):
            policy(other)


@pytest.mark.parametrize("baseline", PLANNERS)
def test_a_planner_stays_legal_when_others_choose_in_between(baseline):
    for (name, settings), seed in itertools.product(LOGISTICS, range(2)):
        env, rng = make(name, **env_settings(baseline) | settings), np.random.default_rng(seed)
        policies = [make_policy(each, env) for each in (baseline, baseline, "random")]
        info = finish(env, lambda seen: [each(seen) for each in policies][rng.integers(3)], seed)  # noqa: B023
        assert info["illegal_actions"] == 0


@pytest.mark.parametrize("name", ["Tasks", "Deliveries", "Routing"])
def test_the_teacher_beats_nearest_through_clusters(name):
    env = make(name, n_tasks=40)
    teacher = Teacher(env.worlds.problem, 1, Teacher.Options(), 0)
    teacher.watch(env.worlds.state)
    info = finish(env, lambda observation: teacher.act(observation[None])[0])
    assert info["illegal_actions"] == 0
    assert info["cost"] < finish(env, make_policy("nearest", env))["cost"]


def test_idle_robots_are_not_asked_again_and_again():
    env, _ = play("auction", n_tasks=200, n_robots=200)
    assert env.worlds.readings["steps"][0] <= 400


@pytest.mark.parametrize("baseline", ["auction", "tuned", "planner"])
def test_a_long_stream_is_planned_afresh_only_now_and_then(baseline, monkeypatch):
    env, sizes = make("TaskStream", **env_settings(baseline), n_tasks=300), []
    policy = make_policy(baseline, env)
    solve = policy.baseline.solve
    monkeypatch.setattr(
        policy.baseline, "solve", lambda *a: sizes.append(a[0].n_tasks) or solve(*a)
    )
    finish(env, policy)
    assert 5 <= len(sizes) <= 10


def test_ctrl_c_stops_the_planner():
    play("planner", n_tasks=3)  # so that the signal finds it searching, and not compiling
    handler = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.2)
    try:
        with pytest.raises(KeyboardInterrupt):
            play("planner", options={"iterations": 10**11})
    finally:
        signal.signal(signal.SIGVTALRM, handler)


def test_the_planner_shares_many_tasks_out_near_the_optimum():
    settings = {"n_tasks": 3_000, "robot_starts": "depot", "return_home": True}
    _, info = play("planner", options={"iterations": 100_000}, **settings)
    assert info["cost"] < 1.12 * 0.7124 * math.sqrt(3_000 * 100**2) / 5  # one tour, split evenly


@pytest.mark.parametrize("baseline", ["planner", "pyvrp"])
@pytest.mark.parametrize(("file", "published"), [("lr101.txt", 1650.8), ("C201.txt", 591.56)])
def test_published_routes_are_met_and_never_late(public_data, baseline, file, published):
    options = {"iterations": 20_000 if baseline == "planner" else 500}
    _, info = play(baseline, "Routing", options=options, instance=public_data / "routing" / file)
    assert info["on_time_share"] == 1
    assert info["total_distance"] == pytest.approx(published, rel=0.01)
