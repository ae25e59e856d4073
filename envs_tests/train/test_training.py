import json
import shutil

import gymnasium as gym
import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import coreset_gym
from coreset_baselines import evaluate
from coreset_gym.coverage.trace import Trace
from coreset_gym.registry import find_spec
from coreset_train import load_policy, train, train_seeds
from coreset_train.agents import PRETRAINED, load_agent
from envs_tests.cli.running import write_trace
from envs_tests.scenarios import SMALL, visitors

TINY = {"n_envs": 4, "n_steps": 8, "batch_size": 16, "validation_episodes": 2, "rivals": []}
FEW = {"n_clients": 40, "horizon": 10}
AIRSPACE, DELIVERIES, ROUTING = (
    SMALL[f"CoresetGym/{name}-v0"] for name in ("Airspace", "Deliveries", "Routing")
)
# The scenarios that no shipped weights serve, and a word of the reason that they give.
UNSERVED = {"Airspace": "obstacles", "Scouts": "not 'mean'", "Swarm": "not 'mean'"}
UNSERVED |= {"Deliveries": "parking spots", "Routing": "loads"}
SERVED = [env_id for env_id in SMALL if find_spec(env_id).name not in UNSERVED]


def trained(source):
    return lambda env: load_policy(source, env)


def weights(folder):
    return torch.cat([each.flatten() for each in load_agent(folder).network.parameters()])


def test_a_short_run_beats_the_papers_controller(tmp_path):
    recipe = {"n_envs": 16, "validation_episodes": 1, "rivals": []}
    train("Depots", tmp_path, steps=12_000, settings={"n_clients": 200}, recipe=recipe)
    relaxation, agent = evaluate("Depots", ["relaxation", trained(tmp_path)], 8)
    assert agent.metrics["cost"].high < relaxation.metrics["cost"].low
    assert (tmp_path / "curve.png").exists()
    curve = np.genfromtxt(tmp_path / "curve.csv", delimiter=",", names=True)
    logged = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("cost/agent")
    assert [each.step for each in logged] == curve["steps"].tolist()
    assert [each.value for each in logged] == pytest.approx(curve["cost"])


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
        ("Airspace", AIRSPACE, {"init": "pretrained"}),
        ("Airspace", AIRSPACE | {"robot_reward": "difference"}, {"team": True, "cloning": 0}),
        ("Scouts", SMALL["CoresetGym/Scouts-v0"], {}),
        ("Deliveries", DELIVERIES, {}),
        ("Deliveries", DELIVERIES, {"team": True}),
        ("Routing", ROUTING, {"init": "pretrained"}),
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
    write_trace(trace)
    train("Trace", tmp_path / "run", steps=32, settings={"trace": trace}, recipe=TINY)
    moved = shutil.copy(trace, tmp_path / "moved.csv")
    with moved.open("a") as file:
        file.write("\n\n")
    agent = load_agent(tmp_path / "run")
    assert agent.held_out(Trace(trace=moved))["window"] == [0.7, 1]
    assert agent.held_out(Trace(trace=visitors(seed=1))) == {}


def test_a_run_keeps_unseen_what_its_first_weights_have_not_seen(tmp_path):
    write_trace(trace := tmp_path / "walk.csv")

    def go_on(source, out, env, **settings):
        recipe = TINY | {"init": source and str(tmp_path / source)}
        train(env, tmp_path / out, steps=32, settings=settings, recipe=recipe)
        return load_agent(tmp_path / out).held_out(Trace(trace=trace))["window"]

    assert go_on(None, "late", "Trace", trace=trace, window=(0.4, 1)) == [0, 0.4]
    assert go_on("late", "same", "Trace", trace=trace) == [0, 0.4]
    assert go_on("same", "elsewhere", "Depots", **FEW) == [0, 0.4]
    assert go_on("elsewhere", "back", "Trace", trace=trace) == [0, 0.4]
    with pytest.warns(UserWarning, match="frames that they were trained on"):
        go_on("late", "early", "Trace", trace=trace, window=(0, 0.5))


def test_seeds_train_alike_in_workers_and_under_any_number_of_threads(tmp_path):
    options = {"steps": 2048, "settings": FEW, "recipe": TINY | {"n_envs": 64, "n_steps": 32}}
    first, second = train_seeds("Depots", tmp_path / "both", [3, 4], workers=2, **options)
    threads = torch.get_num_threads()
    torch.set_num_threads(3)
    train("Depots", tmp_path / "alone", seed=4, **options)
    assert torch.get_num_threads() == 3
    torch.set_num_threads(threads)
    assert weights(second).equal(weights(tmp_path / "alone"))
    assert not weights(second).equal(weights(first))


def test_resuming_seeds_gives_none_more_than_the_others(tmp_path):
    def interrupt(share):
        if share:
            raise KeyboardInterrupt

    options = {"steps": 32, "settings": FEW, "recipe": TINY}
    with pytest.raises(KeyboardInterrupt):
        train_seeds("Depots", tmp_path, range(2), progress=interrupt, **options)
    for total in (32, 64):
        states = train_seeds("Depots", tmp_path, range(2), resume=True, **options)
        assert [state.steps for state in states.values()] == [total, total]


@pytest.mark.parametrize("env_id", SERVED)
def test_pretrained_weights_beat_chance_at_sizes_they_never_saw(env_id):
    _, agent = evaluate(env_id, ["random", trained("pretrained")], 8, settings=SMALL[env_id])
    assert agent.paired.ratio < 0.95


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        *((name, SMALL[find_spec(name).id], cause) for name, cause in UNSERVED.items()),
        ("Depots", {"objective": "p95"}, "not 'p95'"),
        ("Relay", {"max_speed": [1, 1, 1, 2, 2, 2]}, "mixed speeds"),
        ("Tasks", {"n_parking": 2}, "parking spots"),
    ],
    ids=str,
)
def test_pretrained_weights_name_what_they_cannot_serve(name, settings, cause):
    with pytest.raises(ValueError, match=f"{cause}.*coreset-gym train"):
        load_policy("pretrained", gym.make(find_spec(name), **settings))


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


@pytest.mark.filterwarnings("error:The weights were trained")
def test_weights_warn_only_of_another_objective():
    for env_id in SERVED:
        load_policy("pretrained", gym.make(env_id, **SMALL[env_id]))
    with pytest.warns(UserWarning, match="may do badly under 'connected'"):
        load_policy("pretrained", gym.make("CoresetGym/Depots-v0", objective="connected"))
