"""TorchRL, on our own environment and through its wrappers, past the ends of episodes."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper, PettingZooWrapper, check_env_specs

import coreset_gym
from coreset_train.torchrl import CoresetEnv
from envs_tests.scenarios import SMALL


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("env_id", SMALL)
def test_torchrls_checker(env_id):
    env = CoresetEnv(env_id, 2, **SMALL[env_id])
    check_env_specs(env, seed=0)
    assert env.observation_spec.is_in(env.rollout(8)[:, -1]["next"])


@pytest.mark.parametrize("env_id", SMALL)
def test_a_collector_gets_what_the_team_batch_gives(env_id):
    settings = SMALL[env_id] | {"max_episode_steps": 15}
    env = CoresetEnv(env_id, 3, seed=4, **settings)
    (rollout,) = Collector(env, env.rand_action, frames_per_batch=3 * 32, total_frames=3 * 32)
    batch = coreset_gym.make_team_vec(env_id, 3, autoreset_mode="Disabled", **settings)
    batch.reset(seed=4)
    for step in rollout.unbind(1):
        np.testing.assert_array_equal(step["agents", "observation"], batch.observe())
        views, rewards, terminated, truncated, _ = batch.step(step["agents", "action"])
        expected = {
            ("agents", "observation"): views,
            "state": batch.state(),
            "terminated": terminated[:, None],
            "truncated": truncated[:, None],
        }
        if batch.worlds.takes_turns:
            expected["agents", "action_mask"] = batch.action_masks()
        for key, value in expected.items():
            np.testing.assert_array_equal(step["next"][key], value)
        assert (np.float32(rewards.T) == step["next", "agents", "reward"].numpy().T).all()
        batch.reset(options={"reset_mask": terminated | truncated})
    assert rollout["next", "done"].sum() >= 6


def test_worlds_that_have_ended_wait_for_the_others():
    env = CoresetEnv("Tasks", 8, seed=0, n_tasks=9)
    rollout = env.rollout(200, break_when_any_done=False, break_when_all_done=True)
    assert len(set(env.worlds.readings["steps"])) > 1
    assert env.worlds.readings["terminated"].all()
    costs = rollout["next", "info", "cost"][:, -1, 0]
    np.testing.assert_allclose(costs, env.worlds.readings["cost"], rtol=1e-6)


@pytest.mark.parametrize(
    ("make", "name", "masked"),
    [
        (coreset_gym.parallel_env, "Relay", False),
        (coreset_gym.parallel_env, "Tasks", True),
        (coreset_gym.aec_env, "Tasks", True),
    ],
)
def test_the_pettingzoo_wrapper(make, name, masked):
    settings = SMALL[f"CoresetGym/{name}-v0"]
    env = PettingZooWrapper(make(name, **settings), use_mask=masked, return_state=True, seed=0)
    assert env.rollout(40, break_when_any_done=False)["next", "done"].sum() >= 2


def test_the_gymnasium_wrapper():
    batch = gym.make_vec("CoresetGym/Relay-v0", 2, autoreset_mode="SameStep", horizon=12)
    assert GymWrapper(batch).rollout(30, break_when_any_done=False)["next", "done"].sum() == 4
