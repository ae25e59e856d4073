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
from coreset_gym.geometry.distances import BLOCK, bits, column_square, from_bits, largest


@part
class Sweeps(NamedTuple):
    buckets: None = None  # Numba has no empty NamedTuple

    @kernel
    def fill(self, ties: Ties, clients: Clients, coreset: Coreset) -> None:
        measure(ties, clients, coreset, np.float32(np.inf))
        worst, filled = largest(ties.square), False
        for slot in range(len(coreset.client)):
            if worst > 0 and coreset.client[slot] == EMPTY:
                pace_interrupts(slot, clients.position.size)
                place(clients, coreset, slot, _first_at(ties.square, worst))
                worst, filled = _attract(ties, clients, coreset, slot), True
        if filled:
            coreset.weight[:] = 0
            for owner in ties.owner:
                coreset.weight[max(owner, 0)] += owner != EMPTY

    @kernel
    def repair(self, ties: Ties, clients: Clients, coreset: Coreset) -> np.float32:
        for slot in range(len(coreset.client)):
            space(ties, clients.axes, coreset, slot)
        weakest, bound = weakest_slot(ties, coreset)
        count = measure(ties, clients, coreset, bound)
        if count:
            rehome(ties, clients, coreset, 0, count)
        count, worst = _violators(ties, count, bound)
        while count:
            count = _swap(ties, clients, coreset, weakest, worst, count, bound)
            weakest, bound = weakest_slot(ties, coreset)
            count, worst = _violators(ties, count, bound)
        return largest(ties.square)


@inlined
def _first_at(squares: np.ndarray, square: np.float32) -> int:
    start = 0
    while largest(squares[start : start + 128]) < square:
        start += 128
    while squares[np.uintp(start)] != square:
        start += 1
    return start


@stage
def _attract(ties: Ties, clients: Clients, coreset: Coreset, slot: int) -> np.float32:
    """Give a slot the clients it is nearer to, but not their weight. Returns the worst square."""
    worst = np.int32(0)
    for seat in range(len(ties.owner)):
        old = bits(ties.square[seat])
        new = min(
            old, bits(column_square(clients.axes, clients.position, seat, coreset.position, slot))
        )
        # Written as a choice, this would become a masked store, which is slow.
        ties.owner[seat] += np.int32(
            min(np.int32(old - new), np.int32(1)) * (slot - ties.owner[seat])
        )
        ties.square[seat], worst = from_bits(new), max(worst, new)
    return from_bits(worst)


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
