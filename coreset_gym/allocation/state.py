"""The state of a batch of worlds. Lengths and times are in the user's units.

`places` lists the tasks in order of release, then each robot's home, then a drop-off for each task
if any has one, and last, where robots are repaired, a place for each to stop at.
Tasks past `clock.n_released` and each robot's `fails_at` are the future, which no policy may read.
"""

from typing import Any, NamedTuple

import numpy as np

from coreset_gym.allocation.layout import Blocks, LogisticsBlocks
from coreset_gym.allocation.source import Source
from coreset_gym.clustering.methods import Method
from coreset_gym.compiler.jit import inlined
from coreset_gym.core.batch import Record

NOBODY = NOTHING = -1
ARRIVALS = ("none", "frequent", "infrequent", "poisson")
AT_START, FREQUENT, INFREQUENT, TIMED = range(4)
SINGLETONS, EXTERNAL = -1, -2  # kinds of `Method`: no compressor, and a user's Python object
FREE, WAITING, BUSY, FAILED = range(4)  # a robot's status
APPROACHING, SERVING, UNLOADING, RELOADING, PARKING = range(5)  # the stage of a busy robot

FLEET = np.dtype((np.record, [("speed", "f8"), ("capacity", "f8"), ("free_at", "f8")]))
TERMS = {  # what a task may have beside its release and service, with the default of each
    "load": 1.0,
    "priority": 1.0,
    "earliest": -np.inf,  # this and `due` bound the start of the service at its first stop
    "due": np.inf,
    "drop_service": 0.0,
    "drop_earliest": -np.inf,
    "drop_due": np.inf,
}
_TERMS = np.dtype((np.record, [(name, "f8") for name in TERMS]))


class Rules(NamedTuple):
    speed: float  # of the fastest robot
    return_home: bool
    whole_cluster: bool  # commit
    greedy: bool  # new_tasks
    wake_on_news: bool
    n_kept: int  # while there are fewer clusters than this, a new task founds one
    arrivals: int
    n_first: int  # tasks released at the start
    burst_on_clusters: bool
    failure_rate: float
    makespan_weight: float
    distance_weight: float
    waiting_weight: float
    reward_scale: float


class Viewport(NamedTuple):
    """Observations put this centre at 0, and count lengths in this unit."""

    x: float
    y: float
    unit: float


class Actions(NamedTuple):
    """The numbers of the actions that follow the slots."""

    parking: int  # the first spot's
    reload: int  # NOTHING where robots never reload
    wait: int  # the last of all


class Logistics(NamedTuple):
    """Loads, windows, mixed speeds, parking, noise and repairs.

    A state that has none of them holds None in its place. Kernels that serve them take it as an
    argument and begin with `if logistics is None`, which Numba settles while it compiles.
    """

    spots: np.ndarray  # (n_parking,) records
    errands: np.ndarray  # records of the trips to reload or park, in order of arrival
    prices: Any  # the objective's part over stops, without waiting, which the clock adds up
    is_priced: bool  # whether that part has any weight
    separate_stops: bool  # there is a capacity, so a drop-off is a choice of its own
    largest_capacity: float
    travel_noise: float
    repair_time: float  # infinite where robots fail for good
    home_due: float
    beyond: float  # longer than any way
    actions: Actions
    blocks: LogisticsBlocks


class State(NamedTuple):
    streams: np.ndarray
    readings: Record
    clock: Record
    places: np.ndarray  # PLACE
    tasks: np.ndarray  # (tasks,) records
    robots: np.ndarray  # (robots,) records
    pool: np.ndarray  # (tasks + 1,) int32: the open tasks, then room to work in
    groups: np.ndarray  # records, rewritten for each view
    shown: np.ndarray  # (slots,) int64: the task that the chooser would get from each slot
    mask: np.ndarray  # (actions,) bool: the chooser's legal actions
    table: np.ndarray  # shared (sites, sites) path lengths; empty on the open plane
    fleet: np.ndarray  # shared (robots,) FLEET
    source: Source
    method: Method
    rules: Rules
    viewport: Viewport
    blocks: Blocks
    logistics: Logistics | None


@inlined
def fits(load: float, capacity: float) -> bool:
    """With room for rounding, so that 0.1 and 0.2 fill 0.3."""
    return load <= capacity * (1 + 1e-9)


@inlined
def home_of(world: State, index: int) -> int:
    return len(world.tasks) + index


def terms_of(world: State) -> np.ndarray:
    """Records with the `TERMS` of each task of one world."""
    if world.logistics is None:
        return np.array([tuple(TERMS.values())], _TERMS).repeat(len(world.tasks))
    return world.tasks[list(TERMS)].astype(_TERMS)


def parking_of(world: State) -> np.ndarray:
    """The place of each parking spot of one world, or NOTHING for one that is unused."""
    return np.arange(0) if world.logistics is None else world.logistics.spots["place"].copy()
