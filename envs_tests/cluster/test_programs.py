"""What starts a private instance of Ray by itself: the RLlib example, and the manual's page."""

import os
import re
import subprocess
import sys

import platformdirs

from envs_tests.test_manual import ROOT, blocks


def python(tmp_path, *arguments):
    # RLlib makes a folder in the home folder.
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": platformdirs.user_cache_dir()}
    command = [sys.executable, *arguments]
    return subprocess.check_output(command, cwd=tmp_path, env=os.environ | home, text=True)


def test_rllib_trains_the_team(tmp_path):
    printed = python(tmp_path, ROOT / "examples/rllib_team.py")
    costs = {who: float(cost) for who, cost in re.findall(r"(?m)^(\w+) +(\d+\.\d+)", printed)}
    assert costs["trained"] < 0.9 * min(costs["hold"], costs["untrained"])


def test_the_manuals_page_runs(tmp_path):
    python(tmp_path, "-c", "\n".join(blocks("ray.md")))
    assert len(list(tmp_path.glob("runs/*/seed-*/policy.json"))) == 2
