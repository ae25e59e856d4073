"""`--backend ray` gives what a local run gives, on workers that cannot see the driver's files."""

import contextlib
import ipaddress
import json
import shutil
import socket
import threading
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
import ray
from PIL import Image

from coreset_baselines import evaluate
from coreset_baselines.evaluation import jobs
from coreset_baselines.evaluation.cluster import ray_session
from coreset_train import load_contender
from coreset_train.agents import PRETRAINED
from envs_tests.cli.running import SHORT, TINY, in_a_fresh_folder, run, write_trace  # noqa: F401

EXAMPLES = Path(__file__).parents[2] / "examples"
FEW = {"n_clients": 40, "horizon": 8}
pytestmark = pytest.mark.usefixtures("on_the_cluster")


def same_on_both(line):
    for backend in ("local", "ray"):
        workers = "--workers 1" if backend == "local" else ""
        printed = run(f"{line} --backend {backend} {workers} --csv {backend}.csv --json").stdout
    assert Path("ray.csv").read_text() == Path("local.csv").read_text()
    return json.loads(printed)


def test_a_sweep_with_a_trace_a_trained_folder_and_ones_own_package():
    write_trace(Path("walk.csv"))
    shutil.copytree(PRETRAINED / "Depots", "agent")
    Path("lab").mkdir()
    Path("lab/gains.py").write_text("GAIN = 0.5\n")
    Path("lab/policies.py").write_text(
        "from coreset_baselines import make_policy\n"
        "def slow(env):\n"
        "    from lab.gains import GAIN\n"
        "    print('hello')\n"
        "    act = make_policy('kcenter', env)\n"
        "    return lambda observations: GAIN * act(observations)\n"
    )
    found = same_on_both(
        f"evaluate Trace --set trace={Path('walk.csv').resolve()} --set horizon=8 --episodes 70 "
        "--sweep n_robots=2,3 --policy random --policy agent --policy lab.policies:slow"
    )
    assert len({each["metrics"]["cost"]["mean"] for each in found["results"]}) == 6


def test_a_ros_map_takes_its_image_along_and_files_may_share_a_name():
    for site, x in [("north", 1.5), ("south", 2.5)]:
        Path(site).mkdir()
        Path(site, "log.csv").write_text(f"t,x,y\n0,{x},1.5\n3,8.5,1.5\n5,8.5,8.5\n")
    floor = np.full((10, 10), 254, np.uint8)
    floor[3:, 5] = 0
    Image.fromarray(floor).save("north/floor.png")
    Path("north/floor.yaml").write_text("image: floor.png\nresolution: 1\norigin: [0, 0, 0]\n")
    north, south = same_on_both(
        "evaluate TaskLog --set map=north/floor.yaml --set n_robots=1 --policy nearest "
        "--sweep instance=north/log.csv,south/log.csv --episodes 2"
    )["results"]
    assert north["metrics"]["cost"] != south["metrics"]["cost"]


def test_ones_own_scenario_and_reward():
    shutil.copy(EXAMPLES / "own_motion.py", "circling.py")
    Path("scores.py").write_text("def one(world):\n    return 1.0\n")
    line = f"evaluate circling:Orbits-v0 {SHORT} --set reward=scores:one --policy hold --episodes 2"
    assert same_on_both(line)["results"][0]["metrics"]["return"]["mean"] == pytest.approx(8)


@ray_session()
def test_seeds_come_back_as_they_train_locally_and_resume():
    write_trace(Path("walk.csv"))
    shutil.copytree(PRETRAINED / "Depots", "agent")
    line = f"train Trace --set trace=walk.csv --steps 64 --seeds 2 --recipe init=agent {TINY}"
    for more in ("", "--resume"):
        for backend in ("local", "ray"):
            run(f"{line} --backend {backend} --out {backend} {more}")
        weights = [path.read_bytes() for path in sorted(Path().glob("*/seed-*/*.safetensors"))]
        assert weights[:2] == weights[2:]
        assert weights[0] != weights[1]
    here, there = ({path.name for path in Path(each).glob("*/*")} for each in ("local", "ray"))
    assert here == there
    assert Path("ray/seed-1/curve.csv").read_text().splitlines()[-1].startswith("128,")
    card = json.loads(Path("ray/seed-1/policy.json").read_text())
    assert card["settings"]["trace"] == str(Path("walk.csv").resolve())


def test_what_cannot_travel_is_named_and_a_programs_own_connection_is_kept():
    lock, secret = threading.Lock(), Path("weights.txt").resolve()
    secret.write_text("1")
    with ray_session():
        agent = load_contender("pretrained", "Depots")
        found = evaluate(
            "Depots", [lambda env: secret.read_text(), agent], 2, 0, FEW, backend="ray"
        )
        assert "weights.txt is on the driver's disk" in found[0].error
        assert found[1].metrics == evaluate("Depots", [agent], 2, 0, FEW)[0].metrics
        with pytest.raises(ValueError, match="cannot be sent to Ray's workers"):
            evaluate("Depots", [lambda env: lock], 2, 0, FEW, backend="ray")
        assert ray.is_initialized()
    assert not ray.is_initialized()


def test_a_workers_error_ends_in_one_line():
    line = f"train Depots {SHORT} --steps 8 --recipe teacher=kcentre --out run --backend ray"
    last = run(line, code=1).stderr.splitlines()[-1]
    assert last.startswith("Error: There is no policy or folder 'kcentre'. Did you mean 'kcenter'?")
    assert not Path("run").exists()


def test_an_address_with_no_ray_behind_it_is_refused(monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("RAY_ADDRESS", f"127.0.0.1:{unused.getsockname()[1]}")
        assert "No Ray answers" in run("evaluate Depots --policy hold --backend ray", 1).stderr


def test_an_interrupt_cancels_the_jobs_and_leaves_no_files(cluster):
    note = cluster.folder / "place.txt"

    def stalls(env):
        note.write_text(str(Path.cwd()))
        while True:
            time.sleep(0.01)

    def waits(env):
        while not note.exists():
            time.sleep(0.01)

    def interrupt(share):
        if share:
            raise KeyboardInterrupt

    with ray_session(), pytest.raises(KeyboardInterrupt):
        evaluate("Depots", [stalls, waits], 2, 0, FEW, backend="ray", progress=interrupt)
    assert not Path(note.read_text()).exists()


def test_a_worker_of_another_version_refuses():
    _, files, job = jobs.pack(int)
    with pytest.raises(ValueError, match=r"The driver has coreset-gym 0\.0"):
        jobs.run_packed(("0.0", files, job))


def test_the_private_instance_keeps_to_loopback(cluster):
    run(f"evaluate Depots {SHORT} --policy hold --episodes 2 --backend ray")
    hosts, commands = set(), []
    for process in psutil.Process(cluster.pid).children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            commands += process.cmdline()
            hosts |= {end.ip for each in process.net_connections() for end in each[3:5] if end}
    assert hosts
    assert all(ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback for host in hosts)
    assert "dashboard.py" not in {Path(word).name for word in commands}
    assert cluster.outside_calls.read_text() == ""
