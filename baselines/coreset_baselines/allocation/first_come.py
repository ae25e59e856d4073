"""The dispatch rule that most fleets begin with."""

import numpy as np

from coreset_baselines.allocation.planned import Planned
from coreset_baselines.allocation.routing.backlog import (
    Backlog,
    Solution,
    apart,
    assign,
    home_of,
    last_stop,
    start_of,
)
from coreset_gym.allocation.state import NOBODY, NOTHING, fits
from coreset_gym.compiler.interrupts import allow_interrupt
from coreset_gym.compiler.jit import inlined, kernel
from coreset_gym.core.batch import Record, records


class FirstCome(Planned):
    """The oldest task goes to the robot that can be there soonest, one order at a time."""

    patches = False

    def solve(self, backlog: Backlog, solution: Solution, n_new: int, stream: np.ndarray) -> int:
        ends = records(len(backlog.robots), node="i8", time="f8", used="f8")
        ends["node"] = start_of(backlog, 0) + np.arange(len(ends))
        ends["time"], ends["used"] = backlog.robots["ready"], backlog.robots["used"]
        on_board_first = np.argsort(
            backlog.stops["carrier"][: backlog.n_tasks] == NOBODY, stable=True
        )
        _deal(backlog, on_board_first, ends, solution)
        return 0


@kernel
def _deal(backlog: Backlog, tasks: np.ndarray, ends: np.ndarray, solution: Solution) -> None:
    """`ends` says where and when each robot's route ends so far, and what room it has used."""
    for turn, task in enumerate(tasks):
        allow_interrupt()
        stop, best, soonest = backlog.stops[task], NOBODY, np.inf
        for robot in range(len(ends)):
            able = stop.carrier in (NOBODY, robot) and fits(
                stop.load, backlog.robots[robot].capacity
            )
            arrives = _arrival(backlog, ends[robot], robot, task) if able else np.inf
            if arrives < soonest:
                best, soonest = robot, arrives
        end, last = ends[best], last_stop(backlog, task)
        assign(backlog, solution, task, best, turn)
        if _must_reload(backlog, end, best, task):
            solution.reload[task], end.used = True, 0.0
        end.node, end.time = last, max(soonest, stop.earliest) + stop.service
        if stop.drop_off == NOTHING:
            end.used += max(stop.load, 0.0)
        else:
            arrives = end.time + apart(backlog, task, last) * backlog.robots[best].pace
            end.time = max(arrives, backlog.stops[last].earliest) + backlog.stops[last].service


@inlined
def _must_reload(backlog: Backlog, end: Record, robot: int, task: int) -> bool:
    return not fits(end.used + backlog.stops[task].load, backlog.robots[robot].capacity)


@inlined
def _arrival(backlog: Backlog, end: Record, robot: int, task: int) -> float:
    length, home = apart(backlog, end.node, task), home_of(backlog, robot)
    if _must_reload(backlog, end, robot, task):
        length = apart(backlog, end.node, home) + apart(backlog, home, task)
    return end.time + length * backlog.robots[robot].pace
