import numpy as np
import pytest

from envs_tests.allocation.playing import check_episode, make, play

POCKET = "type octile\nheight 3\nwidth 6\nmap\n....@.\n....@@\n......\n"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"instance": [(0, 0), (4, 0)]}, r"task at \(4, 0\) is inside a wall"),
        ({"instance": [(5, 0)]}, r"task at \(5, 0\) is out of reach"),
        ({"instance": [(5, 0)], "robot_starts": (0, 0), "arrivals": "none"}, "out of reach"),
        ({"instance": [(9, 0)]}, "outside the map"),
        ({"robot_starts": (4, 1)}, r"start at \(4, 1\) is inside a wall"),
        ({"robot_starts": [(0, 0), (5, 0)]}, r"start at \(5, 0\) is out of reach"),
        ({"instance": [(3, 0)], "robot_radius": 0.6}, "robot_radius=0.6"),
        ({"robot_radius": 9}, "no free cell"),
    ],
)
def test_a_place_off_the_floor_is_named_with_the_map(tmp_path, settings, cause):
    (tmp_path / "pocket.map").write_text(POCKET)
    with pytest.raises(ValueError, match=f"pocket.map.*{cause}"):
        make("FloorPlan", map=tmp_path / "pocket.map", **settings)


def test_tasks_are_drawn_from_the_largest_island_alone(tmp_path):
    (tmp_path / "pocket.map").write_text(POCKET)
    env, info = play("nearest", "FloorPlan", map=tmp_path / "pocket.map")
    check_episode(env, info)
    assert len(np.unique(env.tasks, axis=0)) == 14


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"compressor": "k-means"}, "'kmeans'"),
        ({"objective": {"speed": 1}}, "objective"),
        ({"objective": {"distance": 0}}, "above 0"),
        ({"n_slots": 0}, "n_slots"),
        ({"instance": [(0, np.inf)]}, "finite"),
        ({"instance": [(0, 0)], "n_tasks": 7}, "n_tasks=7"),
        ({"robot_starts": [(0, 0), (1, 1)], "n_robots": 3}, "2 positions for 3 robots"),
        ({"robot_radius": 1}, "map"),
        ({"map": [[0, 2]]}, "1 on walls"),
        ({"n_new_tasks": 3}, "arrivals"),
        ({"n_tasks": 10**9}, "100000"),
        ({"n_tasks": 30_000}, "at most 20,000"),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(ValueError, match=cause):
        make(**settings)


@pytest.mark.parametrize("setting", ["instance", "map"])
def test_a_missing_file_is_named(tmp_path, setting):
    with pytest.raises(FileNotFoundError, match="nowhere"):
        make(**{setting: tmp_path / "nowhere"})


def test_the_depot_is_a_task_unless_robots_start_there(tmp_path):
    file = tmp_path / "three.vrp"
    file.write_text("NODE_COORD_SECTION\n1 0 0\n2 5e6 1.25\n3 0 4\nDEPOT_SECTION\n2\n-1\n")
    assert play("nearest", instance=file)[0].tasks.tolist() == [[0, 0], [5e6, 1.25], [0, 4]]
    env, _ = play("nearest", instance=file, robot_starts="depot", n_robots=2)
    assert env.tasks.tolist() == [[0, 0], [0, 4]]
    assert env.starts.tolist() == [[5e6, 1.25]] * 2


@pytest.mark.parametrize("folder", ["nav2_depot", "nav2_testmap_yaw", "turtlebot3_world", "willow"])
def test_public_maps_run_as_they_are(public_data, folder):
    (file,) = (public_data / "maps/ros" / folder).glob("*.yaml")
    env, info = play("agglomerative", "FloorPlan", map=file, n_tasks=10, n_sites=64)
    check_episode(env, info)
    assert env.map.robot_radius == 0.2
