"""A real Ray cluster on loopback, whose processes cannot open the tests' files."""

import os
import secrets
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

# Before Ray is imported: a driver that joins a cluster would look for its outward address.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex()  # or Ray would save one in the home folder
os.environ.pop("RAY_ADDRESS", None)

HEAD = """
import sys
from coreset_baselines.evaluation.cluster import private_instance

with private_instance(num_cpus=2) as context:
    print(context["gcs_address"], flush=True)
    sys.stdin.read()
"""
# Every Python process of the cluster loads this.
WALLS = """
import sys

def guard(event, arguments):
    if event in ("open", "os.listdir", "os.mkdir") and str(arguments[0]).startswith({disk!r}):
        raise PermissionError(f"{{arguments[0]}} is on the driver's disk")
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo"):
        address = arguments[:2] if event == "socket.getaddrinfo" else arguments[1]
        if isinstance(address, tuple) and address[0] not in ("127.0.0.1", "::1", "localhost"):
            with open({log!r}, "a") as log:
                print(address, file=log)
            raise PermissionError(f"{{address}} is another host")

sys.addaudithook(guard)
"""


class Cluster(NamedTuple):
    address: str
    pid: int
    folder: Path  # its processes' own
    outside_calls: Path


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("far")
    disk, log = tmp_path_factory.getbasetemp() / "test_", folder / "calls.txt"
    (folder / "sitecustomize.py").write_text(WALLS.format(disk=str(disk), log=str(log)))
    log.touch()
    environment = os.environ | {"PYTHONPATH": str(folder)}
    del environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"]  # the product must see to that itself
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, "-c", HEAD], cwd=folder, env=environment, **pipes
    ) as head:
        address = head.stdout.readline().strip()
        assert address.startswith("127.0.0.1:")
        yield Cluster(address, head.pid, folder, log)


@pytest.fixture
def on_the_cluster(cluster, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", cluster.address)
