"""CPU seconds for an episode on every public instance and map, and for a map's first use.

    python benchmarks/allocation_sizes.py DATA

DATA holds instances under cvrp/ and tsplib/, and maps under maps/.
"""

import argparse
import time
from pathlib import Path

from coreset_baselines import evaluate
from coreset_gym.maps import tables

THESIS = ("agglomerative", "kmeans", "kmeans_threshold")


def timed(scenario, policy, **settings):
    began = time.process_time()
    try:
        (result,) = evaluate(scenario, [policy], 1, 0, settings).results
    except ValueError as error:
        return f"refused: {error}"
    outcome = result.error or f"{result.metrics['cost'].mean:,.1f}"
    return f"{policy} {outcome} in {time.process_time() - began:.2f} s"


def main(data):
    for policy in THESIS:  # loads or compiles the kernels
        timed("FloorPlan", policy)
    tables._SLOW = float("inf")  # every map as if for the first time
    for file in sorted([*data.glob("cvrp/*"), *data.glob("tsplib/*")]):
        large = file.stat().st_size > 100_000
        policies = ("nearest", THESIS[0]) if large else THESIS
        outcomes = dict.fromkeys(timed("Tasks", each, instance=file) for each in policies)
        print(file.name, *outcomes, sep=" | ", flush=True)
    for file in sorted([*data.glob("maps/*/*.map"), *data.glob("maps/*/*/*.yaml")]):
        print(file.name, *(timed("FloorPlan", each, map=file) for each in THESIS), sep=" | ")
    pair = (timed("Tasks", each, n_tasks=1_000, n_robots=2) for each in THESIS)
    print("2 robots, 1,000 tasks", *pair, sep=" | ")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    main(parser.parse_args().data)
