"""What all objectives share."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel, part, scratch
from coreset_gym.core.batch import Record, aligned
from coreset_gym.geometry.distances import Axes, copy_rows
from coreset_gym.geometry.nearest import find_nearest


class Demand(NamedTuple):
    """The points to serve, in the problem's frame: all clients, or the slots for them."""

    axes: Axes
    points: np.ndarray  # (axes, points) float32
    present: np.ndarray  # (points,) bool
    weight: np.ndarray  # (points,) bool or int32, 0 for an absent point
    clients_per_weight: float
    scale: float  # the user's length of one unit
    room: int | None  # for `geometry.nearest`


class Nearest(NamedTuple):
    """Each point's nearest robot, and the square of its distance."""

    owners: np.ndarray  # (points,) int32
    squares: np.ndarray  # (points,) float32

    @staticmethod
    def new(n_worlds: int, n_points: int) -> Nearest:
        shape = n_worlds, n_points
        return Nearest(aligned(shape, np.int32), aligned(shape, np.float32))


@inlined
def measure(nearest: Nearest, demand: Demand, robots: np.ndarray, seconds: Any) -> None:
    """Fill `nearest` and, unless it is None, the squares to the second nearest robots."""
    find_nearest(
        demand.axes,
        demand.points,
        demand.present,
        robots,
        demand.room,
        nearest.owners,
        nearest.squares,
        seconds,
    )


@inlined
def total_weight(demand: Demand) -> int:
    total = np.int32(0)
    for i in range(len(demand.weight)):
        total = np.int32(total + demand.weight[i])
    return int(total)


@inlined
def running_mean(mean: float, value: float, steps: int) -> float:
    """A mean over an episode's steps, with the latest one. It is 0 at the start."""
    return mean + (value - mean) / steps if steps else 0.0


@kernel
def _report_nothing(self: Any, demand: Demand, readings: Record) -> None:
    pass


@kernel
def leave_each_out(
    self: Any, demand: Demand, nodes: np.ndarray, n_robots: int, costs: np.ndarray
) -> None:
    """Set the cost without each of two or more robots."""
    others = scratch((len(nodes) - 1, len(demand.axes)), np.float64)
    copy_rows(demand.axes, nodes[1:], others)
    for robot in range(n_robots):
        costs[robot] = self.cost(demand, others, n_robots - 1)
        if robot + 1 < n_robots:
            copy_rows(demand.axes, nodes[robot : robot + 1], others[robot:])


@kernel
def _costs_without(
    self: Any, demand: Demand, nodes: np.ndarray, n_robots: int, spare: Any, costs: np.ndarray
) -> None:
    leave_each_out(self, demand, nodes, n_robots, costs)


_DEFAULTS = {
    "reward_scale": staticmethod(lambda problem: problem.diagonal),
    "vacant_cost": staticmethod(lambda problem: problem.reward_scale),
    "metrics": (),
    "is_smooth": False,
    "report": _report_nothing,
    "costs_without": _costs_without,
}


def objective[Class: type](cls: Class) -> Class:
    """Make a NamedTuple an objective, with defaults for all but `new` and `cost`."""
    return part(cls, _DEFAULTS)


def smooth[Class: type](cls: Class) -> Class:
    """Say that an objective has no plateaus, across which planners would need a guide."""
    cls.is_smooth = True  # type: ignore[attr-defined]
    return cls


def reporting[Class: type](*metrics: str) -> Callable[[Class], Class]:
    """Name the further readings that an objective's `report` keeps."""

    def mark(cls: Class) -> Class:
        cls.metrics = metrics  # type: ignore[attr-defined]
        return cls

    return mark


class Spare(NamedTuple):
    """Room for `costs_without`, which one world at a time uses."""

    nearest: Nearest
    seconds: np.ndarray  # (points,) float32
