"""A new objective or limit is one file and one line, and all that plans then serves it."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec

from coreset_baselines import evaluate
from coreset_baselines.live import Controller
from coreset_gym.core.layout import Field, Layout
from coreset_gym.coverage.layout import Blocks
from coreset_gym.coverage.objectives import OBJECTIVES
from coreset_gym.registry import find_spec
from envs_tests.coverage.new_parts import Fenced

RELAY = find_spec("Relay")
FENCED = EnvSpec(
    "Fenced-v0",
    RELAY.entry_point,
    vector_entry_point=RELAY.vector_entry_point,
    kwargs={"scenario": Fenced},
)
SETTINGS = {"objective": "ring", "link_range": None, "n_groups": 1, "n_robots": 2, "horizon": 60}


@pytest.fixture(autouse=True)
def ring(monkeypatch):
    monkeypatch.setitem(OBJECTIVES, "ring", "envs_tests.coverage.new_parts:Ring")


def test_lookahead_and_the_reference_serve_both():
    def costs(**settings):
        policies = ["hold", "lookahead:mutations=30"]
        found = evaluate(FENCED, policies, 8, settings=SETTINGS | settings, reference=True)
        return [each.metrics["cost"].mean for each in (*found, found.reference)]

    hold, lookahead, reference = costs(fence=99)
    assert reference < lookahead < 0.5 * hold
    assert reference < 3  # a robot in the middle of the group would cost 16
    _, lookahead, fenced_reference = costs(fence=5)
    assert 3 * reference < fenced_reference < lookahead


def test_the_live_controller_serves_both():
    controller = Controller(FENCED, "lookahead:mutations=30", **SETTINGS)
    robots, clients = np.array([(10.0, 10), (47, 90)]), [(50, 50)]
    for step in range(60):
        robots = controller.step(robots, clients)
        assert robots[:, 0].max() <= max(40, 45.1 - 2 * step)
    assert np.linalg.norm(robots - clients, axis=1).min() == pytest.approx(20, abs=0.5)


def test_a_new_field_moves_no_offset_by_hand():
    env = gym.make(RELAY).unwrapped
    before = env.layout.split(env.reset(seed=0)[0])
    weather, first, error, speed, viewpoint, robots, slots = (
        Field("weather", 0, 1),
        *env.layout.parts,
    )
    robots = robots._replace(fields=[Field("battery", 0, 1, 3), *robots.fields])
    wider = Layout(first, weather, error, speed, viewpoint, robots, slots)
    worlds, observation = env.worlds, np.zeros((1, wider.size), np.float32)
    state = worlds.state._replace(blocks=Blocks.of(wider))
    type(worlds).play.py_func(state, worlds.orders(0), worlds.idle_actions, observation, 0, 1)
    after = wider.split(observation[0])
    for name in before.keys() - {"robots"}:
        np.testing.assert_array_equal(after[name], before[name])
