"""A comparison is like for like, says what each side saw, and claims no more than it knows."""

import gymnasium as gym
import numpy as np
import pytest

import coreset_gym
from coreset_baselines import Contender, evaluate, make_policy, per_robot, sweep
from coreset_baselines.evaluation.contenders import as_contender
from coreset_baselines.evaluation.results import Stopped
from coreset_gym.coverage.scenarios import Depots

SHORT = {"n_clients": 60, "horizon": 15}
POINTS = np.random.default_rng(0).uniform(0, 100, (9, 2))


@per_robot
def own_local(env):
    return make_policy("local", env).baseline.act_together


def trained_with(reach):
    return Contender(f"agent {reach}", own_local, {"sensing_range": reach})


def costs(result):
    return result.episodes["cost"].tolist()


def test_an_agents_sensing_range_holds_for_all_who_act_on_views():
    found = evaluate("Depots", ["local", trained_with(20), "kcenter"], 4, settings=SHORT)
    (blind,) = evaluate("Depots", ["local"], 4, settings=SHORT | {"sensing_range": 20})
    (free,) = evaluate("Depots", ["local"], 4, settings=SHORT)
    assert costs(found[0]) == costs(found[1]) == costs(blind) != costs(free)
    assert found.settings["sensing_range"] == 20
    assert [(each["sees"], each["view"]) for each in found.to_json()["results"]] == [
        ("robot's view", {"sensing_range": 20}),
        ("robot's view", {"sensing_range": 20}),
        ("all-seeing observation", {}),
    ]
    assert {row["sees"] for row in found.rows()} == {
        "robot's view (sensing_range=20.0)",
        "all-seeing observation",
    }
    assert "all-seeing" in str(found)


def test_a_range_that_is_set_or_in_a_label_comes_before_an_agents_own():
    policies = [trained_with(20), "local:sensing_range=5"]
    found = evaluate("Depots", policies, 2, settings=SHORT | {"sensing_range": 40})
    assert [each.view["sensing_range"] for each in found] == [40, 5]
    with pytest.warns(UserWarning, match="all policies play with sensing_range=20"):
        found = evaluate("Depots", [trained_with(20), trained_with(30)], 2, settings=SHORT)
    assert costs(found[0]) == costs(found[1])


def test_a_central_policy_lends_no_range_to_the_others():
    central = as_contender("kcenter", Depots)._replace(settings={"sensing_range": 5})
    found = evaluate("Depots", ["local", central], 2, settings=SHORT)
    assert (found[0].view, found[1].sees) == ({}, "observation")


def test_ones_own_reward_is_judged_by_the_return():
    settings = SHORT | {"reward": lambda world: world.cost}  # the worse the cover, the better
    found = evaluate("Depots", ["hold", "kcenter"], 6, settings=settings)
    hold, kcenter = found
    assert hold.episodes["return"] == pytest.approx(15 * hold.episodes["cost"])
    gain = kcenter.metrics["return"].mean - hold.metrics["return"].mean
    assert (kcenter.paired.win_rate, kcenter.paired.difference.mean) == (0, pytest.approx(gain))
    assert [found.to_json()[key] for key in ("metric", "better", "version")] == [
        "return",
        "higher",
        2,
    ]
    by_cost = evaluate("Depots", ["hold", "kcenter"], 6, settings=settings, metric="cost")
    assert (by_cost[1].paired.win_rate, by_cost.to_json()["version"]) == (1, 1)


@pytest.mark.parametrize(("metric", "wins"), [("served_share", 1), ("distance_moved", 0)])
def test_wins_go_the_way_in_which_the_metric_is_better(metric, wins):
    settings = SHORT | {"service_range": 25, "horizon": 40}
    _, kcenter = evaluate("Depots", ["hold", "kcenter"], 4, settings=settings, metric=metric)
    assert kcenter.paired.difference.low > 0
    assert kcenter.paired.win_rate == wins


def test_allocations_curves_run_by_simulated_time():
    found = evaluate("Tasks", ["nearest", "kmeans"], 5, settings={"n_tasks": 9})
    for result in found:
        assert result.times[-1] == pytest.approx(result.episodes["makespan"].max())
        assert result.curve[-1] == pytest.approx(result.metrics["cost"].mean)


@pytest.mark.parametrize("policy", ["kcenter", "local", own_local])
@pytest.mark.parametrize("reach", [None, 40])
def test_wrappers_reach_every_kind_of_policy(policy, reach):
    def play(*wrappers):
        settings = SHORT | {"sensing_range": reach}
        return costs(evaluate("Depots", [policy], 2, settings=settings, wrappers=wrappers)[0])

    assert play("noise:spread=0", "delay:steps=0") == play()
    assert play("noise:spread=0.3") == play("noise:spread=0.3") != play()
    assert play("delay:steps=5") != play()


def test_a_wrapped_evaluation_is_the_plain_loop_over_that_wrapper():
    def wrap(env):
        slowed = gym.wrappers.TransformAction(env, lambda action: action / 2, None)
        return gym.wrappers.DelayObservation(slowed, 2)

    (result,) = evaluate("Depots", ["kcenter"], 2, 7, SHORT, wrappers=[wrap])
    env = wrap(gym.make("CoresetGym/Depots-v0", **SHORT))
    act, (observation, _) = make_policy("kcenter", env, seed=8), env.reset(seed=8)
    for _ in range(15):
        observation, *_, info = env.step(act(observation))
    assert costs(result)[1] == pytest.approx(info["mean_cost"])


def test_a_policy_that_reads_the_state_is_not_passed_off_as_robust():
    settings, wrappers = {"n_tasks": 9}, ["noise:spread=0.5"]
    auction, nearest = evaluate("Tasks", ["auction", "nearest"], 4, 0, settings, wrappers=wrappers)
    assert "reads the environment" in auction.error
    assert costs(nearest) != costs(evaluate("Tasks", ["nearest"], 4, 0, settings)[0])


@pytest.mark.parametrize(
    ("wrapper", "cause"),
    [
        (gym.wrappers.vector.FlattenObservation, "must take a single Gymnasium environment"),
        (lambda env: gym.wrappers.TimeLimit(env, 3), "ended the episode early"),
    ],
)
def test_a_wrapper_that_does_not_fit_is_named(wrapper, cause):
    assert cause in evaluate("Depots", ["hold"], 1, 0, SHORT, wrappers=[wrapper])[0].error


def test_a_per_robot_policy_acts_on_the_views_that_it_is_handed():
    team = coreset_gym.make_team_vec("Depots", 2, **SHORT, sensing_range=30)
    views, _ = team.reset(seed=0)
    policy = per_robot(lambda env: lambda rows: rows[:, -2:])(team)
    handed = np.random.default_rng(0).uniform(-1, 1, views.shape).astype(np.float32)
    np.testing.assert_array_equal(policy(handed), handed[..., -2:])


def test_copies_of_one_episode_give_no_interval():
    settings = {"instance": POINTS, "robot_starts": [0, 0]}
    found = evaluate("Tasks", ["nearest", "auction"], 8, settings=settings)
    assert found.independent_episodes == 1
    assert {each[1:] for result in found for each in result.metrics.values()} == {(None, None)}
    assert found[1].paired.difference.low is None
    assert "95%" not in str(found)


@pytest.mark.parametrize(("jobs", "kept"), [(1, [(2, 1)]), (4, [(6, 1)]), (7, [(6, 2), (2, 1)])])
def test_ctrl_c_keeps_what_had_finished(jobs, kept):
    def stop(share):
        if share * 12 > jobs - 0.5:
            raise KeyboardInterrupt

    arguments = "Depots", ["hold", "kcenter"], [SHORT, SHORT | {"n_robots": 2}], 6
    with pytest.raises(Stopped) as stopped:
        sweep(*arguments, batch_size=2, progress=stop)
    partial = stopped.value.evaluations
    assert [(run.episodes, sum(not each.error for each in run)) for run in partial] == kept
    for run, whole in zip(partial, sweep(*arguments), strict=False):
        assert costs(run[0]) == costs(whole[0])[: run.episodes]


def test_every_policy_text_is_taken_in_python_too():
    texts = ["pretrained:coreset_size=8", f"{__name__}:own_local"]
    agent, own = evaluate("Depots", texts, 2, settings=SHORT)
    assert (agent.view["coreset_size"], own.sees) == (8, "robot's view")


def test_wrappers_and_per_robot_serve_views_of_another_size_than_the_observation():
    @per_robot
    def chase(env):
        return lambda views: 50 * env.unwrapped.view_layout.split(views).slot_position[:, 0]

    def play(*wrappers):
        return evaluate("Scouts", [chase], 2, settings={"horizon": 20}, wrappers=wrappers)[0]

    assert costs(play("noise:spread=0")) == costs(play()) != costs(play("noise:spread=0.1"))
    assert play().view.items() >= {"sensing_range": 20, "comm_range": 60, "message_size": 6}.items()
