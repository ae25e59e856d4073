import numpy as np
import pandas as pd
import pytest
from PIL import Image

from coreset_baselines.experiments.allocation import reproduce
from coreset_baselines.experiments.allocation_claims import Ratio, judge
from coreset_baselines.experiments.claims import Verdict


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("thesis")
    reproduce(out, None, lambda stage, share: None, quick=True)
    return out


def test_it_writes_figures_runs_and_verdicts(folder):
    for number in ("3.3", "3.4", "4.1", "4.2", "4.3", "4.4"):
        assert np.asarray(Image.open(folder / f"figure-{number}.png")).std() > 10
    runs = pd.read_csv(folder / "runs.csv")
    assert len(runs.groupby(["arrivals", "walls"])) == 6
    assert (runs["max_distance"] * runs["balance_index"] * runs["n_robots"]).tolist() == (
        pytest.approx(runs["total_distance"].tolist())
    )
    assert set(pd.read_csv(folder / "claims.csv")["verdict"]) <= set(Verdict)


@pytest.mark.parametrize(("factor", "holds"), [(0.1, True), (10, False)])
def test_verdicts_follow_the_runs(folder, factor, holds):
    runs = pd.read_csv(folder / "runs.csv")
    runs.loc[runs["method"] == "agglomerative", "total_distance"] *= factor
    claims = [each for each in judge(runs, 7) if "gglomerative costs less" in each.statement]
    assert [each.holds for each in claims] == [holds, holds, None, holds, holds]


def test_what_we_fitted_does_not_count_as_holding(folder):
    claims = judge(pd.read_csv(folder / "runs.csv"), 7)
    assert claims[0].verdict == "calibrated"
    assert not any(each.holds for each in claims if "stops changing" in each.statement)


def test_an_interval_around_one_settles_nothing():
    verdicts = [Ratio(1, *ends).is_below_one for ends in [(0.8, 0.9), (0.9, 1.1), (1.1, 1.2)]]
    assert verdicts == ["holds", "inconclusive", "does not hold"]


def test_a_folder_without_the_instances_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="A-n32-k5"):
        reproduce(tmp_path / "out", tmp_path, lambda stage, share: None, quick=True)
