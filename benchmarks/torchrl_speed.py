"""TorchRL on our environment against the bare team batch, with the same actions.

python benchmarks/torchrl_speed.py [ENV] [--worlds N] [--seconds S]
"""

import argparse
import time

import torch
from torchrl.collectors import Collector

import coreset_gym
from coreset_train.torchrl import CoresetEnv

STEPS = 32  # in a lap


def laps(name, n_worlds):
    batch, env = coreset_gym.make_team_vec(name, n_worlds), CoresetEnv(name, n_worlds, seed=0)
    batch.reset(seed=0)
    actions = env.full_action_spec[env.action_key].rand()

    def policy(tensordict):
        return tensordict.set(env.action_key, actions)

    def bare():
        for _ in range(STEPS):
            batch.step(actions.numpy())

    def collecting(**options):
        own = CoresetEnv(name, n_worlds, seed=0)
        return iter(Collector(own, policy, frames_per_batch=STEPS * n_worlds, **options)).__next__

    return {
        "team batch": bare,
        "Collector": collecting(),
        "return_same_td": collecting(return_same_td=True),
        "rollout": lambda: env.rollout(STEPS, policy),
    }


def main(name, worlds, seconds):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    racers = laps(name, worlds)
    best = dict.fromkeys(racers, float("inf"))
    for lap in racers.values():
        lap()
    deadline = time.process_time() + seconds
    while time.process_time() < deadline:
        for label, lap in racers.items():
            start = time.process_time()
            lap()
            best[label] = min(best[label], time.process_time() - start)
    for label, lap in best.items():
        print(f"{label:16}{STEPS * worlds / lap:10,.0f} steps/s {best['team batch'] / lap:6.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("name", nargs="?", default="Scouts")
    parser.add_argument("--worlds", type=int, default=256)
    parser.add_argument("--seconds", type=float, default=10)
    main(**vars(parser.parse_args()))
