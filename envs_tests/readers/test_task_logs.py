import numpy as np
import pandas as pd
import pyproj
import pytest

from coreset_gym.readers.task_logs import looks_like_task_log, read_task_log
from envs_tests.readers.tracks import save, walkers

LOG = """Warehouse B, early shift
Order;Released;Pickup X;Pickup Y;Service (min);Drop-off X;Drop-off Y
3;14.03.2026 08:04:10;2,5;9;;;
1;14.03.2026 08:00:00;3,5;4,25;2;10,5;-2
2;14.03.2026 08:00:00;3,5;4,25;2;10,5;-2
1;14.03.2026 08:00:00;3,5;4,25;2;10,5;-2
4;14.03.2026 08:01:30;7;1;0,5;11;
"""


def test_a_worked_example(tmp_path):
    """Orders 1 and 2 are two tasks, the second 1 is a repeat, and 4 has half a drop-off point."""
    log = read_task_log(save(tmp_path, LOG))
    assert log.release.tolist() == [0, 0, 250]
    assert log.position.tolist() == [[3.5, 4.25], [3.5, 4.25], [2.5, 9]]
    assert log.service.tolist() == [120, 120, 0]
    np.testing.assert_array_equal(log.drop_off, [[10.5, -2], [10.5, -2], [np.nan, np.nan]])
    assert list(log.report.dropped.values()) == [1, 1]
    assert log.clock.tell(250) == "14.03.2026 08:04:10"
    assert (log.names["row"].tolist(), log.names["id"].tolist()) == ([2, 3, 1], ["1", "2", "3"])
    again = read_task_log(save(tmp_path, LOG), log.report.columns)
    assert again.names["id"].tolist() == ["1", "2", "3"]


@pytest.mark.parametrize(
    ("others", "columns"),
    [
        ({"dwell_s": 30}, {"service": "dwell_s"}),
        ({"Goal X": 3, "Goal Y": 4}, {"drop_x": "Goal X", "drop_y": "Goal Y"}),
    ],
)
def test_a_column_that_looks_meant_is_pointed_out(others, columns):
    rows = pd.DataFrame({"t": [0], "x": 1, "y": 2, "max": 5, "volume": 9, **others})
    (doubt,) = read_task_log(rows).report.doubts
    assert all(f"{role}={name!r}" in doubt for role, name in columns.items())
    report = read_task_log(rows, columns).report
    assert (report.doubts, report.notes) == ([], ["Not used: 'max', 'volume'."])


def test_an_array_is_release_x_y():
    log = read_task_log(np.array([[9, 1, 2], [5, 3, 4]]))
    assert (log.release.tolist(), log.position.tolist()) == ([5, 9], [[3, 4], [1, 2]])
    assert not log.service.any()
    assert np.isnan(log.drop_off).all()


@pytest.mark.parametrize(
    ("name", "values", "seconds"),
    [
        ("release_min", [1, 2.5], [60, 150]),
        ("time", [1_800_000_000, 1_800_000_090], [0, 90]),
        ("time", [1_800_000_000_000, 1_800_000_090_000], [0, 90]),
        ("time", ["8:00", "8:01:30"], [0, 90]),
    ],
)
def test_releases_become_seconds(name, values, seconds):
    log = read_task_log(pd.DataFrame({name: values, "x": 0, "y": 0, "duration": "00:02:00"}))
    assert log.release == pytest.approx(seconds)
    assert log.service.tolist() == [120, 120]


def test_a_spreadsheets_dates_are_not_taken_for_seconds():
    rows = pd.DataFrame({"release": [46_095.25, 46_095.5], "x": 0, "y": 0})
    with pytest.raises(ValueError, match="time_format='days'"):
        read_task_log(rows)
    assert read_task_log(rows, time_format="days").release.tolist() == [0, 6 * 3600]
    rounded = rows.assign(release=[46_095.3333333333, 46_095.3334490741])
    assert read_task_log(rounded, time_format="days").release.tolist() == [0, 10]
    whole_days = read_task_log(rows.assign(release=[46_095, 46_098]))
    assert "spreadsheet's date" in whole_days.report.doubts[0]


def test_drop_offs_in_degrees_share_the_map():
    rows = {"t": [0], "pickup_lat": 52.5, "pickup_lon": 13.4, "dest_lat": 52.4, "dest_lon": 13.1}
    log = read_task_log(pd.DataFrame(rows))
    geodesic = pyproj.Geod(ellps="WGS84").inv(13.4, 52.5, 13.1, 52.4)[2]
    assert np.linalg.norm(log.drop_off - log.position) == pytest.approx(geodesic, 1e-4)


def test_logs_are_told_from_traces(tmp_path):
    assert looks_like_task_log(save(tmp_path, LOG))
    assert looks_like_task_log(save(tmp_path, "id,release,x,y\n1,0,2,3\n"))
    assert not looks_like_task_log(walkers())
