"""What the net knows: each client's slot, and each slot's nearest neighbour."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from coreset_gym.compiler.interrupts import pace_interrupts
from coreset_gym.compiler.jit import inlined, scratch, stage
from coreset_gym.compiler.lookup import PAGE, look_up
from coreset_gym.core.batch import aligned
from coreset_gym.core.flags import SPARE, list_flags
from coreset_gym.coresets.state import EMPTY, Clients, Coreset
from coreset_gym.geometry.distances import BLOCK, INFINITE, Axes, bits, column_square, from_bits
from coreset_gym.geometry.scans import tagged

_STRETCH = np.float32(1.5**2)


class Ties(NamedTuple):
    owner: np.ndarray  # (seats,) int32, a slot; EMPTY for an absent client
    square: np.ndarray  # (seats,) float32, squared distance to the owner
    suspects: np.ndarray  # (seats,) int32, a list of the clients that may break the bound
    neighbour: np.ndarray  # (slots,) int32, the nearest other slot
    spacing: np.ndarray  # (slots,) float32, squared distance to it, rounded down
    spots: np.ndarray  # (axes, 1 + whole pages): a column for EMPTY, then the slots' positions
    tags: np.int32  # the low bits that hold any slot's number


def new_ties(n_worlds: int, n_seats: int, size: int, n_axes: int, dtype: DTypeLike) -> Ties:
    return Ties(
        owner=aligned((n_worlds, n_seats), np.int32),
        square=aligned((n_worlds, n_seats), np.float32),
        suspects=np.zeros((n_worlds, n_seats + SPARE), np.int32),
        neighbour=np.zeros((n_worlds, size), np.int32),
        spacing=np.zeros((n_worlds, size), np.float32),
        spots=np.zeros((n_worlds, n_axes, 1 + size + -size % PAGE), dtype),
        tags=np.int32(2 ** int(size).bit_length() - 1),
    )


@stage
def measure(ties: Ties, clients: Clients, coreset: Coreset, bound: np.float32) -> int:
    """Measure every client's square, and list those beyond the bound. Returns their number."""
    axes, points, spots, count = clients.axes, clients.position, ties.spots, 0
    homes = scratch((len(axes), BLOCK), np.float32)
    measured, beyond = scratch(BLOCK, np.float32), scratch(BLOCK, np.uint8)
    for axis in range(len(axes)):
        for slot in range(len(coreset.client)):
            spots[axis, slot + 1] = coreset.position[axis, slot]
    for start in range(0, len(ties.owner), BLOCK):
        owner, square = ties.owner[start : start + BLOCK], ties.square[start : start + BLOCK]
        for axis in range(len(axes)):
            found = look_up(spots[axis, 1:], owner, homes[axis])
        for i in range(found):
            square[i] = _unless_absent(owner[i], column_square(axes, points, start + i, homes, i))
            beyond[i] = square[i] > bound
        rest = range(np.uint32(found), np.uint32(len(owner)))
        for i in rest:  # loads by an index vectorise only if they are written to the stack
            measured[i] = column_square(axes, points, start + i, spots, owner[i] + 1)
        for i in rest:
            square[i] = _unless_absent(owner[i], measured[i])
            beyond[i] = square[i] > bound
        count = list_flags(beyond, len(owner), start, ties.suspects, count)
    return count


@inlined
def _unless_absent(owner: int, square: np.float32) -> np.float32:
    return from_bits(bits(square) * (owner != EMPTY))


@inlined
def holds(values: np.ndarray, wanted: int) -> bool:
    found = False
    for i in range(len(values)):
        found |= values[i] == np.int32(wanted)
    return found


@inlined
def nearest_slot(
    ties: Ties, axes: Axes, points: np.ndarray, index: int, slots: np.ndarray, skip: int | None
) -> np.int32:
    """The square from a point to its nearest slot other than `skip`, `tagged` with that slot."""
    best = INFINITE
    for slot in range(slots.shape[1]):
        key = tagged(column_square(axes, points, index, slots, slot), slot, ties.tags)
        if skip is not None:
            key = max(key, np.int32(INFINITE * (np.int32(slot) == np.int32(skip))))
        best = min(best, key)
    return best


@inlined
def own(ties: Ties, coreset: Coreset, seat: int, slot: int, square: np.float32) -> None:
    coreset.weight[np.uint32(ties.owner[np.uint32(seat)])] -= 1
    coreset.weight[np.uint32(slot)] += 1
    ties.owner[np.uint32(seat)], ties.square[np.uint32(seat)] = slot, square


@stage
def rehome(ties: Ties, clients: Clients, coreset: Coreset, start: int, stop: int) -> None:
    """Give some of the suspects to their nearest slots."""
    axes, points, slots = clients.axes, clients.position, coreset.position
    nearest = scratch(BLOCK, np.int32)
    for first in range(start, stop, BLOCK):  # in two loops, so that no search waits for another
        seats = ties.suspects[first : min(first + BLOCK, stop)]
        pace_interrupts(first // BLOCK, BLOCK * slots.size)
        for i in range(len(seats)):
            nearest[i] = nearest_slot(ties, axes, points, seats[i], slots, None) & ties.tags
        for i in range(len(seats)):
            square = column_square(axes, points, seats[i], slots, nearest[i])
            own(ties, coreset, seats[i], nearest[i], square)


@inlined
def space(ties: Ties, axes: Axes, coreset: Coreset, slot: int) -> None:
    slots = coreset.position
    if coreset.client[slot] == EMPTY:
        ties.neighbour[slot], ties.spacing[slot] = slot, np.inf
    else:
        note_spacing(ties, slot, nearest_slot(ties, axes, slots, slot, slots, slot))


@inlined
def note_spacing(ties: Ties, slot: int, key: np.int32) -> None:
    ties.neighbour[slot], ties.spacing[slot] = key & ties.tags, from_bits(key & ~ties.tags)


@inlined
def weakest_slot(ties: Ties, coreset: Coreset) -> tuple[int, np.float32]:
    """The lighter slot of the closest pair, and the squared bound on squares."""
    least = INFINITE
    for slot in range(len(coreset.client)):
        least = min(least, np.int32(bits(ties.spacing[slot]) | np.int32(slot)))
    closest = int(least & ties.tags)
    other = ties.neighbour[closest]
    lighter = other if coreset.weight[other] < coreset.weight[closest] else closest
    return lighter, _STRETCH * ties.spacing[closest]


@inlined
def respace(ties: Ties, axes: Axes, coreset: Coreset, slot: int) -> None:
    """Find new neighbours for a slot that has moved, and for those whose neighbour it was."""
    for start in range(0, len(coreset.client), 128):
        stop = min(start + 128, len(coreset.client))
        if start <= slot < stop or holds(ties.neighbour[start:stop], slot):
            for other in range(start, stop):
                if other == slot or ties.neighbour[other] == slot:
                    space(ties, axes, coreset, other)
