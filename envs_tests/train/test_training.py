import json
import shutil

import gymnasium as gym
import pytest
import torch

import coreset_gym
from coreset_baselines import evaluate
from coreset_gym.coverage.trace import Trace
from coreset_train import load_policy, train
from coreset_train.agents import PRETRAINED, load_agent
from envs_tests.scenarios import SMALL, visitors

TINY = {"n_envs": 4, "n_steps": 8, "batch_size": 16, "validation_episodes": 2, "rivals": []}
FEW = {"n_clients": 40, "horizon": 10}


def trained(source):
    return lambda env: load_policy(source, env)


def weights(folder):
    return torch.cat([each.flatten() for each in load_agent(folder).network.parameters()])


def test_a_short_run_beats_the_papers_controller(tmp_path):
    recipe = {"n_envs": 16, "validation_episodes": 1, "rivals": []}
    train("Depots", tmp_path, steps=12_000, settings={"n_clients": 200}, recipe=recipe)
    relaxation, agent = evaluate("Depots", ["relaxation", trained(tmp_path)], 8)
    assert agent.metrics["cost"].high < relaxation.metrics["cost"].low
    assert {"curve.png", "curve.csv", "tensorboard"} <= {path.name for path in tmp_path.iterdir()}


@pytest.mark.parametrize(
    ("env", "settings", "recipe"),
    [
        ("Depots", FEW, {"cloning": 0}),
        ("Depots", FEW, {"cloning": 0, "algorithm": "a2c"}),
        ("Depots", FEW, {"algorithm": "sac", "n_envs": 16}),
        ("Depots", FEW | {"sensing_range": 50}, {"team": True}),
        ("Depots", FEW | {"sensing_range": 50}, {"team": True, "cloning": 0}),
        ("Tasks", {"n_tasks": 8}, {}),
        ("Tasks", {"n_tasks": 8}, {"team": True}),
    ],
    ids=str,
)
def test_every_algorithm_learns_resumes_and_loads(tmp_path, env, settings, recipe):
    first = train(env, tmp_path, steps=64, settings=settings, recipe=TINY | recipe)
    before = torch.load(tmp_path / "checkpoint.pt")["parameters"]["policy"]
    second = train(env, tmp_path, steps=64, resume=True)
    after = torch.load(tmp_path / "checkpoint.pt")["parameters"]["policy"]
    assert second.steps == 2 * first.steps
    assert 0 < max((after[name] - before[name]).abs().max() for name in before) < 0.1
    assert load_agent(tmp_path).card["cost"] == min(point["cost"] for point in second.curve)
    team = coreset_gym.parallel_env(env, **settings)
    actions = load_policy(tmp_path, team)(team.reset(seed=0)[0])
    assert all(action in team.action_space(agent) for agent, action in actions.items())


def test_a_run_of_so_many_steps_repeats(tmp_path):
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        train("Tasks", tmp_path / name, steps=64, seed=seed, settings={"n_tasks": 8}, recipe=TINY)
    assert weights(tmp_path / "a").equal(weights(tmp_path / "b"))
    assert not weights(tmp_path / "a").equal(weights(tmp_path / "c"))


def test_ctrl_c_leaves_a_checkpoint_and_nothing_is_overwritten(tmp_path):
    def interrupt(share):
        if share >= 0.5:
            raise KeyboardInterrupt

    arguments = {"settings": {"n_tasks": 8}, "recipe": TINY}
    with pytest.raises(KeyboardInterrupt):
        train("Tasks", tmp_path, steps=128, progress=interrupt, **arguments)
    with pytest.raises(FileExistsError, match="never overwritten"):
        train("Tasks", tmp_path, steps=128, **arguments)
    with pytest.raises(ValueError, match="has n_tasks 8; it cannot resume with 9"):
        train("Tasks", tmp_path, resume=True, settings={"n_tasks": 9})
    shares = []
    train("Tasks", tmp_path, steps=128, resume=True, progress=shares.append, **arguments)
    assert shares == [0.75, 1]


def test_training_on_a_trace_keeps_frames_back(tmp_path):
    trace = tmp_path / "walk.csv"
    trace.write_text("t,id,x,y\n" + "".join("{:g},{:g},{},{}\n".format(*row) for row in visitors()))
    train("Trace", tmp_path / "run", steps=32, settings={"trace": trace}, recipe=TINY)
    moved = shutil.copy(trace, tmp_path / "moved.csv")
    with moved.open("a") as file:
        file.write("\n\n")
    agent = load_agent(tmp_path / "run")
    assert agent.held_out(Trace(trace=moved))["window"] == [0.7, 1]
    assert agent.held_out(Trace(trace=visitors(seed=1))) == {}


@pytest.mark.parametrize("env_id", SMALL)
def test_pretrained_weights_beat_chance_at_sizes_they_never_saw(env_id):
    _, agent = evaluate(env_id, ["random", trained("pretrained")], 8, settings=SMALL[env_id])
    assert agent.paired.ratio < 0.95


def test_pretrained_weights_are_small_and_say_how_they_were_made():
    assert sum(path.stat().st_size for path in PRETRAINED.rglob("*.*")) < 3_000_000
    for folder in PRETRAINED.iterdir():
        assert sorted(path.name for path in folder.iterdir()) == [
            "policy.json",
            "policy.safetensors",
        ]
        assert load_agent(folder).card["command"].startswith(f"coreset-gym train {folder.name} ")


def test_weights_that_do_not_fit_are_refused(tmp_path):
    folder = shutil.copytree(PRETRAINED / "Depots", tmp_path / "agent")
    with pytest.raises(ValueError, match="trained for coverage"):
        load_policy(folder, gym.make("CoresetGym/Tasks-v0"))
    env, card = gym.make("CoresetGym/Depots-v0"), json.loads((folder / "policy.json").read_text())
    for change, cause in [({"version": 9}, "newer"), ({"network": {"width": 8}}, "size mismatch")]:
        (folder / "policy.json").write_text(json.dumps(card | change))
        with pytest.raises(ValueError, match=cause):
            load_policy(folder, env)
    with pytest.raises(FileNotFoundError, match="Name one of"):
        load_policy(tmp_path, env)
