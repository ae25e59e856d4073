"""Keeping a net of few slots: each change sweeps over all clients, in vectorised loops."""

from typing import NamedTuple

import numpy as np

from coreset_gym.compiler.interrupts import pace_interrupts
from coreset_gym.compiler.jit import inlined, kernel, part, scratch, stage
from coreset_gym.core.flags import list_flags
from coreset_gym.coresets.net.ties import (
    Ties,
    holds,
    measure,
    own,
    rehome,
    respace,
    space,
    weakest_slot,
)
from coreset_gym.coresets.owners import place
from coreset_gym.coresets.state import EMPTY, Clients, Coreset
from coreset_gym.geometry.distances import BLOCK, bits, column_square, largest
from coreset_gym.geometry.farthest import attract, farthest


@part
class Sweeps(NamedTuple):
    buckets: None = None  # Numba has no empty NamedTuple

    @kernel
    def fill(self, ties: Ties, clients: Clients, coreset: Coreset) -> None:
        measure(ties, clients, coreset, np.float32(np.inf))
        seat = farthest(ties.square, bits(largest(ties.square)))
        if ties.square[seat] == 0:
            return
        axes, points = clients.axes, clients.position
        for slot in range(len(coreset.client)):
            if ties.square[seat] > 0 and coreset.client[slot] == EMPTY:
                pace_interrupts(slot, points.size)
                place(clients, coreset, slot, seat)
                seat = attract(axes, points, seat, slot, ties.owner, ties.square)
        coreset.weight[:] = 0
        for owner in ties.owner:
            coreset.weight[max(owner, 0)] += owner != EMPTY

    @kernel
    def repair(self, ties: Ties, clients: Clients, coreset: Coreset) -> np.float32:
        for slot in range(len(coreset.client)):
            pace_interrupts(slot, coreset.position.size)
            space(ties, clients.axes, coreset, slot)
        weakest, bound = weakest_slot(ties, coreset)
        count = measure(ties, clients, coreset, bound)
        if count:
            rehome(ties, clients, coreset, 0, count)
        count, worst = _violators(ties, count, bound)
        turn = 0
        while count:
            turn += 1
            pace_interrupts(turn, clients.position.size + 8 * coreset.position.size)
            count = _swap(ties, clients, coreset, weakest, worst, count, bound)
            weakest, bound = weakest_slot(ties, coreset)
            count, worst = _violators(ties, count, bound)
        return largest(ties.square)


@stage
def _list_clients(ties: Ties, slot: int, count: int, bound: np.float32) -> int:
    """Add a slot's clients to the suspects, but for those beyond the bound, who are there."""
    wanted = scratch(BLOCK, np.uint8)
    for start in range(0, len(ties.owner), BLOCK):
        owner, square = ties.owner[start : start + BLOCK], ties.square[start : start + BLOCK]
        if holds(owner, slot):  # where neighbours sit together, few blocks do
            for i in range(len(owner)):
                wanted[i] = (owner[i] == np.int32(slot)) & (square[i] <= bound)
            count = list_flags(wanted, len(owner), start, ties.suspects, count)
    return count


@inlined
def _violators(ties: Ties, count: int, bound: np.float32) -> tuple[int, int]:
    """Keep the suspects that are strictly beyond the bound. Returns their number and the worst."""
    kept, worst, worst_square = 0, EMPTY, bound
    for seat in ties.suspects[:count]:
        square = ties.square[np.uint32(seat)]
        ties.suspects[np.uintp(kept)] = seat
        kept += square > bound
        if square > worst_square:
            worst, worst_square = seat, square
    return kept, worst


@kernel
def _swap(
    ties: Ties,
    clients: Clients,
    coreset: Coreset,
    slot: int,
    seat: int,
    count: int,
    bound: np.float32,
) -> int:
    """Put a violator in a slot, whose clients become suspects. Returns the suspects' number."""
    axes, listed = clients.axes, count
    count = _list_clients(ties, slot, count, bound)
    place(clients, coreset, slot, seat)
    for index in range(listed):
        other = ties.suspects[index]
        square = column_square(axes, clients.position, other, coreset.position, slot)
        if ties.owner[other] == slot:
            rehome(ties, clients, coreset, index, index + 1)
        elif square < ties.square[other]:
            own(ties, coreset, other, slot, square)
    rehome(ties, clients, coreset, listed, count)
    respace(ties, axes, coreset, slot)
    return count
