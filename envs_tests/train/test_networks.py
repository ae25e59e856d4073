"""The networks treat robots and slots as sets, in a world with no preferred direction."""

import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
import torch

from coreset_baselines import make_policy
from coreset_train import load_policy
from coreset_train.networks import NETWORKS


def scene(name, **settings):
    """A network with weights of an ordinary size, and observations from within an episode."""
    env = gym.make_vec(f"CoresetGym/{name}-v0", 4, **settings)
    policy, (observations, _) = make_policy("random", env), env.reset(seed=0)
    for _ in range(8):
        observations = env.step(policy(observations))[0]
    torch.manual_seed(0)
    kind = NETWORKS[env.worlds.family]
    network = kind(senses=kind.senses_in(env.layout))
    for weights in network.parameters():
        torch.nn.init.normal_(weights, std=0.15)
    return network.requires_grad_(False), torch.tensor(observations), env.layout


def turned(vectors):
    return torch.stack([-vectors[..., 1], vectors[..., 0]], -1)


def test_velocities_follow_the_robots_and_turn_with_the_world():
    network, observations, layout = scene("Relay")
    velocities, values = network(observations, layout)
    views = layout.split(observations)
    views.robots[:] = views.robots.roll(2, 1)
    views.slots[:] = views.slots.flip(1)
    for name in (
        "robot_position",
        "robot_velocity",
        "robot_pull",
        "slot_position",
        "slot_velocity",
    ):
        views[name][:] = turned(views[name])
    expected = turned(velocities.view(4, 6, 2)).roll(2, 1).flatten(1)
    assert velocities.abs().mean() > 0.02
    torch.testing.assert_close(network(observations, layout), (expected, values), atol=1e-3, rtol=0)


def test_scores_follow_the_slots():
    network, observations, layout = scene("Tasks")
    logits, values = network(observations, layout)
    views = layout.split(observations)
    views.slots[:] = views.slots.flip(1)
    views.robots[:, 1:] = views.robots[:, 1:].flip(1)
    expected = torch.cat([logits[:, :-1].flip(1), logits[:, -1:]], 1)
    torch.testing.assert_close(network(observations, layout), (expected, values), atol=1e-3, rtol=0)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("Depots", {"n_clients": 1, "n_robots": 1}),
        ("Depots", {"max_speed": 0, "group_radius": 0, "depots": [(5, 5)], "coreset_size": 1}),
        ("Tasks", {"n_tasks": 0}),
        ("Tasks", {"n_robots": 1, "n_slots": 1}),
        ("Dispatch", {"failure_rate": 0.1}),
        ("Airspace", {"n_clients": 8, "n_robots": 1}),
        ("Deliveries", {"n_tasks": 1, "n_robots": 1}),
        ("Routing", {"n_tasks": 3, "n_parking": 1}),
    ],
)
def test_outputs_are_finite_in_extreme_worlds(name, settings):
    network, observations, layout = scene(name, **settings)
    outputs = network.requires_grad_()(observations, layout)
    sum(each.sum() for each in outputs).backward()
    gradients = [each.grad for each in network.parameters() if each.grad is not None]
    assert all(each.isfinite().all() for each in (*outputs, *gradients))


def test_an_agent_needs_neither_a_trainer_nor_a_simulator():
    code = """
import sys, numpy as np
from coreset_baselines.trained import find_agent
from coreset_gym.coverage.scenarios import Relay
baseline = find_agent("pretrained", Relay).baseline(Relay().problem(), 4)
sys.stdout.buffer.write(baseline.act(np.frombuffer(sys.stdin.buffer.read(), "f4").reshape(4, -1)))
assert "stable_baselines3" not in sys.modules
"""
    env = gym.make_vec("CoresetGym/Relay-v0", 4)
    policy, (seen, _) = load_policy("pretrained", env), env.reset(seed=0)
    elsewhere = subprocess.check_output([sys.executable, "-c", code], input=seen.tobytes())
    env.reset(seed=1)  # it acts on what it is handed
    assert np.frombuffer(elsewhere, "f4") == pytest.approx(policy(seen).ravel(), abs=1e-5)
