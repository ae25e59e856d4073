"""The least fleet that meets a target, judged by days that differ."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from coreset_baselines import evaluate, find_least
from coreset_baselines.evaluation.sizing import Target, parse_target

SIZES = [2, 3, 4, 5, 6]


def logged_days(count, seed=0):
    """Days of about 60 tasks in an hour."""
    rng, days = np.random.default_rng(seed), []
    for day in range(count):
        t = 86_400 * day + np.sort(rng.uniform(0, 3600, rng.poisson(60)))
        x, y = rng.uniform(0, 100, (2, len(t)))
        days.append(pd.DataFrame({"t": t, "x": x, "y": y, "service": 100.0}))
    return pd.concat(days, ignore_index=True)


def size(log, target, **settings):
    settings |= {"instance": log, "robot_starts": [50, 50]}
    return find_least("TaskLog", ["nearest"], "n_robots", SIZES, target, 40, 0, settings)


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("p95_wait=300", Target("p95_wait", 300, at_least=False)),
        ("on_time_share=0.95", Target("on_time_share", 0.95, at_least=True)),
        ("utilisation >= 0.5", Target("utilisation", 0.5, at_least=True)),
        ("return<=-2", Target("return", -2, at_least=False)),
    ],
)
def test_a_target_is_at_least_or_at_most(text, target):
    assert parse_target(text) == target


def test_a_size_from_one_day_holds_on_fresh_days_where_the_replays_does_not():
    log = logged_days(1)
    replayed = size(log, "p95_wait=1e9", demand="replay")
    tight = replayed.evaluations[1][0].metrics["p95_wait"].mean + 1  # the replay only just meets it
    naive, sized = (size(log, f"p95_wait={tight}", **way) for way in ({"demand": "replay"}, {}))
    fresh = size(logged_days(40, seed=1), f"p95_wait={tight}")
    met = {n: fresh.outcome(point, 0)["share_met"] for point, n in enumerate(SIZES)}
    assert met[naive.smallest["nearest"]] < 0.8
    assert met[sized.smallest["nearest"]] >= 0.9
    assert "cannot show" in str(sized)
    assert "%" not in str(naive)
    assert [sized.outcome(point, 0)["replay"] for point in range(len(SIZES))] == pytest.approx(
        [run[0].metrics["p95_wait"].mean for run in replayed.evaluations]
    )


def test_a_long_log_is_judged_by_each_of_its_days_once():
    log = logged_days(6)
    sizing = size(log.assign(due=log.t + 250), "on_time_share=0.9")
    run = sizing.evaluations[sizing.least_point(0)]
    assert (run.episodes, run.independent_episodes, run.settings["demand"]) == (6, 6, "days")
    assert sorted(run[0].episodes["tasks_done"]) == sorted((log.t // 86_400).value_counts())
    assert run[0].episodes["on_time_share"].min() >= 0.9
    assert not sizing.outcome(sizing.least_point(0) - 1, 0)["met"]


def test_playing_days_again_does_not_narrow_the_interval():
    settings = {"instance": logged_days(4), "robot_starts": [50, 50], "demand": "days"}
    found = evaluate("TaskLog", ["nearest"], 40, settings=settings)
    students = stats.ttest_1samp(found[0].episodes["cost"][:4], 0).confidence_interval()
    assert found.independent_episodes == 4
    assert np.ptp(found[0].metrics["cost"][1:]) == pytest.approx(np.ptp(students), rel=0.1)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("TaskLog", {"instance": logged_days(1)}),
        ("Tasks", {"instance": [[1, 2], [30, 4], [5, 60], [70, 8]], "robot_starts": [0, 0]}),
    ],
)
def test_random_actions_or_starts_do_not_make_copies_independent(name, settings):
    found = evaluate(name, ["random"], 8, settings=settings)
    assert np.ptp(found[0].episodes["cost"]) > 0
    assert (found.independent_episodes, found[0].metrics["cost"].low) == (1, None)
