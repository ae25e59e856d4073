import itertools
import math

import numpy as np
import pytest

import coreset_gym
from coreset_baselines import env_settings, evaluate, make_policy
from envs_tests.allocation.playing import GENERAL, check_episode, finish, make, play

HARD = {"n_tasks": 14, "n_robots": 3, "return_home": True, "max_speed": 2.0}


def length(start, stops):
    return sum(itertools.starmap(math.dist, itertools.pairwise([start, *stops])))


@pytest.mark.parametrize("baseline", GENERAL)
def test_every_baseline_finishes_every_kind_of_episode_with_legal_actions(baseline):
    cases = [
        (name, HARD) for name in ("Tasks", "TaskStream", "TaskBursts", "FloorPlan", "Dispatch")
    ]
    cases += [("TaskStream", {"n_tasks": 14, "failure_rate": 0.02, "robot_starts": "depot"})]
    cases += [("Tasks", {"instance": points}) for points in ([], [(1, 1)], [(2, 2)] * 40)]
    for name, settings in cases:
        env, info = play(baseline, name, **settings)
        check_episode(env, info)
        assert info["illegal_actions"] == 0


@pytest.mark.parametrize("baseline", GENERAL)
def test_batches_and_the_parallel_form_play_the_same_episode(baseline):
    settings = env_settings(baseline) | HARD
    costs = [play(baseline, "TaskStream", seed, **HARD)[1]["cost"] for seed in range(3)]
    (result,) = evaluate("TaskStream", [baseline], 3, 0, HARD).results
    assert result.episodes["cost"].tolist() == costs
    env = coreset_gym.parallel_env("TaskStream", **settings)
    policy, (views, _) = make_policy(baseline, env), env.reset(seed=0)
    while env.agents:
        views, *_, infos = env.step(policy(views))
    assert infos["robot_0"]["illegal_actions"] == 0
    assert baseline == "random" or infos["robot_0"]["cost"] == pytest.approx(costs[0])


@pytest.mark.parametrize("baseline", ["first_come", "tuned", "auction", "cbba", "planner"])
def test_planners_do_not_read_the_future(baseline):
    def first_choices(later):
        env = make("TaskBursts", **env_settings(baseline), n_tasks=20)
        policy, (observation, _) = make_policy(baseline, env), env.reset(seed=0)
        env.worlds.state.places["x"][0, 20:40] = later
        while len(env.tasks) == 20:
            observation = env.step(policy(observation))[0]
        return env.routes

    assert first_choices(0) == first_choices(100)


def test_random_is_uniform_over_legal_actions():
    env = make(instance=[(0, 0), (5, 5), (9, 0)], compressor="none")
    policy, (observation, _) = make_policy("random", env), env.reset(seed=0)
    actions, counts = np.unique([policy(observation) for _ in range(800)], return_counts=True)
    assert actions.tolist() == [0, 1, 2, 16]
    assert counts.min() > 160


def test_nearest_takes_the_nearest_task_under_any_compressor():
    env, _ = play("nearest", n_robots=1, n_slots=2)
    stops = np.vstack([env.starts, env.tasks[env.routes[0]]])
    for i in range(len(stops) - 1):
        assert np.linalg.norm(stops[i + 1 :] - stops[i], axis=1).argmin() == 0


@pytest.mark.parametrize("baseline", ["nearest", "first_come", "auction", "planner"])
def test_the_robot_next_to_a_task_goes_whatever_its_number(baseline):
    settings = {"instance": np.array([(0.0, 100, 0)]), "robot_starts": [(0, 0), (99, 0)]}
    assert play(baseline, "TaskLog", **settings)[1]["cost"] == 1


@pytest.mark.parametrize("baseline", ["random", "nearest", "self_assignment", "hungarian"])
def test_a_view_with_nothing_legal_gets_a_wait_and_noise_on_its_flags_changes_nothing(baseline):
    env = make(**env_settings(baseline))
    observation, _ = env.reset(seed=0)
    assert make_policy(baseline, env)(np.zeros_like(observation)) == env.action_space.n - 1
    noisy = observation + np.random.default_rng(0).normal(0, 1e-5, len(observation))
    assert make_policy(baseline, env)(noisy) == make_policy(baseline, env)(observation)


def test_the_arbiter_serves_the_cheaper_robot_and_hungarian_the_cheaper_team():
    settings = {"instance": [(4, 0), (20, 0)], "robot_starts": [(0, 0), (5, 0), (-9, 0)]}
    env = make(**env_settings("agglomerative"), **settings)
    policy = make_policy("agglomerative", env)
    assert finish(env, policy)["total_distance"] == 21
    assert env.routes == [[1], [0], []]
    assert policy.counters()["messages"].tolist() == [6]
    assert play("hungarian", **settings)[1]["total_distance"] == 19


@pytest.mark.parametrize("objective", ["makespan", "distance", "waiting"])
def test_tuned_is_the_best_of_agglomerative_over_its_thresholds(objective):
    for seed in range(3):
        settings = {"seed": seed, "objective": objective, "n_tasks": 20, "return_home": seed == 1}
        costs = [
            play("agglomerative", threshold_factor=2.0**power, n_slots="all", **settings)[1]["cost"]
            for power in range(-4, 2)
        ]
        tuned = play("tuned", options={"per_octave": 1}, **settings)[1]["cost"]
        assert tuned == pytest.approx(min(costs))


@pytest.mark.parametrize("rule", ["sum", "max"])
def test_the_auction_matches_one_that_works_out_every_bid_afresh(rule):
    env = make(**env_settings("auction"), n_tasks=25, n_robots=3)
    policy = make_policy("auction", env, rule=rule)
    finish(env, policy)
    tasks, starts, routes = env.tasks, env.starts, [[], [], []]

    def bid(robot, route):
        so_far = length(starts[robot], tasks[routes[robot]]) if rule == "sum" else 0
        return length(starts[robot], tasks[route]) - so_far

    for _ in tasks:
        offers = [
            (robot, [*route[:i], task, *route[i:]])
            for task in set(range(25)).difference(*routes)
            for robot, route in enumerate(routes)
            for i in range(len(route) + 1)
        ]
        robot, routes[robot] = min(offers, key=lambda offer: bid(*offer))
    assert env.routes == routes
    assert policy.counters()["messages"].tolist() == [3 + 25 * 6]


def test_cbba_agrees_on_the_greedy_solution_when_each_robot_takes_one_task():
    for seed in range(5):
        env, _ = play("cbba", seed=seed, options={"bundle_size": 1}, n_tasks=6, n_robots=6)
        gaps = np.linalg.norm(env.starts[:, None] - env.tasks, axis=2)
        for _ in range(6):
            robot, task = np.unravel_index(gaps.argmin(), gaps.shape)
            assert env.routes[robot] == [task]
            gaps[robot], gaps[:, task] = np.inf, np.inf


def test_cbba_sells_again_when_bundles_cannot_hold_all_tasks():
    check_episode(*play("cbba", options={"bundle_size": 2}, n_robots=2))


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("objective", ["makespan", "distance", "waiting"])
def test_the_planner_matches_brute_force(objective, closed):
    env, info = play("planner", n_tasks=6, n_robots=2, objective=objective, return_home=closed)
    tasks, starts = env.tasks.tolist(), env.starts.tolist()

    def cost(*routes):
        pairs = list(zip(starts, routes, strict=True))
        if objective == "waiting":
            return np.mean([length(s, own[: i + 1]) for s, own in pairs for i in range(len(own))])
        lengths = [length(start, [*own, start] if closed else own) for start, own in pairs]
        return max(lengths) if objective == "makespan" else sum(lengths)

    orders = itertools.product(itertools.permutations(tasks), range(7))
    assert info["cost"] == pytest.approx(min(cost(each[:cut], each[cut:]) for each, cut in orders))


@pytest.mark.parametrize(("robots", "published"), [(2, 222.7), (3, 159.6), (7, 112.1)])
def test_the_planner_meets_published_tours_on_eil51(public_data, robots, published):
    file = public_data / "tsplib/eil51.tsp"
    _, info = play(
        "planner", instance=file, n_robots=robots, robot_starts="depot", return_home=True
    )
    assert info["cost"] == pytest.approx(published, rel=0.01)


@pytest.mark.parametrize("baseline", ["agglomerative", "kmeans", "kmeans_threshold"])
def test_two_robots_serve_a_thousand_tasks(baseline):
    env, info = play(baseline, n_tasks=1_000, n_robots=2)
    check_episode(env, info)
    assert info["total_distance"] < 1.25 * 0.7124 * math.sqrt(1_000 * 100**2)  # near the optimum
