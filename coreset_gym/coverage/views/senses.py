"""The clients within a robot's `sensing_range`, and a coreset of them."""

import math
from typing import Any, NamedTuple

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel, scratch, stage
from coreset_gym.core.batch import aligned
from coreset_gym.core.flags import list_flags
from coreset_gym.coresets.state import Clients
from coreset_gym.geometry.distances import BLOCK, Axes
from coreset_gym.geometry.farthest import farthest_first
from coreset_gym.geometry.grid import Grid, fill_grid, find_within
from coreset_gym.geometry.reach import EVERYWHERE

_TURN = 64  # points in one turn of the widest vectorised loop
_FEW = 24  # robots, for whom looking at every client beats sorting them into a grid


class Senses(NamedTuple):
    """Room for one robot at a time. Nothing in it lasts from step to step."""

    reach: float
    grid: Grid | None  # of the clients, for a large team
    seats: np.ndarray  # (points,) int32
    points: np.ndarray  # (axes, points) float32
    owners: np.ndarray  # (points,) int32, the place in `chosen` of each one's representative
    squares: np.ndarray  # (points,) float32
    chosen: np.ndarray  # (size,) int32, the points of the coreset
    weights: np.ndarray  # (size,), the clients that each stands for

    @staticmethod
    def new(problem: Any, n_worlds: int, n_seats: int, size: int, n_heard: int = 0) -> Senses:
        """For a coreset of `size` among the clients, and so many further points."""
        reach = min((problem.config.sensing_range or np.inf) / problem.frame.scale, EVERYWHERE)
        shape = n_worlds, (n_seats + n_heard) // _TURN * _TURN + 2 * _TURN
        return Senses(
            reach=reach,
            grid=_new_grid(n_worlds, n_seats, reach) if problem.n_robots > _FEW else None,
            seats=aligned(shape, np.int32),
            points=aligned((n_worlds, len(problem.axes), shape[1]), np.float32),
            owners=aligned(shape, np.int32),
            squares=aligned(shape, np.float32),
            chosen=np.zeros((n_worlds, size), np.int32),
            weights=np.zeros((n_worlds, size)),
        )


def _new_grid(n_worlds: int, n_seats: int, reach: float) -> Grid:
    """Its cells are fixed, so that far clients have no say in the order of near ones."""
    side = math.ceil(min(4 / reach, math.sqrt(n_seats)))
    first, order = (np.zeros((n_worlds, size), np.int32) for size in (side**2 + 1, n_seats))
    return Grid((-1.0, -1.0), side / 2, (side, side), first, order)


@inlined
def locate_clients(grid: Grid | None, clients: Clients) -> None:
    """Once the clients have moved, this comes before any robot's `sense`."""
    if grid is not None:
        fill_grid(grid, clients.position, clients.present)


@kernel
def sense(senses: Senses, clients: Clients, place: np.ndarray) -> int:
    """List the seats and points of the clients in reach of a place. Returns their number."""
    count = _find(senses.grid, clients, place, senses.reach, senses.seats)
    _gather(clients.axes, clients.position, senses.seats[:count], senses.points)
    return count


@inlined
def _find(
    grid: Grid | None, clients: Clients, place: np.ndarray, reach: float, seats: np.ndarray
) -> int:
    if grid is None:
        return _scan(clients, place, reach, seats)
    return find_within(clients.axes, grid, clients.position, place, reach, seats)


@stage
def _scan(clients: Clients, place: np.ndarray, reach: float, seats: np.ndarray) -> int:
    flags, count = scratch(BLOCK, np.uint8), 0
    for start in range(0, len(clients.present), BLOCK):
        size = min(BLOCK, len(clients.present) - start)
        for i in range(size):
            seat, square = np.uintp(start + i), 0.0
            for axis in range(len(clients.axes)):
                offset = np.float64(clients.position[axis, seat]) - place[axis]
                square += offset * offset
            flags[i] = clients.present[seat] & (square <= reach * reach)
        count = list_flags(flags, size, start, seats, count)
    return count


@stage
def _gather(axes: Axes, position: np.ndarray, seats: np.ndarray, points: np.ndarray) -> None:
    for i in range(len(seats)):
        seat = np.uint32(seats[i])
        for axis in range(len(axes)):
            points[axis, i] = position[axis, seat]


@inlined
def pad(axes: Axes, points: np.ndarray, count: int) -> int:
    """Repeat the first point up to whole turns, so that no loop has a slow tail."""
    for axis in range(len(axes)):
        value = points[axis, 0]
        for i in range(_TURN):
            points[axis, np.uintp(count + i)] = value
    return count + -count % _TURN


@kernel
def summarise(
    axes: Axes, senses: Senses, n_padded: int, n_clients: int, first: int
) -> tuple[int, float]:
    """Choose among padded points, farthest-first, and weigh the clients, who come first in them.

    Returns how many were chosen, and the largest square from a point to those.
    """
    senses.chosen[0] = first
    squares, weights = senses.squares[:n_padded], senses.weights
    size, square = farthest_first(axes, senses.points, senses.chosen, senses.owners, squares)
    weights[:size] = 0
    for i in range(n_clients):
        weights[np.uint32(senses.owners[i])] += 1
    return size, square
