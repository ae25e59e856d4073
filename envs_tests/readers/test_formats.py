import datetime
import json
import signal
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyproj
import pytest

from coreset_gym.readers import text
from coreset_gym.readers.frames import resample
from coreset_gym.readers.recognition import kind_of_file
from coreset_gym.readers.task_logs import read_task_log
from coreset_gym.readers.traces import read_trace
from envs_tests.readers.tracks import hints, samples, save, walkers

ROWS = walkers()
TASKS = pd.DataFrame({"id": ["a", "b"], "time": [0, 5], "x": [1.5, 2], "y": [3, 4]})
RECORDS = TASKS.to_dict("records")


def fcd(comment=""):
    steps = (
        f'<timestep time="{t}.00">'
        + "".join(f'<vehicle id="v{r.id}" x="{r.x}" y="{r.y}"/>' for r in rows.itertuples())
        + "</timestep>"
        for t, rows in ROWS.groupby("t")
    )
    return f"<!-- {comment} --><fcd-export>{''.join(steps)}</fcd-export>"


def test_sumo(tmp_path):
    np.testing.assert_array_equal(samples(save(tmp_path, fcd(), "fcd.xml")), ROWS)
    in_degrees = save(tmp_path, fcd('<fcd-output.geo value="true"/>'), "geo.xml")
    assert read_trace(in_degrees).projection.lon == pytest.approx(22.375)
    with pytest.raises(ValueError, match=r"cut\.xml.*cut short"):
        read_trace(save(tmp_path, fcd()[:-30], "cut.xml"))


def test_sumos_metadata_and_clock(tmp_path):
    options = '<metadata><output><fcd-output.geo value="true"/></output></metadata><timestep'
    assert read_trace(save(tmp_path, fcd().replace("<timestep", options, 1), "a.xml")).projection
    steps = "".join(
        f'<timestep time="{time}"><vehicle id="a" x="{x}" y="0"/></timestep>'
        for x, time in enumerate(["23:59:59", "24:00:00", "1:00:00:01.50"])
    )
    path = save(tmp_path, f"<fcd-export>{steps}</fcd-export>", "night.xml")
    assert read_trace(path).time.tolist() == [0, 1, 2.5]


def test_sumos_table_of_vehicles_and_persons(tmp_path):
    kinds = (("vehicle_", ROWS[ROWS.id < 3]), ("person_", ROWS[ROWS.id == 3].assign(id=1)))
    rows = pd.concat([each.set_index("t").add_prefix(kind) for kind, each in kinds])
    path = save(tmp_path, rows.rename_axis("timestep_time").to_csv(sep=";"))
    np.testing.assert_array_equal(samples(path), ROWS)


NS2 = """# nodes: 2
$node_(0) set X_ 0.0
$node_(0) set Y_ 0.0
$node_(0) set Z_ 0.0
$node_(1) set X_ 50.0
$node_(1) set Y_ 50.0
$god_ set-dist 0 1 1
$ns_ at 20.0 "$node_(0) setdest 12.0 26.0 2.0"
$ns_ at 0.0 "$node_(0) setdest 30.0 40.0 1.0"
$ns_ at 1.5 "$node_(1) setdest 50.0 40.0 4.0"
"""
BONNMOTION = "0 0 0 20 12 16 25 12 26\n0 50 50 1.5 50 50 4 50 40\n"


@pytest.mark.parametrize(
    ("name", "content"), [("a.ns_movements", NS2), ("scen-2", NS2), ("a.movements", BONNMOTION)]
)
def test_network_simulators_nodes_are_there_throughout(tmp_path, name, content):
    frames = resample(read_trace(save(tmp_path, content, name)), None, None)
    assert frames.outline.times.tolist() == list(range(26))
    at = frames.position.reshape(26, 2, 2)
    np.testing.assert_allclose(at[[3, 23]], [[(1.8, 2.4), (50, 44)], [(12, 22), (50, 40)]])


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS, indent=1),
        "\r\n \n".join(map(json.dumps, RECORDS)),
        json.dumps({"site": "B", "tasks": RECORDS}),
        json.dumps([{"time": r["time"], "at": {"x": r["x"], "y": str(r["y"])}} for r in RECORDS]),
        json.dumps([{"time": r["time"], "position": [r["x"], r["y"]]} for r in RECORDS]),
        *(TASKS.to_json(orient=way) for way in ("columns", "index", "split", "table")),
    ],
    ids=range(9),
)
def test_json(tmp_path, content):
    log = read_task_log(save(tmp_path, content, "tasks.json"))
    np.testing.assert_array_equal(np.column_stack([log.release, log.position]), TASKS.iloc[:, 1:])


PLACES = pd.DataFrame({"time": ["2026-05-01T08:00:00Z", "2026-05-01T08:01:00Z"]})
PLACES = PLACES.assign(lon=[7.44, 7.4512], lat=[46.95, 46.9534])


@pytest.mark.parametrize("system", [None, "EPSG:2056"])
def test_geojson(tmp_path, system):
    to_own = pyproj.Transformer.from_crs("EPSG:4326", system or "EPSG:4326", always_xy=True)
    features = [
        {
            "type": "Feature",
            "properties": {"time": time},
            "geometry": {"type": "Point", "coordinates": to_own.transform(lon, lat)},
        }
        for time, lon, lat in PLACES.to_numpy()
    ]
    whole = {"features": features, "crs": system and {"properties": {"name": system}}}
    path = save(tmp_path, json.dumps(whole), "a.geojson")
    np.testing.assert_allclose(samples(path), samples(PLACES), atol=0.01)


def test_gpx_tracks_are_clients(tmp_path):
    points = "".join(
        f'<trkpt lat="{lat}" lon="{lon}"><time>{time}</time></trkpt>'
        for time, lon, lat in PLACES.to_numpy()
    )
    track = f"<trk><trkseg>{points}</trkseg></trk>"
    path = save(tmp_path, f'<gpx version="1.1">{track}{track}</gpx>', "walk.gpx")
    both = pd.concat([PLACES.assign(id=0), PLACES.assign(id=1)])
    np.testing.assert_array_equal(samples(path), samples(both))


def test_well_known_text_in_degrees():
    points = [f"POINT({lon} {lat})" for _, lon, lat in PLACES.to_numpy()]
    np.testing.assert_array_equal(samples(PLACES[["time"]].assign(wo=points)), samples(PLACES))


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "day.xlsx")
    return folder / "day.xlsx"


SHEET = [
    ["Early shift"],
    [],
    [None, "Order", "Date", "Time", "x", "y", "Handling"],
    [
        None,
        1,
        datetime.date(2026, 3, 4),
        datetime.time(23, 59),
        1.234,
        "2",
        datetime.time(0, 1, 30),
    ],
    [None, 2, datetime.date(2026, 3, 5), datetime.time(0, 1), 987, 4, datetime.timedelta(hours=25)],
    [None, "Total", None, None, 988.234, 6],
]


def test_a_workbook_keeps_its_types(tmp_path):
    log = read_task_log(workbook(tmp_path, Notes=[["Made for a test"]], Orders=SHEET))
    assert (log.release.tolist(), log.service.tolist()) == ([0, 120], [90, 90_000])
    assert log.position.tolist() == [[1.234, 2], [987, 4]]
    assert (log.names["id"].tolist(), log.report.dropped) == (["1", "2"], {"totals": 1})


def test_of_two_like_sheets_the_user_names_one(tmp_path):
    path = workbook(tmp_path, Monday=SHEET, Tuesday=SHEET[:4])
    with pytest.raises(ValueError, match="several of its sheets") as refusal:
        read_task_log(path)
    assert [len(read_task_log(path, each).release) for each in hints(refusal)] == [2, 1]


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_durations_keep_their_unit(tmp_path, unit):
    spans = pd.to_timedelta(["5 min", "2 days"]).as_unit(unit)
    rows = TASKS.assign(time=spans, service=spans)
    rows.to_parquet(tmp_path / "pandas.parquet")
    pyarrow.parquet.write_table(pa.table(rows).replace_schema_metadata(), tmp_path / "arrow.pq")
    for source in (rows, tmp_path / "pandas.parquet", tmp_path / "arrow.pq"):
        log = read_task_log(source)
        assert (log.release.tolist(), log.service.tolist()) == ([0, 172_500], [300, 172_800])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xlsx", "t,x,y", "no workbook"),
        ("a.json", '[{"t": 0},]', "not valid JSON.*line 1"),
        ("a.json", "[]", "no records"),
        ("a.geojson", '{"type": "LineString", "coordinates": [[0, 0]]}', "LineString"),
        ("a.gpx", "<gpx><trk>", "cut short"),
        ("a.movements", "0 1 2 3 4", "line 1"),
        ("a.ns_movements", '$ns_ at 1 "$node_(4) setdest 1 1 1"', "node 4, which has no X_"),
    ],
)
def test_a_broken_file_is_named_with_the_cause(tmp_path, name, content, cause):
    with pytest.raises(ValueError, match=f"{name}.*{cause}"):
        read_trace(save(tmp_path, content, name))


def test_the_limit_on_size_counts_what_is_packed(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "MAX_BYTES", 10**6)
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", " " * 2 * 10**6)
    for path in (tmp_path / "big.xlsx", save(tmp_path, " " * 2 * 10**6, "big.json")):
        with pytest.raises(ValueError, match="over 1 MB"):
            read_task_log(path)


def test_ctrl_c_ends_a_long_query():
    code = """
import signal
from coreset_gym.readers.formats import open_table
with open_table([[0, 0]], bool) as table:
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    table._fetch("sum(hash(range))", "range(1_000_000_000_000)")
"""
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=120)
    assert ended.returncode == -signal.SIGINT


@pytest.mark.parametrize(
    ("header", "rows", "kind"),
    [
        ("t,id,x,y", "0,1,2,3 1,1,2,3", "trace"),
        ("t,id,x,y", "0,1,2,3 1,2,2,3", "task_log"),
        ("release,x,y", "0,2,3", "task_log"),
        (
            "simTime,pedestrianId,startX-P1,startY-P1,endX-P1,endY-P1",
            "0,1,2,3,4,5 1,1,4,5,6,7",
            "trace",
        ),
        (
            "starttime,bikeid,start lon,start lat,end lon,end lat",
            "0,1,2,3,4,5 1,1,4,5,6,7",
            "task_log",
        ),
    ],
)
def test_logs_are_told_from_traces(tmp_path, header, rows, kind):
    assert kind_of_file(save(tmp_path, "\n".join([header, *rows.split()]))) == kind
