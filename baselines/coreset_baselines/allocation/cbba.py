"""The consensus-based bundle algorithm of Choi, Brunet and How (2009), with everyone in earshot.

A task is worth less the later it is reached. Robots fill their bundles on their own, and then
compare bids. One that is outbid gives up that task, and all that it added afterwards.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from coreset_baselines.allocation.planned import Planned, refuse_capacity
from coreset_baselines.allocation.routing.backlog import (
    Backlog,
    Solution,
    apart,
    assign,
    duration,
    last_stop,
    start_of,
)
from coreset_gym.allocation.state import NOBODY
from coreset_gym.compiler.interrupts import allow_interrupt
from coreset_gym.compiler.jit import inlined, kernel, scratch
from coreset_gym.core.settings import Settings


class Bundles(NamedTuple):
    size: np.ndarray  # (robots,)
    tasks: np.ndarray  # (robots, most) in the order added
    bids: np.ndarray  # (robots, most)
    path: np.ndarray  # (robots, most) the same tasks in the order of visits
    price: np.ndarray  # (tasks,) the winning bids, as all robots know them


class Cbba(Planned):
    """Robots bid on bundles of tasks with no auctioneer, until they agree."""

    talks = True
    patches = False  # bundles are short, so selling them afresh is quick

    class Options(Settings):
        bundle_size: int = Field(16, ge=1, le=1_000, description="the most tasks a robot holds")
        horizon: float = Field(
            1.0,
            ge=0.05,
            le=1e6,
            description="a task's worth falls by e while a robot crosses the arena this many times",
        )

    def __init__(self, problem: Any, n_worlds: int, options: Any, seed: int) -> None:
        super().__init__(problem, n_worlds, options, seed)
        refuse_capacity(problem, "cbba")
        crossing = (np.ptp(problem.travel.corners, axis=0).max() or 2.0) / problem.fleet[
            "speed"
        ].max()
        self._decay = 1 / (options.horizon * crossing)

    def solve(self, backlog: Backlog, solution: Solution, n_new: int, stream: np.ndarray) -> int:
        n_robots = len(backlog.robots)
        shape = (n_robots, min(self.options.bundle_size, backlog.n_tasks))
        tasks, path = np.empty((2, *shape), np.int64)
        price = np.zeros(backlog.n_tasks)
        bundles = Bundles(np.zeros(n_robots, np.int64), tasks, np.empty(shape), path, price)
        solution.robot[:] = NOBODY
        # In each round, every robot sends its bids to every other.
        return _negotiate(backlog, bundles, solution, self._decay) * n_robots * (n_robots - 1)


@kernel
def _negotiate(backlog: Backlog, bundles: Bundles, solution: Solution, decay: float) -> int:
    """Count the rounds up to one in which nobody bids, which tells the robots that they agree."""
    n_rounds, bidding = 0, True
    while bidding:
        n_rounds, bidding = n_rounds + 1, False
        for robot in range(len(backlog.robots)):
            allow_interrupt()
            while _extend(backlog, bundles, solution.robot, robot, decay):
                bidding = True
        _post_bids(bundles, solution.robot)
        for robot in range(len(backlog.robots)):
            _give_up_lost(bundles, solution.robot, robot)
        _post_bids(bundles, solution.robot)
    for robot in range(len(backlog.robots)):
        for rank in range(bundles.size[robot]):
            assign(backlog, solution, bundles.path[robot, rank], robot, rank)
    return n_rounds


@kernel
def _extend(
    backlog: Backlog, bundles: Bundles, winners: np.ndarray, robot: int, decay: float
) -> bool:
    """Add the task that gains most, among those on which the robot can win."""
    size, path = bundles.size[robot], bundles.path[robot]
    if size == len(path):
        return False
    worth = scratch((2, size + 1), np.float64)
    _value_path(backlog, robot, path[:size], decay, worth)
    # Agreement is certain only if bids never rise along a bundle, so they are capped.
    cap = bundles.bids[robot, size - 1] if size else np.inf
    best, place, most = -1, 0, 0.0
    for task in range(backlog.n_tasks):
        price, winner = bundles.price[task], winners[task]
        direct = backlog.robots[robot].ready + _leg(backlog, robot, start_of(backlog, robot), task)
        if cap < price or _worth(direct, decay) < max(price, most) or _holds(path[:size], task):
            continue
        gain, index = _best_insertion(backlog, robot, path[:size], task, decay, worth)
        bid = min(gain, cap)
        if gain > most and (bid > price or (bid == price and robot < winner)):
            best, place, most = task, index, gain
    if best < 0:
        return False
    for index in range(size, place, -1):
        path[index] = path[index - 1]
    path[place] = bundles.tasks[robot, size] = best
    bundles.bids[robot, size], bundles.size[robot] = min(most, cap), size + 1
    return True


@inlined
def _leg(backlog: Backlog, robot: int, node: int, task: int) -> float:
    """The time from reaching a node to reaching a task."""
    pace = backlog.robots[robot].pace
    return duration(backlog, node, pace) + apart(backlog, last_stop(backlog, node), task) * pace


@inlined
def _worth(time: float, decay: float) -> float:
    return math.exp(-min(time * decay, 700.0))  # never 0, so that every task finds a bidder


@inlined
def _holds(tasks: np.ndarray, task: int) -> bool:
    found = False
    for each in tasks:
        found |= each == task
    return found


@kernel
def _value_path(
    backlog: Backlog, robot: int, path: np.ndarray, decay: float, worth: np.ndarray
) -> None:
    """For each gap in a path: when the robot enters it, and the worth of all tasks after it."""
    node, worth[0, 0], worth[1, len(path)] = (
        start_of(backlog, robot),
        backlog.robots[robot].ready,
        0.0,
    )
    for i in range(len(path)):
        worth[0, i + 1], node = worth[0, i] + _leg(backlog, robot, node, path[i]), path[i]
    for i in range(len(path) - 1, -1, -1):
        worth[1, i] = worth[1, i + 1] + _worth(worth[0, i + 1], decay)


@kernel
def _best_insertion(
    backlog: Backlog, robot: int, path: np.ndarray, task: int, decay: float, worth: np.ndarray
) -> tuple[float, int]:
    most, best = 0.0, 0
    for i in range(len(path) + 1):
        reached = worth[0, i] + _leg(
            backlog, robot, path[i - 1] if i else start_of(backlog, robot), task
        )
        gain = _worth(reached, decay)
        if i < len(path):
            delay = reached + _leg(backlog, robot, task, path[i]) - worth[0, i + 1]
            gain -= worth[1, i] * (1 - _worth(delay, decay))
        if gain > most:
            most, best = gain, i
    return most, best


@kernel
def _post_bids(bundles: Bundles, winners: np.ndarray) -> None:
    """The highest bid on each task wins. On a tie, the lowest-numbered robot does."""
    for task in range(len(bundles.price)):
        bundles.price[task], winners[task] = 0.0, NOBODY
    for robot in range(len(bundles.size)):
        for i in range(bundles.size[robot]):
            task = bundles.tasks[robot, i]
            if bundles.bids[robot, i] > bundles.price[task]:
                bundles.price[task], winners[task] = bundles.bids[robot, i], robot


@kernel
def _give_up_lost(bundles: Bundles, winners: np.ndarray, robot: int) -> None:
    tasks, path, kept = bundles.tasks[robot], bundles.path[robot], 0
    while kept < bundles.size[robot] and winners[tasks[kept]] == robot:
        kept += 1
    count = 0
    for task in path[: bundles.size[robot]]:
        if _holds(tasks[:kept], task):
            path[count], count = task, count + 1
    bundles.size[robot] = kept
