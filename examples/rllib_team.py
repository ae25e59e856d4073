"""RLlib's PPO trains the PettingZoo team: one network, which each robot runs on its own view.

It needs the `rllib` extra, and runs on the cluster at RAY_ADDRESS or else on this machine.
"""

import copy

import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig
from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv
from ray.tune import register_env

import coreset_gym
from coreset_baselines import Contender, evaluate, per_robot
from coreset_baselines.evaluation.cluster import ray_session

ENV = "CoresetGym/Tethered-v0"


def make_team(settings):
    return ParallelPettingZooEnv(coreset_gym.parallel_env(ENV, **settings))


def contender(label, algorithm):
    """The network as it is now, as a policy that takes the mean of its actions."""
    network = copy.deepcopy(algorithm.get_module("robot"))

    @torch.no_grad()
    def act(views):
        outputs = network.forward_inference({"obs": torch.tensor(views)})
        means, _ = outputs["action_dist_inputs"].chunk(2, dim=1)
        return means.numpy()

    return Contender(label, per_robot(lambda env: act))


config = (
    PPOConfig()
    .environment("team")
    .multi_agent(policies={"robot"}, policy_mapping_fn=lambda *_, **__: "robot")
    .env_runners(num_env_runners=1, num_envs_per_env_runner=16)
    .rl_module(model_config=DefaultModelConfig(fcnet_hiddens=[64, 64], free_log_std=True))
    .training(lr=1e-3, gamma=0.9, lambda_=0.9)
    .training(train_batch_size_per_learner=2048, minibatch_size=512, num_epochs=4)
    .debugging(seed=10_000)
)

with ray_session():
    register_env("team", make_team)
    algorithm = config.build_algo()
    untrained = contender("untrained", algorithm)
    for _ in range(30):
        algorithm.train()
    trained = contender("trained", algorithm)
    algorithm.stop()

print(evaluate(ENV, [untrained, "hold", trained, "kcenter"], episodes=64))
