from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from coreset_baselines.experiments.coresets import PANELS, reproduce
from coreset_baselines.experiments.coresets_claims import judge_figure, judge_table
from coreset_baselines.experiments.coresets_depots import _relaxed_costs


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
    assert (summary[list(PANELS)] > 0).all(axis=None)
    assert (folder / "fig5.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("cost", "holds"), [(0.0, True), (500.0, False)])
def test_verdicts_follow_the_measurements(folder, cost, holds):
    room, depots = (pd.read_csv(folder / f"{name}_runs.csv") for name in ("table1", "fig5"))
    room.loc[room.compressor == "kinematic", "cost_ratio"] = cost
    depots.loc[depots.compressor == "kinematic", "relaxed_cost"] = cost
    figure, comparison, _, speed_up = judge_table(room)[:4]
    assert (figure.holds, comparison.holds, speed_up.holds) == (None, holds, None)
    assert judge_figure(depots)[-2].holds == holds


@pytest.mark.parametrize(("idle", "verdict"), [(0.0, "not comparable"), (900.0, "does not hold")])
def test_a_cost_on_which_both_lose_to_standing_still_settles_nothing(folder, idle, verdict):
    runs = pd.read_csv(folder / "fig5_runs.csv").assign(idle_cost=idle)
    runs.loc[runs.compressor == "kinematic", "connected_cost"] = 500.0
    assert judge_figure(runs)[-1].verdict == verdict


def test_the_relaxed_cost_of_a_worked_example():
    """The points are (0, 0) and the farthest, (9, 0). The first robot takes the nearer one."""
    points = np.array([[(0, 0), (50, 0), (4, 0), (9, 0)]], np.float32)
    present = np.array([[1, 0, 1, 1]], np.float32)
    before, after = np.array([[[(6, 0), (8, 0)]], [[(7, 0), (7, 0)]]], np.float32)
    seen = SimpleNamespace(slot_position=points, slot_present=present, robot_position=before)
    assert _relaxed_costs(seen, SimpleNamespace(robot_position=after)) == [7]
