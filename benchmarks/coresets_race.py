"""The compressors side by side on Depots and Tethered: quality, steadiness and speed."""

import time

import gymnasium
import numpy as np
from scipy.spatial.distance import cdist

import coreset_gym  # noqa: F401

COMPRESSORS = ("uniform", "static", "kinematic", "net")
N_STEPS = 256


def quality(envs):
    """Means over an episode of the true distance to the coreset, and of the slots changed."""
    worlds, figures = envs.unwrapped.worlds, []
    envs.reset(seed=0)
    for step in range(N_STEPS):
        before = worlds.state.coreset.client.copy()
        envs.step(np.zeros(envs.action_space.shape))
        distances = [
            cdist(worlds.clients(index), worlds.coreset(index)).min(axis=1).max()
            for index in range(step % 8, envs.num_envs, 8)
        ]
        changes = (worlds.state.coreset.client != before).sum() / envs.num_envs
        figures.append((np.mean(distances), changes))
    return np.mean(figures, axis=0)


def microseconds(envs):
    envs.reset(seed=0)
    actions, start = np.zeros(envs.action_space.shape), time.process_time()
    for _ in range(N_STEPS):
        envs.step(actions)
    return 1e6 * (time.process_time() - start) / (N_STEPS * envs.num_envs)


def race(scenario, few, many):
    def make(n_worlds):
        name = f"CoresetGym/{scenario}-v0"
        return [gymnasium.make_vec(name, n_worlds, compressor=each) for each in COMPRESSORS]

    batches = make(few), make(many)
    times = [
        np.median([[microseconds(envs) for envs in batch] for _ in range(3)], axis=0)
        for batch in batches
    ]
    for name, envs, *speeds in zip(COMPRESSORS, batches[1], *times, strict=True):
        cells = " | ".join(f"{figure:.2f}" for figure in (*quality(envs), *speeds))
        print(f"| {scenario} | {name} | {cells} |", flush=True)


if __name__ == "__main__":
    print("| scenario | compressor | true distance | slots changed | µs, few worlds | µs, many |")
    print("|---|---|---|---|---|---|")
    race("Depots", 8, 64)
    race("Tethered", 64, 512)
