"""What a robot's own view costs beside the central step, and how that grows with the team.

python benchmarks/teams_speed.py [--only WORD]
"""

import argparse
import math
import time

import gymnasium as gym
import numpy as np

from coreset_baselines import make_policy
from coreset_gym import make_team_vec
from coreset_gym.registry import find_spec

LAPS = 3


def replay(envs, actions):
    """The CPU seconds of a world's step. Each step counts with the best of its laps."""
    times = np.empty((LAPS, len(actions)))
    for lap in times:
        envs.reset(seed=0)
        for step, action in enumerate(actions):
            start = time.process_time()
            envs.step(action.reshape(envs.action_space.shape))
            lap[step] = time.process_time() - start
    return times.min(axis=0).mean() / envs.num_envs


def record(envs, policy, n_steps):
    """A policy's actions, and the CPU time that it took for a typical one."""
    act, (seen, _) = make_policy(policy, envs), envs.reset(seed=0)
    actions, times = [], []
    for _ in range(n_steps):
        start = time.process_time()
        actions.append(act(seen))
        times.append(time.process_time() - start)
        seen, *_ = envs.step(actions[-1])
    return actions, np.median(times)


def sensing(name, n_worlds, reach):
    central = gym.make_vec(find_spec(name), n_worlds)
    actions, _ = record(central, "kcenter", 255)
    plain = replay(central, actions)
    sensed = replay(make_team_vec(name, n_worlds, sensing_range=reach), actions)
    print(
        f"{name}, sensing_range={reach}: a team step takes {sensed * 1e6:.1f} us, "
        f"{sensed / plain:.1f} times the central {plain * 1e6:.1f} us"
    )


def swarm(n_robots):
    """Swarm's densities with another number of robots. Returns milliseconds."""
    share = n_robots / 200
    settings = {
        "n_robots": n_robots,
        "arena": (1_000 * math.sqrt(share),) * 2,
        "n_clients": round(100_000 * share),
        "n_groups": round(300 * share),
        "coreset_size": min(round(1_024 * share), 4_096),
    }
    team = make_team_vec("Swarm", 1, **settings)
    actions, scout = record(team, "scout", 40)
    return {
        "team step": 1e3 * replay(team, actions),
        "scout": 1e3 * scout,
        "local": 1e3 * record(team, "local", 10)[1],
        "lloyd": 1e3 * record(gym.make_vec(find_spec("Swarm"), 1, **settings), "lloyd", 20)[1],
    }


def growth():
    small, large = swarm(100), swarm(1_000)
    for name, time_taken in small.items():
        print(
            f"Swarm, {name}: {time_taken:.3g} ms with 100 robots, {large[name]:.3g} ms with 1,000, "
            f"{large[name] / time_taken:.1f} times"
        )


CASES = {
    "depots": lambda: [sensing("Depots", 64, reach) for reach in (10, 20, 30)],
    "crowd": lambda: sensing("Crowd", 1, 100),
    "swarm": growth,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=CASES)
    only = parser.parse_args().only
    for case in [only] if only else CASES:
        CASES[case]()
