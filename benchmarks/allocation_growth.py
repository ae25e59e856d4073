"""How the time of allocation's step grows with tasks and robots.

python benchmarks/allocation_growth.py
"""

import time

import gymnasium as gym

from coreset_gym.registry import find_spec

FOR_PLANNERS = {"compressor": "none", "n_slots": "all", "show_slots": False}


def begun(**settings):
    env = gym.make(find_spec("Tasks"), **settings).unwrapped
    env.reset(seed=0)
    return env


def milliseconds_per_step(env, steps):
    began = time.process_time()
    for _ in range(steps):
        env.step(env.action_masks().argmax())
    return 1e3 * (time.process_time() - began) / steps


def steps_with_one_worker(wake):
    """One robot of 200 serves all 200 tasks, and the others wait whenever they are asked."""
    env, info = begun(n_tasks=200, n_robots=200, wake=wake, **FOR_PLANNERS), {}
    while "cost" not in info:
        info = env.step(200 if env.worlds.chooser(0) else env.action_masks().argmax())[-1]
    return env.worlds.readings["steps"][0]


if __name__ == "__main__":
    for n in (5_000, 20_000, 80_000):
        env = begun(n_tasks=n, commit="cluster", compressor="kmeans", n_clusters=10)
        print(f"claiming a tenth of {n:,} tasks: {milliseconds_per_step(env, 4):.1f} ms")
    for n in (1_000, 10_000, 100_000):
        each = milliseconds_per_step(begun(n_tasks=n, **FOR_PLANNERS), 500)
        print(f"a planner's step among {n:,} tasks: {each:.3f} ms")
    for wake in ("event", "news"):
        print(f"199 idle robots, wake={wake!r}: {steps_with_one_worker(wake):,} steps")
