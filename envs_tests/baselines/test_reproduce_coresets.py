import pandas as pd
import pytest

from coreset_baselines.experiments.coresets import judge_figure, judge_table, reproduce


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out, shares = tmp_path_factory.mktemp("paper") / "new", {}
    claims = reproduce(out, shares.__setitem__, quick=True)
    assert shares == {"Table I": 1, "Fig. 5": 1}
    assert [claim.verdict for claim in claims] == list(pd.read_csv(out / "claims.csv").verdict)
    return out


def test_no_coreset_beats_the_optimum(folder):
    assert pd.read_csv(folder / "table1_runs.csv").cost_ratio.min() >= 1 - 1e-4
    assert pd.read_csv(folder / "table1.csv", index_col=0).shape == (4, 6)


def test_every_panel_has_every_compressor(folder):
    summary = pd.read_csv(folder / "fig5.csv")
    assert set(summary.compressor) == {"uniform", "static", "kinematic", "net"}
    assert (summary[["microseconds", "distance", "kcenter_cost", "connected_cost"]] > 0).all(
        axis=None
    )
    assert (folder / "fig5.png").read_bytes().startswith(b"\x89PNG")


def test_verdicts_follow_the_measurements(folder):
    table = pd.read_csv(folder / "table1.csv", index_col=0)
    runs = pd.read_csv(folder / "fig5_runs.csv")
    for cost, holds in [(1.0, True), (500.0, False)]:
        table.loc["AvgCost/OPT", "kinematic 2"] = cost
        runs.loc[runs.compressor == "kinematic", "connected_cost"] = cost
        assert judge_table(table)[0].holds == holds
        assert judge_figure(runs)[-1].holds == holds
