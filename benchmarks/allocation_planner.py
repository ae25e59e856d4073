"""The planning baselines against published values, each through its environment.

    python benchmarks/allocation_planner.py DATA [tours] [routing] [deliveries] [growth] [huge]

DATA holds tsplib/, cvrp/ and routing/ with the instances, and reference/ with minmax_mtsp.csv,
minmax_mtsp_large.csv and routing.csv. Times are CPU seconds for a whole episode.
"""

import argparse
import csv
import resource
import time
from pathlib import Path

import gymnasium as gym
import numpy as np

from coreset_baselines import env_settings, evaluate, make_policy


def play(scenario, baseline, seed, options=None, **settings):
    """The last info of one episode, with its steps and its seconds."""
    began, steps = time.process_time(), 0
    env = gym.make(f"CoresetGym/{scenario}-v0", **env_settings(baseline), **settings)
    policy = make_policy(baseline, env, seed=seed, **options or {})
    observation, info = env.reset(seed=seed)
    while "cost" not in info:
        (observation, *_, info), steps = env.step(policy(observation)), steps + 1
    return info | {"steps": steps, "seconds": time.process_time() - began}


def cases(data, name):
    return list(csv.DictReader((data / "reference" / name).read_text().splitlines()))


def tours(data, seed):
    """The longest of several tours from one depot."""
    print("instance  robots  published       ours     gap  seconds")
    small = cases(data, "minmax_mtsp.csv")
    gaps = []
    for case in small + cases(data, "minmax_mtsp_large.csv")[1:]:
        name, robots = case["instance"], int(case["robots"])
        best = float(case.get("best_in_source") or case["longest_tour"])
        team = {"n_robots": robots, "robot_starts": "depot", "return_home": True}
        info = play("Tasks", "planner", seed, instance=data / f"tsplib/{name}.tsp", **team)
        cost, seconds = info["cost"], info["seconds"]
        gaps.append(cost / best - 1)
        print(f"{name:9} {robots:6} {best:10.1f} {cost:10.1f} {gaps[-1]:7.2%} {seconds:8.1f}")
    print(f"The 16 cases of mTSPLib: {np.mean(gaps[:16]):.2%} on average")


def routing(data, seed):
    """Total distance under capacities and windows. The X files' values are of rounded legs."""
    for baseline in ("planner", "pyvrp"):
        play("Routing", baseline, 0, {"iterations": 10}, n_tasks=5)
        print(f"{baseline:24} published       ours     gap  on time  seconds")
        gaps = []
        for case in cases(data, "routing.csv"):
            info = play("Routing", baseline, seed, instance=data / case["file"])
            best, length = float(case["distance"]), info["total_distance"]
            gap = length / best - 1
            if info["steps"] < 500:
                gaps.append(max(gap, 0))
            shares = f"{gap:7.2%} {info['on_time_share']:8.0%}"
            print(f"{case['file']:23} {best:10.1f} {length:10.1f} {shares} {info['seconds']:8.1f}")
        print(f"The {len(gaps)} files of up to 200 nodes: {np.mean(gaps):.2%} on average")


def deliveries(data, seed, episodes=4):
    policies = ["first_come", "nearest", "auction", "planner"]
    found = evaluate("Deliveries", policies, episodes, seed, reference=True, workers=1)
    unparked = evaluate("Deliveries", policies[2:], episodes, seed, {"n_parking": 0}, workers=1)
    first = found.results[0].episodes["cost"].mean()
    rows = [(each.policy, each) for each in (*found.results, found.reference)]
    for label, result in rows + [(f"{each.policy}, no parking", each) for each in unparked.results]:
        means = {name: values.mean() for name, values in result.episodes.items()}
        on_time = f"{means['on_time_share']:.1%} on time" if "on_time_share" in means else ""
        print(f"{label:30} {means['cost']:7.1f} {means['cost'] / first:5.2f}  {on_time}")


def growth(data, seed):
    """How the time grows with the robots and the tasks."""
    for baseline in ("auction", "tuned", "cbba", "planner"):
        play("TaskStream", baseline, 0, n_tasks=120)
        for count in (250, 500, 1_000):
            seconds = play("TaskStream", baseline, seed, n_tasks=count)["seconds"]
            print(f"{baseline} on TaskStream, {count} tasks and as many again: {seconds:.2f} s")
    info = play("Tasks", "auction", seed, n_tasks=500, n_robots=500)
    print(f"auction, 500 robots and 500 tasks: {info['steps']} steps, {info['seconds']:.2f} s")
    for count in (100, 1_000, 10_000):
        laps = [
            play("Tasks", "planner", seed, {"iterations": iterations}, n_tasks=count)["seconds"]
            for iterations in (0, 200_000)
        ]
        print(f"planner, {count} tasks: {(laps[1] - laps[0]) / 0.2:.1f} us an iteration")


def huge(data, seed, count=100_000):
    info = play("Tasks", "planner", seed, n_tasks=count)
    ideal = 0.7124 * np.sqrt(count * 100**2) / 5  # one shortest tour, split evenly
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{count} tasks: {info['cost'] / ideal - 1:.1%} above a fifth of the shortest tour,")
    print(f"in {info['seconds']:.0f} s and {memory:.2f} GB")


if __name__ == "__main__":
    parts = {each.__name__: each for each in (tours, routing, deliveries, growth, huge)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", choices=parts)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    play("Tasks", "planner", 0, n_tasks=3)  # loads or compiles the kernels
    for name in arguments.parts or parts:
        parts[name](arguments.data, arguments.seed)
