"""The examples run, and what they register works through every interface and command."""

import importlib
import re
import runpy
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from click.testing import CliRunner
from gymnasium.utils.env_checker import check_env, data_equivalence
from pettingzoo.test import parallel_api_test

import coreset_gym
from coreset_baselines import evaluate
from coreset_cli.main import main
from coreset_gym.coverage.scenarios import Custom
from envs_tests.coverage import oracles

EXAMPLES = Path(__file__).parents[1] / "examples"
PLUGINS = {"own_motion": "Orbits-v0", "own_reward": "Spaced-v0", "own_compressor": "Gridded-v0"}


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)


def printed_costs(name, capsys):
    runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    return {
        who: float(cost) for who, cost in re.findall(r"(\w+) +(\d+\.\d+)", capsys.readouterr().out)
    }


def test_plain_sb3_learns(capsys):
    costs = printed_costs("sb3_mlp.py", capsys)
    assert costs["mlp"] < 0.95 * costs["hold"]


def test_mappo_in_torchrl_learns(capsys):
    costs = printed_costs("torchrl_mappo.py", capsys)
    assert costs["trained"] < 0.9 * costs["untrained"]


def test_the_pettingzoo_loop(capsys):
    assert 0 < printed_costs("pettingzoo_loop.py", capsys)["cost"] < 45


def test_ones_own_policies(capsys):
    costs = printed_costs("own_policy.py", capsys)
    assert costs["kcenter"] < costs["centroids"] < costs["chase"]


@pytest.mark.parametrize(("module", "env_id"), PLUGINS.items())
def test_a_plugin_works_through_every_interface(module, env_id, tmp_path):
    importlib.import_module(module)
    settings = {"n_clients": 30, "horizon": 6}
    assert len((EXAMPLES / f"{module}.py").read_text().splitlines()) < 30
    check_env(gym.make(env_id, **settings).unwrapped, skip_render_check=True)
    parallel_api_test(coreset_gym.parallel_env(env_id, **settings), 10)

    native, oracle = (gym.make_vec(env_id, 2, mode, **settings) for mode in (None, "sync"))
    assert data_equivalence(native.reset(seed=1), oracle.reset(seed=1), exact=True)
    snapshot, actions = native.snapshot(), np.full(native.action_space.shape, 0.3)
    steps = [oracle.step(actions) for _ in range(9)]
    for _ in range(2):
        assert data_equivalence([native.step(actions) for _ in steps], steps, exact=True)
        native.restore(snapshot)

    named = f"{module}:{env_id} --set n_clients=30 --set horizon=6"
    tiny = "--recipe n_envs=2 --recipe n_steps=4 --recipe validation_episodes=1 --episodes 1"
    for line in [
        f"train {named} --steps 8 {tiny} --out {tmp_path / 'run'}",
        f"evaluate {named} --policy pretrained --episodes 2 --report {tmp_path / 'page.html'}",
    ]:
        assert CliRunner().invoke(main, line, catch_exceptions=False).exit_code == 0


@pytest.mark.parametrize("name", ["own_compiled:Shy-v0", "own_batched:Herd-v0"])
def test_the_fast_forms_score_alike_in_workers(name):
    settings = {"n_clients": 30, "horizon": 40}
    check_env(gym.make(name, **settings).unwrapped, skip_render_check=True)
    env_id, policies = name.partition(":")[2], ["hold", "kcenter"]
    here, away = (evaluate(env_id, policies, 4, settings=settings, workers=n) for n in (1, 2))
    assert [each.metrics for each in here] == [each.metrics for each in away]
    hold, kcenter = (each.metrics for each in here)
    assert kcenter["cost"].mean < 0.7 * hold["cost"].mean
    assert kcenter["mean_effort"].mean > hold["mean_effort"].mean == 0


def test_a_users_compressor_gets_a_true_certificate():
    env = gym.make("own_compressor:Gridded-v0").unwrapped
    env.reset(seed=0)
    for _ in range(10):
        error = env.step(np.zeros(12))[-1]["coreset_error"]
        assert 0 <= error - oracles.radius(env.clients, env.coreset) < 1e-3


def test_a_users_reward_replaces_ours():
    env = gym.make("own_reward:Spaced-v0", n_robots=2, robot_starts=[(50, 50), (51, 50)])
    env.reset(seed=0)
    _, reward, *_, info = env.step(np.zeros(4))
    assert reward == pytest.approx(-info["cost"] / np.hypot(100, 100) - 0.01)


@pytest.mark.parametrize(
    ("positions", "outcome"),
    [([(1, 2), (np.nan, np.nan)], None), ([(1, 2)], "shape"), ([(1, 2), (3, 400)], "outside")],
)
def test_a_users_motion_is_checked(positions, outcome):
    class Fixed(Custom):
        def new_motion(self):
            return type("Still", (), dict.fromkeys(["reset", "step"], lambda *_: positions))()

    env = coreset_gym.parallel_env(
        gym.envs.registration.EnvSpec("Fixed-v0", kwargs={"scenario": Fixed}), n_clients=2
    )
    if outcome:
        with pytest.raises(ValueError, match=f"Still.*{outcome}"):
            env.reset()
    else:
        env.reset()
        np.testing.assert_allclose(env.clients, [(1, 2)], atol=1e-5)
