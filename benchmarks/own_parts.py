"""What a user's function costs in each form, beside a built-in part that does the same.

    python benchmarks/own_parts.py [--worlds 64] [--clients 2000]

Each line gives the processor time of a world's whole step, as the best of alternating laps.
"""

import argparse
import math
import time
from typing import NamedTuple

import numba
import numpy as np

from coreset_gym import batched
from coreset_gym.api.vector import BatchEnv
from coreset_gym.compiler.jit import kernel, part, stage
from coreset_gym.core.streams import noise, random_bits, uniform
from coreset_gym.coverage.motion.ground import put
from coreset_gym.coverage.scenarios import Custom, Depots, Motion

COS, SIN = math.cos(0.005), math.sin(0.005)


@part
class BuiltIn(NamedTuple):
    """The next three functions, written as the built-in models are. Its unit is 50 of theirs."""

    jitters: bool

    @kernel
    def start(self, clients, stream):
        for seat in range(len(clients.present)):
            put(clients, seat, 1.2 * uniform(stream) - 0.6, 1.2 * uniform(stream) - 0.6, 0.0, 0.0)

    @stage
    def move(self, clients, stream):
        cos, sin = np.float32(COS), np.float32(SIN)
        key, unit, edge = np.uint32(random_bits(stream)), np.float32(2.0**-32 / 100), np.float32(1)
        for seat in range(len(clients.present) if not self.jitters else 0):
            x, y = clients.position[0, seat], clients.position[1, seat]
            new_x, new_y = cos * x - sin * y, sin * x + cos * y
            put(clients, seat, new_x, new_y, new_x - x, new_y - y)
        for seat in range(len(clients.present) if self.jitters else 0):
            x, y = clients.position[0, seat], clients.position[1, seat]
            new_x = min(max(x + unit * np.float32(np.int32(noise(key, 2 * seat))), -edge), edge)
            new_y = min(max(y + unit * np.float32(np.int32(noise(key, 2 * seat + 1))), -edge), edge)
            put(clients, seat, new_x, new_y, new_x - x, new_y - y)


@numba.njit
def scatter(clients, rng):
    for i in range(len(clients)):
        clients[i, 0], clients[i, 1] = 20 + 60 * rng.random(), 20 + 60 * rng.random()


@numba.njit
def circle(clients):
    for i in range(len(clients)):
        x, y = clients[i, 0] - 50, clients[i, 1] - 50
        clients[i, 0], clients[i, 1] = 50 + COS * x - SIN * y, 50 + SIN * x + COS * y


@numba.njit
def jitter(clients, rng):
    for i in range(len(clients)):
        for axis in range(2):
            clients[i, axis] = min(max(clients[i, axis] + (rng.random() - 0.5) / 2, 0.0), 100.0)


class Still:
    def __init__(self, n_clients):
        self.n_clients = n_clients

    def reset(self, rng):
        self.places = rng.uniform(20, 80, (self.n_clients, 2))
        return self.places

    def step(self, rng):
        return self.places


def moving(new_motion):
    return type("Moving", (Custom,), {"new_motion": new_motion})


def by(move):
    return moving(lambda self: Motion(scatter, move))


def built_in(jitters):
    return type("Native", (Custom,), {"motion": lambda *_: BuiltIn(jitters)})


def copies(n_worlds, n_clients):
    """A batched model that returns an array of its own, and does nothing else."""
    places = np.random.default_rng(0).uniform(20, 80, (n_worlds, n_clients, 2))
    return by(batched(lambda clients: places[: len(clients)]))


def comparisons(n_worlds, n_clients):
    """Each has a built-in scenario with its settings, and then the user's forms."""
    first = np.arange(32)
    return {
        "circling": {"built-in": (built_in(False), {}), "compiled": (by(circle), {})},
        "random walk": {"built-in": (built_in(True), {}), "compiled": (by(jitter), {})},
        "motion that does nothing": {
            "Depots": (Depots, {}),
            "compiled": (by(numba.njit(lambda: None)), {}),
            "batched": (by(batched(lambda clients: None)), {}),
            "batched, returning": (copies(n_worlds, n_clients), {}),
            "Python": (moving(lambda self: Still(self.n_clients)), {}),
        },
        "the first 32 clients as the coreset": {
            "net": (Depots, {}),
            "compiled": (Depots, {"compressor": numba.njit(lambda points: first)}),
            "batched": (Depots, {"compressor": batched(lambda points: [first] * len(points))}),
            "Python": (Depots, {"compressor": lambda points, size, rng: first}),
        },
        "the built-in reward, handed back": {
            "none": (Depots, {}),
            "compiled": (Depots, {"reward": numba.njit(lambda reward: reward)}),
            "batched": (Depots, {"reward": batched(lambda reward: reward)}),
            "Python": (Depots, {"reward": lambda world: world.reward}),
        },
    }


def lap(env, actions):
    start = time.process_time()
    env.reset(seed=0)
    for each in actions:
        env.step(each)
    return (time.process_time() - start) / len(actions) / env.num_envs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=64)
    parser.add_argument("--clients", type=int, default=2_000)
    parser.add_argument("--laps", type=int, default=5)
    parser.add_argument("--only", default="", help="a word of the comparisons to run")
    options = parser.parse_args()
    actions = np.random.default_rng(0).uniform(-1, 1, (256, options.worlds, 10))
    for title, forms in comparisons(options.worlds, options.clients).items():
        if options.only not in title:
            continue
        envs = [
            BatchEnv(scenario, options.worlds, n_clients=options.clients, **settings)
            for scenario, settings in forms.values()
        ]
        for env in envs:
            if isinstance(env.worlds.state.motion, BuiltIn):  # as for ours, in which none leave
                state = env.worlds.state
                env.worlds.state = state._replace(clients=state.clients._replace(come_and_go=False))
            lap(env, actions[:1])
        best = np.min([[lap(env, actions) for env in envs] for _ in range(options.laps)], axis=0)
        print(title)
        for form, seconds in zip(forms, best, strict=True):
            print(f"  {form:20} {1e6 * seconds:8.2f} us {seconds / best[0]:6.2f} x", flush=True)


if __name__ == "__main__":
    main()
