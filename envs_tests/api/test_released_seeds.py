"""An id and a seed play the episode that they played in the release that brought the id."""

import gymnasium as gym
import numpy as np
import pytest

from coreset_gym.registry import find_spec
from envs_tests.scenarios import visitors

# The sums of 40 rewards and of their observations, as 0.1.0 gave them.
RELEASED = {
    "Depots": (-15.3970676, 1275.55659),
    "Tethered": (-15.4376761, 361.839246),
    "Relay": (-7.15949998, 1123.84941),
    "Crowd": (-10.8040368, 3574.07946),
    "Trace": (-13.680281, 577.584707),
    "Tasks": (-2.31874441, 3387.38614),
    "TaskStream": (-2.0978661, 4155.49699),
    "TaskBursts": (-2.31874441, 3395.58614),
    "FloorPlan": (-3.21880327, 5257.7761),
    "TaskLog": (-1.38075905, 9740.48143),
    "Dispatch": (-0.0196720601, 5563.62286),
}
SETTINGS = {
    "Crowd": {"n_clients": 5000},
    "Trace": {"trace": visitors(), "horizon": 50},
    "TaskLog": {"instance": np.random.default_rng(0).uniform(0, 50, (200, 3))},
}


@pytest.mark.parametrize("name", RELEASED)
def test_seed_zero_plays_its_released_episode(name):
    env = gym.make(find_spec(name), **SETTINGS.get(name, {}))
    env.reset(seed=0)
    sums = np.zeros(2)
    for step in range(40):
        if shape := env.action_space.shape:
            action = np.cos(step // 10 + np.arange(*shape)).round(2)
        else:
            action = env.unwrapped.action_masks().argmax()
        observation, reward, *_ = env.step(action)
        sums += reward, observation.sum(dtype=float)
    assert sums == pytest.approx(RELEASED[name], rel=1e-7)
