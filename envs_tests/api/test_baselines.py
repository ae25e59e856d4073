"""A baseline decides alike through the batched interfaces."""

import gymnasium as gym
import numpy as np
import pytest

import coreset_gym
from coreset_baselines import env_settings, make_policy
from envs_tests.allocation.playing import GENERAL


@pytest.mark.parametrize("name", GENERAL)
def test_a_team_batch_of_allocation_is_played_as_its_parallel_envs_are(name):
    settings = env_settings(name) | {"n_tasks": 7, "n_robots": 3}
    batch = coreset_gym.make_team_vec("TaskStream", 2, **settings)
    team = coreset_gym.parallel_env("TaskStream", **settings)
    for_batch, for_team = make_policy(name, batch, seed=5), make_policy(name, team, seed=6)
    views, own = batch.reset(seed=0)[0], team.reset(seed=1)[0]
    while team.agents:
        actions, expected = for_batch(views), for_team(own)
        np.testing.assert_array_equal(actions[1], list(expected.values()))
        views, own = batch.step(actions)[0], team.step(expected)[0]


def test_a_wrapper_within_a_worker_that_changes_observations_is_refused():
    wrappers = [gym.wrappers.NormalizeObservation]
    workers = gym.make_vec("CoresetGym/Tasks-v0", 1, "async", wrappers=wrappers)
    with pytest.raises(ValueError, match="changes them"):
        make_policy("nearest", workers)
    workers.close()
