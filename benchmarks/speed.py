"""Our speed against the floor, the peers and ourselves. Each ratio comes from alternating laps.

    pip install vmas mpe2 jumanji dm-tree
    python benchmarks/speed.py [--map FILE] [--only WORD] [--seconds S]

Both sides write fresh observations, and reset under the clock.
"""

import argparse
import functools
import os
import subprocess
import sys
import tempfile
import time

import gymnasium as gym
import numpy as np
import peers

from coreset_baselines import env_settings, timing
from coreset_baselines.evaluation.contenders import as_contender, scenario_of
from coreset_gym.registry import find_spec, parallel_env

TINY = {"n_clients": 3, "n_robots": 3, "coreset_size": 3}
FEW_TASKS = {"n_tasks": 20, "n_slots": 20, "n_robots": 2, "compressor": "none"}
FIRST_STEP = """
import re, gymnasium as gym, coreset_gym
env = gym.make("CoresetGym/{}-v0", **{})
env.reset(seed=0)
env.step(env.action_space.sample())
print(int(re.search("VmHWM:(.*)kB", open("/proc/self/status").read())[1]) // 1024)
"""


def batch(name, size=None, **settings):
    spec = find_spec(name)
    return gym.make_vec(spec, size or timing.usual_batch(spec, settings), **settings)


def vec(name, size=None, **settings):
    return lambda: [timing.vector_lap(batch(name, size, **settings))]


def whole_episodes(name, steps=2000):
    """For episodes so long that a usual lap would see only their quiet start."""
    return lambda: [timing.vector_lap(batch(name), steps)]


def in_loop(name, policy):
    contender = as_contender(policy, scenario_of(find_spec(name)))
    return lambda: [timing.policy_lap(batch(name, **contender.settings), contender)]


def outward(name):
    """Every robot pulls at full speed, away from the others and from the tethers' corner."""
    envs = batch(name)
    angles = np.linspace(0, 2 * np.pi, envs.worlds.n_robots, endpoint=False)
    angles = np.full(2, -np.pi / 4) if name == "Tethered" else angles
    actions = np.tile(np.c_[np.cos(angles), np.sin(angles)].ravel(), (envs.num_envs, 1))

    def lap():
        envs.reset(seed=0)
        for _ in range(256):
            envs.step(actions)
        return 256 * envs.num_envs

    return lambda: [lap]


def one(lap, *arguments):
    return lambda: [lap(*arguments)]


def sb3():
    from coreset_train import make_vec_env

    return [timing.sb3_lap(make_vec_env("Depots", 64))]


@functools.cache
def jumanji():
    return [peers.multi_cvrp(1024, reset_apart) for reset_apart in (False, True)]


def rows(map_file):
    """Ours, the other side, and the ratio that we aim for."""
    vmas = "VMAS `simple_spread`", lambda: [peers.vmas_spread(size) for size in (8192, 32768)]
    floor = {n: (f"the floor at {n:,}", one(peers.floor, n)) for n in (2000, 100_000, 1_000_000)}
    cvrp, cartpole = ("Jumanji MultiCVRP", jumanji), ("CartPole", one(peers.cartpole))
    depots, stream = ("`make_vec`", vec("Depots")), ("TaskStream", vec("TaskStream"))
    yield "Depots, 3 clients, robots and slots", vec("Depots", **TINY), *vmas, 2
    bodies = {"robot_radius": 1, "max_acceleration": 1, "objective": "mean"}
    yield (
        "Depots, 3 of each, with bodies, inertia and `mean`",
        vec("Depots", **TINY, **bodies),
        *vmas,
        2,
    )
    yield "Depots under `mean`", vec("Depots", objective="mean"), "`cover`", vec("Depots"), 0.7
    yield "Airspace", vec("Airspace"), "under `mean`", vec("Airspace", objective="mean"), 1 / 4
    yield "Depots", vec("Depots"), *floor[2000], 1 / 8
    yield "Crowd", vec("Crowd"), *floor[100_000], 1 / 8
    yield "Crowd, 10 times the clients", vec("Crowd", 1, n_clients=10**6), *floor[10**6], None
    for name, off in [("Tethered", {"tethers": []}), ("Relay", {"link_range": None})]:
        yield name, vec(name), "limits off", vec(name, **off), 1 / 2
        yield f"{name}, pulling outward", outward(name), "limits off", vec(name, **off), 1 / 3
    yield "Tasks, 20 tasks, 2 robots, no compressor", vec("Tasks", **FEW_TASKS), *cvrp, 3
    for name in ("Tasks", "TaskStream"):
        yield name, vec(name), *cvrp, 1
    yield "Deliveries", whole_episodes("Deliveries"), *cvrp, 1 / 2
    yield "FloorPlan", vec("FloorPlan"), *stream, 1 / 2
    if map_file:
        yield "FloorPlan on the given map", vec("FloorPlan", map=map_file), *stream, 1 / 2
    for name in ("Tethered", "Tasks"):
        yield (
            f"`gym.make`, {name}",
            one(timing.single_lap, gym.make(find_spec(name))),
            *cartpole,
            1 / 2,
        )
    team = one(timing.parallel_lap, parallel_env("Depots", n_clients=3, n_robots=3))
    mpe2 = "mpe2 `simple_spread`", one(peers.mpe2_spread)
    yield "`parallel_env`, Depots, 3 clients and robots", team, *mpe2, 10
    yield "SB3 `VecEnv`, Depots", sb3, *depots, 0.7
    for size, aim in [(64, None), (256, 1.7), (1024, 1.7)]:
        two, one_thread = vec("Depots", size, threads=2), vec("Depots", size)
        yield f"`threads=2`, {size:,} worlds of Depots", two, "one", one_thread, aim
    for policy in ("relaxation", "kcenter"):
        yield f"`{policy}` in the loop, Depots", in_loop("Depots", policy), *depots, 1 / 2
    for policy in ("agglomerative", "kmeans", "kmeans_threshold"):
        at_random = "random actions", vec("Tasks", **env_settings(policy))
        yield f"`{policy}` in the loop, Tasks", in_loop("Tasks", policy), *at_random, 1 / 2
    kinematic, static = (vec("Depots", compressor=each) for each in ("kinematic", "static"))
    yield "Depots with `kinematic`", kinematic, "`static`", static, 1


def first_step(name, settings=None, **variables):
    """Seconds from starting Python to the end of a first step, and the peak memory in MB."""
    command = [sys.executable, "-c", FIRST_STEP.format(name, settings or {})]
    start = time.perf_counter()
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, check=True)
    return time.perf_counter() - start, int(done.stdout)


def main(map_file, only, seconds):
    cores = os.sched_getaffinity(0)
    print("| ours | steps/s | against | steps/s | ratio | aim |\n|---|--:|---|--:|--:|--:|")
    for label, ours, other, theirs, aim in rows(map_file):
        if only in label:
            os.sched_setaffinity(0, cores if "threads" in label else {max(cores)})
            speeds = timing.race(dict(enumerate([*ours(), *theirs()])), seconds)
            own, best = speeds.pop(0), max(speeds.values())
            shown = [f"{float(f'{speed:.3g}'):,.0f}" for speed in (own, best)]
            goal = "" if aim is None else f"{aim:.3g}" + ("" if own / best >= aim else ", missed")
            print(f"| {label} | {shown[0]} | {other} | {shown[1]} | {own / best:.3g} | {goal} |")
    if only in "first step":
        print("\n| to the first step | cold cache | warm cache |\n|---|--:|--:|")
        for name in ("Depots", "Tethered", "Tasks"):
            with tempfile.TemporaryDirectory() as cache:
                cold, *warm = (first_step(name, NUMBA_CACHE_DIR=cache)[0] for _ in range(3))
            print(f"| {name} | {cold:.1f} s | {min(warm):.2f} s |")
    if only in "memory":
        for n_clients in (10**5, 10**6, 10**7):
            peak = first_step("Crowd", {"n_clients": n_clients})[1]
            print(f"\nCrowd with {n_clients:,} clients: the process peaks at {peak} MB.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--map", dest="map_file", help="a map file, for a second FloorPlan row")
    parser.add_argument("--only", default="", help="the rows with this in their name")
    parser.add_argument("--seconds", type=float, default=2, help="for each row")
    main(**vars(parser.parse_args()))
