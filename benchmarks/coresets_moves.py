"""The cost of one `move` from Python as n grows, beside Algorithm 1. About a minute."""

import time
import timeit

import numpy as np

from coreset_baselines.experiments.coresets_depots import algorithm_one
from coreset_gym.coresets import KinematicCoreset, NetCoreset

SAMPLE = 4  # per level
STEP = 0.01  # in a unit square


def size_for(n_points):
    """The budget at which every level's sample is SAMPLE."""
    return n_points if n_points <= SAMPLE else SAMPLE + size_for(n_points // 2)


def time_moves(kind, n_points, seed):
    """CPU seconds per move over 3n small moves of random points, rebuilds included."""
    random = np.random.default_rng(seed)
    points = random.random((n_points, 2))
    coreset = kind(points, size=size_for(n_points), seed=seed)
    coreset.move(0, points[0])
    seconds = 0.0
    for _ in range(3):
        points = points + random.normal(0, STEP, points.shape)
        order = random.permutation(n_points)
        moves = zip(order.tolist(), points[order], strict=True)
        start = time.process_time()
        for index, position in moves:
            coreset.move(index, position)
        seconds += time.process_time() - start
    return seconds / (3 * n_points)


if __name__ == "__main__":
    print("| points | size | kinematic move | net move | Algorithm 1 |\n|---|---|---|---|---|")
    for n_points, n_seeds in [(1_000, 30), (100_000, 1), (1_000_000, 1)]:
        seconds = [
            np.mean([time_moves(kind, n_points, seed) for seed in range(n_seeds)])
            for kind in (KinematicCoreset, NetCoreset)
        ]
        rebuild = algorithm_one(np.random.default_rng(0).random((n_points, 2)), size_for(n_points))
        seconds.append(np.median(timeit.repeat(rebuild, timer=time.process_time, number=5)) / 5)
        cells = " | ".join(f"{1e6 * each:,.1f} µs" for each in seconds)
        print(f"| {n_points:,} | {size_for(n_points)} | {cells} |", flush=True)
