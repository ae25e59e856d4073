import os
import pickle
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from coreset_gym.coverage.trace import Trace
from coreset_gym.readers import recent
from envs_tests.readers.tracks import save, walkers

ID = "CoresetGym/Trace-v0"


def make(trace, **settings):
    return gym.make(ID, trace=trace, **settings).unwrapped


def play(env, seed=0):
    """The info of each step of an episode with random actions."""
    env.action_space.seed(seed)
    (observation, info), ended = env.reset(seed=seed), False
    while True:
        assert observation in env.observation_space
        yield info
        if ended:
            return
        observation, _, _, ended, info = env.step(env.action_space.sample())


@pytest.mark.parametrize("settings", [{}, {"arena": (2, 2)}])
@pytest.mark.parametrize("offset", [(0, 0), (583_000, 4_507_000)])
def test_a_short_recording_is_replayed_whole_and_all_clients_are_scored(offset, settings):
    rows = walkers()
    rows[["x", "y"]] += np.array(offset)
    env, times = make(rows, **settings), []
    for info in play(env):
        times.append(env.worlds.config.clock(env.worlds, 0))
        expected = rows[rows.t == times[-1]][["x", "y"]]
        np.testing.assert_allclose(sorted(env.clients.tolist()), expected, atol=1e-4, rtol=0)
        assert info["cost"] == pytest.approx(
            cdist(expected, env.robots).min(axis=1).max(), abs=1e-4
        )
    assert times == list(range(12))


def test_settings_follow_from_the_data_unless_set():
    config = make(walkers(1000)).worlds.config
    assert (config.n_robots, config.coreset_size, config.time_step) == (3, 16, 1)
    assert (config.horizon, config.max_speed) == (100, pytest.approx(2 * np.hypot(0.25, 0.5), 0.01))
    np.testing.assert_allclose(config.corners(), walkers(1000)[["x", "y"]].agg(["min", "max"]))
    own = {"arena": (9, 8, 7), "origin": (1, 2, 0), "max_speed": 0, "horizon": 5, "time_step": 2}
    assert Trace(trace=walkers(), **own).settled(config._outline).model_dump(
        include=own.keys()
    ) == (own | {"time_step": 1})


@pytest.mark.parametrize("clients", [[7], range(40)])
def test_clients_that_stand_on_one_spot(clients):
    env = make([(t, who, 5, 5) for t in range(4) for who in clients])
    assert max(info["cost"] for info in play(env)) < 1
    assert len(env.clients) == len(clients)


def test_a_seat_shows_no_jump_when_it_changes_hands():
    env = make([(t, t // 2, 100 * (t // 2) + t % 2, 0) for t in range(12)])
    clients, scale = env.worlds.state.clients, env.worlds.frame.scale
    speeds = [clients.velocity[0, 0][clients.present[0]].item() * scale for _ in play(env)]
    assert speeds == pytest.approx([0, 1] * 6, abs=1e-3)


def frames_reached(trace, settings):
    worlds = Trace(trace=trace, **settings).build(4096)
    worlds.reset()
    spans = worlds.config.episode_spans(worlds)
    assert [worlds.config.clock(worlds, index) for index in range(9)] == spans[:9, 0].tolist()
    return spans.min(), spans.max(), worlds.config.model_dump(exclude={"trace", "window"})


def test_training_and_testing_share_everything_but_frames():
    rows = walkers(200)
    training, testing = make(rows).worlds.config.split_settings()
    *seen, trained_on = frames_reached(rows, training)
    *unseen, tested_on = frames_reached(rows, testing)
    assert (seen, unseen) == ([0, 139], [140, 199])
    assert trained_on == tested_on


def test_a_users_window_is_the_one_to_train_on():
    training, testing = Trace(trace=walkers(), window=(0.5, 0.75)).split_settings()
    assert (training, testing) == (
        {"window": (0.5, 0.75), "horizon": 2},
        {"window": (0, 0.5), "horizon": 2},
    )
    with pytest.warns(UserWarning, match="same frames"):
        Trace(trace=walkers(), window=(0, 1)).split_settings()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"horizon": 12}, "horizon=12 needs 13 frames, and the trace has 12"),
        ({"window": (0.5, 0.5)}, "'window'.*begin before"),
        ({"window": (0, 0.05)}, r"window=\(0.0, 0.05\) of the trace has 1"),
        ({"columns": {"who": "id"}}, "'who' in columns is not a role"),
        ({"columns": {"id": "idd"}}, "no column 'idd'. Did you mean 'id'"),
        ({"tethers": [(5, 0, 1)]}, "names a robot"),
        ({"origin": (99, 99)}, "origin"),
        ({"trace": walkers(1)}, "one moment"),
        ({"trace": np.zeros((3, 4, 2))}, "shape"),
        ({"trace": None}, "a DataFrame or an array"),
    ],
)
def test_bad_settings_name_the_cause(settings, cause):
    with pytest.raises(ValueError, match=cause):
        make(**{"trace": walkers()} | settings)


def test_waypoints_and_times_are_in_the_inputs_terms():
    times = ["2026-05-01 12:00:00", "2026-05-01 12:00:30"]
    env = make(pd.DataFrame({"time": times, "lat": [59.9, 59.91], "lon": [10.7, 10.72]}))
    list(play(env))
    config = env.worlds.config
    assert config.clock(env.worlds, 0) == "2026-05-01T12:00:30"
    columns = config.waypoint_columns(env.worlds, env.clients)
    assert columns == {"lon": pytest.approx([10.72]), "lat": pytest.approx([59.91])}


def test_a_file_is_parsed_once_yet_never_stale(tmp_path, monkeypatch):
    reads, read_trace = [], recent.read_trace
    monkeypatch.setattr(recent, "read_trace", lambda *args: reads.append(1) or read_trace(*args))
    path = save(tmp_path, "t,x,y\n0,0,0\n1,4,4\n")
    assert [make(path).worlds.config.arena for _ in range(3)] == [(4, 4)] * 3
    assert len(reads) == 1
    before = path.stat()
    save(tmp_path, "t,x,y\n0,0,0\n1,5,5\n")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert make(path).worlds.config.arena == (5, 5)


def test_a_pickled_environment_needs_no_file_and_its_settings_hold_no_samples(tmp_path):
    rows = pd.DataFrame([(t, who, who, t) for t in range(20) for who in range(500)])
    path = save(tmp_path, rows.to_csv(index=False, header=["t", "id", "x", "y"]))
    env = make(path)
    env.reset(seed=0)
    path.unlink()
    assert len(pickle.dumps(env.worlds.config)) < 5000
    copy, action = pickle.loads(pickle.dumps(env)), env.action_space.sample()
    np.testing.assert_array_equal(copy.step(action)[0], env.step(action)[0])
    with pytest.raises(FileNotFoundError, match=r"trace\.csv"):
        make(path)


def test_the_table_libraries_load_only_with_a_trace():
    heavy = "{'duckdb', 'pandas', 'pyproj'} & sys.modules.keys()"
    code = f"import sys, coreset_gym.coverage.trace; assert not {heavy}"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.filterwarnings("error::UserWarning")
def test_every_public_trace_plays_with_no_setting(public_data):
    paths = sorted(public_data.glob("traces/*/*"))
    assert paths
    for path in paths:
        assert min(info["cost"] for info in play(make(path))) > 0
