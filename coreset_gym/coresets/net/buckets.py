"""A copy of the clients, sorted by owner, in which a change touches only those near it.

Each slot's clients make a bucket, and stay in it whoever comes to own them. So a bucket is a fixed
ball of clients that lie side by side, and most balls are too far from a change to be opened.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from coreset_gym.compiler.instructions import WORD, prefetch
from coreset_gym.compiler.interrupts import pace_interrupts
from coreset_gym.compiler.jit import inlined, scratch, stage
from coreset_gym.core.flags import SPARE, list_flags
from coreset_gym.coresets.net.ties import Ties, holds
from coreset_gym.coresets.state import EMPTY, Clients, Coreset
from coreset_gym.geometry.distances import BLOCK, Axes, bits, column_square, from_bits, largest
from coreset_gym.geometry.scans import VECTOR, Cell, scan_least, whole_vectors

_MARGIN = 1.01  # on a distance: above the share of a square that `tags` can take up
_RANKS = 256  # runs of seats, by which the buckets are ordered
_ORPHANED = np.float32(-1)


class Buckets(NamedTuple):
    position: np.ndarray  # (axes, seats), like the next three in the order of the buckets
    seat: np.ndarray  # (seats,) int32
    owner: np.ndarray  # (seats,) int32
    square: np.ndarray  # (seats,) float32, or _ORPHANED
    order: np.ndarray  # (slots,) int32, the buckets as they follow each other there
    start: np.ndarray  # (slots,) int32, where each begins
    stop: np.ndarray  # (slots,) int32, and ends
    centre: np.ndarray  # (axes, slots), where its slot was
    radius: np.ndarray  # (slots,) float32, around the centre
    worst: np.ndarray  # (slots,) float32, its largest square
    reach: np.ndarray  # (slots,) float32, from the centre: nothing farther rivals an owner


def new_buckets(n_worlds: int, n_seats: int, size: int, n_axes: int, dtype: DTypeLike) -> Buckets:
    return Buckets(
        position=np.zeros((n_worlds, n_axes, n_seats + VECTOR), dtype),
        seat=np.zeros((n_worlds, n_seats), np.int32),
        owner=np.zeros((n_worlds, n_seats), np.int32),
        square=np.zeros((n_worlds, n_seats), np.float32),
        order=np.zeros((n_worlds, size), np.int32),
        start=np.zeros((n_worlds, size), np.int32),
        stop=np.zeros((n_worlds, size), np.int32),
        centre=np.zeros((n_worlds, n_axes, size), dtype),
        radius=np.zeros((n_worlds, size), np.float32),
        worst=np.zeros((n_worlds, size), np.float32),
        reach=np.zeros((n_worlds, size), np.float32),
    )


@stage
def sort_clients(buckets: Buckets, ties: Ties, clients: Clients, coreset: Coreset) -> None:
    axes, ends, start = clients.axes, buckets.stop, 0
    _order_by_seat(coreset, len(ties.owner), buckets.order)
    for slot in buckets.order:
        buckets.start[slot], ends[slot], start = start, start, start + coreset.weight[slot]
        for axis in range(len(axes)):
            buckets.centre[axis, slot] = coreset.position[axis, slot]
    for seat in range(len(ties.owner)):
        if ties.owner[seat] != EMPTY:
            slot = np.uint32(ties.owner[seat])
            at = np.uint32(ends[slot])
            ends[slot], buckets.seat[at] = at + 1, seat
            prefetch(buckets.seat, at + VECTOR)
            for axis in range(len(axes)):
                buckets.position[axis, at] = clients.position[axis, seat]
                prefetch(buckets.position[axis], at + VECTOR)


@inlined
def _order_by_seat(coreset: Coreset, n_seats: int, order: np.ndarray) -> None:
    """Roughly. Where neighbours sit together, near seats then go to near places in memory."""
    ends, width = scratch(_RANKS + 1, np.int32), n_seats // _RANKS + 1
    ends[:] = 0
    for seat in coreset.client:
        ends[max(seat, 0) // width + 1] += 1
    for rank in range(_RANKS):
        ends[rank + 1] += ends[rank]
    for slot in range(len(order)):
        rank = max(coreset.client[slot], 0) // width
        order[ends[rank]] = slot
        ends[rank] += 1


@stage
def measure(buckets: Buckets, axes: Axes, bucket: int) -> None:
    """Complete a bucket that was just sorted."""
    start, stop = _ends(buckets, bucket)
    owner, square = buckets.owner[start:stop], buckets.square[start:stop]
    for i in range(len(owner)):
        owner[i] = bucket
        square[i] = column_square(axes, buckets.position, start + i, buckets.centre, bucket)
    buckets.radius[bucket] = np.sqrt(largest(square))
    _review(buckets, bucket)


@inlined
def _ends(buckets: Buckets, bucket: int) -> tuple[int, int]:
    return int(np.int64(buckets.start[bucket])), int(np.int64(buckets.stop[bucket]))


@stage
def _review(buckets: Buckets, bucket: int) -> None:
    start, stop = _ends(buckets, bucket)
    worst = buckets.worst[bucket] = largest(buckets.square[start:stop])
    buckets.reach[bucket] = widened(buckets.radius[bucket] + np.sqrt(worst))


@inlined
def widened(distance: float) -> float:
    """Beyond this, no rounding makes a place seem as near as one at `distance`."""
    return distance * _MARGIN + 1e-18


@stage
def worst_client(buckets: Buckets) -> tuple[int, np.float32]:
    """The lowest seat among those farthest from their owners, and its square."""
    worst, seat, n_buckets = largest(buckets.worst), len(buckets.seat), len(buckets.worst)
    leads, listed = scratch(n_buckets + WORD, np.uint8), scratch(n_buckets + SPARE, np.int32)
    for bucket in range(n_buckets):
        leads[bucket] = buckets.worst[bucket] == worst
    for bucket in listed[: list_flags(leads, n_buckets, 0, listed, 0)]:
        start, stop = _ends(buckets, bucket)
        for at in range(np.uintp(start), np.uintp(stop)):
            seat = min(seat, buckets.seat[at]) if buckets.square[at] == worst else seat
    return seat, worst


@stage
def list_near(buckets: Buckets, axes: Axes, coreset: Coreset, slot: int, listed: np.ndarray) -> int:
    """List the buckets that may hold a client no farther from a slot than from its owner."""
    reach = buckets.reach
    is_near = scratch(len(reach) + WORD, np.uint8)
    for bucket in range(len(reach)):
        square = column_square(axes, buckets.centre, bucket, coreset.position, slot)
        is_near[bucket] = square <= reach[bucket] * reach[bucket]
    return list_flags(is_near, len(reach), 0, listed, 0)


@stage
def orphan(buckets: Buckets, bucket: int, slot: int) -> tuple[int, np.float32]:
    """Mark a slot's clients in a bucket for `rehome`. Returns their number and largest square."""
    start, stop = _ends(buckets, bucket)
    owner, square = buckets.owner[start:stop], buckets.square[start:stop]
    count = worst = np.int32(0)
    for i in range(len(owner) if holds(owner, slot) else 0):
        is_ours = owner[i] == np.int32(slot)
        count, worst = np.int32(count + is_ours), max(worst, np.int32(bits(square[i]) * is_ours))
        square[i] = _ORPHANED if is_ours else square[i]
    return int(count), from_bits(worst)


@stage
def rehome(
    buckets: Buckets,
    ties: Ties,
    axes: Axes,
    coreset: Coreset,
    bucket: int,
    slots: np.ndarray,
    bound: np.float32,
) -> None:
    """Give a bucket's orphans, and its clients beyond the bound, to the nearest of some slots."""
    centres = scratch((len(axes), len(slots)), coreset.position.dtype)
    for j in range(len(slots)):
        for axis in range(len(axes)):
            centres[axis, j] = coreset.position[axis, np.uint32(slots[j])]
    least, listed = scratch(BLOCK, np.int32), scratch(BLOCK + SPARE, np.int32)
    moves = scratch(BLOCK, np.uint8)
    first, stop = _ends(buckets, bucket)
    for start in range(first, stop, BLOCK):
        pace_interrupts(start // BLOCK, BLOCK * centres.size)
        end = min(start + BLOCK, stop)
        owner, square = buckets.owner[start:end], buckets.square[start:end]
        size = whole_vectors(len(owner))
        cell = Cell(buckets.position, start, size, centres, slots, 0, len(slots))
        scan_least(axes, cell, ties.tags, least)
        for i in range(len(owner)):
            is_other = np.int32(least[i] & ties.tags) != owner[i]
            moves[i] = (square[i] == _ORPHANED) | (square[i] > bound) & is_other
        count = list_flags(moves, len(owner), start, listed, 0)
        for i in range(count):
            least[i] = least[np.uint32(listed[i] - start)] & ties.tags
        _hand_over(buckets, ties, axes, coreset, listed[:count], least)
    _review(buckets, bucket)


@stage
def attract(
    buckets: Buckets,
    ties: Ties,
    axes: Axes,
    coreset: Coreset,
    bucket: int,
    slot: int,
    bound: np.float32,
) -> None:
    """Give a slot those of a bucket's clients beyond the bound to whom it is nearer."""
    slots = scratch(BLOCK, np.int32)
    comes, listed = scratch(BLOCK, np.uint8), scratch(BLOCK + SPARE, np.int32)
    first, stop = _ends(buckets, bucket)
    for start in range(first, stop, BLOCK):
        old = buckets.square[start : min(start + BLOCK, stop)]
        for i in range(len(old)):
            new = column_square(axes, buckets.position, start + i, coreset.position, slot)
            comes[i] = (old[i] > bound) & (new < old[i])
        count = list_flags(comes, len(old), start, listed, 0)
        slots[:count] = slot
        _hand_over(buckets, ties, axes, coreset, listed[:count], slots)
    _review(buckets, bucket)


@stage
def _hand_over(
    buckets: Buckets, ties: Ties, axes: Axes, coreset: Coreset, listed: np.ndarray, to: np.ndarray
) -> None:
    """Give some clients to some slots: in two loops, so that no load waits for a far store."""
    olds, seats = scratch(BLOCK, np.uint32), scratch(BLOCK, np.uint32)
    squares = scratch(BLOCK, np.float32)
    for i in range(len(listed)):
        at, slot = np.uint32(listed[i]), np.uint32(to[i])
        olds[i], seats[i] = buckets.owner[at], buckets.seat[at]
        squares[i] = column_square(axes, buckets.position, at, coreset.position, slot)
        prefetch(ties.owner, buckets.seat[at])
    for i in range(len(listed)):
        at, slot, old, seat = np.uint32(listed[i]), np.uint32(to[i]), olds[i], seats[i]
        buckets.square[at], buckets.owner[at], ties.owner[seat] = squares[i], slot, slot
        coreset.weight[old] -= 1
        coreset.weight[slot] += 1
