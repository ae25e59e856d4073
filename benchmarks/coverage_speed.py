"""Coverage through `make_vec` against the floor, in one run, and the memory of a large crowd.

python benchmarks/coverage_speed.py
"""

import subprocess
import sys

import gymnasium as gym
from floor import floor

from coreset_baselines.timing import race, usual_batch, vector_lap
from coreset_gym.registry import find_spec

MILLION = """
import resource, gymnasium as gym, coreset_gym
env = gym.make("CoresetGym/Crowd-v0", n_clients=1_000_000)
env.reset(seed=0)
for _ in range(20):
    env.step(env.action_space.sample())
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)
"""

for name, n_clients in [("Depots", 2_000), ("Crowd", 100_000)]:
    spec = find_spec(name)
    envs = gym.make_vec(spec, usual_batch(spec, {}))
    speeds = race({"ours": vector_lap(envs), "floor": floor(n_clients)}, seconds=6)
    print(
        f"{name}, {envs.num_envs} worlds: {speeds['ours']:,.0f} steps/s, and the floor "
        f"{speeds['floor']:,.0f}: 1/{speeds['floor'] / speeds['ours']:.1f} of it"
    )
peak = subprocess.check_output([sys.executable, "-c", MILLION], text=True).strip()
print(f"Crowd with 1,000,000 clients: the whole process peaks at {peak} MB")
