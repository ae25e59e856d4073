"""Steps per CPU-second of the allocation scenarios, beside Jumanji's MultiCVRP, on one core.

    pip install jumanji dm-tree
    python benchmarks/allocation_speed.py [--map FILE]

Both sides get fresh observations on every step, and reset inside the timing. Our actions are legal,
random, and prepared before the timing. Each figure is the best over batch sizes and repeats.
"""

import argparse
import itertools
import os
import time

import gymnasium as gym
import numpy as np

from coreset_baselines import env_settings, make_policy

SMALL = {"n_tasks": 20, "n_slots": 20, "n_robots": 2, "compressor": "none"}
BATCHES = (256, 1024)
REPEATS = 3


def best_rate(run, n_steps):
    seconds = []
    for _ in range(REPEATS):
        began = time.process_time()
        run()
        seconds.append(time.process_time() - began)
    return n_steps / min(seconds)


def ours(name, n_worlds, n_steps=250, policy=None, **settings):
    """With a `policy`, its decisions are inside the timing."""
    envs = gym.make_vec(f"CoresetGym/{name}-v0", n_worlds, **settings)
    decide = make_policy(policy or "random", envs)
    first, _ = envs.reset(seed=0)
    start, observations, script = envs.snapshot(), first, []
    for _ in range(n_steps):
        script.append(decide(observations))
        observations = envs.step(script[-1])[0]

    def run():
        envs.restore(start)
        observations = first
        for actions in script:
            observations = envs.step(decide(observations) if policy else actions)[0]

    return best_rate(run, n_worlds * n_steps)


def multi_cvrp(n_worlds, reset_apart, n_steps=100):
    import jax
    import jumanji
    from jumanji.wrappers import AutoResetWrapper, VmapAutoResetWrapper, VmapWrapper

    env = jumanji.make("MultiCVRP-v0")  # 20 customers, 2 vehicles
    env = VmapAutoResetWrapper(env) if reset_apart else VmapWrapper(AutoResetWrapper(env))
    state, _ = jax.jit(env.reset)(jax.random.split(jax.random.key(0), n_worlds))
    script = np.random.default_rng(0).integers(0, 21, (n_steps, n_worlds, 2), np.int16)

    @jax.jit
    def rollout(state, script):
        def step(carry, actions):
            state, timestep = env.step(carry[0], actions)
            return (state, timestep), timestep.reward

        return jax.lax.scan(step, env.step(state, script[0]), script)

    jax.block_until_ready(rollout(state, script))
    return best_rate(lambda: jax.block_until_ready(rollout(state, script)), n_worlds * n_steps)


def main(map_file, with_peer):
    ways = itertools.product(BATCHES, (False, True))
    peer = max(itertools.starmap(multi_cvrp, ways)) if with_peer else np.nan
    print(f"{'Jumanji MultiCVRP':46} {peer:11,.0f}")
    cases = {"Tasks, 20 tasks, 2 robots, no compressor": ("Tasks", SMALL)}
    for name in ("Tasks", "TaskStream", "TaskBursts", "FloorPlan", "Dispatch"):
        cases[name] = name, {}
    if map_file:
        cases[f"FloorPlan, {os.path.basename(map_file)}"] = "FloorPlan", {"map": map_file}
    thesis = env_settings("agglomerative")
    cases["Tasks, commit=cluster"] = "Tasks", thesis
    cases["the same with agglomerative in the loop"] = "Tasks", thesis | {"policy": "agglomerative"}
    for label, (name, settings) in cases.items():
        rate = max(ours(name, n_worlds, **settings) for n_worlds in BATCHES)
        print(f"{label:46} {rate:11,.0f} {rate / peer:6.2f} x", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--map", help="a map file, for a second FloorPlan row")
    parser.add_argument("--no-peer", action="store_true")
    arguments = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    main(arguments.map, not arguments.no_peer)
