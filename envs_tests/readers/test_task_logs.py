import numpy as np
import pandas as pd
import pyproj
import pytest

from coreset_gym.readers.task_logs import read_task_log, read_task_positions
from envs_tests.readers.tracks import hints, save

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


def read(tmp_path, lines, **settings):
    """A log whose lines are separated by bars."""
    return read_task_log(save(tmp_path, lines.replace("|", "\n"), "log.csv"), **settings)


@pytest.mark.parametrize(
    ("lines", "seconds"),
    [
        ("Created Date,Created Time|2026-05-04,09:00:00|2026-05-05,09:00:30", [0, 86_430]),
        (
            "Due Date,Order Date,Order Time|14.05.26,13.05.26,9:00|15.05.26,14.05.26,9:01",
            [0, 86_460],
        ),
        ("date,time|20260504,095950|20260505,100010", [0, 86_420]),
        ("Order Date,stamp|2026-05-04,2026-05-04 09:00|2026-05-04,2026-05-04 09:01", [0, 60]),
        ("time (hhmm)|955|1005", [0, 600]),
        ("time|202605040955|202605041005", [0, 600]),
        ("time|22:00|23:30|01:00|05:30", [0, 5400, 10_800, 27_000]),
        ("time|12:00|20:00|03:00|11:00", [0, 28_800, 54_000, 82_800]),
        ("time|22:00|06:00|14:00|09:00", [0, 10_800, 28_800, 57_600]),
        ("time|1 days|3 days 00:00:05|0 days", [0, 86_400, 259_205]),
        ("time|2026-10-25 02:50:00 CEST|2026-10-25 02:10:00 CET", [0, 1200]),
        ("time|11/1/2026 1:50 AM PDT|11/1/2026 1:10 AM PST", [0, 1200]),
        (
            "lpep_pickup_datetime,lpep_dropoff_datetime|2026-05-04 09:00,2026-05-04 09:10",
            [0],
        ),
    ],
)
def test_releases_as_they_are_exported(tmp_path, lines, seconds):
    header, *rows = lines.split("|")
    log = read(tmp_path, "|".join([f"{header},x,y", *(f"{row},0,0" for row in rows)]))
    assert (log.release.tolist(), log.report.dropped) == (seconds, {})


@pytest.mark.parametrize(
    ("lines", "cause", "time_format", "seconds"),
    [
        ("time,x,y|0755,0,0|0805,0,0", "a time of day.*'%H%M'", "%H%M", [0, 600]),
        ("time,x,y|00:05,0,0|23:50,0,0", "several days.*time_format", "%H:%M", [0, 85_500]),
        ("date,t,x,y|2026-05-04,70,0,0|2026-05-05,80,0,0", "several dates", "min", [0, 87_000]),
        (
            "date,t,x,y|03/04/2026,9:00,0,0|04/04/2026,9:00,0,0",
            "'%d/%m/%Y'",
            "%d/%m/%Y",
            [0, 86_400],
        ),
    ],
)
def test_a_time_in_doubt_is_settled_by_time_format(tmp_path, lines, cause, time_format, seconds):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, lines)
    assert read(tmp_path, lines, time_format=time_format).release.tolist() == seconds


def test_many_clock_readings_without_their_zeros_are_noticed():
    minutes = np.arange(8 * 60, 12 * 60, 7)
    rows = pd.DataFrame({"time": minutes // 60 * 100 + minutes % 60, "x": 0, "y": 0})
    with pytest.raises(ValueError, match="a time of day"):
        read_task_log(rows)
    assert np.diff(read_task_log(rows, time_format="%H%M").release).tolist() == [420] * 34


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("dwell_time", "90"),
        ("Est. Handling Minutes", "1.5"),
        ("serviceMs", "90000"),
        ("duration (mm:ss)", "01:30"),
        ("duration", "1 min 30 s"),
        ("duration", "PT1M30S"),
        ("Load Time [h]", "0.025"),
    ],
)
def test_service_times(tmp_path, heading, cell):
    log = read(tmp_path, f"t,x,y,service_type,tripduration,{heading}|0,0,0,7,600,{cell}")
    assert log.service.tolist() == [90]


@pytest.mark.parametrize(
    ("others", "cause", "columns", "right"),
    [
        ({"setup_min": 2}, "service time", {"service": "setup_min"}, {"service": [120]}),
        ({"cook_time": 2}, "service time", {"service": ""}, {"service": [0]}),
        (
            {"service": "01:30"},
            "minutes and seconds",
            {"service": "service (mm:ss)"},
            {"service": [90]},
        ),
        (
            {"Ziel X": 3, "Ziel Y": 4},
            "drop-off",
            {"drop_x": "Ziel X", "drop_y": "Ziel Y"},
            {"drop_off": [[3, 4]]},
        ),
        ({"To Location": "Dock"}, "give locations", {"drop_place": ""}, {"release": [0]}),
        ({"floor": 1, "to_floor": 2}, "several floors", {"floor": ""}, {"release": [0]}),
    ],
)
def test_a_column_that_looks_missing_is_used_or_refused(others, cause, columns, right):
    rows = pd.DataFrame({"t": [0], "x": 1, "y": 2, "max": 5, **others})
    with pytest.raises(ValueError, match=cause) as refusal:
        read_task_log(rows)
    assert columns in hints(refusal)
    log = read_task_log(rows, columns)
    assert {name: getattr(log, name).tolist() for name in right} == right
    assert "left 'max'" in log.report.summary()


@pytest.mark.parametrize(
    ("heading", "on_map", "ends"),
    [
        ("x (ft),y (ft),to x (ft),to y (ft)", False, [10, 20, 3000, 4000]),
        ("x (ft),y (ft),to x (ft),to y (ft)", True, [3.048, 6.096, 914.4, 1219.2]),
        ("x_cm,y_cm,drop_x_mm,drop_y_mm", False, [0.1, 0.2, 3, 4]),
    ],
)
def test_lengths_become_metres_on_a_map_or_if_they_differ(tmp_path, heading, on_map, ends):
    log = read(tmp_path, f"t,{heading}|0,10,20,3000,4000", on_map_in_metres=on_map)
    assert [*log.position[0], *log.drop_off[0]] == pytest.approx(ends)


def test_two_rows_of_headings(tmp_path):
    log = read(tmp_path, ",Pickup,,Drop-off,|time,x,y,x,y|0,1,2,3,4")
    assert (log.position.tolist(), log.drop_off.tolist()) == ([[1, 2]], [[3, 4]])


def test_without_an_id_each_row_is_a_task(tmp_path):
    assert len(read(tmp_path, "release,x,y|0,1,1|0,1,1|0,1,1").release) == 3


def test_trips_without_a_fix_at_either_end_are_all_counted():
    rows = pd.DataFrame(
        {"t": range(6), "from_lon": 2.3, "from_lat": 48.8, "to_lon": 2.4, "to_lat": 48.9}
    )
    rows.iloc[1, 1:3] = rows.iloc[2, 3:] = rows.iloc[3, 1:] = 0
    log = read_task_log(rows)
    assert (log.release.tolist(), list(log.report.dropped.values())) == ([0, 4, 5], [3])


def test_a_batch_needs_no_times_unless_a_column_might_hold_them(tmp_path):
    log = read(tmp_path, "id,x,y,drop_x,drop_y,service|a,0,0,3,4,60")
    assert (log.release.tolist(), log.drop_off.tolist()) == ([0], [[3, 4]])
    with pytest.raises(ValueError, match=r"'drop_x'.*Run it as TaskLog"):
        read_task_positions(tmp_path / "log.csv")
    with pytest.raises(ValueError, match="no column is named like the time"):
        read(tmp_path, "id,Eingang,x,y|a,5,0,0")


def test_totals_are_no_task(tmp_path):
    for lines in (
        "name,x,y|A,1,0|B,2,0|Total,3,0",
        "x,y,what|1,0,A|2,0,B|3,0,Grand total:",
        "name,x,y|A,1,0|B,2,0|,3,0",
    ):
        with pytest.warns(UserWarning, match="1 row.* totals"):
            points = read_task_positions(save(tmp_path, lines.replace("|", "\n")))[0]
        assert points.tolist() == [[1, 0], [2, 0]]


ORDERS = (
    "No,Created At,Priority,Ready At,Due By,From,To,Weight (kg),Load Time (s),Unload Time (s)"
    "|1,14/03/2026 08:00,high.,14/03/2026 08:05,14/03/2026 09:00,Shelf,DOCK,2.5,20,10"
    "|2,14/03/2026 08:10,Normal,,15/03/2026 08:10,Dock,,,30,"
)
LOCATIONS = {"Shelf": (1, 2), "Dock": (5, 6)}


def test_loads_windows_priorities_and_places(tmp_path):
    table = save(tmp_path, "Raum;Y (cm);X (cm)\nShelf;200;100\nDock;600;500\n", "places.csv")
    for locations in (LOCATIONS, table):
        log = read(
            tmp_path, ORDERS, locations=locations, priorities={"High": 3}, on_map_in_metres=True
        )
        np.testing.assert_array_equal(
            [log.position, log.drop_off], [[(1, 2), (5, 6)], [(5, 6), (np.nan,) * 2]]
        )
    assert (log.load.tolist(), log.priority.tolist()) == ([2.5, 0], [3, 1])
    assert (log.service.tolist(), log.drop_service.tolist()) == ([20, 30], [10, 0])
    assert log.earliest.tolist() == [300, -np.inf]
    assert (log.due.tolist(), log.drop_due.tolist()) == ([np.inf, 87_000], [3600, np.inf])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("Dock,,", "Dokc,,"), "row 2 has the unknown place 'Dokc'"),
        (("03/2026 09:00", "03/2026 08:03"), "row 1 has a window that ends before it starts"),
        (("2.5", "-2.5"), "row 1 has a negative load"),
        (("high.", "hihg"), "no row has the priority 'high'"),
    ],
)
def test_a_fault_in_an_order_is_named(tmp_path, change, cause):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, ORDERS.replace(*change), locations=LOCATIONS, priorities={"High": 3})


@pytest.mark.parametrize(
    ("lines", "due"),
    [
        ("time,due|2026-05-04 23:00,00:30", 5400),
        ("time,due|2026-05-04 23:00,2026-05-04", 3600),
        ("time,Due Date,Due Time|2026-05-04 23:00,2026-05-06,01:00", 93_600),
        ("time,due (min)|2026-05-04 23:00,20", 1200),
        ("time (min),deadline|5,20", 1200),
        ("time,sla (min)|60,20", 1260),
        ("time,due|1800000000000,1800000060000", 60),
    ],
)
def test_a_deadline_is_on_the_clock_of_the_releases(tmp_path, lines, due):
    assert read(tmp_path, lines.replace("|", ",x,y|") + ",0,0").due == pytest.approx([due])


def test_a_place_is_found_by_its_names_and_coordinates_beside_it_are_not_lost(tmp_path):
    lines = "order,x,y,placement_time,restaurant,ready_time|o1,7,8,10,Dock,14"
    with pytest.raises(ValueError, match="drop-off") as refusal:
        read(tmp_path, lines, locations=LOCATIONS)
    log = read(tmp_path, lines, locations=LOCATIONS, columns=hints(refusal)[0])
    assert [*log.release, *log.earliest, *log.position[0], *log.drop_off[0]] == [10, 14, 5, 6, 7, 8]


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
    with pytest.raises(ValueError, match="time_format='days'"):
        read_task_log(rows.assign(release=[46_095, 46_098]))


def test_drop_offs_in_degrees_share_the_map():
    rows = {"t": [0], "pickup_lat": 52.5, "pickup_lon": 13.4, "dest_lat": 52.4, "dest_lon": 13.1}
    log = read_task_log(pd.DataFrame(rows))
    geodesic = pyproj.Geod(ellps="WGS84").inv(13.4, 52.5, 13.1, 52.4)[2]
    assert np.linalg.norm(log.drop_off - log.position) == pytest.approx(geodesic, 1e-4)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("created_at,time (min),x,y|2026-05-04 08:00,5,0,0", "'time .min.' or 'created_at'"),
        ("t,x,y,Load Time|0,0,0,08:15:00", "may hold times of day"),
        ("t,x,y,dx,dy|0,0,0,3,4", "may be a drop-off"),
        ("time,POSTED,x,y|08:00,20260504,0,0|08:01,20260505,0,0", "lack their dates.*'POSTED'"),
        ("t,x,y|2026-05-04T08:00:00,0,0|2026-05-04T08:00:00+02:00,0,0", "has a time zone"),
        ("t,x,y,weight|0,0,0,2 kg|1,0,0,3 kg|2,0,0,1 kg", "columns={load=''}"),
    ],
)
def test_what_cannot_be_told_is_not_guessed(tmp_path, lines, cause):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, lines)


def test_ordinary_extra_columns_change_nothing(tmp_path):
    header = "t,x,y,Aisle,Level,End,Delivered,Source,wait_time,max,day"
    rows = [f"{n},5{n}.12345678912,60,1,{n},2026-05-04 09:00,yes,web,3,4,1" for n in (1, 2)]
    log = read(tmp_path, "|".join([header, *rows]))
    assert (log.release.tolist(), log.report.columns) == ([1, 2], {"t": "t", "x": "x", "y": "y"})
