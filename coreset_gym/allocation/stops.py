"""Each robot's stops in order: as arrays, as the rows that `export` writes, and as a solution."""

from typing import Any

import numpy as np

from coreset_gym.allocation.legs import speed_to
from coreset_gym.allocation.problem import AllocationProblem
from coreset_gym.allocation.state import (
    BUSY,
    FAILED,
    NOBODY,
    NOTHING,
    PARKING,
    RELOADING,
    State,
    home_of,
    terms_of,
)
from coreset_gym.geometry.places import positions

Row = dict[str, Any]
KINDS = ("start", "task", "drop_off", "reload", "park", "home")
START, TASK, DROP_OFF, RELOAD, PARK, HOME = range(6)
STOP = np.dtype(
    [(name, "i8") for name in ("robot", "turn", "kind", "task", "place")]
    + [(name, "f8") for name in ("arrived", "time", "left")]  # `time` is when the service starts
)


def list_stops(world: State) -> np.ndarray:
    """STOP records of one world, by robot and then in order. Legs under way are among them."""
    index = np.arange(len(world.robots))
    free_at = world.fleet["free_at"]
    starts = _stops(index, -1, START, NOTHING, len(world.tasks) + index, free_at, free_at, free_at)
    stops = np.concatenate([starts, *_at_tasks(world), *_on_errands(world)])
    if world.rules.return_home and world.readings["terminated"]:
        moved = np.unique(stops["robot"][stops["kind"] != START])
        stops = np.concatenate([stops, *(_home(world, robot) for robot in moved.tolist())])
    return stops[np.lexsort([stops["turn"], stops["robot"]])]


def _stops(*fields: Any) -> np.ndarray:
    columns = np.broadcast_arrays(*map(np.atleast_1d, fields))
    return np.rec.fromarrays(columns, STOP).view(STOP, np.ndarray)


def _at_tasks(world: State) -> list[np.ndarray]:
    tasks, robots = world.tasks[: world.clock.n_released], world.robots
    owners = np.where(tasks["robot"] == NOBODY, tasks["carrier"], tasks["robot"])
    busy = np.flatnonzero((robots["status"] == BUSY) & (robots["job"] != NOTHING))
    owners[robots["job"][busy]] = busy
    numbers = np.flatnonzero((owners != NOBODY) & (tasks["turn"] != NOTHING))
    own, owners = tasks[numbers], owners[numbers]
    if world.logistics is None:
        early, dropped = own["reached"], own["finished"]
        at_drop_off = own["turn"], DROP_OFF, numbers, own["exit"], dropped, dropped, dropped
        has_set_off = own["robot"] != NOBODY
    else:
        early, dropped = own["arrived"], own["dropped"]
        times = own["drop_arrived"], dropped, dropped + own["drop_service"]
        at_drop_off = own["drop_turn"], DROP_OFF, numbers, own["exit"], *times
        has_set_off = own["drop_turn"] != NOTHING
    times = early, own["reached"], own["reached"] + own["service"]
    return [
        _stops(owners, own["turn"], TASK, numbers, numbers, *times),
        _stops(owners, *at_drop_off)[has_set_off & (own["exit"] != numbers)],
    ]


def _on_errands(world: State) -> list[np.ndarray]:
    if world.logistics is None:
        return []

    def errands(robot: Any, turn: Any, stage: Any, place: Any, time: Any) -> np.ndarray:
        kind = np.where(stage == RELOADING, RELOAD, PARK)
        return _stops(robot, turn, kind, NOTHING, place, time, time, time)

    done, robots = world.logistics.errands[: world.clock.n_errands], world.robots
    index = np.flatnonzero(
        (robots["status"] == BUSY) & np.isin(robots["stage"], (RELOADING, PARKING))
    )
    return [
        errands(*(done[name] for name in ("robot", "turn", "stage", "place", "arrived"))),
        errands(
            index, *(robots[index][name] for name in ("errand_turn", "stage", "target", "arrives"))
        ),
    ]


def _home(world: State, index: int) -> np.ndarray:
    robot, home = world.robots[index], home_of(world, index)
    with np.errstate(over="ignore"):  # the noise's hash wraps around
        time = robot.arrives + robot.way_home / speed_to(world, world.logistics, index, home)
    stop = _stops(index, world.clock.n_turns, HOME, NOTHING, home, time, time, time)
    return stop[: int(robot.status != FAILED)]


def stop_rows(problem: AllocationProblem, world: State) -> list[Row]:
    """The stops in the user's coordinates and times, each tied to its row of the user's file."""
    stops, epoch = list_stops(world), float(world.clock.epoch)
    firsts = np.searchsorted(stops["robot"], stops["robot"])
    times = {name: stops[name] + epoch for name in ("time", "arrived", "left")}
    tasks = stops["task"]
    columns: dict[str, Any] = {
        "robot": stops["robot"],
        "stop": np.arange(len(stops)) - firsts,
        "kind": np.array(KINDS)[stops["kind"]],
        "task": _of_tasks(np.arange(len(world.tasks)), tasks),
        "time": times.pop("time"),
        "released": _of_tasks(world.tasks["release"] + epoch, tasks),
        **problem.coordinates(positions(world.places[stops["place"]])),
        **_as_listed(problem, world, stops),
    }
    if world.logistics is not None:
        columns |= times | _terms(problem, world, stops)
    clock = problem.listing.clock
    if clock is not None and clock != type(clock)():
        columns["timestamp"] = [clock.tell(time) for time in columns["time"].tolist()]
    lists = [each.tolist() if isinstance(each, np.ndarray) else each for each in columns.values()]
    return [dict(zip(columns, values, strict=True)) for values in zip(*lists, strict=True)]


def _of_tasks(values: np.ndarray, tasks: np.ndarray) -> np.ndarray:
    """The value of each stop's task, and None at a stop that has none."""
    return np.array([*values.tolist(), None], object)[tasks]


def _as_listed(problem: AllocationProblem, world: State, stops: np.ndarray) -> dict[str, Any]:
    listing, listed = problem.listing, np.append(world.tasks["listed"], NOTHING)[stops["task"]]
    columns = {key: _of_tasks(each, listed) for key, each in listing.names.items()}
    if listing.drop_rows is not None:
        is_drop_off = stops["kind"] == DROP_OFF
        columns["row"][is_drop_off] = listing.drop_rows[listed[is_drop_off]].tolist()
    return columns


def _terms(problem: AllocationProblem, world: State, stops: np.ndarray) -> dict[str, Any]:
    """Each stop's window, and its task's load and priority, where the problem has them."""
    terms, tasks, nothing = terms_of(world), stops["task"], np.array(None)
    columns: dict[str, Any] = {}
    for name in ("earliest", "due"):
        if problem.columns & {name, f"drop_{name}"}:
            first, last = (np.append(terms[key], np.inf)[tasks] for key in (name, f"drop_{name}"))
            times = np.where(stops["kind"] == DROP_OFF, last, first)
            if name == "due":
                times[stops["kind"] == HOME] = problem.home_due
            columns[name] = np.where(np.isfinite(times), times + world.clock.epoch, nothing)
    if problem.separate_stops or "load" in problem.columns:
        columns["load"] = _of_tasks(terms["load"], tasks)
    if "priority" in problem.columns:
        columns["priority"] = _of_tasks(terms["priority"], tasks)
    return columns
