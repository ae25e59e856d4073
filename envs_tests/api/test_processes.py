"""Worlds in other processes play the same episodes."""

import multiprocessing

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import coreset_gym  # noqa: F401


@pytest.mark.parametrize("name", ["Relay", "TaskStream"])
@pytest.mark.parametrize(
    "method", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()})
)
def test_async_workers_equal_the_batch_after_the_parent_has_used_threads(name, method):
    native = gym.make_vec(f"CoresetGym/{name}-v0", 2, threads=2)
    first = native.reset(seed=4)
    workers = gym.make_vec(f"CoresetGym/{name}-v0", 2, "async", {"context": method})
    try:
        assert data_equivalence(workers.reset(seed=4), first, exact=True)
        actions = np.ones(native.action_space.shape, native.action_space.dtype)
        for _ in range(5):
            assert data_equivalence(workers.step(actions), native.step(actions), exact=True)
    finally:
        workers.close()
