"""How the limits and the baselines grow with the team, in CPU time.

python benchmarks/coverage_growth.py
"""

import time

import gymnasium as gym
import numpy as np

from coreset_baselines import make_policy
from coreset_gym.registry import find_spec


def milliseconds(call, count):
    call()  # whatever compiles does so here
    start = time.process_time()
    for _ in range(count):
        call()
    return (time.process_time() - start) / count * 1e3


def make(name, **settings):
    return gym.make(find_spec(name), horizon=10**6, **settings).unwrapped


def taut_links(n_robots):
    """Every robot pulls away from the centre."""
    env = make("Relay", n_robots=n_robots, link_range=20 / n_robots**0.5, max_speed=1)
    env.reset(seed=0)
    angles = np.linspace(0, 2 * np.pi, n_robots, endpoint=False)
    action = np.c_[np.cos(angles), np.sin(angles)].ravel()
    milliseconds(lambda: env.step(action), 40)
    return milliseconds(lambda: env.step(action), 20)


def chain(n_robots):
    tethers = [(0, (0, 0), 0.1), *((i + 1, i, 0.1) for i in range(n_robots - 1))]
    return milliseconds(
        lambda: make("Relay", n_robots=n_robots, link_range=None, tethers=tethers).reset(), 1
    )


def deciding(policy, per_robot=0, **settings):
    def measure(n_robots):
        size = {"coreset_size": per_robot * n_robots} if per_robot else {}
        env = make("Crowd", n_clients=20_000, n_robots=n_robots, **size | settings)
        act, (observation, _), spent = make_policy(policy, env), env.reset(seed=0), 0
        make_policy(policy, env)(observation)
        for _ in range(32):
            start = time.process_time()
            action = act(observation)
            spent += time.process_time() - start
            observation = env.step(action)[0]
        return spent / 32 * 1e3

    return measure


CASES = {
    "a step with taut links": taut_links,
    "building a chain of tethers": chain,
    "`kcenter`, 64 slots": deciding("kcenter"),
    "`kcenter`, 4 slots a robot": deciding("kcenter", 4),
    "`kcenter` with links": deciding("kcenter", link_range=40),
    "`lloyd`, 4 slots a robot": deciding("lloyd", 4),
}

if __name__ == "__main__":
    print("| ms | 50 robots | 100 | 500 | 1,000 |\n|---|--:|--:|--:|--:|")
    for label, measure in CASES.items():
        print(f"| {label} |", *(f"{measure(n):.3g} |" for n in (50, 100, 500, 1000)), flush=True)
