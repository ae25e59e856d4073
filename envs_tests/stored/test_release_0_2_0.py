"""What release 0.2.0 stored opens whole and scores the same, or is refused in plain words.

That release wrote the files in `release_0_2_0`. They are never to be written anew.
"""

import json
import pickle
import shutil
from pathlib import Path

import gymnasium as gym
import minari
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO

from coreset_baselines import evaluate
from coreset_train import load_contender, train

STORED = Path(__file__).parent / "release_0_2_0"


def scores_the_same(path, agent):
    old = json.loads(path.read_text())
    policies = [old["results"][0]["policy"], load_contender(agent, old["env"])]
    new = evaluate(old["env"], policies, old["episodes"], old["seed"], old["settings"]).to_json()
    assert old.keys() - {"cost_over_seeds"} <= new.keys()
    for before, now in zip(old["results"], new["results"], strict=True):
        assert before.keys() <= now.keys()
        for name, figures in before["metrics"].items():
            assert now["metrics"][name]["mean"] == pytest.approx(figures["mean"], rel=1e-4)


@pytest.mark.parametrize("name", ["coverage.json", "allocation.json"])
def test_the_results_of_a_baseline_and_of_the_shipped_weights_repeat(name):
    scores_the_same(STORED / name, "pretrained")


def test_a_runs_weights_repeat_its_final_test():
    scores_the_same(STORED / "run/summary.json", STORED / "run")


def test_a_run_resumes(tmp_path):
    folder = shutil.copytree(STORED / "run", tmp_path / "run")
    old = torch.load(folder / "checkpoint.pt")
    progress = train("Depots", folder, steps=32, resume=True)
    assert progress.steps == 512 + 32
    assert progress.curve[:-1] == old["progress"]["curve"]
    before = old["parameters"]["policy"]
    after = torch.load(folder / "checkpoint.pt")["parameters"]["policy"]
    assert 0 < max((after[name] - before[name]).abs().max() for name in before) < 0.01


@pytest.mark.parametrize("name", ["tethered/relaxation-v0", "tasks/nearest-v0"])
def test_a_dataset_in_hdf5_loads_and_replays(name, tmp_path, monkeypatch):
    folder = shutil.copytree(STORED / "datasets", tmp_path / "datasets")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(folder))
    dataset = minari.load_dataset(f"coreset-gym/{name}")
    env = dataset.recover_environment()
    assert len(dataset) == 2
    for seed, episode in enumerate(dataset):
        first, steps = env.reset(seed=seed)[0], [env.step(each) for each in episode.actions]
        seen = [first, *(step[0] for step in steps)]
        np.testing.assert_allclose(seen, episode.observations, atol=1e-5)
        np.testing.assert_allclose([step[1] for step in steps], episode.rewards, atol=1e-6)


def test_sb3_loads_a_model_with_our_policy():
    observation, _ = gym.make("CoresetGym/Tethered-v0").reset(seed=0)
    action, _ = PPO.load(STORED / "model.zip").predict(observation, deterministic=True)
    assert action == pytest.approx([0.00164667, 0.00071033, 0.00041996, 0.00013688], abs=1e-6)


def test_a_pickle_and_a_snapshot_are_refused():
    with pytest.raises(ValueError, match="pickle is of another release"):
        pickle.loads((STORED / "env.pickle").read_bytes())
    snapshot = pickle.loads((STORED / "snapshot.pickle").read_bytes())
    with pytest.raises(ValueError, match="snapshot is of another release"):
        gym.make("CoresetGym/Tethered-v0").unwrapped.restore(snapshot)
