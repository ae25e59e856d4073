"""Bad input names its cause, and leaves the world as it was."""

import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded

import coreset_gym

DEPOTS = "CoresetGym/Depots-v0"


def same_world(before, after):
    return all(a.tobytes() == b.tobytes() for a, b in zip(before.arrays, after.arrays, strict=True))


@pytest.mark.parametrize(
    ("env_id", "action", "cause"),
    [
        (DEPOTS, [0] * 9 + [np.nan], r"NaN, first at index \[9\]"),
        (DEPOTS, np.zeros(9), r"shape \(10,\), not \(9,\)"),
        (DEPOTS, np.zeros((5, 2)), "shape"),
        (DEPOTS, "left", "array of numbers"),
        ("CoresetGym/Tasks-v0", 17, "from 0 to 16, not 17"),
        ("CoresetGym/Tasks-v0", -1, "from 0 to 16"),
        ("CoresetGym/Tasks-v0", 0.5, "whole number"),
    ],
)
def test_a_bad_action_changes_nothing(env_id, action, cause):
    env = gym.make(env_id).unwrapped
    env.reset(seed=0)
    before = env.snapshot()
    with pytest.raises(ValueError, match=cause):
        env.step(action)
    assert same_world(before, env.snapshot())


def test_one_bad_row_stops_the_whole_batch():
    envs = gym.make_vec(DEPOTS, 3)
    envs.reset(seed=0)
    before, actions = envs.snapshot(), np.zeros((3, 10))
    actions[2, 4] = np.nan
    with pytest.raises(ValueError, match=r"NaN, first at index \[2, 4\]"):
        envs.step(actions)
    with pytest.raises(ValueError, match="seed must be an integer"):
        envs.reset(seed=[5, -1, 5])
    assert same_world(before, envs.snapshot())


def test_a_team_is_told_whose_action_is_wrong():
    env = coreset_gym.parallel_env("Tethered")
    env.reset(seed=0)
    with pytest.raises(ValueError, match=r"robot_1: .*NaN"):
        env.step({"robot_0": [0, 0], "robot_1": [np.nan, 0]})
    with pytest.raises(ValueError, match="an action for"):
        env.step({"robot_0": [0, 0]})


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"n_client": 5}, "no setting 'n_client'. Did you mean 'n_clients'"),
        ({"max_speed": -1}, "-1 in the setting 'max_speed'"),
        ({"max_speed": float("nan")}, "'max_speed'.*finite"),
        ({"n_robots": 2.5}, "'n_robots'"),
        ({"n_robots": True}, "'n_robots'"),
        ({"compressor": "nett"}, "'compressor'.*net, kinematic"),
        ({"arena": (100, 0)}, "'arena'"),
        ({"origin": (1, 2, 3)}, "origin needs 2 coordinates"),
        ({"min_altitude": 5}, "min_altitude=5 needs an arena"),
        ({"tethers": [(0, 7, 3)]}, r"tether \(0, 7, 3.0\) names a robot"),
        ({"tethers": [(1, 1, 3)]}, "to itself"),
        ({"tethers": [(0, 1, -3)]}, "'tethers'"),
        (
            {"tethers": [(0, 1, 9), (2, (-9, 0), 5)]},
            r"that keeps the tether \(2, \(-9.0, 0.0\), 5.0\).$",
        ),
        ({"tethers": [(0, (0, 0), 5), (1, (50, 0), 5), (0, 1, 9)]}, "tether.* and .*tether.* and "),
        (
            {"tethers": [(0, (99, 99), 1)], "base_station": (0, 0), "link_range": 9},
            "and link_range=9",
        ),
        ({"n_robots": 2, "robot_starts": [(0, 0), (50, 0)], "link_range": 9}, "than link_range"),
        ({"n_robots": 1, "robot_starts": [(0, 101)]}, "in the arena"),
        ({"n_clients": 10**12}, "too many"),
        ({"render_mode": "ansi"}, "render_mode"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*render_mode")
def test_a_bad_setting_is_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        gym.make(DEPOTS, **settings)


def test_stepping_needs_an_episode():
    envs = gym.make_vec(DEPOTS, 2, autoreset_mode="Disabled", horizon=1)
    with pytest.raises(ResetNeeded):
        envs.step(np.zeros((2, 10)))
    envs.reset(seed=0)
    envs.step(np.zeros((2, 10)))
    with pytest.raises(ResetNeeded, match=r"Rows \[0, 1\] have ended"):
        envs.step(np.zeros((2, 10)))


def test_a_snapshot_fits_only_its_own_settings():
    env, other = (gym.make(DEPOTS, max_speed=speed).unwrapped for speed in (1, 2))
    env.reset(seed=0)
    with pytest.raises(ValueError, match="another scenario"):
        other.restore(env.snapshot())


def test_importing_is_light():
    heavy = "{'numba', 'torch', 'cvxpy', 'matplotlib'}"
    code = f"import sys, coreset_gym; print(sorted({heavy} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


@pytest.mark.parametrize(
    "make",
    [
        gym.make,
        gym.make_vec,
        coreset_gym.parallel_env,
        coreset_gym.aec_env,
        coreset_gym.make_team_vec,
    ],
)
def test_a_setting_is_no_option_of_reset(make):
    with pytest.raises(ValueError, match="cannot change 'n_robots'"):
        make(DEPOTS).reset(options={"n_robots": 3})
