"""The two kinematic coresets, for points of a user's own."""

import functools
import heapq
import math
import numbers
import operator
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, cast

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


def _guarded[Method: Callable[..., Any]](method: Method) -> Method:
    """Threads take turns, and a coreset that Ctrl-C left half changed is built anew."""

    @functools.wraps(method)
    def guarded(self: MovingCoreset, *arguments: Any, **keywords: Any) -> Any:
        with self._lock:
            try:
                if self._is_torn:
                    self._build(len(self._clients.present))
                return method(self, *arguments, **keywords)
            except ValueError, IndexError, TypeError:  # refused before any change
                raise
            except BaseException:
                self._is_torn = True
                raise

    return cast(Method, guarded)


class MovingCoreset(ABC):
    """A few weighted points that stay near to all of many moving ones.

    `points` has a row per point, and may have none. Give either `size`, the most points to keep,
    or `k` and `eps`: the coreset then grows until `error <= eps * lower_bound`. `seed` decides any
    random sample. A point's index is its row at first, and is its own until removed.
    """

    _update_one: ClassVar[Callable[..., float]]
    _state: Any
    _is_torn: bool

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
        self._lock = threading.RLock()
        self._clients = Clients(axes_for(rows.shape[1]), rows.T, rows[:0], np.ones(len(rows), bool))
        self._build(max(len(rows), 1))
        self._refresh()

    def __len__(self) -> int:
        """The number of points that the coreset stands for."""
        return len(self._clients.present) - len(self._vacant)

    @_guarded
    def move(self, index: int, position: ArrayLike) -> None:
        """Put the point with this index at a new position."""
        seat = self._checked_index(index)
        self._clients.position[:, seat] = self._checked_position(position)
        self._note(seat)

    @_guarded
    def update(self, positions: ArrayLike) -> None:
        """Move all points, given a row for each in the order of their indices."""
        rows, clients = checked_points(positions, "positions"), self._clients
        shape = len(self), len(clients.axes)
        if rows.shape != shape:
            raise ValueError(f"positions must have the shape {shape}, not {rows.shape}.")
        clients.position[:, clients.present if self._vacant else slice(None)] = rows.T
        self._error = self._update_all(self._state, clients, self._coreset, self._stream)
        self._is_fresh = False

    @_guarded
    def insert(self, position: ArrayLike) -> int:
        """Add a point, and return its index: the lowest that is not in use."""
        point = self._checked_position(position)
        if not self._vacant:
            self._build(2 * len(self))
        seat = heapq.heappop(self._vacant)
        self._clients.position[:, seat], self._clients.present[seat] = point, True
        self._note(seat)
        return seat

    @_guarded
    def remove(self, index: int) -> None:
        """Take out the point with this index. No other index changes."""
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
        """A row per representative."""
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

    def _build(self, n_seats: int) -> None:
        """From scratch, with room for `n_seats` points."""
        axes, position, _, present, _ = self._clients
        n_axes, n_slots = len(position), min(self._size, n_seats)
        if n_slots > MAX_SIZE:
            raise ValueError(f"The limit on a coreset's size is {MAX_SIZE:,}, not {self._size:,}.")
        clients = Clients(
            axes, np.zeros((n_axes, n_seats)), np.zeros((n_axes, 0)), np.zeros(n_seats, bool)
        )
        clients.position[:, : len(present)], clients.present[: len(present)] = position, present
        self._clients = clients
        self._vacant: list[int] = np.flatnonzero(~self._clients.present).tolist()
        self._coreset = Coreset(
            np.zeros(n_slots, np.int32), np.zeros((n_axes, n_slots)), np.zeros(n_slots, np.int32)
        )
        self._state = row(self._new_state(n_seats, n_slots, n_axes), 0)
        self._error = self._state.start(self._clients, self._coreset, self._stream)
        self._is_fresh = self._is_torn = False

    def _note(self, seat: int) -> None:
        self._error = self._bound_update_one(
            self._state, self._clients, self._coreset, self._stream, seat, self._error
        )
        self._is_fresh = False

    @_guarded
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
        self._build(len(self._clients.present))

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
        with self._lock:
            kept = {name: value for name, value in vars(self).items() if not callable(value)}
            return kept | {"_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())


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
