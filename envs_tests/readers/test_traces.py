import gzip
import io
import itertools

import duckdb
import numpy as np
import pandas as pd
import pyproj
import pytest

from coreset_gym.readers.positions import own_coordinates
from coreset_gym.readers.tables import table
from coreset_gym.readers.traces import read_trace
from envs_tests.readers.tracks import hints, samples, save, walkers

ROWS = walkers()
CSV = ROWS.to_csv(index=False)
BARE = {"index": False, "header": False}
ID_FIRST = ROWS[["id", "t", "x", "y"]]
SLOW = ROWS.assign(x=ROWS.id * 10.5 + ROWS.t / 100, y=0.5)

POINTS = "POINT (" + ROWS.x.astype(str) + " " + ROWS.y.astype(str) + ")"
ROS = ["%time", "robot", "field.pose.position.x", "field.pose.position.y", "field.twist.linear.x"]
COWS = ["t", "cow_id", "x", "y", "lane_id"]
STEPS = ["simTime", "pedestrianId", "startX-P1", "startY-P1", "endTime-P1", "endX-P1", "endY-P1"]


def numpy_text(**options):
    text = io.StringIO()
    np.savetxt(text, ID_FIRST, header="id t x y", **options)
    return text.getvalue()


SAVED = {
    "plain": CSV,
    "decimal commas": ROWS.to_csv(index=False, sep=";", decimal=","),
    "only decimal commas": ROWS.astype(float).to_csv(sep=";", decimal=",", **BARE),
    "quoted decimal commas": ROWS.to_csv(index=False, decimal=","),
    "tabs": ROWS.to_csv(index=False, sep="\t"),
    "aligned": ROWS.to_string(index=False),
    "byte-order mark and CRLF": "\ufeff" + CSV.replace("\n", "\r\n"),
    "mixed line ends": CSV.replace("\n", "\r\n", 5),
    "blank rows": CSV.replace("\n", "\n\n  \n,,,\n"),
    "title": "Fleet export; week 3\n\nMade on,2026\n" + CSV,
    "padded title": "Fleet export,,,\n,,,\n" + CSV,
    "other names": CSV.replace("t,id,x,y", "Time (s), Agent ID ,POS_X [m],pos_y_m"),
    "other order": ROWS[["y", "id", "x", "t"]].to_csv(),
    "unsorted and repeated": pd.concat([ROWS, ROWS]).sample(frac=1, random_state=0).to_csv(),
    "row numbers as id": ROWS.rename(columns={"id": "vehicle"}).rename_axis("id").to_csv(),
    "named clients": ROWS.assign(id="cart, no. " + ROWS.id.astype(str)).to_csv(index=False),
    "line breaks in a text": ROWS.assign(note="a;\nb;c;d;e;f;g").to_csv(index=False),
    "Excel's Unicode text": ROWS.assign(note="Süd").to_csv(index=False, sep="\t").encode("utf-16"),
    "Japanese Windows": ROWS.assign(note="倉庫の表").to_csv(index=False).encode("cp932"),
    "a row of units": CSV.replace("\n", "\n(s),,m,m\n", 1),
    "two units": ROWS.assign(y=ROWS.y * 1000).to_csv(index=False).replace("x,y", "x_m,y_mm"),
    "a robot's log": ROWS.assign(v=1).to_csv(index=False, header=ROS),
    "an id that only its values show": ROWS.assign(lane_id=ROWS.t % 2).to_csv(header=COWS),
    "steps with both ends": ROWS.assign(a=ROWS.t + 1, b=0.5, c=0.5).to_csv(
        sep=" ", header=STEPS, index=False
    ),
    "ETH's obsmat": ROWS.assign(z=0, a=1.5, b=0, c=2)[
        [*["t", "id", "x", "z", "y", "a", "b", "c"]]
    ].to_csv(sep=" ", **BARE),
    "well-known text": ROWS[["t", "id"]].assign(geom=POINTS).to_csv(index=False),
    "Windows text": ROWS.assign(note="Müller").to_csv(index=False).encode("cp1252"),
    "typographic minus": CSV.replace("-", "\u2212"),
    "ETH": ROWS.astype(float).to_csv(sep="\t", **BARE),
    "Jülich": "#framerate: 16\n#ID: agent\n" + ID_FIRST.assign(z=1.7).to_csv(sep=" ", **BARE),
    "PedPy": "# id frame x/cm y/cm z/cm\n" + ID_FIRST.assign(z=170).to_csv(sep="\t", **BARE),
    "NumPy": numpy_text(),
    "an array saved by pandas": pd.DataFrame(ROWS.to_numpy()).to_csv(index=False),
    "commented header": "# " + ROWS[["t", "y", "x", "id"]].assign(note="").to_csv(index=False),
}


@pytest.mark.parametrize("form", SAVED)
def test_the_way_a_table_was_saved_makes_no_difference(tmp_path, form):
    path = save(tmp_path, SAVED[form])
    np.testing.assert_array_equal(samples(path), ROWS)


def test_containers_other_than_text(tmp_path):
    folder = tmp_path / "runs [2]"
    folder.mkdir()
    duckdb.from_df(ROWS).write_parquet(str(folder / "it's.parquet"))
    for source in (
        folder / "it's.parquet",
        save(folder, gzip.compress(CSV.encode()), "trace.CSV.GZ"),
        ROWS.set_index(["id", "t"]),
        ROWS.assign(t=pd.to_timedelta(ROWS.t, "s"), id=ROWS.id.astype("category")),
        ROWS.assign(t=pd.to_datetime(ROWS.t, unit="s", utc=True).dt.tz_convert("Asia/Tokyo")),
        ROWS.to_numpy(),
        ROWS.to_records(index=False),
    ):
        np.testing.assert_array_equal(samples(source), ROWS)


def dated(spelling, start="2026-03-13 21:00", step="h"):
    moments = pd.Timestamp(start) + pd.to_timedelta(ROWS.t, step)
    return ROWS.assign(t=moments.dt.strftime(spelling))


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%dT%H:%M:%S.%f+02:00",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M:%S",
        "%m/%d/%y %I:%M %p",
        "%d.%m.%Y %H:%M:%S,%f",
        "%d %b %Y %H:%M",
        "%B %d, %Y %I:%M:%S %p",
        "%Y-%m-%d %H:%M:%S UTC",
        "%Y%m%d%H%M%S",
        "%Y%m%d%H%M%S.000",
    ],
)
def test_date_spellings(tmp_path, spelling):
    path = save(tmp_path, dated(spelling).to_csv(index=False))
    np.testing.assert_array_equal(samples(path)[:, 0], ROWS.t * 3600)


def test_a_date_column_carries_times_of_day_over_midnight():
    rows = dated("%H:%M:%S").assign(date=dated("%d.%m.%Y").t)
    np.testing.assert_array_equal(samples(rows)[:, 0], ROWS.t * 3600)


@pytest.mark.parametrize("by", [["t"], ["id", "t"]])
def test_a_night_without_dates_passes_midnight(by):
    rows = dated("%I:%M %p", "2026-03-13 23:55", "min").loc[ROWS.sort_values(by).index]
    np.testing.assert_array_equal(samples(rows)[:, 0], ROWS.t * 60)


DEGREES = ROWS.assign(x=(16 + ROWS.x / 1000).round(6), y=(48 + ROWS.y / 1000).round(6))
WIDE = dated("%Y-%m-%d %H:%M").assign(x=(ROWS.x + 0.00012).round(5))
IN_DOUBT = {
    "id first": (SLOW[["id", "t", "x", "y"]].to_numpy(), "the id comes first", {"id": 0, "t": 1}),
    "degrees": (DEGREES, "look like degrees", {"lon": "x", "lat": "y"}),
    "degrees, latitude first": (DEGREES, "look like degrees", {"lat": "x", "lon": "y"}),
    "lengths like degrees": (DEGREES, "look like degrees", {"x": "x", "y": "y"}),
    "degrees across an ocean": (WIDE, "look like degrees", {"lon": "x", "lat": "y"}),
    "row numbers": (ROWS[:12].assign(id=range(12)), "nobody would move", {"id": ""}),
    "an id in another language": (ROWS.rename(columns={"id": "Kuh"}), "id of a", {"id": "Kuh"}),
    "floors": (ROWS.assign(floor=ROWS.id), "several floors", {"floor": ""}),
    "frames of two days": (ROWS.assign(date=20260300 + ROWS.id), "several dates", {"date": ""}),
}


@pytest.mark.parametrize("case", IN_DOUBT)
def test_a_doubt_is_a_refusal_that_names_its_setting(case):
    rows, cause, columns = IN_DOUBT[case]
    with pytest.raises(ValueError, match=cause) as refusal:
        read_trace(rows)
    assert columns in hints(refusal)
    assert len(read_trace(rows, columns).time) == len(rows)


def test_a_change_of_clocks_is_no_jump():
    times = ["2026-03-29T01:59:00+01:00", "2026-03-29T03:00:00+02:00"]
    recording = read_trace(pd.DataFrame({"time": times, "x": 0, "y": 0}))
    assert recording.time.tolist() == [0, 60]
    assert recording.clock.tell(60) == "2026-03-29T01:00:00+00:00"


def test_day_or_month_first_is_asked_only_where_it_matters():
    two_days = dated("%d/%m/%Y %H:%M", "2026-03-04 21:00")
    with pytest.raises(ValueError, match=r"day or the month first.*time_format='%d/%m/%Y %H:%M'"):
        read_trace(two_days)
    assert read_trace(two_days, time_format="%d/%m/%Y %H:%M").time.max() == 11 * 3600
    one_day = read_trace(dated("%d/%m/%Y %H:%M", "2026-03-04 21:00", "min"))
    assert one_day.clock.tell(one_day.time.max()) == "04/03/2026 21:11"


def test_frame_or_id_first(tmp_path):
    path = save(tmp_path, SLOW[["id", "t", "x", "y"]].to_csv(**BARE))
    np.testing.assert_array_equal(samples(path), SLOW)
    square = [(a, b, a + 0.5, b + 0.5) for a, b in itertools.product((1, 2, 3), repeat=2)]
    path = save(tmp_path, pd.DataFrame(square).to_csv(**BARE))
    with pytest.raises(ValueError, match=r"frame or the id comes first.*columns="):
        read_trace(path)
    for columns in (["id", "t", "x", "y"], "id,frame,x,y", {"id": 0}, {"id": 0, "time": 1}):
        assert samples(path, columns=columns)[1].tolist() == [2, 1, 1.5, 2.5]


def test_which_column_is_the_id():
    rows = ROWS.rename(columns={"id": "driver"}).assign(vehicle=(ROWS.id + ROWS.t) % 3)
    with pytest.raises(ValueError, match=r"'driver' or 'vehicle'.*columns=\{id="):
        read_trace(rows)
    np.testing.assert_array_equal(samples(rows, columns={"id": "Driver"}), ROWS)


def test_an_animal_is_the_client_and_not_its_tag():
    rows = ROWS.rename(columns={"id": "individual-local-identifier"})
    np.testing.assert_array_equal(
        samples(rows.assign(**{"tag-local-identifier": ROWS.id // 2})), ROWS
    )


def test_ids_that_nearly_agree_stay_apart():
    names = [f"robot_{a:02}_task_{b:02}" for a in range(30) for b in range(30)]
    rows = pd.DataFrame({"t": [0] * 900 + [1] * 900, "id": names * 2, "x": 0, "y": 0})
    assert read_trace(rows).client[-1] + 1 == 900


def test_one_client_may_have_other_columns():
    rows = ROWS[:12].drop(columns="id").assign(speed=np.linspace(1, 2, 12), satellites=[7, 8] * 6)
    assert read_trace(rows).report.unused_columns == ["'speed'", "'satellites'"]


def test_timestamps_and_degrees_without_a_header(tmp_path):
    rows = dated("%Y/%m/%d %H:%M:%S").assign(lat=DEGREES.y, lon=DEGREES.x + 90, free=ROWS.t % 2)
    path = save(tmp_path, rows[["id", "lat", "lon", "free", "t"]].to_csv(**BARE))
    np.testing.assert_allclose(samples(path), samples(rows))
    rows = rows.assign(lon=(-59.9 + ROWS.id / 100).round(2), lat=(60 + ROWS.t / 100).round(2))
    path = save(tmp_path, rows[["id", "t", "lat", "lon"]].to_csv(**BARE))
    with pytest.raises(ValueError, match="look like degrees") as refusal:
        read_trace(path)
    right = {"id": 0, "t": 1, "lat": 2, "lon": 3}
    assert right in hints(refusal)
    assert right | {"lon": 2, "lat": 3} in hints(refusal)
    np.testing.assert_allclose(samples(path, columns=right), samples(rows))


def test_names_of_ones_own_stay_text(tmp_path):
    names = ['when"; DROP TABLE cells', "who's", "a", "b"]
    path = save(tmp_path, "Title\n" + ROWS.set_axis(names, axis=1).to_csv(index=False))
    with pytest.raises(ValueError, match=r"no column is named like the time.*who's"):
        read_trace(path)
    for columns in (names, dict(zip(ROWS, names, strict=True))):
        np.testing.assert_array_equal(samples(path, columns=columns), ROWS)


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("50,1,,2", "no value in 'x'"),
        ("50,n/a,1,2", "no value in 'id'"),
        ("50,1,#DIV/0!,2", "'#DIV/0!' in data row 34"),
        ("50,1,inf,2", "no number in 'x'"),
        ("50,1,2,5,3", "more fields"),
        ("50,#REF!,1,2", "no number in 'id'"),
        ("50,Total,400,9", "totals"),
        ("t,id,x,y", "no number in 't'"),
        ("0,1,99,99", "a second position"),
    ],
)
def test_a_bad_row_is_dropped_and_reported(tmp_path, row, reason):
    recording = read_trace(save(tmp_path, CSV + row))
    np.testing.assert_array_equal(recording.position, ROWS[["x", "y"]])
    assert sum(recording.report.dropped.values()) == 1
    with pytest.warns(UserWarning, match=reason):
        recording.report.warn()


@pytest.mark.parametrize("number", ["1,200.5", "1.200,5", "1\u00a0200,5"])
def test_thousands_that_cannot_be_mistaken(tmp_path, number):
    path = save(tmp_path, f"t;x;y\n0;{number};1\n1;3;1\n")
    assert read_trace(path).position[:, 0].tolist() == [1200.5, 3]


def two_columns(folder, xs, y="1", delimiter=";"):
    rows = pd.DataFrame({"t": range(len(xs.split())), "x": xs.split(), "y": y})
    return save(folder, rows.to_csv(index=False, sep=delimiter))


@pytest.mark.parametrize(
    ("xs", "y", "delimiter"),
    [
        ("987 1.234", "1", ";"),
        ("-5 -1.200", "1", "\t"),
        ("1.234 2.345", "0,5", ";"),
        ("1.234 2.345", "0,5", ","),
        ("1.234 1.200,5", "1", ";"),
        ("1.234 1.234.567", "1", ";"),
        ("1,234 2,345", "0.5", ","),
        ("1,234 1,200.5", "1", ","),
        ("1,234 2,345", "1", ","),
    ],
)
def test_a_mark_that_may_be_for_thousands_is_refused(tmp_path, xs, y, delimiter):
    with pytest.raises(ValueError, match=r"in 'x' may mark decimals or thousands"):
        read_trace(two_columns(tmp_path, xs, y, delimiter))


def test_the_decimal_mark_can_be_named(tmp_path):
    path = two_columns(tmp_path, "987 1.234")
    assert read_trace(path, {"decimal": ","}).position[:, 0].tolist() == [987, 1234]
    assert read_trace(path, {"decimal": "."}).position[:, 0].tolist() == [987, 1.234]


@pytest.mark.parametrize(
    ("xs", "y", "delimiter"),
    [
        ("1.234 2.300", "1", ";"),
        ("0 1.200", "1", ";"),
        ("3 1.234 17", "0.5", ";"),
        ("987 1.234 0.125", "1", ";"),
        ("987 1.234 2.5", "1", ";"),
        ("1500 1.234", "1", ";"),
        ("987 1.200", "1", ","),
        ("1,234 2,300", "0,5", ";"),
    ],
)
def test_three_decimals_are_decimals(tmp_path, xs, y, delimiter):
    read = read_trace(two_columns(tmp_path, xs, y, delimiter)).position[:, 0]
    assert read.tolist() == [float(x) for x in xs.replace(",", ".").split()]


def test_an_id_with_a_thousands_mark_is_nobody_elses(tmp_path):
    path = save(tmp_path, "t;id;x;y\n0;1;0;0\n1;1.0;0;0\n2;1.000;0;0\n3;1.000;0;0\n")
    assert read_trace(path).client.tolist() == [0, 0, 1, 1]


SERIAL = ROWS.assign(t=(46_095.5 + ROWS.t / 8640).round(10))  # every ten seconds


@pytest.mark.parametrize(
    ("rows", "seconds"), [(SERIAL, 10), (ROWS.assign(t=46_095 + ROWS.t / 8), 10_800)]
)
def test_a_spreadsheets_dates_are_not_taken_for_seconds(rows, seconds):
    with pytest.raises(ValueError, match=r"spreadsheet's date.*time_format='days'"):
        read_trace(rows)
    np.testing.assert_array_equal(samples(rows, time_format="days")[:, 0], ROWS.t * seconds)
    assert read_trace(rows, time_format="s").time.min() == pytest.approx(46_095, abs=1)
    np.testing.assert_array_equal(
        samples(rows.rename(columns={"t": "date"}))[:, 0], ROWS.t * seconds
    )


@pytest.mark.parametrize(
    ("times", "step"),
    [
        ({"t": SERIAL.t % 1, "date": 46_095}, 10),
        ({"hour": 7, "minute": ROWS.t // 3, "second": ROWS.t % 3 * 20}, 20),
        ({"stamp.sec": 1_800_000_000 + ROWS.t // 2, "stamp.nanosec": ROWS.t % 2 * 5e8}, 0.5),
        ({"Day": 1 + ROWS.t // 2, "Time": (ROWS.t % 2).map({0: "04:00", 1: "16:00"})}, 43_200),
        ({"ais_pos_timestamp": dated("%Y-%m-%d %H:%M").t, "eta": "2026-03-15 10:00"}, 3600),
        ({"gemessen": dated("%d.%m.%Y %H:%M").t}, 3600),
        ({"Tag der Messung": dated("%d.%m.%Y").t, "um": dated("%H:%M").t}, 3600),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, dict) else "",
)
def test_a_time_is_found_by_its_words_and_its_content(times, step):
    read = samples(ROWS.drop(columns="t").assign(**times))[:, 0]
    np.testing.assert_array_equal(read - read.min(), ROWS.t * step)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no rows"),
        ("t,id,x,y\n", "no rows"),
        ("Dear reader\n", "does not look like a table"),
        (b"PK\3\4\x14\0\0\0\x08\0" + bytes(range(256)), "not text"),
        ("t;x;y\n999;1;1\n1,000;2;2\n", "decimals or thousands"),
        (ROWS.assign(y="north").to_csv(), "33 of its 33 rows have no number in 'y'"),
        (ROWS.assign(y=np.nan).to_csv(), "no row can be used"),
        (ROWS.assign(id=7).to_csv(), "two places at one time"),
        (ROWS.assign(a=0, b=0).to_csv(**BARE), "6 columns and no header"),
        (ROWS.assign(note="a").to_csv().replace(",a", ',"a', 1), "quotation mark before 'a"),
        (ROWS.to_csv(header=False), "5 columns and no header"),
        (ROWS[["t", "id", "x", "y", "x"]].to_csv(), "column 3 or column 5"),
        (CSV.replace("x,y", "x (m),y (px)"), "different units"),
        (ROWS.assign(lon=5e5, lat=4e6).to_csv(), "out of range"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, content, cause):
    with pytest.raises(ValueError, match=rf"trace\.csv.*{cause}"):
        read_trace(save(tmp_path, content))


def test_too_many_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "MAX_ROWS", 500)
    rows = walkers(300)
    for source in (rows, save(tmp_path, rows.to_csv())):
        with pytest.raises(ValueError, match="over 500 rows"):
            read_trace(source)


def distance_errors(metres, degrees):
    """Of random pairs of points, relative to the geodesic."""
    a, b = np.random.default_rng(0).integers(len(metres), size=(2, 100_000))
    truth = pyproj.Geod(ellps="WGS84").inv(*degrees[a].T, *degrees[b].T)[2]
    apart = truth > 1
    return abs(np.linalg.norm(metres[a] - metres[b], axis=1)[apart] / truth[apart] - 1)


@pytest.mark.parametrize("centre", [(11, 48), (180, -17), (-60, 80)])
def test_degrees_become_true_metres_and_back(centre):
    degrees = centre + np.random.default_rng(0).uniform(-2, 2, (50, 2))
    degrees[:, 0] = (degrees[:, 0] + 180) % 360 - 180
    recording = read_trace(
        pd.DataFrame({"t": range(50), "lat": degrees[:, 1], "lng": degrees[:, 0]})
    )
    assert distance_errors(recording.position, degrees).max() < 0.001
    back = own_coordinates(recording.position, recording.projection)
    np.testing.assert_allclose(np.column_stack([back["lon"], back["lat"]]), degrees, atol=1e-8)


def test_positions_without_a_fix_are_dropped():
    rows = pd.DataFrame({"t": range(5), "lon": [8, 8.1, 0, 181, 8.2], "lat": [50, 50, 0, 91, 50]})
    assert read_trace(rows).time.tolist() == [0, 1, 4]


def test_a_wide_map_is_right_to_two_percent_or_refused():
    def rows(reach):
        lon, lat = np.random.default_rng(0).uniform(-1, 1, (2, 300)) * reach
        return pd.DataFrame({"t": range(300), "lon": lon - 95, "lat": lat + 38})

    recording, degrees = read_trace(rows(16)), rows(16)[["lon", "lat"]].to_numpy()
    assert 0.01 < distance_errors(recording.position, degrees).max() < 0.02
    np.testing.assert_allclose(recording.projection.to_degrees(recording.position), degrees)
    with pytest.raises(ValueError, match="over 2% wrong"):
        read_trace(rows(30))


@pytest.mark.parametrize("wrong", [[5], [5, 6], [0], [32]])
@pytest.mark.parametrize("names", [("x", "y"), ("lon", "lat")])
def test_a_jump_far_away_and_back_is_dropped_and_counted(wrong, names):
    rows = (DEGREES if "lon" in names else ROWS).set_axis(["t", "id", *names], axis=1)
    jumped = rows.copy()
    jumped.loc[wrong, names[0]] += 1000 * np.ptp(rows[names[0]])
    recording = read_trace(jumped)
    np.testing.assert_array_equal(recording.position, read_trace(rows.drop(wrong)).position)
    assert list(recording.report.dropped.values()) == [len(wrong)]


def test_whoever_has_the_time_to_go_far_or_stays_there_is_kept():
    rows = walkers(100)
    late = pd.DataFrame({"t": [100_000], "id": 1, "x": 9000.0, "y": 0.0})
    away = pd.DataFrame({"t": range(100, 105), "id": 2, "x": 9000.0, "y": 0.0})
    assert not read_trace(pd.concat([rows, late, away])).report.dropped


def test_distances_in_the_harbour_match_the_geodesic(public_data):
    path = public_data / "traces/gps/NYHarbor_2020_06_30_first_hour.csv"
    ships = pd.read_csv(path).drop_duplicates(["MMSI", "BaseDateTime"])
    degrees = ships.sort_values(["MMSI", "BaseDateTime"])[["LON", "LAT"]].to_numpy()
    worst = distance_errors(read_trace(path).position, degrees).max()
    print(f"The largest relative error is {worst:.2g}.")
    assert worst < 0.005
