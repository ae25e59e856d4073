"""Hostile actions on random limits, with every step held against the tests' oracles.

python -m benchmarks.coverage_limits [WORLDS]
"""

import sys

import cvxpy as cp
import gymnasium as gym
import numpy as np

import coreset_gym  # noqa: F401
from envs_tests.coverage import oracles

breach, misses = 0.0, []
for seed in range(int(sys.argv[1]) if len(sys.argv) > 1 else 100):
    rng = np.random.default_rng([seed, 2027])
    env = gym.make("CoresetGym/Depots-v0", n_clients=20, **oracles.random_limits(rng)).unwrapped
    config = env.worlds.config
    env.reset(seed=seed)
    for step in range(200):
        before, action = env.robots, oracles.hostile_action(rng, env.robots, step)
        error = env.step(action)[-1]["coreset_error"]
        assert oracles.radius(env.clients, env.coreset) <= error
        breach = max(breach, oracles.worst_breach(before, env.robots, config) / min(config.arena))
        if step % 20 == 19:
            request = before + config.max_speed * action.clip(-1, 1).reshape(before.shape)
            after = cp.Variable(before.shape)
            limits = oracles.cone_limits(after, before, config)
            cp.Problem(cp.Minimize(cp.sum_squares(after - request)), limits).solve(cp.CLARABEL)
            misses.append(np.linalg.norm(after.value - env.robots, axis=1).max() / config.max_speed)
print(f"worst breach of a limit: {breach:.1e} of the arena's shorter side; no false certificate")
print(f"worst of {len(misses)} projections: {max(misses):.3%} of max_speed from cvxpy's")
