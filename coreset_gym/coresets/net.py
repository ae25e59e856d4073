"""The net: a kinematic coreset of real clients, with no randomness.

Invariant: no client is farther from its owner than 1.5 times the distance between the two closest
representatives. A client that breaks the bound lies far from all m of them, so m + 1 points lie far
apart, and the error is within 3 times the best possible for size m.
"""

from typing import NamedTuple

import numpy as np

from coreset_gym.core.bits import leading_zeros, trailing_zeros
from coreset_gym.core.jit import inlined, kernel, part, scratch, stage
from coreset_gym.coresets.owners import follow, place
from coreset_gym.coresets.state import EMPTY, Clients, Coreset
from coreset_gym.geometry.distances import (
    BLOCK,
    Axes,
    bits,
    column_gap,
    from_bits,
    largest,
    upper_distance,
)

_STRETCH = np.float32(1.5**2)


@part
class Net(NamedTuple):
    owner: np.ndarray  # (seats,) int32, a slot; EMPTY for an absent client
    gap: np.ndarray  # (seats,) float32, squared distance to the owner
    suspects: np.ndarray  # (seats,) int32, a list of the clients that may break the bound
    neighbour: np.ndarray  # (slots,) int32, the nearest other slot
    spacing: np.ndarray  # (slots,) float32, squared distance to it, rounded down

    @staticmethod
    def new(n_worlds: int, n_seats: int, size: int, n_axes: int) -> "Net":
        return Net(
            owner=np.zeros((n_worlds, n_seats), np.int32),
            gap=np.zeros((n_worlds, n_seats), np.float32),
            suspects=np.zeros((n_worlds, n_seats), np.int32),
            neighbour=np.zeros((n_worlds, size), np.int32),
            spacing=np.zeros((n_worlds, size), np.float32),
        )

    @kernel
    def start(self, clients: Clients, coreset: Coreset, stream: np.ndarray) -> float:
        self.owner[:] = EMPTY
        coreset.client[:] = EMPTY
        coreset.weight[:] = 0
        return self.update(clients, coreset, stream)

    @kernel
    def update(self, clients: Clients, coreset: Coreset, stream: np.ndarray) -> float:
        follow(clients, coreset)
        _admit(self, clients, coreset)
        if _has_room(coreset):
            _fill(self, clients, coreset)
        for slot in range(len(coreset.client)):
            _space(self, clients.axes, coreset, slot)
        weakest, bound = _weakest(self, coreset)
        count = _measure(self, clients, coreset, bound)
        if count:
            _rehome(self, clients, coreset, 0, count)
        count, worst = _violators(self, count, bound)
        while count:
            count = _swap(self, clients, coreset, weakest, worst, count, bound)
            weakest, bound = _weakest(self, coreset)
            count, worst = _violators(self, count, bound)
        return upper_distance(float(largest(self.gap)))


@kernel
def update_one(
    net: Net, clients: Clients, coreset: Coreset, stream: np.ndarray, seat: int, error: float
) -> float:
    """As `update`, when one client alone has moved, entered or left since the bound was `error`.

    Only a representative or a violator costs a pass over all clients.
    """
    owner = net.owner[seat]
    if owner != EMPTY and coreset.client[owner] == seat:
        return net.update(clients, coreset, stream)
    if not clients.present[seat]:
        coreset.weight[owner] -= 1
        net.owner[seat], net.gap[seat] = EMPTY, 0
        return error
    if owner == EMPTY:
        net.owner[seat] = 0
        coreset.weight[0] += 1
    _, bound = _weakest(net, coreset)
    bound = np.float32(0) if _has_room(coreset) else bound
    net.gap[seat] = column_gap(
        clients.axes, clients.position, seat, coreset.position, max(owner, 0)
    )
    if owner == EMPTY or net.gap[seat] > bound:
        net.suspects[0] = seat
        _rehome(net, clients, coreset, 0, 1)
    if net.gap[seat] > bound:
        return net.update(clients, coreset, stream)
    return max(error, upper_distance(net.gap[seat]))


@stage
def _admit(net: Net, clients: Clients, coreset: Coreset) -> None:
    """Forget the clients that have left, and give newcomers any owner for now."""
    changed = False
    for seat in range(len(net.owner)):
        changed |= clients.present[seat] != (net.owner[seat] != EMPTY)
    for seat in range(len(net.owner) if changed else 0):
        if clients.present[seat] and net.owner[seat] == EMPTY:
            net.owner[seat] = 0
            coreset.weight[0] += 1
        elif not clients.present[seat] and net.owner[seat] != EMPTY:
            coreset.weight[net.owner[seat]] -= 1
            net.owner[seat] = EMPTY


@inlined
def _has_room(coreset: Coreset) -> bool:
    found = False
    for slot in range(len(coreset.client)):
        found |= coreset.client[slot] == EMPTY
    return found


@kernel
def _fill(net: Net, clients: Clients, coreset: Coreset) -> None:
    """Fill empty slots farthest-first, for as long as some client is not on top of its owner."""
    filled = False
    for slot in range(len(coreset.client)):
        if coreset.client[slot] != EMPTY:
            continue
        if not filled:
            _measure(net, clients, coreset, np.float32(np.inf))
        worst = largest(net.gap)
        if worst == 0:
            break
        seat = 0
        while net.gap[seat] != worst:
            seat += 1
        place(clients, coreset, slot, seat)
        _attract(net, clients, coreset, slot)
        filled = True
    if filled:
        coreset.weight[:] = 0
        for owner in net.owner:
            coreset.weight[max(owner, 0)] += owner != EMPTY


@kernel
def _attract(net: Net, clients: Clients, coreset: Coreset, slot: int) -> None:
    """Give a slot all the clients to whom it is nearer than their owner. Leaves the weights."""
    for seat in range(len(net.owner)):
        gap = bits(column_gap(clients.axes, clients.position, seat, coreset.position, slot))
        nearer = np.int32(gap - bits(net.gap[seat])) >> 31  # a mask, since masked stores are slow
        net.owner[seat] ^= (net.owner[seat] ^ slot) & nearer
        net.gap[seat] = from_bits(min(gap, bits(net.gap[seat])))


@stage
def _measure(net: Net, clients: Clients, coreset: Coreset, bound: np.float32) -> int:
    """Measure every client's gap, and list those beyond the bound. Returns their number."""
    axes, count = clients.axes, 0
    width = BLOCK if len(axes) <= 16 else 8  # the stack must hold that many points
    owners = scratch((len(axes), width), clients.position.dtype)
    flags = scratch(BLOCK // 8, np.uint64)
    beyond = flags.view(np.uint8)
    for start in range(0, len(net.owner), width):
        owner, gap = net.owner[start : start + width], net.gap[start : start + width]
        for i in range(len(owner)):  # the only loop that must go one client at a time
            for axis in range(len(axes)):
                owners[axis, i] = coreset.position[axis, np.uint32(max(owner[i], np.int32(0)))]
        for i in range(len(owner)):
            measured = column_gap(axes, clients.position, start + i, owners, i)
            gap[i] = from_bits(bits(measured) * (owner[i] != EMPTY))
            beyond[i] = gap[i] > bound
        count = _enlist(net, count, start, len(owner), flags)
    return count


@kernel
def _list_clients(net: Net, slot: int, count: int, bound: np.float32) -> int:
    """Add a slot's clients to the suspects, but for those beyond the bound, who are there."""
    flags = scratch(BLOCK // 8, np.uint64)
    wanted = flags.view(np.uint8)
    for start in range(0, len(net.owner), BLOCK):
        owner, gap = net.owner[start : start + BLOCK], net.gap[start : start + BLOCK]
        for i in range(len(owner)):
            wanted[i] = (owner[i] == np.int32(slot)) & (gap[i] <= bound)
        count = _enlist(net, count, start, len(owner), flags)
    return count


@inlined
def _enlist(net: Net, count: int, start: int, size: int, flags: np.ndarray) -> int:
    """Add the seats of a block whose byte is set in `flags`, skipping eight at a time."""
    for word in range((size + 7) // 8):
        pending = flags[word]
        while pending:
            offset = 8 * word + np.int64(trailing_zeros(pending)) // 8
            if offset >= size:
                break
            net.suspects[np.uintp(count)] = start + offset
            count += 1
            pending &= pending - np.uint64(1)
    return count


@inlined
def _nearest(
    axes: Axes, points: np.ndarray, index: int, slots: np.ndarray, skip: int
) -> tuple[int, np.float32]:
    """The slot nearest to a point, other than `skip`, and its gap rounded down.

    The slot's number rides in the gap's lowest bits, so one vectorised minimum finds both.
    """
    number = np.int32(np.uint32(0xFFFFFFFF) >> leading_zeros(np.uint32(slots.shape[1])))
    best = far = bits(np.float32(np.inf))
    for slot in range(slots.shape[1]):
        rounded = np.int32(bits(column_gap(axes, points, index, slots, slot)) & ~number)
        key = np.int32(rounded | np.int32(slot))
        best = min(best, max(key, np.int32(far * (np.int32(slot) == np.int32(skip)))))
    return int(best & number), from_bits(best & ~number)


@inlined
def _own(net: Net, coreset: Coreset, seat: int, slot: int, gap: np.float32) -> None:
    coreset.weight[np.uintp(net.owner[seat])] -= 1
    coreset.weight[np.uintp(slot)] += 1
    net.owner[seat], net.gap[seat] = slot, gap


@kernel
def _rehome(net: Net, clients: Clients, coreset: Coreset, start: int, stop: int) -> None:
    """Give some of the suspects to their nearest slots."""
    axes, points, slots = clients.axes, clients.position, coreset.position
    for seat in net.suspects[start:stop]:
        slot, _ = _nearest(axes, points, seat, slots, EMPTY)
        _own(net, coreset, seat, slot, column_gap(axes, points, seat, slots, slot))


@inlined
def _space(net: Net, axes: Axes, coreset: Coreset, slot: int) -> None:
    slots = coreset.position
    if coreset.client[slot] == EMPTY:
        net.neighbour[slot], net.spacing[slot] = slot, np.inf
    else:
        net.neighbour[slot], net.spacing[slot] = _nearest(axes, slots, slot, slots, slot)


@inlined
def _weakest(net: Net, coreset: Coreset) -> tuple[int, np.float32]:
    """The lighter slot of the closest pair, and the squared bound on gaps."""
    closest = 0
    for slot in range(len(coreset.client)):
        closest = slot if net.spacing[slot] < net.spacing[closest] else closest
    other = net.neighbour[closest]
    lighter = other if coreset.weight[other] < coreset.weight[closest] else closest
    return lighter, _STRETCH * net.spacing[closest]


@inlined
def _violators(net: Net, count: int, bound: np.float32) -> tuple[int, int]:
    """Keep the suspects that are strictly beyond the bound. Returns their number and the worst."""
    kept, worst, worst_gap = 0, EMPTY, bound
    for seat in net.suspects[:count]:
        gap = net.gap[seat]
        if gap > bound:
            net.suspects[np.uintp(kept)] = seat
            kept += 1
        if gap > worst_gap:
            worst, worst_gap = seat, gap
    return kept, worst


@kernel
def _swap(
    net: Net,
    clients: Clients,
    coreset: Coreset,
    slot: int,
    seat: int,
    count: int,
    bound: np.float32,
) -> int:
    """Put a violator in a slot, whose clients become suspects. Returns the suspects' number."""
    axes, listed = clients.axes, count
    count = _list_clients(net, slot, count, bound)
    place(clients, coreset, slot, seat)
    for index in range(listed):
        other = net.suspects[index]
        gap = column_gap(axes, clients.position, other, coreset.position, slot)
        if net.owner[other] == slot:
            _rehome(net, clients, coreset, index, index + 1)
        elif gap < net.gap[other]:
            _own(net, coreset, other, slot, gap)
    _rehome(net, clients, coreset, listed, count)
    for other in range(len(coreset.client)):
        if other == slot or net.neighbour[other] == slot:
            _space(net, axes, coreset, other)
    return count
