"""Tying clients to the representatives of a coreset."""

from typing import NamedTuple

import numpy as np

from coreset_gym.compiler.interrupts import pace_interrupts
from coreset_gym.compiler.jit import inlined, kernel, part, scratch, stage
from coreset_gym.coresets.state import EMPTY, Clients, Coreset
from coreset_gym.geometry.distances import BLOCK, Axes, from_bits, upper_distance
from coreset_gym.geometry.scans import FIRST, OWNER, Cell, scan_two
from coreset_gym.geometry.sieve import sift


@inlined
def place(clients: Clients, coreset: Coreset, slot: int, seat: int) -> None:
    """Show a client in a slot. An EMPTY slot lies infinitely far away."""
    coreset.client[slot] = seat
    for axis in range(len(clients.axes)):
        value = np.float32(np.inf) if seat == EMPTY else clients.position[axis, np.uintp(seat)]
        coreset.position[axis, np.uintp(slot)] = value


@kernel
def follow(clients: Clients, coreset: Coreset) -> None:
    """Move each slot with its representative, and empty those whose client has left."""
    for slot in range(len(coreset.client)):
        seat = coreset.client[slot]
        has_left = clients.come_and_go and not clients.present[np.uintp(max(seat, 0))]
        place(clients, coreset, slot, EMPTY if has_left else seat)


@kernel
def weigh(clients: Clients, coreset: Coreset, room: int | None = None) -> float:
    """Count each client for its nearest slot, and return the largest distance to one.

    `room` is from `sieve_room`, and changes only the speed.
    """
    axes, n_slots = clients.axes, len(coreset.client)
    count = _Count(1, clients.present, coreset.weight, scratch(1, np.int32))
    coreset.weight[:] = count.worst[0] = 0
    if room is None:
        slots, seats = scratch(n_slots, np.int32), scratch(BLOCK, np.int32)
        for slot in range(n_slots):
            slots[slot] = slot
        for start in range(0, len(clients.present), BLOCK):
            pace_interrupts(start // BLOCK, BLOCK * coreset.position.size)
            size = min(BLOCK, len(clients.present) - start)
            for i in range(size):
                seats[i] = start + i
            cell = Cell(clients.position, start, size, coreset.position, slots, 0, n_slots)
            count.answer(axes, cell, seats[:size])
    else:
        sift(axes, clients.position, clients.present, coreset.position, room, count)
    return upper_distance(from_bits(count.worst[0]))


@part
class _Count(NamedTuple):
    """A query for the sieve."""

    rank: int
    present: np.ndarray
    weight: np.ndarray
    worst: np.ndarray  # (1,), the `bits` of a square

    @kernel
    def harmless(self) -> int:
        return -1

    @stage
    def answer(self, axes: Axes, cell: Cell, seats: np.ndarray) -> None:
        found, worst = scratch((3, BLOCK), np.int32), self.worst[0]
        scan_two(axes, cell, found)
        for i in range(len(seats)):
            counts = self.present[np.uint32(seats[i])]
            self.weight[np.uint32(found[OWNER, i])] += counts
            worst = max(worst, np.int32(found[FIRST, i] * counts))
        self.worst[0] = worst
