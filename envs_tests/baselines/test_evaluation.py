import csv

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

from coreset_baselines import Contender, evaluate, make_policy, per_robot, sweep
from coreset_baselines.evaluation.contenders import parse_policy
from coreset_baselines.evaluation.results import write_csv
from coreset_baselines.evaluation.statistics import count_independent, estimate
from envs_tests.scenarios import visitors

SHORT = {"n_clients": 60, "horizon": 15}


@pytest.mark.parametrize(
    ("name", "policy", "settings", "key"),
    [("Depots", "kcenter", SHORT, "mean_cost"), ("TaskStream", "random", {"n_tasks": 9}, "cost")],
)
def test_episode_i_is_the_first_of_seed_s_plus_i(name, policy, settings, key):
    (result,) = evaluate(name, [policy], 6, seed=40, settings=settings)
    env = gym.make(f"CoresetGym/{name}-v0", **settings)
    for episode, cost in enumerate(result.episodes["cost"]):
        act, over = make_policy(policy, env, seed=40 + episode), False
        observation, _ = env.reset(seed=40 + episode)
        while not over:
            observation, _, terminated, truncated, info = env.step(act(observation))
            over = terminated or truncated
        assert cost == info[key]
    from_curve = result.curve.mean() if key == "mean_cost" else result.curve[-1]
    assert from_curve == pytest.approx(result.metrics["cost"].mean)


@pytest.mark.parametrize(
    ("name", "policies", "settings"),
    [("Depots", ["random", "lookahead:mutations=5"], SHORT), ("Tasks", ["random"], {"n_tasks": 9})],
)
def test_results_depend_on_neither_batch_size_nor_workers(name, policies, settings):
    whole = evaluate(name, policies, 7, settings=settings)
    split = evaluate(name, policies, 7, settings=settings, batch_size=3, workers=2)
    assert list(whole.rows()) == list(split.rows())
    assert [each.metrics for each in whole] == [each.metrics for each in split]
    assert len(list(whole.rows())) == 7 * len(policies)


def test_intervals_cover_a_known_mean():
    """One robot holds at (x, y), uniform in [45, 55] squared, and one client stands at (0, 0)."""
    grid = np.linspace(45, 55, 1001)
    truth = np.hypot(grid, grid[:, None]).mean()
    settings = {"n_robots": 1, "n_clients": 1, "depots": [(0, 0)], "group_radius": 0, "horizon": 1}
    (result,) = evaluate("Depots", ["hold"], 16_000, settings=settings, batch_size=16_000)
    intervals = map(estimate, result.episodes["cost"].reshape(-1, 16))
    assert 0.93 < np.mean([low <= truth <= high for _, low, high in intervals]) < 0.97


def test_an_interval_is_near_students():
    values = np.random.default_rng(0).normal(size=50)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert estimate(values)[1:] == pytest.approx(expected, abs=0.03)
    assert estimate(values[:1]) == (values[0], None, None)


def test_overlapping_episodes_count_for_less():
    assert count_independent(np.array([(0, 9), (10, 19), (30, 39)])) == pytest.approx(3)
    assert count_independent(np.array([(0, 9)] * 5)) == pytest.approx(1)
    assert count_independent(np.array([(0, 9), (5, 14)])) == pytest.approx(4 / 3)
    found = evaluate("Trace", ["hold"], 64, settings={"trace": visitors(), "horizon": 20})
    _, low, high = found[0].metrics["cost"]
    _, naive_low, naive_high = estimate(found[0].episodes["cost"])
    assert found.independent_episodes < 4
    assert high - low > 4 * (naive_high - naive_low)


def test_comparisons_are_paired():
    hold, kcenter, again = evaluate("Depots", ["hold", "kcenter", "hold"], 12, settings=SHORT)
    assert hold.paired is None
    assert kcenter.paired.difference.high < 0
    assert kcenter.paired.win_rate == 1
    assert kcenter.paired.ratio == pytest.approx(
        kcenter.metrics["cost"].mean / hold.metrics["cost"].mean
    )
    assert (again.paired.difference, again.paired.win_rate) == ((0, 0, 0), 0.5)


def test_the_reference_lies_below_the_best_policy():
    found = evaluate("Depots", ["kcenter"], 2, settings={"n_clients": 60}, reference=True)
    ratio = found.reference.episodes["cost"] / found[0].episodes["cost"]
    assert (ratio > 0.5).all()
    assert (ratio < 0.9).all()


def test_a_failing_policy_is_named_and_the_rest_are_kept():
    def crashes(env):
        raise RuntimeError("out of ideas")

    def babbles(env):
        return lambda observations: np.full(env.action_space.shape, np.nan)

    results = evaluate(
        "Depots", [crashes, "hold", babbles, lambda env: len, lambda env: abs], 3, settings=SHORT
    )
    assert results["crashes"].error == "RuntimeError: out of ideas"
    assert "NaN" in results["babbles"].error
    assert "shape" in results["<lambda> 4"].error
    assert len(results["hold"].episodes["cost"]) == 3


def test_a_per_robot_policy_gets_each_robots_view():
    @per_robot
    def own(env):
        return make_policy("local", env).baseline.act_together

    ours, theirs = evaluate("Depots", ["local", own], 3, settings=SHORT | {"sensing_range": 60})
    assert (theirs.policy, theirs.metrics) == ("own", ours.metrics)


def test_a_sweep_plays_each_variant():
    few, many = sweep("Tasks", ["nearest"], [{"n_robots": 1}, {"n_robots": 5}], 4)
    assert many[0].metrics["cost"].high < few[0].metrics["cost"].low


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ("kcenter:n_robots=3", "'n_robots' changes the world"),
        ("kcenter:restart=3", "Did you mean 'restarts'"),
        ("kinematic:compressor=net", "needs compressor='kinematic'"),
        ("nearest", "no coverage baseline"),
    ],
)
def test_a_bad_policy_is_refused_before_any_work(policy, cause):
    with pytest.raises(ValueError, match=cause):
        evaluate("Depots", ["hold", policy], 10**6)


def test_keys_are_toml_or_text():
    assert parse_policy("a:b=[1,2],c=x y,d=true") == ("a", {"b": [1, 2], "c": "x y", "d": True})
    assert parse_policy("module:factory") == ("module:factory", {})


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    sly = Contender('=HYPERLINK("x"),1', lambda env: make_policy("hold", env))
    write_csv(evaluate("Depots", [sly], 1, settings=SHORT).rows(), tmp_path / "rows.csv")
    (row,) = csv.DictReader((tmp_path / "rows.csv").read_text().splitlines())
    assert row["policy"] == f"'{sly.label}"


def test_a_policy_that_overrules_a_setting_says_so():
    settings = {"n_tasks": 9, "compressor": "agglomerative"}
    with pytest.warns(UserWarning, match="kmeans plays with its own compressor='kmeans'") as heard:
        evaluate("Tasks", ["kmeans", "nearest:compressor=none", "agglomerative"], 2, 0, settings)
    assert len(heard) == 1


def test_mistakes_in_python_name_the_right_call():
    env = gym.make("CoresetGym/Depots-v0", **SHORT)
    policy = make_policy("hold", env)
    with pytest.raises(TypeError, match=r"settings=\{'n_robots'"):
        evaluate("Depots", ["hold"], n_robots=3)
    with pytest.raises(ValueError, match="factory"):
        evaluate("Depots", [policy])
    with pytest.raises(ValueError, match="the observation alone"):
        policy(env.reset(seed=0))
