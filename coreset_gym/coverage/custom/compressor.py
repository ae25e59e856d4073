"""A coreset of the clients that a user's function chooses. We measure its certificate."""

import functools
from typing import Any, NamedTuple

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel, part
from coreset_gym.core.custom.arguments import Constant, Rows, readings_of
from coreset_gym.core.custom.calls import Call, Plug, ask, refuse
from coreset_gym.core.custom.randomness import Random
from coreset_gym.core.marks import is_batched
from coreset_gym.core.streams import COMPRESSOR
from coreset_gym.coresets.owners import follow, weigh
from coreset_gym.coresets.state import EMPTY, Clients, Coreset
from coreset_gym.coverage.custom.arguments import client_places, new_role, robot_places
from coreset_gym.coverage.frame import Frame
from coreset_gym.coverage.state import Team, World
from coreset_gym.geometry.sieve import sieve_room

_WRONG_COUNT = -1


class Indices(NamedTuple):
    """The answer of a compressor. It may name a point more than once."""

    chosen: np.ndarray  # (seats + size,) int64
    length: np.ndarray  # (1,)
    size: int

    kinds, ndim, is_optional = "iu", 1, False  # type: ignore[misc]

    def store(self, index: int, result: Any) -> bool:
        if len(result) > self.chosen.shape[1]:
            return False
        for i in range(len(result)):
            self.chosen[index, i] = result[i]
        self.length[index, 0] = len(result)
        return True

    def store_many(self, rows: Rows, results: np.ndarray) -> bool:
        if (length := results.shape[1]) > self.chosen.shape[1]:
            return False
        self.chosen[rows, :length], self.length[rows] = results, length
        return True

    def wanted(self) -> str:
        return f"1 to {self.size} integer indices into its points"

    def fault(self, index: int, entry: int) -> str:
        chosen = self.chosen[index, : self.length[index, 0]]
        if entry == _WRONG_COUNT:
            return f"must return {self.wanted()}, not {len(np.unique(chosen[chosen >= 0]))}"
        return f"must return {self.wanted()}, and there is no point {chosen[entry]}"


@part
class CustomCompressor(NamedTuple):
    plug: Plug
    indices: Indices
    is_by_seat: bool  # a batch shows absent clients too, and pads its answers with EMPTY
    seats: np.ndarray  # (seats,) int32: those of the present clients
    is_wanted: np.ndarray  # (seats,) bool
    room: int | None  # for the sieve

    @kernel
    def start(self, clients: Clients, coreset: Coreset, stream: np.ndarray) -> float:
        coreset.client[:] = EMPTY
        return self.update(clients, coreset, stream)

    @kernel
    def update(self, clients: Clients, coreset: Coreset, stream: np.ndarray) -> float:
        self.is_wanted[:], n_present, n_wanted = False, 0, 0
        for seat in range(len(self.seats)):
            self.seats[np.uintp(n_present)] = seat
            n_present += clients.present[seat]
        if n_present:
            ask(self.plug)
            n_wanted = _mark(self, clients.present, n_present)
        _fill(coreset.client, self.is_wanted, n_wanted)
        follow(clients, coreset)
        return weigh(clients, coreset, self.room)


@inlined
def _mark(compressor: CustomCompressor, present: np.ndarray, n_present: int) -> int:
    """Check the answer, mark its seats and count them."""
    indices, n_wanted = compressor.indices, 0
    for entry in range(indices.length[0]):
        seat = indices.chosen[entry]
        if not compressor.is_by_seat:
            seat = compressor.seats[seat] if 0 <= seat < n_present else EMPTY
        elif seat == EMPTY:
            continue
        if not (0 <= seat < len(present) and present[seat]):
            refuse(compressor.plug, entry)
        n_wanted += not compressor.is_wanted[seat]
        compressor.is_wanted[seat] = True
    if not 1 <= n_wanted <= indices.size:
        refuse(compressor.plug, _WRONG_COUNT)
    return n_wanted


@inlined
def _fill(slots: np.ndarray, is_wanted: np.ndarray, n_wanted: int) -> None:
    """Those who are chosen again keep their slots, and newcomers take the first empty ones."""
    for slot in range(len(slots)):
        if slots[slot] != EMPTY and is_wanted[slots[slot]]:
            is_wanted[slots[slot]] = False
            n_wanted -= 1
        else:
            slots[slot] = EMPTY
    slot = seat = 0
    for _ in range(n_wanted):
        while slots[slot] != EMPTY:
            slot += 1
        while not is_wanted[seat]:
            seat += 1
        slots[slot], is_wanted[seat] = seat, False


def connect_compressor(problem: Any, world: World, function: Any) -> CustomCompressor:
    (n_worlds, n_axes, n_seats), size = world.clients.position.shape, problem.n_slots
    chosen = np.zeros((n_worlds, n_seats + size), np.int64)
    indices = Indices(chosen, np.zeros((n_worlds, 1), np.int64), size)
    seen = world.clients, world.team, world.readings, world.streams
    offers = functools.partial(_offers, problem.frame, size, *seen)
    role = new_role("compressor", [function], problem, n_worlds)
    return CustomCompressor(
        plug=Call(role, function, offers, indices, ("points", "size", "rng")).plug(),
        indices=indices,
        is_by_seat=is_batched(function),
        seats=np.zeros((n_worlds, n_seats), np.int32),
        is_wanted=np.zeros((n_worlds, n_seats), bool),
        room=sieve_room(n_seats, size, n_axes),
    )


def _offers(
    frame: Frame, size: int, clients: Clients, team: Team, readings: np.ndarray, streams: np.ndarray
) -> dict[str, Any]:
    return {
        "points": client_places(frame, clients),
        "size": Constant(size),
        "rng": Random(streams[:, COMPRESSOR]),
        "robots": robot_places(frame, team),
        **readings_of(readings, "steps"),
    }
