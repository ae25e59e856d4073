"""Table I of Feldman et al.: two tethered robots placed exactly, from a few of five people."""

import time
from typing import Any

import gymnasium
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from coreset_baselines.experiments.claims import Progress
from coreset_baselines.policy import worlds_of
from coreset_baselines.solvers.connected import solve_connected_kcenter
from coreset_gym.coverage.scenarios import Tethered

COLUMNS = [(name, size) for size in (2, 3) for name in ("kinematic", "uniform", "net")]
_ROOM = Tethered.model_construct()


def run_room(n_runs: int, progress: Progress) -> pd.DataFrame:
    """A row per run and column: the cost on all people over the optimum, and the time taken."""
    moments = np.random.default_rng(0).integers(_ROOM.horizon, size=n_runs)
    people = _watch("none", _ROOM.n_clients, moments)
    summaries = {column: _watch(*column, moments) for column in COLUMNS}
    _solve(people[0], people[0])  # compiles
    rows = []
    for run, everyone in enumerate(people):
        optimum, slowest = _solve(everyone, everyone)
        for (name, size), points in summaries.items():
            cost, seconds = _solve(points[run], everyone)
            rows.append((run, name, size, cost / optimum, seconds, slowest))
        progress("Table I", (run + 1) / n_runs)
    names = ["run", "compressor", "size", "cost_ratio", "seconds", "seconds_on_all"]
    return pd.DataFrame(rows, columns=names)


def tabulate(runs: pd.DataFrame) -> pd.DataFrame:
    """The paper's four rows."""
    groups = runs.groupby(["compressor", "size"], sort=False)
    rows = {
        "AvgCost/OPT": groups.cost_ratio.mean(),
        "VarCost": groups.cost_ratio.var(),
        "OPTime/Time": groups.seconds_on_all.sum() / groups.seconds.sum(),
        "VarTime": groups.seconds.var(),
    }
    table = pd.DataFrame(rows).T
    table.columns = [f"{name} {size}" for name, size in table.columns]
    return table.rename_axis("metric")


def _watch(compressor: str, size: int, moments: np.ndarray) -> list[np.ndarray]:
    """Each run's coreset at its moment. A seed gives the same people under any compressor."""
    envs = gymnasium.make_vec(
        "CoresetGym/Tethered-v0", len(moments), compressor=compressor, coreset_size=size
    )
    worlds: Any = worlds_of(envs)
    envs.reset(seed=0)
    seen: dict[Any, np.ndarray] = {}
    for step in range(moments.max() + 1):
        seen |= {run: worlds.coreset(run) for run in np.flatnonzero(moments == step)}
        envs.step(np.zeros((len(moments), 2 * _ROOM.n_robots)))
    return [seen[run] for run in range(len(moments))]


def _solve(points: np.ndarray, everyone: np.ndarray) -> tuple[float, float]:
    """The connected cost, on everyone, of the best placement for some points, and the CPU time."""
    start = time.process_time()
    robots = solve_connected_kcenter(
        points, _ROOM.n_robots, tethers=_ROOM.tethers, bounds=_ROOM.corners()
    ).centers
    seconds = time.process_time() - start
    return max(cdist(everyone, robots).min(axis=1).max(), cdist(robots, robots).max()), seconds
