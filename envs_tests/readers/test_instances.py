import gymnasium as gym
import numpy as np
import pytest
import vrplib
from scipy.spatial.distance import pdist

from coreset_gym.readers.instances import is_instance, read_instance
from coreset_gym.readers.routing import read_routing

VRP = """NAME : three
COMMENT : made for a test, up to EOF
DIMENSION : 3
EDGE_WEIGHT_TYPE : EUC_2D
NODE_COORD_SECTION
1 0 0.5
2 3e1 4
3 -6 8
DEMAND_SECTION
1 1
2 0
3 1
DEPOT_SECTION
2
-1
EOF
"""
SOLOMON = """tiny

VEHICLE
NUMBER     CAPACITY
  2         20

CUSTOMER
CUST NO.  XCOORD.   YCOORD.    DEMAND   READY TIME  DUE DATE   SERVICE   TIME

    0      0      0.5     0     0    100     0
    1      30     4       1     0    100    10
    2      -6     8       1     0    100    10
"""
LI_AND_LIM = "2\t20\t1\n0 0 0.5 0 0 100 0 0 0\n1 30 4 -5 9 90 10 2 0\n2 -6 8 5 1 50 10 0 1\n"
POINTS = [[0, 0.5], [30, 4], [-6, 8]]


def read(tmp_path, text):
    (tmp_path / "case.vrp").write_bytes(text.encode())
    return read_instance(tmp_path / "case.vrp")


@pytest.mark.parametrize(
    "text",
    [
        VRP,
        VRP.lower(),
        "\ufeff" + VRP.replace("\n", "\t\r\n\r\n").replace(" ", "\t"),
        VRP.replace("1 0 0.5\n2 3e1 4", "2 3e1 4\n1 0 0.5\n2 30 4"),
        "A title\n" + VRP.removesuffix("EOF\n"),
    ],
)
def test_vrplib_as_people_save_it(tmp_path, text):
    points, depots, _ = read(tmp_path, text)
    assert (points.tolist(), depots.tolist()) == (POINTS, [1])


def test_solomon_keeps_its_decimals(tmp_path):
    points, depots, _ = read(tmp_path, SOLOMON)
    assert (points.tolist(), depots.tolist()) == (POINTS, [0])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no coordinates"),
        ("DIMENSION: 2\nEDGE_WEIGHT_SECTION\n5\nEOF", "no coordinates"),
        (VRP.replace("NODE_COORD", "DISPLAY_DATA"), "only for drawing"),
        ("EDGE_WEIGHT_TYPE: GEO\nNODE_COORD_SECTION\n1 50 10\n2 -30 150", "over 2% wrong"),
        (VRP.replace("3 -6 8\n", ""), "2 nodes.*DIMENSION says 3"),
        (VRP.replace("0.5", "0,5"), "line 6.*point"),
        (VRP.replace("0.5", "nan"), "line 6.*finite"),
        (VRP.replace("0.5", "0.5 7"), "line 6 has 4 values"),
        (VRP.replace("3 -6", "2 -6"), "second position"),
        (VRP.replace("2\n-1", "9\n-1"), "depot 9"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, text, cause):
    with pytest.raises(ValueError, match=f"case.vrp.*{cause}"):
        read(tmp_path, text)


def routing(tmp_path, text):
    (tmp_path / "case.txt").write_text(text)
    assert is_instance(tmp_path / "case.txt")
    return read_routing(tmp_path / "case.txt")


def test_constraints_are_read_with_their_nodes(tmp_path):
    paired = routing(tmp_path, LI_AND_LIM)
    assert (paired.points.tolist(), paired.n_vehicles, paired.capacity) == (POINTS, 2, 20)
    assert (paired.demand.tolist(), paired.delivery.tolist()) == ([0, -5, 5], [-1, -1, 1])
    assert (paired.earliest.tolist(), paired.due.tolist()) == ([0, 9, 1], [100, 90, 50])
    assert routing(tmp_path, SOLOMON).service.tolist() == [0, 10, 10]
    plain = routing(tmp_path, "CAPACITY: 3\nSERVICE_TIME: 7\n" + VRP)
    assert (plain.capacity, plain.demand.tolist(), plain.service.tolist()) == (
        3,
        [1, 0, 1],
        [7, 0, 7],
    )
    assert read(tmp_path, VRP).constraints == ("demands",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LI_AND_LIM.replace("9 90", "99 90"), "node 1 has a window that ends before"),
        (LI_AND_LIM.replace("\t20", "\t4"), "node 2 has a demand above the capacity"),
        (LI_AND_LIM.replace("0 1\n", "0 7\n"), "node 2 has a delivery that does not"),
        ("DISTANCE: 50\n" + VRP, "DISTANCE, which Routing cannot honour"),
    ],
)
def test_a_constraint_is_honoured_or_refused(tmp_path, text, cause):
    with pytest.raises(ValueError, match=cause):
        routing(tmp_path, text)


def test_geo_is_degrees_and_minutes_turned_into_kilometres(tmp_path):
    text = "EDGE_WEIGHT_TYPE: GEO\nNODE_COORD_SECTION\n1 59.30 10\n2 60.30 10\n3 59.30 11"
    south, north, east = points = read(tmp_path, text).points
    degree = 6378.388 * np.pi / 180
    np.testing.assert_allclose(pdist(points)[:2], [degree, degree * np.cos(np.radians(59.5))], 1e-3)
    assert north[1] > south[1]
    assert east[0] > south[0]


def test_public_files_agree_with_the_vrplib_package(public_data):
    files = [*public_data.glob("cvrp/[AX]*.vrp"), *public_data.glob("tsplib/*.tsp")]
    for file in [*files, public_data / "cvrp/C101.txt"]:
        kind = "solomon" if file.suffix == ".txt" else "vrplib"
        theirs = vrplib.read_instance(file, kind, compute_edge_weights=False)
        np.testing.assert_array_equal(read_instance(file).points, theirs["node_coord"])
        if "demand" in theirs:
            np.testing.assert_array_equal(read_routing(file).demand, theirs["demand"])
    with pytest.raises(ValueError, match=r"E-n13-k4\.vrp.*no coordinates"):
        read_instance(public_data / "cvrp/E-n13-k4.vrp")


@pytest.mark.parametrize("text", ["x,y\n1.5,2\n3,4\n", "x;y\n1,5;2\n3;4\n", "y x\n2 1.5\n4 3\n"])
def test_a_table_of_two_columns_is_an_instance(tmp_path, text):
    (tmp_path / "tasks.csv").write_text(text)
    env = gym.make("CoresetGym/Tasks-v0", instance=tmp_path / "tasks.csv").unwrapped
    env.reset(seed=0)
    assert env.tasks.tolist() == [[1.5, 2], [3, 4]]
