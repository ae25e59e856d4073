"""What a compressor reads, and what it writes.

A compressor is a `@part` with two kernels, `start(clients, coreset, stream)` at a reset and
`update(clients, coreset, stream)` after the clients have moved. Each leaves the coreset's `client`,
`position` and `weight` up to date, and returns a true upper bound on the distance from any client
to the coreset. Its static method `new(n_worlds, n_seats, size, n_axes)` makes its state.
"""

from typing import NamedTuple

import numpy as np

from coreset_gym.core.batch import aligned

EMPTY = -1


class Clients(NamedTuple):
    """A client keeps its seat, a column of these arrays, from entering to leaving."""

    axes: tuple[int, ...]  # (0, 1, ...): its length tells the compiler the dimension
    position: np.ndarray  # (axes, seats) float32
    velocity: np.ndarray  # (axes, seats) float32, the last move; 0 on entering
    present: np.ndarray  # (seats,) bool
    come_and_go: bool = True  # False promises that `present` stays as it is


class Coreset(NamedTuple):
    client: np.ndarray  # (slots,) int32, the seat of each representative, or EMPTY
    position: np.ndarray  # (axes, slots) float32
    weight: np.ndarray  # (slots,) int32, the number of clients represented


def new_clients(n_worlds: int, n_seats: int, n_axes: int) -> Clients:
    return Clients(
        axes=tuple(range(n_axes)),
        position=aligned((n_worlds, n_axes, n_seats), np.float32),
        velocity=aligned((n_worlds, n_axes, n_seats), np.float32),
        present=np.ones((n_worlds, n_seats), bool),
    )


def new_coreset(n_worlds: int, size: int, n_axes: int) -> Coreset:
    return Coreset(
        client=np.full((n_worlds, size), EMPTY, np.int32),
        position=aligned((n_worlds, n_axes, size), np.float32),
        weight=np.zeros((n_worlds, size), np.int32),
    )
