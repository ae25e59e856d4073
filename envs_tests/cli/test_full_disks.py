"""`train` and `collect` lose nothing on a full disk or to a kill, and the same command goes on."""

import contextlib
import json
import resource
import shutil
from pathlib import Path

import minari
import numpy as np
import pytest

from coreset_cli import datasets
from envs_tests.cli.running import SHORT, TINY, in_a_fresh_folder, run  # noqa: F401

COLLECT = f"collect Depots {SHORT} --policy random --name lab/first-v0 --episodes 20"
TRAIN = f"train Depots {SHORT} {TINY} --recipe rivals=[] --recipe cloning=0 --out run"


@contextlib.contextmanager
def room_for(n_bytes):
    """No file can grow past this size, as under `ulimit -f`."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@pytest.fixture(autouse=True)
def own_datasets(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "sets"))


def collected():
    dataset = minari.load_dataset("lab/first-v0")
    episodes = np.array([episode.observations for episode in dataset])
    assert dataset.total_steps == 8 * len(episodes)
    return episodes


@pytest.mark.parametrize("n_bytes", [1, 6000])
def test_collect_goes_on_after_a_full_disk(n_bytes):
    run(f"{COLLECT} --episodes 3")
    first = collected()
    with room_for(n_bytes):
        assert "holds 3 whole episodes" in run(COLLECT, code=1).stderr
    np.testing.assert_array_equal(collected(), first)
    run(COLLECT)
    assert len(collected()) == 20


@pytest.mark.parametrize("n_files", [0, 1, 2, 5, 34, 35, 40])
def test_collect_goes_on_from_a_stop_at_any_file(n_files, monkeypatch):
    run(COLLECT)
    whole, allowed = collected(), iter(range(n_files))
    shutil.rmtree("sets")

    def write_or_stop(*arguments, write=datasets.write_file):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        write(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(datasets, "write_file", write_or_stop)
        run(COLLECT, code=130)
    if n_files >= 2:
        assert len(collected()) == (16 if n_files >= 35 else 0)
    run(COLLECT)
    np.testing.assert_array_equal(collected(), whole)


def test_collect_neither_overwrites_nor_mixes():
    run(COLLECT)
    assert "already exists, with 20 episodes" in run(COLLECT, code=1).stderr
    for change in ("--seed 1", "--policy hold", "--set n_robots=2"):
        assert "another --name" in run(f"{COLLECT} --episodes 30 {change}", code=1).stderr
    assert len(collected()) == 20
    assert [*minari.list_local_datasets()] == ["lab/first-v0"]


@pytest.mark.parametrize(("n_bytes", "name"), [(1, "run/tensorboard"), (50_000, "checkpoint.pt")])
def test_a_full_disk_leaves_a_run_whole(n_bytes, name):
    run(f"{TRAIN} --steps 32")
    files = {path: path.read_bytes() for path in Path("run").glob("*.*")}
    with room_for(n_bytes):
        message = run(f"{TRAIN} --steps 64 --resume", code=1).stderr
    assert name in message
    assert "File too large" in message
    for name in ("run.json", "checkpoint.pt", "policy.safetensors"):
        assert Path("run", name).read_bytes() == files[Path("run", name)]
    run(f"{TRAIN} --steps 64 --resume")


def test_a_run_whose_plan_did_not_fit_can_begin_again():
    with room_for(100):
        assert "run.json" in run(f"{TRAIN} --steps 32", code=1).stderr
    found = json.loads(run(f"{TRAIN} --steps 32 --team --set sensing_range=30 --json").stdout)
    assert [each["policy"] for each in found["results"]] == ["local", "run"]
