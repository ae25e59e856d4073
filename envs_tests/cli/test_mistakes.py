"""An ordinary mistake ends in a message that names it, before any work, and spoils no file."""

import functools
import os
import signal
import subprocess
import sys
from pathlib import Path

import gymnasium
import pytest

from envs_tests.cli.running import SHORT, in_a_fresh_folder, run, unprivileged  # noqa: F401

COMMAND = [sys.executable, "-P", "-m", "coreset_cli"]
HOLD = f"evaluate Depots {SHORT} --episodes 2 --policy hold"
FILES = {
    "notes.txt": "dear diary\n",
    "lab.toml": "n_robots = 2\n",
    "old/run.json": '{"version": 1}',
    "unparsed.py": "def reward(:\n",
    "script.py": "raise SystemExit(0)\n",
    "mine.py": """\
import os, pathlib, time
import coreset_gym
from coreset_gym.coverage.scenarios import Custom

class Broken(Custom):
    def new_motion(self):
        return misspelt

def nothing(env): pass
def quits(env): raise SystemExit(0)
def crashes(env): os._exit(1)
def ratio(world): return 1 / 0
def waits(env):
    print("waiting", flush=True)
    time.sleep(60)

coreset_gym.register("Broken-v0", Broken)
""",
}


@pytest.fixture(autouse=True)
def files(in_a_fresh_folder, monkeypatch):  # noqa: F811
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    yield
    gymnasium.registry.pop("Broken-v0", None)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("evaluate Depot --policy hold", "Did you mean 'Depots'"),
        ("evaluate nowhere:Depots --policy hold", "Cannot load 'nowhere'"),
        ("evaluate Depots --policy kcentre", "Did you mean 'kcenter'"),
        ("evaluate Depots --policy no/such/run", "holds no trained policy"),
        ("evaluate Depots --policy json:nothing", "Cannot load"),
        ("evaluate Depots --policy hold --set n_robots", "Expected key=value"),
        ("evaluate Depots --policy hold --set n_robots=many", "'n_robots'"),
        ("evaluate Depots --policy hold --set arena=100,100", "such as [100, 100]"),
        ("bench Depots --seconds nan", "not nan"),
        ("bench Depots --plot lab.toml", "must end in .png"),
        ("evaluate Depots --policy hold --set num_envs=3", "no setting 'num_envs'"),
        ("evaluate Depots --policy hold --target cost=3", "needs one --sweep"),
        ("evaluate Depots --policy hold --sweep horizon=1 --sweep horizon=2", "in one --sweep"),
        ("evaluate Trace --policy hold --sweep trace=a.csv,b.csv --csv b.csv", "being read"),
        ("train Tasks --out run --recipe 'rivals=[\"neares\"]'", "Did you mean 'nearest'"),
        ("evaluate Depots --policy exact --episodes 1", "exact failed"),
        ("evaluate Trace --policy hold", "needs the setting 'trace'"),
        ("evaluate Trace --policy hold --set trace=gone.csv", "gone.csv"),
        ("train Tasks --out run --algorithm sac", "needs masks"),
        ("train Tasks --out run --minutes 1 --steps 5", "not both"),
        ("train Tasks --out run --device tpu", "device 'tpu'"),
        ("train Tasks --out run --resume", "no run to resume"),
        ("render Depots --policy hold --out film.avi", "must end in .gif"),
        # Names.
        (f"{HOLD} --policy pretraind", "Did you mean 'pretrained'"),
        (f"{HOLD} --policy kcenter:restarts", "kcenter:key=value"),
        (f"{HOLD} --policy mine", "MODULE:FACTORY"),
        (f"{HOLD} --policy ./mine.py:nothing", "mine:NAME"),
        (f"{HOLD} --policy old/run.json", "the whole folder"),
        ("evaluate mine.py:Broken-v0 --policy hold", "mine:NAME"),
        ("collect Depots --policy hold --out sets --name mine", "first_try-v0"),
        ("leaderboard Trace", "--trace adds Trace"),
        # A user's code.
        ("evaluate mine:Broken-v0 --policy hold", "'misspelt' is not defined (mine.py, line 7)"),
        ("train mine:Broken-v0 --out run", "(mine.py, line 7)"),
        ("leaderboard mine:Broken-v0", "(mine.py, line 7)"),
        (f"{HOLD} --policy script:factory", "SystemExit: 0 (script.py, line 1)"),
        (f"{HOLD} --policy mine:nothing", "returns a function of observations, not None"),
        (f"{HOLD} --set reward=unparsed:reward", "unparsed.py, line 1"),
        (f"{HOLD} --set reward=mine:ratio --reference", "division by zero (mine.py, line 12)"),
        ("render Depots --policy mine:quits --out film.gif", "Playing mine:quits failed"),
        # Files.
        ("evaluate Trace --policy hold --set trace=old", "old: Is a directory."),
        ("leaderboard --trace notes.txt", "Cannot read notes.txt"),
        ("train Depots --out old --resume", "run.json is damaged"),
        (f"{HOLD} --config lab.toml --csv lab.toml", "must end in .csv"),
        (f"{HOLD} --report mine.py", "must end in .html"),
        (f"{HOLD} --csv both --report both", "a file each"),
        (f"{HOLD} --csv notes.txt/rows.csv", "notes.txt is a file"),
        ("export Depots --policy hold --out plan.xlsx", "must end in .csv"),
        ("inspect notes.txt --out picture", "must end in .png"),
        ("demo --out old", "overwrites nothing"),
        # Values.
        ("render Depots --policy hold --set n_robot=2 --out new/film.gif", "Error: Depots has no"),
        (f"{HOLD} --episodes 99999999999", "too many"),
        (f"{HOLD} --sweep n_robots=1,2 --target cost=nan", "needs a number"),
        ("train Depots --out run --minutes -1", "a positive number"),
        ("train Depots --out run --device meta", "device 'meta'"),
        ("train Depots --out run --device cuda --backend ray", "one CPU"),
    ],
)
def test_a_mistake_ends_in_a_message(line, cause):
    assert cause in run(line, code=1).stderr
    assert {str(path): path.read_text() for path in Path().rglob("*.*")} == FILES
    assert [path.name for path in Path().iterdir() if path.is_dir()] == ["old"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("evalute Depots", "Did you mean 'evaluate'"),
        (f"{HOLD} --csv results/", "does not name a file"),
        ("train Depots --out run --episodes 99999999", "not in the range"),
    ],
)
def test_a_wrong_usage_is_explained(line, cause):
    assert cause in run(line, code=2).stderr


def test_the_traceback_comes_on_request():
    with pytest.raises(NameError):
        run("--traceback evaluate mine:Broken-v0 --policy hold")


def test_an_unwritable_output_fails_before_the_work():
    Path("locked").mkdir(0o555)
    line = f"{HOLD} --policy mine:quits --report locked/new/page.html"
    result = subprocess.run(unprivileged(COMMAND + line.split()), capture_output=True, text=True)
    assert result.stderr.startswith("Error: Cannot write locked/new/page.html")


def test_a_worker_that_dies_is_reported():
    line = f"{HOLD} --policy mine:crashes --workers 2"
    message = subprocess.run(COMMAND + line.split(), capture_output=True, text=True).stderr
    assert "worker process" in message
    assert "Traceback" not in message


def test_a_stray_module_does_not_stand_in_for_a_library():
    Path("joblib.py").write_text("raise SystemExit(3)")
    subprocess.run([*COMMAND, "list"], check=True, capture_output=True)


@pytest.mark.parametrize(
    "option",
    ["--set reward=test:one", "--set compressor=test:few", "--policy hold:compressor=test:few"],
)
def test_a_module_that_a_setting_names_comes_before_pythons_own(option):
    Path("test.py").write_text("one, few = lambda world: 1.0, lambda points, size, rng: [0]")
    subprocess.run([*COMMAND, *f"{HOLD} {option}".split()], check=True, capture_output=True)


@pytest.mark.parametrize("line", ["list", "list --json"])
def test_a_closed_pipe_is_no_error_to_report(line):
    reading, writing = os.pipe()
    os.close(reading)
    result = subprocess.run(COMMAND + line.split(), stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert result.stderr == b""


@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_stops_quietly(workers):
    line = f"evaluate Depots {SHORT} --policy mine:waits --policy mine:waits --workers {workers}"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    # A test run that a script put in the background ignores Ctrl-C, and its children inherit that.
    listen = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        COMMAND + line.split(), start_new_session=True, preexec_fn=listen, **pipes
    ) as process:
        next(line for line in process.stdout if "waiting" in line)
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        rest = process.stdout.read()
    assert process.returncode == 130
    assert "Traceback" not in rest
