"""`exact` beside `kcenter` on Tethered, and `solve_kcenter` on TSPLIB's u1060.

CORESET_GYM_DATA names a folder with tsplib/u1060.tsp and reference/vertex_pcenter.csv.
"""

import os
import time
from pathlib import Path

import pandas as pd
import vrplib

from coreset_baselines import evaluate
from coreset_baselines.solvers.kcenter import solve_kcenter


def tethered():
    settings = {"compressor": "none"}
    for policy in ("exact", "kcenter"):
        evaluate("CoresetGym/Tethered-v0", [policy], episodes=1, settings=settings | {"horizon": 2})
        start = time.process_time()
        report = evaluate("CoresetGym/Tethered-v0", [policy], episodes=12, settings=settings)
        milliseconds = 1e3 * (time.process_time() - start) / (12 * 256)
        cost = report.results[0].metrics["cost"].mean
        print(f"{policy}: cost {cost:.3f}, {milliseconds:.3f} ms a step", flush=True)


def u1060(data):
    instance = vrplib.read_instance(data / "tsplib" / "u1060.tsp", compute_edge_weights=False)
    points = instance["node_coord"]
    solve_kcenter(points, 2, effort=0)
    print("| k | best known | radius | lower bound | seconds |\n|---|---|---|---|---|")
    for case in pd.read_csv(data / "reference" / "vertex_pcenter.csv").itertuples():
        start = time.process_time()
        _, radius, bound = solve_kcenter(points, case.centers)
        seconds = time.process_time() - start
        cells = f"{case.best_known_radius:.1f} | {radius:.1f} | {bound:.1f} | {seconds:.2f}"
        print(f"| {case.centers} | {cells} |")


if __name__ == "__main__":
    tethered()
    u1060(Path(os.environ["CORESET_GYM_DATA"]))
