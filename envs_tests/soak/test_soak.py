"""Short soaks, and a planted fault for each check."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from coreset_gym.core.worlds import KEEP, STEP, Worlds
from envs_tests.soak.rounds import FAMILIES, play_round

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc for the memory")


def soak(options, plant="", **variables):
    code = f"from envs_tests.soak.__main__ import main, rounds\n{plant}\nmain()"
    return subprocess.run(
        [sys.executable, "-c", code, *options.split()],
        cwd=Path(__file__).parents[2],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=900,
    )


@pytest.mark.parametrize(
    ("options", "without_jit"),
    [
        ("--steps 200000 --episodes 8000 --worlds 64", "0"),
        ("--steps 600 --episodes 100 --worlds 2 --length 12", "1"),
    ],
)
def test_a_short_soak(options, without_jit):
    plant = "from envs_tests.soak import coverage; coverage.KERNELS = coverage.TESTED_ELSEWHERE"
    result = soak(options, plant * (without_jit == "0"), NUMBA_DISABLE_JIT=without_jit)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("no fault") == 2


def add(array, amount):
    array += amount


def lose_a_task(worlds, view):
    clock = worlds.state.clock
    clock["n_open"] -= (clock["n_open"] > 1) & (worlds.readings["steps"] == 2)


@pytest.fixture
def ordinary_settings(monkeypatch):
    for family, drawn in (("coverage", ("Relay", {})), ("allocation", ("Tasks", {"n_tasks": 9}))):
        monkeypatch.setitem(FAMILIES, family, (lambda *_, d=drawn: d, FAMILIES[family][1]))


FAULTS = {
    "coverage": {
        "a broken limit": lambda w, view: add(w.state.team.nodes.T, 1e-5 * w.readings["steps"]),
        "a false certificate": lambda w, view: add(w.readings["coreset_error"], -1e-3),
        "an observation out of bounds": lambda w, view: add(view.max_speed, np.nan),
        "a client out of bounds": lambda w, view: add(w.state.clients.position, 3),
        "a lost client": lambda w, view: view.slot_share.fill(0),
        "a wrong cost": lambda w, view: add(w.readings["cost"], 1),
        "a wrong reward": lambda w, view: add(w.readings["reward"], 1e-3),
        "a wrong flag first": lambda w, view: view.first.fill(1),
        "a wrong end": lambda w, view: w.readings["truncated"].fill(True),
    },
    "allocation": {
        "a lost task": lose_a_task,
        "a hidden task": lambda w, view: view.slot_count.fill(0),
        "no legal action": lambda w, view: view.mask.fill(0),
        "a wrong mask": lambda w, view: view.mask.fill(1),
        "a wrong flag first": lambda w, view: view.first.fill(1),
        "a wrong end": lambda w, view: w.readings["terminated"].fill(True),
        "a task is lost": lambda w, view: w.state.tasks["turn"].fill(0),
        "a time of arrival": lambda w, view: w.state.tasks["reached"].fill(0),
        "a finish": lambda w, view: add(w.state.tasks["finished"], 1e-3),
        "p95_wait": lambda w, view: add(w.readings["p95_wait"], 1e-3),
        "the return": lambda w, view: add(w.readings["reward"], 1e-3),
    },
}


@pytest.mark.parametrize(
    ("family", "fault"), [(family, fault) for family in FAULTS for fault in FAULTS[family]]
)
def test_a_planted_fault_is_found(family, fault, ordinary_settings, monkeypatch):
    advance = Worlds.advance

    def faulty(worlds, orders, actions):
        observations = advance(worlds, orders, actions)
        FAULTS[family][fault](worlds, worlds.layout.split(observations))
        return observations

    monkeypatch.setattr(Worlds, "advance", faulty)
    with pytest.raises(AssertionError, match=fault):
        play_round(family, seed=0, number=0, n_worlds=8, length=140)


def test_an_episode_that_stands_still_is_found(ordinary_settings, monkeypatch):
    advance = Worlds.advance

    def stalled(worlds, orders, actions):
        observations = advance(worlds, np.where(orders == STEP, np.int8(KEEP), orders), actions)
        observations[orders == STEP, 0] = 0
        return observations

    monkeypatch.setattr(Worlds, "advance", stalled)
    with pytest.raises(AssertionError, match="does not end"):
        play_round("allocation", seed=0, number=0, n_worlds=1, length=20)


SPIN = """
import numba
@numba.njit("f8(f8)", nogil=True)
def spin(x):
    while x < 2:
        x = 4 * x * (1 - x)
    return x
rounds.play_round = lambda *_: spin(0.3)
"""
LEAK = "kept = []; rounds.play_round = lambda *_: kept.append(b'x' * 3 * 10**6) or 1"


@pytest.mark.parametrize(
    ("plant", "patience", "message"),
    [(SPIN, 1, "in <lambda>"), (LEAK, 300, "memory has grown")],
    ids=["hang", "leak"],
)
def test_a_hang_or_a_leak_stops_the_soak_and_names_its_round(plant, patience, message):
    result = soak(f"--steps 100 --episodes 0 --first-round 7 --patience {patience}", plant)
    assert result.returncode == 1
    assert message in result.stderr
    assert "--first-round 7" in result.stderr
