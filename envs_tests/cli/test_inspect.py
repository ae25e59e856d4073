import json

import pytest
from click.testing import CliRunner
from PIL import Image

from coreset_cli.main import main
from envs_tests.readers.tracks import save, walkers

FILES = {
    "walk.csv": walkers().to_csv(index=False) + "50,1,,2\n",
    "log.csv": "release,x,y,drop_x,drop_y\n0,1,2,5,6\n30,3,4,,\n",
    "room.map": "type octile\nheight 2\nwidth 4\nmap\n..@.\n..@@\n",
    "tour.txt": "NAME : tour\nNODE_COORD_SECTION\n1 0 0\n2 3 4\n3 1 9\nEOF\n",
}
FACTS = {
    "walk.csv": {
        "kind": "trace",
        "clients": 3,
        "samples": 33,
        "extent": [[10.5, -2.375], [34.25, 8.375]],
        "dropped": {"no value in 'x'": 1},
    },
    "log.csv": {"kind": "task_log", "tasks": 2, "drop_offs": 1, "extent": [[1, 2], [5, 6]]},
    "room.map": {"kind": "map", "free_cells": 5, "islands": 2, "usable_cells": 4},
    "tour.txt": {"kind": "instance", "nodes": 3, "extent": [[0, 0], [3, 9]]},
}


@pytest.fixture
def inspect(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in FILES.items():
        save(tmp_path, content, name)
    return lambda *words: CliRunner().invoke(main, ["inspect", *words])


@pytest.mark.parametrize("name", FILES)
def test_each_kind_is_recognised_counted_and_drawn(inspect, name):
    facts = json.loads(inspect(name, "--json", "--out", "seen/it.png").stdout)
    assert {key: facts[key] for key in FACTS[name]} == FACTS[name]
    with Image.open("seen/it.png") as picture:
        assert len(picture.getcolors(1 << 24)) > 50


def test_no_file_is_overwritten_unasked(inspect, tmp_path):
    own = save(tmp_path, "mine", "walk-inspected.png")
    assert "no value in 'x'" in inspect("walk.csv").stdout
    assert own.read_text() == "mine"
    assert (tmp_path / "walk-inspected-2.png").exists()
    Image.new("L", (4, 4), 255).save("floor.png")
    assert "would overwrite" in inspect("floor.png", "--out", "./floor.png").stderr


def test_settings_apply_and_a_misspelt_one_is_named(inspect):
    assert json.loads(inspect("walk.csv", "--json", "--set", "time_step=2").stdout)["frames"] == 6
    result = inspect("room.map", "--set", "resolutoin=2")
    assert result.exit_code == 1
    assert "Did you mean 'resolution'" in result.stderr


def test_a_log_is_drawn_on_its_map_with_its_loads_windows_and_places(inspect, tmp_path):
    save(tmp_path, "time,due,weight,from,to\n0,60,2,A,B\n10,40,4,A,$C$\n", "orders.csv")
    save(tmp_path, "name,x,y\nA,0,0\nB,1,1\n$C$,3,0\n", "places.csv")
    settings = ["--set", "map=room.map", "--set", "locations=places.csv"]
    facts = json.loads(inspect("orders.csv", *settings, "--json", "--out", "it.png").stdout)
    assert (facts["loads"]["mean"], facts["windows"]["least"], facts["places"]["named"]) == (
        3,
        30,
        3,
    )
    assert facts["map"]["stops_out_of_reach"] == 1
    with Image.open("it.png") as picture:
        assert (255, 0, 0) in {colour for _, colour in picture.convert("RGB").getcolors(1 << 24)}


def test_a_command_says_once_which_columns_it_used_and_which_it_left(inspect, tmp_path):
    save(tmp_path, "when,x,y,note\n2026-05-01 08:00,1,2,hello\n", "day.csv")
    words = "evaluate TaskLog --set instance=day.csv --policy nearest --policy random --episodes 1"
    lines = CliRunner().invoke(main, words.split()).stderr.splitlines()
    assert lines.count("Read day.csv with columns t='when', x='x', y='y'; left 'note'.") == 1
