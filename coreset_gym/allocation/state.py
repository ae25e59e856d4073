"""The state of a batch of worlds. Lengths and times are in the user's units.

`places` lists the episode's tasks in order of release, the robots' starts, and any drop-off points.
Tasks past `clock.n_released` and each robot's `fails_at` are the future, which no policy may read.
"""

from typing import NamedTuple

import numpy as np

from coreset_gym.allocation.source import Source
from coreset_gym.clustering.methods import Method
from coreset_gym.core.batch import Record, records
from coreset_gym.core.streams import new_streams
from coreset_gym.core.worlds import new_readings
from coreset_gym.maps.places import PLACE

NOBODY = NOTHING = -1
ARRIVALS = ("none", "frequent", "infrequent", "poisson")
AT_START, FREQUENT, INFREQUENT, TIMED = range(4)
SINGLETONS, EXTERNAL = -1, -2  # kinds of `Method`: no compressor, and a user's Python object
FREE, WAITING, BUSY, FAILED = range(4)

METRICS = (
    "cost",
    "total_distance",
    "max_distance",
    "balance_index",
    "makespan",
    "mean_wait",
    "p95_wait",
    "utilisation",
    "tasks_done",
)

_CLOCK = {
    "now": "f8",
    "waited": "f8",  # summed over tasks: until now, or until the robot on its way arrives
    "charged": "f8",  # the part of the cost that rewards have accounted for
    "chooser": "i8",
    "n_released": "i8",
    "n_open": "i8",  # released, and claimed by nobody
    "n_pending": "i8",  # released, and no robot is on its way there yet
    "n_done": "i8",
    "n_labels": "i8",  # cluster labels lie below this
    "n_failed": "i8",
    "given_up": "i8",  # the first of a failed robot's tasks that is not yet back in the pool
    "unclustered": "?",  # the open tasks must be clustered afresh before anyone sees them
}
_TASK = {
    "release": "f8",
    "reached": "f8",  # known from the moment that a robot sets off for it
    "finished": "f8",
    "service": "f8",  # the time spent there
    "exit": "i8",  # the place where it leaves its robot: itself, or its drop-off point
    "robot": "i8",  # who served it
    "turn": "i8",  # how many tasks were done before it
    "then": "i8",  # the next task that its robot has claimed
}
_ROBOT = {
    "departs": "f8",  # when it left `origin`, or will once it has served there
    "arrives": "f8",  # when it reaches, or reached, `target`
    "free_at": "f8",  # when it is, or was, done at `goal`
    "fails_at": "f8",
    "distance": "f8",  # up to `target`
    "way_home": "f8",  # from `target`; 0 on open routes
    "origin": "i8",  # the place that it left last
    "target": "i8",  # the place where it is, or is going
    "goal": "i8",  # where its last claimed task leaves it
    "job": "i8",  # the task in hand, while it is busy
    "status": "i8",
    "serving": "?",  # it has reached its job, and serves or delivers it
}
_GROUP = {  # the open tasks of one cluster, seen from one place
    "dx": "f8",  # the sums of their offsets
    "dy": "f8",
    "squares": "f8",
    "oldest": "f8",  # the earliest release
    "gap": "f8",  # the distance to `entry`
    "entry": "i4",  # the nearest of them
    "n_tasks": "i4",
}


class Weights(NamedTuple):
    makespan: float
    distance: float
    waiting: float


class Rules(NamedTuple):
    speed: float
    return_home: bool
    whole_cluster: bool  # commit
    greedy: bool  # new_tasks
    n_kept: int  # while there are fewer clusters than this, a new task founds one
    arrivals: int
    n_first: int  # tasks released at the start
    burst_on_clusters: bool
    failure_rate: float
    weights: Weights
    reward_scale: float


class Frame(NamedTuple):
    """Observations put this centre at 0, and count lengths in this unit."""

    x: float
    y: float
    unit: float


class State(NamedTuple):
    streams: np.ndarray
    readings: Record
    clock: Record
    places: np.ndarray  # (tasks + robots + drop-offs,) PLACE
    tasks: np.ndarray  # (tasks,) records
    robots: np.ndarray  # (robots,) records
    pool: np.ndarray  # (tasks + 1,) int32: the open tasks, then room to work in
    groups: np.ndarray  # (tasks,) records, rewritten for each view
    shown: np.ndarray  # (slots,) int64: the nearest task of each slot that the chooser sees
    mask: np.ndarray  # (slots + 1,) bool: the chooser's legal actions
    table: np.ndarray  # shared (sites, sites) path lengths; empty on the open plane
    source: Source
    method: Method
    rules: Rules
    frame: Frame


def new_arrays(
    n_worlds: int, n_tasks: int, n_robots: int, n_slots: int, n_drop_offs: int
) -> dict[str, np.ndarray]:
    """The fields of `State` that have a row per world."""

    def table(n_rows: int, fields: dict[str, str]) -> np.ndarray:
        return records(n_worlds * n_rows, **fields).reshape(n_worlds, n_rows)

    tasks = table(n_tasks, _TASK)
    tasks["exit"] = np.arange(n_tasks)
    counts = {"tasks_done": np.int64, "illegal_actions": np.int64}
    return {
        "streams": new_streams(n_worlds),
        "readings": new_readings(n_worlds, **(dict.fromkeys(METRICS, np.float64) | counts)),
        "clock": records(n_worlds, **_CLOCK),
        "places": np.zeros((n_worlds, n_tasks + n_robots + n_drop_offs), PLACE),
        "tasks": tasks,
        "robots": table(n_robots, _ROBOT),
        "pool": np.zeros((n_worlds, n_tasks + 1), np.int32),
        "groups": table(n_tasks, _GROUP),
        "shown": np.zeros((n_worlds, n_slots), np.int64),
        "mask": np.zeros((n_worlds, n_slots + 1), bool),
    }
