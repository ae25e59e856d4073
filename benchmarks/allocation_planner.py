"""The planner against published min-max tours, and against PyVRP on total distance.

    python benchmarks/allocation_planner.py DATA

DATA holds tsplib/<name>.tsp, and reference/minmax_mtsp.csv with the columns instance, robots and
best_in_source.
"""

import argparse
import csv
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import pyvrp
from pyvrp.stop import MaxIterations

from coreset_baselines import env_settings, make_policy

SCALE = 1_000  # PyVRP's distances are integers


def play(seed, **settings):
    """One episode of the planner: its environment, its cost and the CPU seconds that it took."""
    began = time.process_time()
    env = gym.make("CoresetGym/Tasks-v0", **env_settings("planner"), **settings)
    policy = make_policy("planner", env, seed=seed)
    observation, info = env.reset(seed=seed)
    while "cost" not in info:
        observation, *_, info = env.step(policy(observation))
    return env.unwrapped, info["cost"], time.process_time() - began


def min_max(data, seed):
    print("instance  robots  published       ours     gap  seconds")
    gaps, slowest = [], 0.0
    for case in csv.DictReader((data / "reference/minmax_mtsp.csv").read_text().splitlines()):
        name, robots, best = case["instance"], int(case["robots"]), float(case["best_in_source"])
        _, cost, seconds = play(
            seed,
            instance=data / f"tsplib/{name}.tsp",
            n_robots=robots,
            robot_starts="depot",
            return_home=True,
        )
        print(
            f"{name:9} {robots:6} {best:10.1f} {cost:10.1f} {cost / best - 1:7.2%} {seconds:8.2f}"
        )
        if name != "kroA200":
            gaps.append(cost / best - 1)
            slowest = max(slowest, seconds)
    print(f"mTSPLib, {len(gaps)} cases: mean gap {np.mean(gaps):.2%}, slowest {slowest:.2f} s")


def pyvrp_distance(tasks, starts, closed, iterations):
    """Each robot is a vehicle type at its own depot. The way home is free on open routes."""
    points = np.concatenate([starts, tasks])
    legs = np.linalg.norm(points[:, None] - points, axis=2)
    legs[:, : len(starts)] *= closed
    rounded = np.round(legs * SCALE).astype(np.int64)
    problem = pyvrp.ProblemData(
        locations=[pyvrp.Location(x, y) for x, y in points],
        clients=[pyvrp.Client(i) for i in range(len(starts), len(points))],
        depots=[pyvrp.Depot(i) for i in range(len(starts))],
        vehicle_types=[pyvrp.VehicleType(start_depot=i, end_depot=i) for i in range(len(starts))],
        distance_matrices=[rounded],
        duration_matrices=[np.zeros_like(rounded)],
    )
    return pyvrp.solve(problem, MaxIterations(iterations), seed=0, display=False).cost() / SCALE


def total_distance(seed, episodes=4, iterations=2_000):
    print(f"\ntasks  routes  PyVRP ({iterations} iterations)  ours  gap  worst gap")
    for n_tasks, closed in [(50, False), (50, True), (200, False)]:
        theirs, ours = np.empty((2, episodes))
        for i in range(episodes):
            env, ours[i], _ = play(
                seed + i, n_tasks=n_tasks, return_home=closed, objective="distance"
            )
            theirs[i] = pyvrp_distance(env.tasks, env.starts, closed, iterations)
        print(
            f"{n_tasks:5}  {'closed' if closed else 'open':6}  {theirs.mean():.1f}  "
            f"{ours.mean():.1f}  {ours.sum() / theirs.sum() - 1:.2%}  {max(ours / theirs) - 1:.2%}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--skip-pyvrp", action="store_true")
    arguments = parser.parse_args()
    play(0, n_tasks=3)  # loads or compiles the kernels
    min_max(arguments.data, arguments.seed)
    if not arguments.skip_pyvrp:
        total_distance(arguments.seed)
