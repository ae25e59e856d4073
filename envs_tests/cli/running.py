import os
import sys

import pytest
from click.testing import CliRunner

from coreset_cli.main import main
from envs_tests.scenarios import visitors

SHORT = "--set n_clients=40 --set horizon=8"
TINY = "--recipe n_envs=4 --recipe n_steps=8 --recipe validation_episodes=2 --episodes 2"


@pytest.fixture(autouse=True)
def in_a_fresh_folder(tmp_path, monkeypatch):
    """Import it to have it. The command adds to `sys.path`, and may import a test's modules."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    for path in tmp_path.iterdir():
        if str(tmp_path) in str(sys.modules.get(path.stem)):
            del sys.modules[path.stem]


def run(line, code=0):
    result = CliRunner().invoke(main, line, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def write_trace(path):
    path.write_text("t,id,x,y\n" + "".join("{:g},{:g},{},{}\n".format(*row) for row in visitors()))


def unprivileged(command):
    """A command that obeys permissions, which root otherwise does not."""
    drop = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    return [*drop, *command] if os.geteuid() == 0 else command
