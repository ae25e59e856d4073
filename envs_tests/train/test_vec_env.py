import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import coreset_gym
from coreset_train import make_vec_env
from envs_tests.scenarios import SMALL


@pytest.mark.parametrize("limit", [None, 9])
@pytest.mark.parametrize("env_id", SMALL)
def test_the_native_vec_env_equals_sb3s_own(env_id, limit):
    settings = SMALL[env_id] | {"max_episode_steps": limit}
    native = make_vec_env(env_id, 3, seed=8, **settings)
    oracle = DummyVecEnv([lambda: Monitor(gym.make(env_id, **settings))] * 3)
    oracle.seed(8)
    kept = native.reset()
    np.testing.assert_array_equal(kept, oracle.reset())
    copy, ends = kept.copy(), 0
    native.action_space.seed(0)
    for _ in range(50):
        actions = np.array([native.action_space.sample() for _ in range(3)])
        (*ours, our_infos), (*theirs, their_infos) = native.step(actions), oracle.step(actions)
        for mine, expected in zip(ours, theirs, strict=True):
            np.testing.assert_array_equal(mine, expected)
        if native.worlds.takes_turns:
            np.testing.assert_array_equal(
                *(each.env_method("action_masks") for each in (native, oracle))
            )
        for info in our_infos + their_infos:
            if "episode" in info:
                assert info["episode"].pop("t") > 0
        ends += ours[2].sum()
        assert data_equivalence(our_infos, their_infos)
        assert data_equivalence(native.reset_infos, oracle.reset_infos, exact=True)
    assert ends >= 3
    np.testing.assert_array_equal(kept, copy)


def test_sb3_reports_the_true_return_under_normalised_rewards():
    def mean_return(wrap):
        venv = wrap(make_vec_env("Tethered", 4, seed=0, horizon=12))
        return evaluate_policy(model, venv, 4)[0]

    model = PPO("MlpPolicy", make_vec_env("Tethered"), seed=0, device="cpu")
    normalised = mean_return(lambda venv: VecNormalize(venv, norm_obs=False))
    assert normalised == pytest.approx(mean_return(lambda venv: venv))


def test_options_reach_the_next_reset_only():
    venv = make_vec_env("Tethered", 2)
    venv.set_options([{}, {"n_robots": 3}])
    with pytest.raises(ValueError, match="cannot change 'n_robots'"):
        venv.reset()
    venv.reset()


def test_each_robot_gets_its_own_reward_in_every_team_interface():
    settings = {"robot_reward": "difference", "horizon": 1}
    batch, venv = (
        coreset_gym.make_team_vec("Relay", **settings),
        make_vec_env("Relay", seed=0, team=True, **settings),
    )
    team, turns = (
        coreset_gym.parallel_env("Relay", **settings),
        coreset_gym.aec_env("Relay", **settings),
    )
    for env in (batch, team, turns):
        env.reset(seed=0)
    venv.reset()
    actions = np.linspace(-1, 1, 12).reshape(6, 2)
    (expected,) = batch.step(actions[None])[1]
    assert len(set(expected)) > 1
    for action in actions:
        turns.step(action)
    _, rewards, _, infos = venv.step(actions)
    parallel = team.step(dict(zip(team.agents, actions, strict=True)))[1]
    returns = [info["episode"]["r"] for info in infos]
    for each in (rewards, returns, [*parallel.values()], [*turns.rewards.values()]):
        assert each == pytest.approx(expected, abs=1e-6)


def test_a_team_has_a_row_per_robot():
    venv = VecNormalize(make_vec_env("Tethered", 3, seed=0, team=True, horizon=2))
    team = coreset_gym.parallel_env("Tethered", horizon=2)
    venv.reset()
    np.testing.assert_array_equal(
        venv.get_original_obs()[2:4], list(team.reset(seed=1)[0].values())
    )
    actions = np.linspace(-1, 1, 12).reshape(6, 2)
    for _ in range(2):
        *_, dones, infos = venv.venv.step(actions)
        views = team.step({"robot_0": actions[2], "robot_1": actions[3]})[0]
    assert dones.all()
    np.testing.assert_array_equal(infos[3]["terminal_observation"], views["robot_1"])
    assert not venv.has_attr("nothing")
