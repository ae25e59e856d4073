"""The levels of Feldman et al.'s coreset, which `static` and `kinematic` both build.

Level i has members P_i and a sample S_i of them. It keeps the half H_i that is nearest to the
sample, and hands the far half on as P_(i+1). The last level keeps all of its members.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from coreset_gym.compiler.interrupts import pace_interrupts
from coreset_gym.compiler.jit import inlined, kernel, scratch, stage
from coreset_gym.core.flags import SPARE, list_flags
from coreset_gym.coresets.heaps import entry_of, seat_of, select, square_of
from coreset_gym.coresets.state import EMPTY, Clients, Coreset
from coreset_gym.geometry.distances import (
    BLOCK,
    Axes,
    bits,
    column_square,
    from_bits,
    largest,
    upper_distance,
)

NEAR, FAR = 0, 1
CLIENT_DRIFT = 0.5  # of its distance to its sample, before Algorithm 2 records a client anew
_FEW = 64  # outliers, and then other clients, that are measured before the rest


class Gathered(NamedTuple):
    """Some clients side by side, so that the loops over them vectorise."""

    position: np.ndarray  # (axes, BLOCK)
    square: np.ndarray  # (BLOCK,) int32, the `bits` of the squared distance to the nearest sample
    nearest: np.ndarray  # (BLOCK,) int32


class Levels(NamedTuple):
    offset: np.ndarray  # (levels + 1,) where each level's entries begin
    entries: np.ndarray  # (2, room) int64: NEAR is H_i without S_i, FAR the complements of P_(i+1)
    length: np.ndarray  # (levels, 2) the number of entries on each side
    first: np.ndarray  # (levels + 1,) where each level's samples begin
    sample: np.ndarray  # (slots,) int32 seats
    spot: np.ndarray  # (axes, slots) where each sample was when it was drawn
    weight: np.ndarray  # (slots,) int32, the clients that each sample owns
    slot: np.ndarray  # (slots,) int32, where the coreset shows each sample
    owner: np.ndarray  # (seats,) int32, the nearest sample of the client's own level
    witness: np.ndarray  # (seats,) int32, a slot that was near the client lately
    members: np.ndarray  # (seats,) int64, the entries of the level being built
    gathered: Gathered
    n_built: np.ndarray  # (1,) the number of levels in use


def new_levels(n_worlds: int, n_seats: int, size: int, n_axes: int, dtype: DTypeLike) -> Levels:
    room = [n_seats]
    while room[-1] > 1 and len(room) < size:
        room.append((room[-1] + imbalance(room[-1])) // 2)
    width = min(BLOCK, n_seats)
    return Levels(
        offset=np.tile(np.cumsum([0, *room]), (n_worlds, 1)),
        entries=np.zeros((n_worlds, 2, sum(room)), np.int64),
        length=np.zeros((n_worlds, len(room), 2), np.int64),
        first=np.zeros((n_worlds, len(room) + 1), np.int64),
        sample=np.zeros((n_worlds, size), np.int32),
        spot=np.zeros((n_worlds, n_axes, size), dtype),
        weight=np.zeros((n_worlds, size), np.int32),
        slot=np.zeros((n_worlds, size), np.int32),
        owner=np.zeros((n_worlds, n_seats), np.int32),
        witness=np.zeros((n_worlds, n_seats), np.int32),
        members=np.zeros((n_worlds, n_seats), np.int64),
        gathered=Gathered(
            np.zeros((n_worlds, n_axes, width), dtype),
            np.zeros((n_worlds, width), np.int32),
            np.zeros((n_worlds, width), np.int32),
        ),
        n_built=np.zeros((n_worlds, 1), np.int64),
    )


@inlined
def imbalance(count: int) -> int:
    """By how much the two halves of a level may differ. Each stays within (1/4, 3/4) of it."""
    return max(1, count // 8)


@kernel
def sample_size(count: int, slots: int) -> int:
    """The largest sample per level at which halving `count` clients ends within the budget."""
    if count <= slots:
        return count
    for quota in range(2, slots):
        left, spare = count, slots
        while left > spare > 0 and 2 * quota <= left + 1:
            left, spare = left // 2, spare - quota
        if left > spare:
            return quota - 1
    return max(1, slots - 1)


@inlined
def entry_at(levels: Levels, level: int, side: int, index: int) -> int:
    return levels.entries[side, np.uintp(levels.offset[level] + index)]


@inlined
def is_sample(levels: Levels, seat: int) -> bool:
    index = levels.owner[seat]
    return index < levels.first[levels.n_built[0]] and levels.sample[index] == seat


@inlined
def open_level(levels: Levels, level: int, present: np.ndarray) -> int:
    """List the seats of a level in `members`, and size its sample. Returns their number."""
    members, count = levels.members, 0
    if level == 0:
        for seat in range(len(present)):
            members[np.uint32(count)] = seat
            count += present[seat]
    else:
        count = levels.length[level - 1, FAR]
        for index in range(count):
            members[index] = seat_of(entry_at(levels, level - 1, FAR, index))
    first = levels.first[level]
    levels.first[level + 1] = first + sample_size(count, len(levels.sample) - first)
    levels.n_built[0] = level + 1
    return count


@kernel
def split_level(
    levels: Levels, level: int, members: np.ndarray, axes: Axes, position: np.ndarray
) -> bool:
    """Divide the members, whose sample comes first. Returns whether a far half is left."""
    first, stop = levels.first[level], levels.first[level + 1]
    for index in range(first, stop):
        seat = seat_of(members[index - first])
        levels.sample[index], levels.weight[index], levels.owner[seat] = seat, 1, index
        for axis in range(len(axes)):
            levels.spot[axis, index] = position[axis, seat]
    others = members[stop - first :]
    for low in range(0, len(others), BLOCK):
        pace_interrupts(low // BLOCK, BLOCK * (stop - first) * len(axes))
        some = others[low : low + BLOCK]
        _measure(levels.gathered, some, axes, position, levels.spot, first, stop)
        for index in range(len(some)):
            seat = seat_of(some[index])
            some[index] = entry_of(from_bits(levels.gathered.square[index]), seat)
            levels.owner[seat] = levels.gathered.nearest[index]

    n_far = min(len(members) // 2, len(others)) if stop < len(levels.sample) else 0
    n_near = len(others) - n_far
    select(others, n_near)
    offset, outer = levels.offset[level], others[n_near:]
    near, far = levels.entries[NEAR][offset:], levels.entries[FAR][offset:]
    for index in range(n_near):  # reversed, they are nearly a max-heap
        near[index] = others[np.uint32(n_near - 1 - index)]
        levels.weight[np.uint32(levels.owner[seat_of(near[index])])] += 1
    for index in range(n_far):
        far[index] = ~outer[index]
    levels.length[level, NEAR], levels.length[level, FAR] = n_near, n_far
    return n_far > 0


@stage
def _measure(
    gathered: Gathered,
    entries: np.ndarray,
    axes: Axes,
    position: np.ndarray,
    spot: np.ndarray,
    first: int,
    stop: int,
) -> np.float32:
    """Find each client's nearest of the samples `first` to `stop`. Returns the largest square."""
    for index in range(len(entries)):
        gathered.square[index], gathered.nearest[index] = bits(np.float32(np.inf)), first
        for axis in range(len(axes)):
            gathered.position[axis, index] = position[axis, seat_of(entries[index])]
    for sample in range(first, stop):
        pace_interrupts(sample, len(entries) * len(axes))
        for index in range(len(entries)):
            square = bits(column_square(axes, gathered.position, index, spot, sample))
            nearer = np.int32(
                sample * (square < gathered.square[index])
            )  # later samples are larger
            gathered.nearest[index] = max(gathered.nearest[index], nearer)
            gathered.square[index] = min(gathered.square[index], square)
    return largest(gathered.square[: len(entries)].view(np.float32))


@inlined
def radius_squared(levels: Levels, level: int) -> float:
    """The square of h_i, once the near side is a heap."""
    return square_of(entry_at(levels, level, NEAR, 0) if levels.length[level, NEAR] else 0)


@kernel
def publish(levels: Levels, coreset: Coreset) -> None:
    """Show the samples in the coreset. A client that had a slot keeps it, at whatever level."""
    n_samples, vacant = levels.first[levels.n_built[0]], 0
    for index in range(n_samples):
        levels.slot[index] = EMPTY
    for slot, seat in enumerate(coreset.client):
        if seat != EMPTY and is_sample(levels, seat):
            levels.slot[levels.owner[seat]] = slot
        else:
            coreset.client[slot] = EMPTY
    for index in range(n_samples):
        if levels.slot[index] == EMPTY:
            while coreset.client[vacant] != EMPTY:
                vacant += 1
            coreset.client[vacant], levels.slot[index] = levels.sample[index], vacant
    for slot, seat in enumerate(coreset.client):
        index = levels.owner[seat]
        coreset.weight[slot] = 0 if seat == EMPTY else levels.weight[index]
        for axis in range(len(coreset.position)):
            coreset.position[axis, slot] = np.inf if seat == EMPTY else levels.spot[axis, index]


@stage
def measure_error(levels: Levels, clients: Clients, coreset: Coreset) -> float:
    """The distance from the worst client, where it is now, to the coreset as published.

    A few outliers and a few others come first, so that most clients are cleared by their witness.
    """
    axes, position, spot, gathered = (
        clients.axes,
        clients.position,
        coreset.position,
        levels.gathered,
    )
    level, n_slots = 0, len(coreset.client)
    squares, flags = scratch(BLOCK, np.float32), scratch(BLOCK, np.uint8)
    suspects = scratch(BLOCK + SPARE, np.int64)
    while level + 2 < levels.n_built[0] and levels.length[level, FAR] > _FEW:
        level += 1
    n_outliers = min(levels.length[level, FAR], _FEW)
    outliers = levels.entries[FAR][levels.offset[level] :][:n_outliers]
    worst = _measure(gathered, outliers, axes, position, spot, 0, n_slots)
    for stop in range(_FEW, len(clients.present) + BLOCK, BLOCK):
        pace_interrupts(stop // BLOCK, BLOCK * spot.size)
        start = max(stop - BLOCK, 0)
        witness = levels.witness[start:stop]
        for i in range(len(witness)):
            squares[i] = column_square(axes, position, start + i, spot, witness[i])
        for i in range(len(witness)):
            flags[i] = from_bits(bits(squares[i]) * clients.present[np.uintp(start + i)]) > worst
        count = list_flags(flags, len(witness), start, suspects, 0)
        worst = max(worst, _measure(gathered, suspects[:count], axes, position, spot, 0, n_slots))
        for i in range(count):
            levels.witness[suspects[i]] = gathered.nearest[i]
    return upper_distance(float(worst))
