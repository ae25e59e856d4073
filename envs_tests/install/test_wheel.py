"""The wheel, as a stranger has it: outside the checkout, read-only, with no home and no extras."""

import json
import os
import shlex
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from envs_tests.cli.running import SHORT, unprivileged

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PIP = [sys.executable, "-m", "pip", "--quiet"]


def build(source, folder):
    subprocess.check_call([*PIP, "wheel", "--no-deps", "--wheel-dir", folder, source])
    (wheel,) = folder.glob("*.whl")
    return wheel


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build(ROOT, tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="module")
def stranger(wheel, tmp_path_factory):
    """Runs a line from a folder, which like the install and the home cannot be written."""
    top = tmp_path_factory.mktemp("stranger")
    venv, home = top / "venv", top / "home"
    home.mkdir()
    subprocess.check_call([sys.executable, "-m", "venv", "--without-pip", venv])
    pinned = ["--constraint", ROOT / "constraints.txt"]
    subprocess.check_call([*PIP, "--python", venv / "bin/python", "install", *pinned, wheel])
    subprocess.check_call(["chmod", "-R", "a-w", top])
    environment = {
        "PATH": f"{venv / 'bin'}{os.pathsep}{os.defpath}",
        "HOME": str(home),
        "TMPDIR": str(tmp_path_factory.mktemp("temporary")),
    }

    def run(line, code=0):
        command = unprivileged(shlex.split(line))
        result = subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True)
        assert result.returncode == code, result.stderr
        return result

    run("touch file", code=1)
    yield run
    subprocess.check_call(["chmod", "-R", "u+w", top])


def packaged(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name for name in archive.namelist() if ".dist-info/" not in name}


def committed():
    names = set()
    for package in map(Path, PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]):
        listing = ["git", "ls-tree", "-r", "--name-only", "HEAD", package.name]
        names |= set(subprocess.check_output(listing, cwd=ROOT / package.parent, text=True).split())
    return names


def test_the_wheel_holds_the_weights_the_template_and_nothing_stray(wheel):
    names = packaged(wheel)
    assert "coreset_cli/reports/page.html" in names
    weights = ROOT.glob("train/coreset_train/pretrained/*/*")
    assert {path.relative_to(ROOT / "train").as_posix() for path in weights} < names
    tops = {name.partition("/")[0] for name in names}
    assert tops == {"coreset_gym", "coreset_cli", "coreset_baselines", "coreset_train"}


def test_a_git_url_gives_every_committed_file(tmp_path):
    assert (
        packaged(build(f"coreset-gym[train] @ git+file://localhost{ROOT}", tmp_path)) == committed()
    )


def test_the_demo_runs_without_an_agent_and_says_how_to_get_one(stranger):
    result = stranger(f"coreset-gym demo {SHORT} --json")
    found = json.loads(result.stdout)
    assert all(each["metrics"]["cost"]["mean"] > 0 for each in found["results"])
    assert all(row["steps_per_second"] > 0 for row in found["speed"])
    assert "data:image/webp" in Path(found["report"]).read_text(encoding="utf-8")
    assert "torch>=" in result.stderr


def test_every_command_loads(stranger):
    assert "leaderboard" in stranger("coreset-gym --help").stdout
    assert "planner" in stranger("coreset-gym list").stdout


@pytest.mark.parametrize(
    ("line", "extra"),
    [
        ("coreset-gym train Depots --out {tmp}/run", "train"),
        ("coreset-gym evaluate Depots --policy pretrained", "train"),
        ("python -c 'import coreset_train'", "train"),
        ("coreset-gym collect Depots --policy hold", "minari"),
        ("coreset-gym evaluate Depots --policy hold --backend ray", "ray"),
    ],
)
def test_a_missing_extra_is_named_with_the_command_that_installs_it(
    stranger, line, extra, tmp_path
):
    message = stranger(line.format(tmp=tmp_path), code=1).stderr
    python, *words = shlex.split(message.rpartition("Run: ")[2])
    assert python.endswith("venv/bin/python")
    assert words[:3] == ["-m", "pip", "install"]
    wanted = PROJECT["project"]["optional-dependencies"][extra]
    assert list(map(Requirement, words[3:])) == list(map(Requirement, wanted))
    assert ("Traceback" in message) == line.startswith("python")
