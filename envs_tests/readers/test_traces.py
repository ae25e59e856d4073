import gzip
import io
import itertools

import duckdb
import numpy as np
import pandas as pd
import pyproj
import pytest

from coreset_gym.readers import delimited
from coreset_gym.readers.positions import own_coordinates
from coreset_gym.readers.traces import read_trace
from envs_tests.readers.tracks import samples, save, walkers

ROWS = walkers()
CSV = ROWS.to_csv(index=False)
BARE = {"index": False, "header": False}
ID_FIRST = ROWS[["id", "t", "x", "y"]]
SLOW = ROWS.assign(x=ROWS.id * 10.5 + ROWS.t / 100, y=0.5)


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


@pytest.mark.parametrize(
    ("rows", "doubt"),
    [
        (dated("%I:%M %p", "2026-03-13 13:00", "min"), None),
        (dated("%H:%M", "2026-03-13 23:55", "min"), "pass midnight"),
        (SLOW[["id", "t", "x", "y"]].to_numpy(), "looks like the id"),
        (ROWS.assign(t=46_095 + ROWS.t / 24), "a spreadsheet's date"),
        (ROWS.assign(t=46_095 + ROWS.t / 1000), None),
        (ROWS.assign(id=range(len(ROWS))), "nobody moves"),
        (ROWS.assign(id=["#REF!", *ROWS.id[1:].astype(str)]), "'#REF!'"),
    ],
)
def test_a_likely_misreading_is_doubted_aloud(rows, doubt):
    doubts = read_trace(rows).report.doubts
    assert [doubt in each for each in doubts] == [True] * bool(doubt)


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
    ],
)
def test_a_mark_that_may_be_for_thousands_is_refused(tmp_path, xs, y, delimiter):
    with pytest.raises(ValueError, match=r"in 'x' may mark decimals or thousands"):
        read_trace(two_columns(tmp_path, xs, y, delimiter))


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
    ("rows", "seconds"),
    [
        (SERIAL, 10),
        (SERIAL.assign(t=SERIAL.t % 1, date=46_095), 10),
        (ROWS.assign(t=46_095 + ROWS.t).rename(columns={"t": "date"}), 86_400),
    ],
)
def test_a_spreadsheets_dates_are_not_taken_for_seconds(rows, seconds):
    with pytest.raises(ValueError, match=r"spreadsheet's date.*time_format='days'"):
        read_trace(rows)
    np.testing.assert_array_equal(samples(rows, time_format="days")[:, 0], ROWS.t * seconds)
    assert read_trace(rows, time_format="s").time.min() == pytest.approx(46_095, abs=1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no rows"),
        ("t,id,x,y\n", "no rows"),
        ("Dear reader\n", "does not look like a table"),
        (CSV.encode("utf-16"), "not UTF-8"),
        ("t;x;y\n999;1;1\n1,000;2;2\n", "decimals or thousands"),
        (ROWS.assign(y="north").to_csv(), "33 of its 33 rows have no number in 'y'"),
        (ROWS.assign(y=np.nan).to_csv(), "no row can be used"),
        (ROWS.assign(id=7).to_csv(), "two places at one time"),
        (ROWS.assign(a=0, b=0).to_csv(**BARE), "6 columns and no header"),
        (ROWS.assign(note="a").to_csv().replace(",a", ',"a', 1), "quotation mark before 'a"),
        (ROWS.to_csv(header=False), "may number the rows"),
        (ROWS[["t", "id", "x", "y", "x"]].to_csv(), "column 3 or column 5"),
        (CSV.replace("x,y", "x (m),y (cm)"), "different units"),
        (ROWS.assign(lon=5e5, lat=4e6).to_csv(), "out of range"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, content, cause):
    with pytest.raises(ValueError, match=rf"trace\.csv.*{cause}"):
        read_trace(save(tmp_path, content))


def test_too_many_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "MAX_ROWS", 500)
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


def test_degrees_under_the_names_x_and_y_are_doubted():
    rows = ROWS.assign(x=116 + ROWS.x / 1000, y=40 + ROWS.y / 1000)
    assert "columns={lon='x', lat='y'}" in read_trace(rows).report.doubts[0]
    assert read_trace(rows, {"lon": "x", "lat": "y"}).projection is not None


def test_distances_in_the_harbour_match_the_geodesic(public_data):
    path = public_data / "traces/gps/NYHarbor_2020_06_30_first_hour.csv"
    ships = pd.read_csv(path).drop_duplicates(["MMSI", "BaseDateTime"])
    degrees = ships.sort_values(["MMSI", "BaseDateTime"])[["LON", "LAT"]].to_numpy()
    worst = distance_errors(read_trace(path).position, degrees).max()
    print(f"The largest relative error is {worst:.2g}.")
    assert worst < 0.005
