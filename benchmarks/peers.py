"""The floor and the peers. Each function gives a lap: it plays some steps and returns how many."""

import gymnasium as gym
import numba
import numpy as np

from coreset_gym.core.batch import aligned

N_ROBOTS = 5


@numba.njit(fastmath=True)
def bare_steps(x, y, dx, dy, robots, n_steps):
    """Move every client, and find the one farthest from its robot. No coreset, no observation."""
    total = 0.0
    for _ in range(n_steps):
        worst = np.int32(0)
        for i in range(len(x)):
            x[i] += dx[i]
            y[i] += dy[i]
            gap = np.float32(1e30)
            for j in range(N_ROBOTS):
                across, along = x[i] - robots[j][0], y[i] - robots[j][1]
                gap = min(gap, across * across + along * along)
            worst = max(worst, np.float32(gap).view(np.int32))
        total += np.sqrt(np.int32(worst).view(np.float32))
    return total


def floor(n_clients):
    """The least work that any coverage step must do."""
    rng = np.random.default_rng(0)
    x, y, dx, dy = clients = aligned((4, n_clients), np.float32)
    clients[:] = rng.normal(size=clients.shape)
    robots = tuple(map(tuple, rng.normal(size=(N_ROBOTS, 2)).astype(np.float32)))
    n_steps = max(20_000_000 // n_clients, 10)

    def lap():
        bare_steps(x, y, dx, dy, robots, n_steps)
        return n_steps

    return lap


def cartpole():
    env = gym.make("CartPole-v1")
    actions = np.random.default_rng(0).integers(2, size=512).tolist()

    def lap():
        env.reset(seed=0)
        for action in actions:
            if any(env.step(action)[2:4]):
                env.reset()
        return len(actions)

    return lap


def mpe2_spread():
    from mpe2 import simple_spread_v4

    env = simple_spread_v4.parallel_env(N=3)
    choices = np.random.default_rng(0).integers(5, size=(100, 3)).tolist()
    actions = [dict(zip(env.possible_agents, each, strict=True)) for each in choices]

    def lap():
        env.reset(seed=0)
        for action in actions:
            env.step(action)
            if not env.agents:
                env.reset()
        return len(actions)

    return lap


def vmas_spread(n_worlds, n_steps=25):
    import torch
    import vmas

    torch.set_num_threads(1)
    env = vmas.make_env("simple_spread", n_worlds, n_agents=3, max_steps=n_steps, seed=0)
    actions = [env.get_random_actions() for _ in range(n_steps)]

    def lap():
        env.reset()
        for action in actions:
            env.step(action)
        return n_worlds * n_steps

    return lap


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

    def lap():
        jax.block_until_ready(rollout(state, script))
        return n_worlds * n_steps

    return lap
