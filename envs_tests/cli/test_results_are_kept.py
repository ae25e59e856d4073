"""A full disk or Ctrl-C costs neither the results nor an older file."""

import contextlib
import csv
import json
import resource
from pathlib import Path

import pytest

from envs_tests.cli.running import SHORT, in_a_fresh_folder, run  # noqa: F401

HOLD = f"Depots {SHORT} --policy hold"
STOPS = """\
from coreset_baselines import make_policy
def at_three(env):
    if env.worlds.n_robots == 3:
        raise KeyboardInterrupt
    return make_policy("hold", env)
"""


@contextlib.contextmanager
def full_disk():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        (f"evaluate {HOLD} --episodes 4 --csv old.csv --report old.html", "hold"),
        (f"evaluate {HOLD} --episodes 4 --csv old.csv --json", '"results"'),
        (f"render {HOLD} --out old.gif", ""),
        (f"render {HOLD} --out old.webp", ""),
        ("leaderboard Tasks --episodes 2 --workers 1 --out old.md", "`auction`"),
        ("bench Tasks --seconds 0 --num-envs 2 --plot old.png", "make_vec"),
    ],
)
def test_a_full_disk_keeps_the_old_files_and_shows_the_results(line, printed):
    files = [Path(word) for word in line.split() if word.startswith("old.")]
    for file in files:
        file.write_text("old")
    with full_disk():
        result = run(line, code=1)
    assert printed in result.stdout
    assert all(f"{file}: File too large" in result.stderr for file in files)
    assert {file: file.read_text() for file in Path().iterdir()} == dict.fromkeys(files, "old")


def test_ctrl_c_in_a_sweep_shows_and_writes_what_had_finished():
    Path("stops.py").write_text(STOPS)
    line = (
        f"evaluate {HOLD} --policy stops:at_three --sweep n_robots=2,3,4 --episodes 2 --workers 1"
    )
    assert "stopped" in run(f"{line} --csv rows.csv --report page.html", code=130).stdout
    rows = csv.DictReader(Path("rows.csv").read_text().splitlines())
    assert [(row["n_robots"], row["policy"]) for row in rows][::2] == [
        ("2", "hold"),
        ("2", "stops:at_three"),
        ("3", "hold"),
    ]
    assert "n_robots=3" in Path("page.html").read_text(encoding="utf-8")
    found = json.loads(run(f"{line} --target cost=99 --json", code=130).stdout)
    assert ["error" in each for each in found["results"]] == [False, False, False, True]
    assert "target" not in found


def test_ctrl_c_in_the_leaderboard_keeps_the_finished_tables(monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("coreset_gym.coverage.scenarios.Relay.build", stop)
    result = run("leaderboard Tasks Relay --episodes 2 --workers 1 --out board.md", code=130)
    assert "`auction`" in Path("board.md").read_text(encoding="utf-8") in result.stdout
