"""The two kinematic coresets, for points of a user's own."""

import functools
import heapq
import math
import numbers
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from coreset_gym.compiler.jit import bind
from coreset_gym.compiler.rows import row
from coreset_gym.core.checks import MAX_COORDINATE, checked_points, require_count
from coreset_gym.core.streams import COMPRESSOR, begin_episode, new_streams, seed_streams
from coreset_gym.coresets import kinematic, net
from coreset_gym.coresets.levels import measure_error, publish
from coreset_gym.coresets.points import axes_for, spread_out
from coreset_gym.coresets.state import EMPTY, Clients, Coreset

MAX_SIZE = 32_768
_GROWTH = 1.5


class MovingCoreset(ABC):
    """A few weighted points that stay near to all of many moving ones.

    Give either `size`, the most points to keep, or `k` and `eps`: the coreset then grows until
    `error <= eps * lower_bound`. A point's index is its row at first, and is its own until removed.
    """

    _update_one: ClassVar[Callable[..., float]]
    _state: Any

    def __init__(
        self,
        points: ArrayLike,
        size: int | None = None,
        *,
        k: int | None = None,
        eps: float | None = None,
        seed: int = 0,
    ) -> None:
        rows = checked_points(points)
        self._size = _first_size(size, k, eps)
        self._k, self._eps = k, eps
        streams = new_streams(1)
        seed_streams(streams, 0, seed)
        begin_episode(streams[0])
        self._stream = streams[0, COMPRESSOR].copy()
        self._vacant: list[int] = []
        self._seat(rows.T, np.ones(len(rows), bool), max(len(rows), 1))
        self._refresh()

    def __len__(self) -> int:
        """The number of points that the coreset stands for."""
        return len(self._clients.present) - len(self._vacant)

    def move(self, index: int, position: ArrayLike) -> None:
        seat = self._checked_index(index)
        self._clients.position[:, seat] = self._checked_position(position)
        self._note(seat)

    def update(self, positions: ArrayLike) -> None:
        """Move all points, given a row for each in the order of their indices."""
        rows, clients = checked_points(positions, "positions"), self._clients
        shape = len(self), len(clients.axes)
        if rows.shape != shape:
            raise ValueError(f"positions must have the shape {shape}, not {rows.shape}.")
        clients.position[:, clients.present if self._vacant else slice(None)] = rows.T
        self._error = self._update_all(self._state, clients, self._coreset, self._stream)
        self._is_fresh = False

    def insert(self, position: ArrayLike) -> int:
        """Add a point, and return its index: the lowest that is not in use."""
        point = self._checked_position(position)
        if not self._vacant:
            self._seat(self._clients.position, self._clients.present, 2 * len(self))
        seat = heapq.heappop(self._vacant)
        self._clients.position[:, seat], self._clients.present[seat] = point, True
        self._note(seat)
        return seat

    def remove(self, index: int) -> None:
        seat = self._checked_index(index)
        self._clients.present[seat] = False
        heapq.heappush(self._vacant, seat)
        self._note(seat)

    @property
    def slots(self) -> np.ndarray:
        """Per slot, the index of the point that it shows, or -1. A point keeps its slot."""
        self._refresh()
        return self._coreset.client.astype(np.int64)

    @property
    def indices(self) -> np.ndarray:
        """The index of each row of `points`."""
        slots = self.slots
        return slots[slots != EMPTY]

    @property
    def points(self) -> np.ndarray:
        used = self.slots != EMPTY
        return self._coreset.position.T[used]

    @property
    def weights(self) -> np.ndarray:
        """How many points each row of `points` stands for."""
        used = self.slots != EMPTY
        return self._coreset.weight[used].astype(np.int64)

    @property
    def error(self) -> float:
        """No point is farther than this from the nearest of `points`."""
        self._refresh()
        return self._error

    @property
    def size(self) -> int:
        """The most rows that `points` can have now."""
        self._refresh()
        return self._size

    @property
    def lower_bound(self) -> float:
        """No k centres cover all points within a smaller radius."""
        if self._k is None:
            raise ValueError("There is a lower_bound only when the coreset is given k and eps.")
        self._refresh()
        return self._lower_bound

    @abstractmethod
    def _new_state(self, n_seats: int, n_slots: int, n_axes: int) -> Any:
        """The compressor of a batch of one."""

    def _catch_up(self) -> None:  # noqa: B027
        """Do what single updates have put off until the coreset is read."""

    def _seat(self, position: np.ndarray, present: np.ndarray, n_seats: int) -> None:
        """Build from scratch, with room for `n_seats` points."""
        n_axes, n_slots = len(position), min(self._size, n_seats)
        if n_slots > MAX_SIZE:
            raise ValueError(f"The limit on a coreset's size is {MAX_SIZE:,}, not {self._size:,}.")
        axes = axes_for(n_axes)
        self._clients = Clients(
            axes, np.zeros((n_axes, n_seats)), np.zeros((n_axes, 0)), np.zeros(n_seats, bool)
        )
        self._clients.position[:, : len(present)] = position
        self._clients.present[: len(present)] = present
        self._vacant = np.flatnonzero(~self._clients.present).tolist()
        self._coreset = Coreset(
            np.zeros(n_slots, np.int32), np.zeros((n_axes, n_slots)), np.zeros(n_slots, np.int32)
        )
        self._state = row(self._new_state(n_seats, n_slots, n_axes), 0)
        self._error = self._state.start(self._clients, self._coreset, self._stream)
        self._is_fresh = False

    def _note(self, seat: int) -> None:
        self._error = self._bound_update_one(
            self._state, self._clients, self._coreset, self._stream, seat, self._error
        )
        self._is_fresh = False

    def _refresh(self) -> None:
        while not self._is_fresh:
            self._catch_up()
            self._is_fresh = self._is_accurate()
            if not self._is_fresh:
                self._grow()

    def _is_accurate(self) -> bool:
        if self._k is None or self._eps is None:
            return True
        seats = self._coreset.client[self._coreset.client != EMPTY]
        spread = spread_out(self._clients.position.T[seats], self._k)[1] if len(seats) else 0
        self._lower_bound = spread / 2 * (1 - 1e-12)
        return self._error <= self._eps * self._lower_bound

    def _grow(self) -> None:
        if self._size == MAX_SIZE:
            raise ValueError(
                f"k={self._k} and eps={self._eps} need a coreset above the limit of {MAX_SIZE:,} "
                "points: raise eps, or give a size."
            )
        self._size = min(math.ceil(_GROWTH * self._size), MAX_SIZE)
        self._seat(self._clients.position, self._clients.present, len(self._clients.present))

    def _checked_index(self, index: int) -> int:
        seat, present = operator.index(index), self._clients.present
        if not (0 <= seat < len(present) and present[seat]):
            raise IndexError(f"No point has the index {index}.")
        return seat

    def _checked_position(self, position: ArrayLike) -> np.ndarray:
        point, shape = np.asarray(position, np.float64), (len(self._clients.axes),)
        if point.shape != shape:
            raise ValueError(f"A position must have the shape {shape}, not {point.shape}.")
        if not math.hypot(*point.tolist()) <= MAX_COORDINATE:  # far quicker than the full check
            checked_points(point[None], "A position")
        return point

    @functools.cached_property
    def _bound_update_one(self) -> Callable[..., float]:
        arguments = self._state, self._clients, self._coreset, self._stream, 0, 0.0
        return bind(type(self)._update_one, *arguments)

    @functools.cached_property
    def _update_all(self) -> Callable[..., float]:
        return bind(
            type(self._state).update, self._state, self._clients, self._coreset, self._stream
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not callable(value)}


class NetCoreset(MovingCoreset):
    """The net: real points where they are now, within 3 times as near to all as any could be."""

    _update_one = net.update_one

    def _new_state(self, n_seats: int, n_slots: int, n_axes: int) -> net.Net:
        return net.Net.new(1, n_seats, n_slots, n_axes, np.float64)


class KinematicCoreset(MovingCoreset):
    """The kinematic coreset of Feldman et al.: random samples, frozen until their points drift."""

    _update_one = kinematic.update_one
    _state: kinematic.Kinematic

    @property
    def counts(self) -> dict[str, int]:
        """How many moves needed no update, or one of a heap, a level or the coreset."""
        return dict(zip(kinematic.OUTCOMES, self._state.outcomes.tolist(), strict=True))

    def _new_state(self, n_seats: int, n_slots: int, n_axes: int) -> kinematic.Kinematic:
        state = kinematic.Kinematic.new(1, n_seats, n_slots, n_axes, np.float64)
        if hasattr(self, "_state"):
            state.outcomes[0] = self._state.outcomes
        return state

    def _catch_up(self) -> None:
        publish(self._state.levels, self._coreset)
        if self._error == math.inf:
            self._error = measure_error(self._state.levels, self._clients, self._coreset)


def _first_size(size: Any, k: Any, eps: Any) -> int:
    if size is not None and k is None and eps is None:
        require_count("size", size)
        return int(size)
    if size is not None or k is None or eps is None:
        raise ValueError("Give either size, or both k and eps.")
    require_count("k", k)
    if not (isinstance(eps, numbers.Real) and 0 < float(eps) < math.inf):
        raise ValueError(f"eps must be a positive number, not {eps!r}.")
    return min(2 * int(k), MAX_SIZE)
