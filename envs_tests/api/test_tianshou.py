"""Tianshou finds the masks. It needs an older pandas, so `make test-oldest` runs this."""

import numpy as np
import pytest

import coreset_gym
from coreset_baselines import make_policy


def masked_tasks():
    return coreset_gym.aec_env("Tasks", n_tasks=9, dict_observations=True)


def test_dict_observations_hold_the_view_and_its_mask():
    masked, plain = masked_tasks(), coreset_gym.aec_env("Tasks", n_tasks=9)
    policy = make_policy("nearest", masked)
    for env in (masked, plain):
        env.reset(seed=0)
    for agent in masked.agent_iter():
        seen, (view, _, terminated, _, info) = masked.observe(agent), plain.last()
        assert seen in masked.observation_space(agent)
        np.testing.assert_array_equal(seen["observation"], view)
        np.testing.assert_array_equal(seen["action_mask"], info["action_mask"])
        action = None if terminated else policy(seen)
        for env in (masked, plain):
            env.step(action)
    with pytest.raises(ValueError, match="coverage has none"):
        coreset_gym.aec_env("Depots", dict_observations=True)


def test_tianshou_collects_whole_episodes_with_no_illegal_action():
    pytest.importorskip("tianshou")
    from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
    from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm as Random
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv, PettingZooEnv

    env = PettingZooEnv(masked_tasks())
    team = [Random(action_space=env.action_space) for _ in env.agents]
    envs = DummyVectorEnv([lambda: PettingZooEnv(masked_tasks())] * 2)
    buffer = VectorReplayBuffer(1000, 2)
    collector = Collector(MultiAgentOffPolicyAlgorithm(algorithms=team, env=env), envs, buffer)
    collector.reset(gym_reset_kwargs={"seed": 0})
    assert collector.collect(n_episode=6).n_collected_episodes == 6
    steps, _ = buffer.sample(0)
    assert not steps.info.illegal_actions.any()
    assert steps.info.tasks_done[steps.terminated].tolist() == [9] * 6
