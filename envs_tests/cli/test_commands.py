import base64
import csv
import itertools
import json
import re
import sys
from datetime import datetime
from pathlib import Path

import minari
import numpy as np
import pytest
from PIL import Image

from coreset_baselines import evaluate
from coreset_baselines.evaluation.contenders import as_contender, scenario_of
from coreset_cli.reports.animation import animate
from coreset_gym.registry import find_spec
from envs_tests.cli.running import SHORT, TINY, in_a_fresh_folder, run, write_trace  # noqa: F401


def rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def test_list_names_scenarios_settings_and_policies():
    assert {"Depots", "FloorPlan", "kcenter", "planner", "link_range,"} <= set(
        run("list").stdout.split()
    )
    (tethered,) = json.loads(run("list Tethered --json").stdout)["scenarios"]
    assert tethered["settings"]["max_speed"]["default"] == 0.4
    metrics = json.loads(run("list Deliveries --json").stdout)["metrics"]
    assert (metrics["on_time_share"], metrics["lateness"]) == ("higher", "lower")


def test_evaluate_prints_one_json_object_in_the_order_given():
    line = f"evaluate Depots {SHORT} --policy kcenter:compressor=uniform --policy hold"
    found = json.loads(run(f"{line} --episodes 5 --seed 3 --json --csv out/rows.csv").stdout)
    assert (found["env"], found["episodes"], found["seed"]) == ("CoresetGym/Depots-v0", 5, 3)
    assert found["settings"] == {"n_clients": 40, "horizon": 8}
    assert [each["policy"] for each in found["results"]] == ["kcenter:compressor=uniform", "hold"]
    cost = found["results"][1]["metrics"]["cost"]
    held = [float(row["cost"]) for row in rows("out/rows.csv") if row["policy"] == "hold"]
    assert cost["low"] < cost["mean"] == pytest.approx(np.mean(held))


def test_a_report_is_self_contained_and_keeps_names_as_text():
    Path("mine.py").write_text(
        "def loud(env):\n    print('hello')\n    raise OSError('<script>alert(1)</script>')\n"
    )
    line = f"evaluate Depots {SHORT} --policy mine:loud --policy kcenter --episodes 2"
    result = run(f"{line} --json --report page.html", code=1)
    failed, kept = json.loads(result.stdout)["results"]
    assert "alert" in failed["error"]
    assert kept["metrics"]["cost"]["mean"] > 0
    assert "mine:loud failed" in result.stderr
    page = Path("page.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page
    assert "<script>alert" not in page
    assert set(re.findall(r'(?:src|href)="([^;"]*)', page)) == {
        "data:image/svg+xml",
        "data:image/webp",
    }


def test_a_sweep_names_the_smallest_fleet():
    line = "evaluate Tasks --policy nearest --episodes 16 --sweep n_robots=1,6,12 --workers 1"
    found = json.loads(run(f"{line} --target makespan=300 --json --report page.html").stdout)
    assert [each["settings"]["n_robots"] for each in found["results"]] == [1, 6, 12]
    assert found["target"]["smallest"] == {"nearest": 6}
    page = Path("page.html").read_text(encoding="utf-8")
    assert "n_robots=6 is the least that meets makespan &lt;= 300" in page
    assert "mean makespan" in base64.b64decode(re.search('base64,([^"]*)', page)[1]).decode()
    assert "no value tried" in run(f"{line} --target makespan=1").stdout


def test_a_config_finds_files_beside_itself_and_export_keeps_their_coordinates():
    Path("site").mkdir()
    write_trace(Path("site/walk.csv"))
    Path("site/lab.toml").write_text(
        'trace = "walk.csv"\nn_robots = 2\nrobot_starts = [[1, 2], [3, 4]]'
    )
    run("export Trace --config site/lab.toml --set horizon=59 --policy kcenter --out plan.csv")
    plan = rows("plan.csv")
    assert len(plan) == 2 * 60
    assert [float(plan[1][key]) for key in ("robot", "time", "x", "y")] == pytest.approx(
        [1, 0, 3, 4]
    )
    line = "export Trace --config site/lab.toml --policy hold --out site/walk.csv"
    assert "being read" in run(line, code=1).stderr


def test_tables_come_with_their_caveats():
    write_trace(Path("walk.csv"))
    line = "evaluate Trace --set trace=walk.csv --set horizon=50 --policy hold --episodes 4"
    assert "may be too narrow" in run(line).stderr
    line = f"evaluate Depots {SHORT} --policy kcenter --episodes 2 --workers 1"
    assert "whole world" in run(f"{line} --sweep sensing_range=5,9").stderr
    plain = run(line)
    assert "whole world" not in plain.stderr
    assert "wins" not in plain.stdout


def test_export_lists_every_task_once():
    run("export TaskStream --set n_tasks=7 --policy nearest --out routes.csv")
    assert sorted(int(row["task"]) for row in rows("routes.csv") if row["kind"] == "task") == [
        *range(14)
    ]


@pytest.mark.parametrize("where", ["TaskLog", "Tasks", "Tasks --set robot_starts=depot"])
def test_an_exported_plan_joins_back_to_the_file(where):
    lines = ["=c,2026-05-01 08:09:00,3,0", "a,2026-05-01 08:00:00,1,0", "b,2026-05-01 08:05:00,7,2"]
    Path("orders.csv").write_text("\n".join(["order_id,created_at,x,y", *lines]))
    result = run(f"export {where} --set instance=orders.csv --policy nearest --out plan.csv")
    assert ("only TaskLog reads 'created_at'" in result.stderr) == (where != "TaskLog")
    stops = [stop for stop in rows("plan.csv") if stop["kind"] == "task"]
    assert len(stops) == 3 - ("depot" in where)
    for stop in stops:
        order = rows("orders.csv")[int(stop["row"]) - 1]
        assert stop["id"] == order["order_id"].replace("=", "'=")
        assert float(stop["x"]) == float(order["x"])
        if where == "TaskLog":
            elapsed = datetime.fromisoformat(stop["timestamp"]) - datetime(2026, 5, 1, 8)
            assert elapsed.total_seconds() == pytest.approx(float(stop["time"]), abs=1e-5)


def test_render_puts_policies_side_by_side():
    run(f"render Depots {SHORT} --policy hold --policy kcenter --out film.gif")
    with Image.open("film.gif") as film:
        assert (film.n_frames, film.width) == (9, 960)
    run("render Tasks --policy nearest --frames 10 --out film.webp")
    with Image.open("film.webp") as film:
        assert film.n_frames == 10


def test_allocation_is_animated_by_simulated_time():
    spec, settings = find_spec("Tasks"), {"n_tasks": 20}
    contenders = [as_contender(name, scenario_of(spec)) for name in ("kmeans", "random")]
    ends = [each.metrics["makespan"].mean for each in evaluate(spec, contenders, 1, 0, settings)]
    animation = animate(spec, settings, contenders, 0, 21, lambda share: None)
    assert animation.times == pytest.approx(np.linspace(0, max(ends), 21))
    for film, end in zip(animation.films, ends, strict=True):
        moving = sum(before != after for before, after in itertools.pairwise(film))
        assert moving == np.count_nonzero(animation.times[:-1] < end)


def test_what_train_wrote_is_tested_on_other_frames():
    write_trace(Path("walk.csv"))
    line = f"train Trace --set trace=walk.csv --steps 32 --seeds 2 {TINY} --out run --json"
    assert len(json.loads(run(line).stdout)["results"]) == 4
    assert "never overwritten" in run(line, code=1).stderr
    line = "evaluate Trace --set trace=walk.csv --policy run/seed-1 --episodes 2 --json"
    assert json.loads(run(line).stdout)["settings"]["window"] == [0.7, 1]


def test_agents_from_different_parts_of_a_trace_need_a_window():
    write_trace(Path("walk.csv"))
    line = f"train Trace --set trace=walk.csv --steps 32 {TINY}"
    run(f"{line} --out early")
    run(f"{line} --out late --set window=[0.5,1]")
    assert "never overwritten" in run(f"{line} --out late --seeds 1 --resume", code=1).stderr
    line = "evaluate Trace --sweep trace=walk.csv --workers 1 --policy early --policy late"
    assert "different parts" in run(line, code=1).stderr


def test_a_sweep_overrides_an_agents_own_view():
    line = "evaluate TaskStream --policy pretrained --sweep n_slots=1,24 --episodes 4 --workers 1"
    one, many = (
        each["metrics"]["cost"] for each in json.loads(run(f"{line} --json").stdout)["results"]
    )
    assert many["mean"] < one["mean"]


def test_json_stays_pure_and_results_survive_a_failing_animation():
    Path("noisy.py").write_text(
        "print('hello')\ndef pair(env):\n    print('hi')\n    return lambda _: [[0] * 12] * 2\n"
    )
    line = f"evaluate Relay {SHORT} --set link_range=none --policy noisy:pair --episodes 2"
    result = run(f"{line} --report page.html --json")
    assert json.loads(result.stdout)["results"][0]["metrics"]["cost"]["mean"] > 0
    assert "no animation" in result.stderr
    assert Path("page.html").exists()


def test_the_demo_writes_a_report():
    found = json.loads(run(f"demo {SHORT} --minutes 0.001 --out demo --json").stdout)
    assert "your agent" in [each["policy"] for each in found["results"]]
    assert all(row["steps_per_second"] > 0 for row in found["speed"])
    assert "Learning curve" in Path("demo/report.html").read_text(encoding="utf-8")


def test_bench_covers_every_interface():
    line = "bench Tasks --seconds 0 --num-envs 2 --policy nearest --json --plot scaling.png"
    found = json.loads(run(line).stdout)
    with Image.open("scaling.png") as plot:
        assert len(plot.getcolors(10**6)) > 100
    interfaces = {row["interface"] for row in found["results"]}
    assert {
        "gym.make",
        "make_vec",
        "parallel_env",
        "SB3 VecEnv",
        "make_vec with nearest",
    } < interfaces


def test_bench_times_every_part_and_size_on_request():
    found = json.loads(
        run("bench Tasks --set n_tasks=3 --seconds 0 --num-envs 2 --all --json").stdout
    )
    speeds = {row["interface"]: row["steps_per_second"] for row in found["results"]}
    wanted = ["make_vec, compressor=kmeans", "make_vec with cbba", "aec_env, n_tasks=30"]
    assert all(speeds[name] > 0 for name in wanted)


def test_the_leaderboard_is_in_order():
    page = run("leaderboard Tasks --episodes 2 --workers 1").stdout
    ranked = re.findall(r"^\| `(\w+)`[^|]*\|[^|]+\| ([\d.]+)", page, re.MULTILINE)
    assert (ranked[0][0], ranked[-1][0]) == ("planner", "random")
    assert sorted(ranked, key=lambda row: float(row[1])) == ranked
    assert "| `agglomerative`, `self_assignment`" in page  # they play alike


def test_the_leaderboard_says_why_it_has_no_agent(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    result = run("leaderboard Tasks --episodes 2 --workers 1")
    assert "planner" in result.stdout
    assert "pretrained" not in result.stdout
    assert "pip install" in result.stderr


@pytest.mark.parametrize("env", [f"Depots {SHORT} --policy random", "Tasks --policy kmeans"])
def test_a_collected_dataset_loads_and_replays(env, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    found = json.loads(run(f"collect {env} --episodes 18 --seed 5 --json").stdout)
    dataset = minari.load_dataset(found["dataset"])
    replay = dataset.recover_environment()
    assert dataset.total_episodes == 18
    for episode, about in zip(
        dataset, dataset.storage.get_episode_metadata(range(18)), strict=True
    ):
        observations = [replay.reset(seed=int(about["seed"]))[0]]
        steps = [replay.step(action) for action in episode.actions]
        np.testing.assert_array_equal(
            episode.observations, observations + [step[0] for step in steps]
        )
        assert episode.rewards.tolist() == [step[1] for step in steps]
        assert any(steps[-1][2:4])
