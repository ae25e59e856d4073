"""The experiments of Shoaib's thesis (RIT, 2016): its chapter 4, its appendix and two figures."""

from pathlib import Path

import pandas as pd

from coreset_baselines.experiments.allocation_claims import judge
from coreset_baselines.experiments.allocation_figures import draw_clusters, draw_curves, draw_paths
from coreset_baselines.experiments.allocation_trials import (
    MEASURES,
    SET_A,
    Case,
    load_instance,
    run_case,
)
from coreset_baselines.experiments.claims import Claim, Progress, write_claims
from coreset_gym.storage.files import write_file

# The thesis's number for each figure that it has: (arrivals, tasks, walls).
FIGURES = {
    ("fixed", 32, False): "4.1",
    ("fixed", 32, True): "4.2",
    ("frequent", 32, False): "4.3",
    ("frequent", 32, True): "4.4",
    ("frequent", 45, False): "4.5",
    ("frequent", 45, True): "4.6",
    ("infrequent", 45, False): "4.7",
    ("infrequent", 45, True): "4.8",
    ("fixed", 55, False): "6.1",
    ("fixed", 55, True): "6.2",
    ("fixed", 69, False): "6.3",
    ("fixed", 69, True): "6.4",
    ("fixed", 80, False): "6.5",
    ("fixed", 80, True): "6.6",
}
SIZES = {"fixed": tuple(SET_A), "frequent": (32, 45), "infrequent": (32, 45)}


def reproduce(
    out: Path, instances: Path | None, progress: Progress, quick: bool = False
) -> list[Claim]:
    """Write the figures, the runs behind them and the verdicts into `out`.

    `instances` is a folder with five instances of CVRPLIB's set A. Without it they are generated.
    """
    sizes = dict.fromkeys(SIZES, (32,)) if quick else SIZES
    teams, n_sets = ((2, 12, 14), 2) if quick else (range(2, 17, 2), 10)
    loaded = {size: load_instance(instances, size) for size in sizes["fixed"]}
    cases = [
        Case(arrivals, size, None if walls else loaded[size])
        for arrivals, own in sizes.items()
        for size in own
        for walls in (False, True)
    ]
    n_clusters = draw_clusters(loaded[32], out / "figure-3.3.png")
    draw_paths(loaded[32], out / "figure-3.4.png")
    tables = []
    for done, case in enumerate(cases):
        progress("the thesis's experiments", done / len(cases))
        tables.append(run_case(case, teams, n_sets))
        number = FIGURES.get((case.arrivals, case.size, case.walls))
        name = number or f"{case.arrivals}-{case.size}-{'walls' if case.walls else 'open'}"
        draw_curves(tables[-1], case.title, out / f"figure-{name}.png")
    progress("the thesis's experiments", 1.0)
    runs = pd.concat(tables, ignore_index=True)
    write_file(out / "runs.csv", runs.to_csv(index=False))
    keys = ["arrivals", "case", "walls", "starts", "method", "new_tasks", "n_robots"]
    write_file(out / "means.csv", runs.groupby(keys, sort=False)[list(MEASURES)].mean().to_csv())
    claims = judge(runs, n_clusters if instances else None)
    write_claims(claims, out)
    return claims
