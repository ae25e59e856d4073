"""A PettingZoo episode in which every robot acts on what it senses itself."""

import coreset_gym
from coreset_baselines import make_policy

env = coreset_gym.parallel_env("CoresetGym/Relay-v0", sensing_range=40)
policy = make_policy("local", env)
observations, infos = env.reset(seed=0)
while env.agents:
    observations, rewards, terminations, truncations, infos = env.step(policy(observations))
print(f"mean cost {infos['robot_0']['mean_cost']:.1f}")
