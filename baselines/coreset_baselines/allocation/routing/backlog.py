"""The work that is left at one moment, as a routing problem. Times count from that moment.

Nodes are numbered in this order: the next stop of each task, the drop-offs of tasks that are not
yet picked up, spare nodes for reloads, where each robot will be free, and each robot's home.
"""

from typing import NamedTuple

import numpy as np

from coreset_gym.allocation.state import NOBODY, NOTHING
from coreset_gym.compiler.jit import inlined
from coreset_gym.core.batch import Record, records
from coreset_gym.geometry.places import distance

_STOP_FIELDS = {
    "service": "f8",
    "earliest": "f8",  # service starts no sooner
    "due": "f8",
    "rate": "f8",  # the cost of each unit of time until service starts
    "penalty": "f8",  # the further cost of each unit past `due`
    "load": "f8",  # what it adds to the robot's load. With no drop-off, that stays until a reload
    "drop_off": "i4",  # of a pickup, the node of its drop-off
    "task": "i4",  # the node of its task's next stop
    "carrier": "i4",  # of a drop-off, the robot that has the order on board already
}
_ROBOT_FIELDS = {
    "ready": "f8",  # when it is free
    "pace": "f8",  # the time that a unit of distance takes it
    "capacity": "f8",
    "used": "f8",  # the part of its capacity that only a reload frees
}
_STOP, _ROBOT = records(0, **_STOP_FIELDS).dtype, records(0, **_ROBOT_FIELDS).dtype


class Backlog(NamedTuple):
    places: np.ndarray  # (nodes,) PLACE
    stops: np.ndarray  # (nodes,) records
    robots: np.ndarray  # (robots,) records
    table: np.ndarray  # path lengths on a map
    n_tasks: int
    n_stops: int  # the nodes that belong to tasks
    closed: bool  # whether the way home counts
    pooled: bool  # whether robots have a capacity. If not, a drop-off follows its pickup at once
    timed: bool  # whether it matters when each stop is reached, or only when each route ends
    per_makespan: float
    per_distance: float


class Solution(NamedTuple):
    robot: np.ndarray  # (stops,) int32, or NOBODY
    rank: np.ndarray  # (stops,) int32: each robot makes its stops from the lowest up
    reload: np.ndarray  # (stops,) bool: whether the robot reloads at home on its way there


def new_stops(n_nodes: int) -> np.ndarray:
    """Stops that take no time and cost nothing."""
    stops = np.zeros(n_nodes, _STOP)
    stops["drop_off"], stops["carrier"], stops["task"] = NOTHING, NOBODY, np.arange(n_nodes)
    return stops


def new_robots(n_robots: int) -> np.ndarray:
    return np.zeros(n_robots, _ROBOT)


def is_timed(stops: np.ndarray) -> bool:
    """Whether these stops need a backlog that is `timed`."""
    priced = (stops["rate"] > 0) | (stops["penalty"] > 0) | (stops["earliest"] > 0)
    return bool((priced | (stops["drop_off"] != NOTHING) | (stops["carrier"] != NOBODY)).any())


def new_solution(n_stops: int) -> Solution:
    """One in which no stop has a robot yet."""
    robot, rank = np.full(n_stops, NOBODY, np.int32), np.zeros(n_stops, np.int32)
    return Solution(robot, rank, np.zeros(n_stops, bool))


@inlined
def start_of(backlog: Backlog, robot: int) -> int:
    return len(backlog.places) - 2 * len(backlog.robots) + robot


@inlined
def home_of(backlog: Backlog, robot: int) -> int:
    return len(backlog.places) - len(backlog.robots) + robot


@inlined
def is_home(backlog: Backlog, node: int) -> bool:
    return node >= home_of(backlog, 0)


@inlined
def is_reload(backlog: Backlog, node: int) -> bool:
    return backlog.n_stops <= node < start_of(backlog, 0)


@inlined
def at(table: np.ndarray, index: int) -> Record:
    """One record. An unsigned index spares the test for a negative one."""
    return table[np.uint32(index)]


@inlined
def apart(backlog: Backlog, a: int, b: int) -> float:
    return distance(backlog.table, at(backlog.places, a), at(backlog.places, b))


@inlined
def way(backlog: Backlog, a: int, b: int) -> float:
    """The length of a leg. On open routes, the way home is free."""
    return 0.0 if is_home(backlog, b) and not backlog.closed else apart(backlog, a, b)


@inlined
def last_stop(backlog: Backlog, task: int) -> int:
    drop_off = at(backlog.stops, task).drop_off
    return np.int64(task if drop_off == NOTHING else drop_off)  # type: ignore[return-value]


@inlined
def duration(backlog: Backlog, task: int, pace: float) -> float:
    """From reaching a task until it is done, for a robot that neither waits nor turns aside."""
    last, time = last_stop(backlog, task), at(backlog.stops, task).service
    if last != task:
        time += apart(backlog, task, last) * pace + at(backlog.stops, last).service
    return time


@inlined
def assign(backlog: Backlog, solution: Solution, task: int, robot: int, turn: int) -> None:
    """Make a task a robot's next in turn, with any drop-off right after the pickup."""
    last = last_stop(backlog, task)
    solution.robot[last], solution.rank[last], solution.reload[last] = robot, 2 * turn + 1, False
    solution.robot[task], solution.rank[task], solution.reload[task] = robot, 2 * turn, False


@inlined
def charge(stop: Record, start: float) -> float:
    """What it costs to start a stop's service at this time."""
    return stop.rate * start + stop.penalty * max(start - stop.due, 0.0)
