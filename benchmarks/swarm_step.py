"""A whole step of Crowd at swarm size, beside SciPy's KDTree finding the nearest robots alone.

Then the step against the number of slots. Both sides are CPU time, in turns. About a minute.
"""

import resource
import time

import gymnasium as gym
import numpy as np
from scipy.spatial import KDTree

import coreset_gym  # noqa: F401

SWARM = {"n_robots": 1_000, "n_clients": 1_000_000, "coreset_size": 4_096}
STARTS = {"bunched": None, "spread out": "random"}
N_TURNS, STEPS_PER_TURN = 3, 16


def milliseconds(call, *arguments, **keywords):
    start = time.process_time()
    call(*arguments, **keywords)
    return 1e3 * (time.process_time() - start)


def mean_step(env, n_steps):
    actions = [env.action_space.sample() for _ in range(n_steps)]
    return np.mean([milliseconds(env.step, action) for action in actions])


def make(name, **settings):
    env = gym.make(f"CoresetGym/{name}-v0", **settings).unwrapped
    env.action_space.seed(0)
    env.reset(seed=0)
    mean_step(env, 2)
    return env


def race(objective, starts):
    env, ours, scipys = make("Crowd", objective=objective, robot_starts=starts, **SWARM), [], []
    for _ in range(N_TURNS):
        ours.append(mean_step(env, STEPS_PER_TURN))
        scipys.append(milliseconds(KDTree(env.robots).query, env.clients))
    return np.mean(ours), np.mean(scipys), milliseconds(env.reset, seed=1)


if __name__ == "__main__":
    print("| objective | robots | step | KDTree | ratio | reset |\n|---|---|--:|--:|--:|--:|")
    for objective in ("cover", "mean"):
        for words, starts in STARTS.items():
            step, scipy, reset = race(objective, starts)
            cells = f"{step:.1f} ms | {scipy:.0f} ms | {scipy / step:.1f} | {reset:.0f} ms"
            print(f"| {objective} | {words} | {cells} |", flush=True)
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB\n")
    print("| 20,000 clients | 32 slots | 320 | 4,096 |\n|---|--:|--:|--:|")
    for name in ("Crowd", "Depots"):
        envs = [make(name, n_clients=20_000, coreset_size=size) for size in (32, 320, 4_096)]
        print(f"| {name} | {' | '.join(f'{mean_step(env, 64):.2f} ms' for env in envs)} |")
