"""The net: a kinematic coreset of real clients, with no randomness.

Invariant: no client is farther from its owner than 1.5 times the distance between the two closest
representatives. A client that breaks the bound lies far from all m of them, so m + 1 points lie far
apart, and the error is within 3 times the best possible for size m.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from coreset_gym.compiler.jit import inlined, kernel, part, scratch, stage
from coreset_gym.compiler.lookup import PAGE, look_up
from coreset_gym.core.batch import aligned
from coreset_gym.core.flags import SPARE, list_flags
from coreset_gym.coresets.owners import follow, place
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

_STRETCH = np.float32(1.5**2)


@part
class Net(NamedTuple):
    owner: np.ndarray  # (seats,) int32, a slot; EMPTY for an absent client
    gap: np.ndarray  # (seats,) float32, squared distance to the owner
    suspects: np.ndarray  # (seats,) int32, a list of the clients that may break the bound
    neighbour: np.ndarray  # (slots,) int32, the nearest other slot
    spacing: np.ndarray  # (slots,) float32, squared distance to it, rounded down
    spots: np.ndarray  # (axes, 1 + whole pages): a column for EMPTY, then the slots' positions
    slot_bits: np.int32  # the low bits that hold any slot's number

    @staticmethod
    def new(
        n_worlds: int, n_seats: int, size: int, n_axes: int, dtype: DTypeLike = np.float32
    ) -> Net:
        return Net(
            owner=aligned((n_worlds, n_seats), np.int32),
            gap=aligned((n_worlds, n_seats), np.float32),
            suspects=np.zeros((n_worlds, n_seats + SPARE), np.int32),
            neighbour=np.zeros((n_worlds, size), np.int32),
            spacing=np.zeros((n_worlds, size), np.float32),
            spots=np.zeros((n_worlds, n_axes, 1 + size + -size % PAGE), dtype),
            slot_bits=np.int32(2 ** int(size).bit_length() - 1),
        )

    @kernel
    def start(self, clients: Clients, coreset: Coreset, stream: np.ndarray) -> float:
        self.owner[:] = EMPTY
        coreset.client[:] = EMPTY
        coreset.weight[:] = 0
        _admit(self, clients, coreset)
        return self.update(clients, coreset, stream)

    @kernel
    def update(self, clients: Clients, coreset: Coreset, stream: np.ndarray) -> float:
        follow(clients, coreset)
        if clients.come_and_go:
            _admit(self, clients, coreset)
        if _holds(coreset.client, EMPTY):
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
    bound = np.float32(0) if _holds(coreset.client, EMPTY) else bound
    net.gap[seat] = column_square(
        clients.axes, clients.position, seat, coreset.position, max(owner, 0)
    )
    if owner == EMPTY or net.gap[seat] > bound:
        net.suspects[0] = seat
        _rehome(net, clients, coreset, 0, 1)
    if net.gap[seat] > bound:
        return net.update(clients, coreset, stream)
    return max(error, upper_distance(net.gap[seat]))


@kernel
def _admit(net: Net, clients: Clients, coreset: Coreset) -> None:
    """Forget the clients that have left, and give newcomers any owner for now."""
    changed = np.int32(0)
    for seat in range(len(net.owner)):  # both terms are -1 for an empty seat, and else 0
        changed = np.int32(changed | (clients.present[seat] - 1) ^ (net.owner[seat] >> 31))
    for seat in range(len(net.owner) if changed else 0):
        if clients.present[seat] and net.owner[seat] == EMPTY:
            net.owner[seat] = 0
            coreset.weight[0] += 1
        elif not clients.present[seat] and net.owner[seat] != EMPTY:
            coreset.weight[net.owner[seat]] -= 1
            net.owner[seat] = EMPTY


@kernel
def _fill(net: Net, clients: Clients, coreset: Coreset) -> None:
    """Fill empty slots farthest-first, for as long as some client is not on top of its owner."""
    _measure(net, clients, coreset, np.float32(np.inf))
    worst, filled = largest(net.gap), False
    for slot in range(len(coreset.client)):
        if worst > 0 and coreset.client[slot] == EMPTY:
            place(clients, coreset, slot, _first_at(net.gap, worst))
            worst, filled = _attract(net, clients, coreset, slot), True
    if filled:
        coreset.weight[:] = 0
        for owner in net.owner:
            coreset.weight[max(owner, 0)] += owner != EMPTY


@inlined
def _first_at(gaps: np.ndarray, gap: np.float32) -> int:
    start = 0
    while largest(gaps[start : start + 128]) < gap:
        start += 128
    while gaps[np.uintp(start)] != gap:
        start += 1
    return start


@stage
def _attract(net: Net, clients: Clients, coreset: Coreset, slot: int) -> np.float32:
    """Give a slot the clients to whom it is nearer, but not their weight. Returns the worst gap."""
    worst = np.int32(0)
    for seat in range(len(net.owner)):
        old = bits(net.gap[seat])
        new = min(
            old, bits(column_square(clients.axes, clients.position, seat, coreset.position, slot))
        )
        # Written as a choice, this would become a masked store, which is slow.
        net.owner[seat] += np.int32(
            min(np.int32(old - new), np.int32(1)) * (slot - net.owner[seat])
        )
        net.gap[seat], worst = from_bits(new), max(worst, new)
    return from_bits(worst)


@stage
def _measure(net: Net, clients: Clients, coreset: Coreset, bound: np.float32) -> int:
    """Measure every client's gap, and list those beyond the bound. Returns their number."""
    axes, points, spots, count = clients.axes, clients.position, net.spots, 0
    homes = scratch((len(axes), BLOCK), np.float32)
    measured, beyond = scratch(BLOCK, np.float32), scratch(BLOCK, np.uint8)
    for axis in range(len(axes)):
        for slot in range(len(coreset.client)):
            spots[axis, slot + 1] = coreset.position[axis, slot]
    for start in range(0, len(net.owner), BLOCK):
        owner, gap = net.owner[start : start + BLOCK], net.gap[start : start + BLOCK]
        for axis in range(len(axes)):
            found = look_up(spots[axis, 1:], owner, homes[axis])
        for i in range(found):
            gap[i] = _unless_absent(owner[i], column_square(axes, points, start + i, homes, i))
            beyond[i] = gap[i] > bound
        rest = range(np.uint32(found), np.uint32(len(owner)))
        for i in rest:  # loads by an index vectorise only if they are written to the stack
            measured[i] = column_square(axes, points, start + i, spots, owner[i] + 1)
        for i in rest:
            gap[i] = _unless_absent(owner[i], measured[i])
            beyond[i] = gap[i] > bound
        count = list_flags(beyond, len(owner), start, net.suspects, count)
    return count


@inlined
def _unless_absent(owner: int, gap: np.float32) -> np.float32:
    return from_bits(bits(gap) * (owner != EMPTY))


@stage
def _list_clients(net: Net, slot: int, count: int, bound: np.float32) -> int:
    """Add a slot's clients to the suspects, but for those beyond the bound, who are there."""
    wanted = scratch(BLOCK, np.uint8)
    for start in range(0, len(net.owner), BLOCK):
        owner, gap = net.owner[start : start + BLOCK], net.gap[start : start + BLOCK]
        if _holds(owner, slot):  # where neighbours sit together, few blocks do
            for i in range(len(owner)):
                wanted[i] = (owner[i] == np.int32(slot)) & (gap[i] <= bound)
            count = list_flags(wanted, len(owner), start, net.suspects, count)
    return count


@inlined
def _holds(values: np.ndarray, wanted: int) -> bool:
    found = False
    for i in range(len(values)):
        found |= values[i] == np.int32(wanted)
    return found


@inlined
def _nearest(
    net: Net, axes: Axes, points: np.ndarray, index: int, slots: np.ndarray, skip: int | None
) -> np.int32:
    """The `bits` of the gap from a point to its nearest slot other than `skip`, rounded down.

    The slot's number rides in the lowest bits, so one vectorised minimum finds both.
    """
    best = far = bits(np.float32(np.inf))
    for slot in range(slots.shape[1]):
        rounded = np.int32(bits(column_square(axes, points, index, slots, slot)) & ~net.slot_bits)
        key = np.int32(rounded | np.int32(slot))
        if skip is not None:
            key = max(key, np.int32(far * (np.int32(slot) == np.int32(skip))))
        best = min(best, key)
    return best


@inlined
def _own(net: Net, coreset: Coreset, seat: int, slot: int, gap: np.float32) -> None:
    coreset.weight[np.uint32(net.owner[np.uint32(seat)])] -= 1
    coreset.weight[np.uint32(slot)] += 1
    net.owner[np.uint32(seat)], net.gap[np.uint32(seat)] = slot, gap


@stage
def _rehome(net: Net, clients: Clients, coreset: Coreset, start: int, stop: int) -> None:
    """Give some of the suspects to their nearest slots."""
    axes, points, slots = clients.axes, clients.position, coreset.position
    nearest = scratch(BLOCK, np.int32)
    for first in range(start, stop, BLOCK):  # in two loops, so that no search waits for another
        seats = net.suspects[first : min(first + BLOCK, stop)]
        for i in range(len(seats)):
            nearest[i] = _nearest(net, axes, points, seats[i], slots, None) & net.slot_bits
        for i in range(len(seats)):
            gap = column_square(axes, points, seats[i], slots, nearest[i])
            _own(net, coreset, seats[i], nearest[i], gap)


@inlined
def _space(net: Net, axes: Axes, coreset: Coreset, slot: int) -> None:
    slots = coreset.position
    if coreset.client[slot] == EMPTY:
        net.neighbour[slot], net.spacing[slot] = slot, np.inf
    else:
        key = _nearest(net, axes, slots, slot, slots, slot)
        net.neighbour[slot] = key & net.slot_bits
        net.spacing[slot] = from_bits(key & ~net.slot_bits)


@inlined
def _weakest(net: Net, coreset: Coreset) -> tuple[int, np.float32]:
    """The lighter slot of the closest pair, and the squared bound on gaps."""
    least = bits(np.float32(np.inf))
    for slot in range(len(coreset.client)):
        least = min(least, np.int32(bits(net.spacing[slot]) | np.int32(slot)))
    closest = int(least & net.slot_bits)
    other = net.neighbour[closest]
    lighter = other if coreset.weight[other] < coreset.weight[closest] else closest
    return lighter, _STRETCH * net.spacing[closest]


@inlined
def _violators(net: Net, count: int, bound: np.float32) -> tuple[int, int]:
    """Keep the suspects that are strictly beyond the bound. Returns their number and the worst."""
    kept, worst, worst_gap = 0, EMPTY, bound
    for seat in net.suspects[:count]:
        gap = net.gap[np.uint32(seat)]
        net.suspects[np.uintp(kept)] = seat
        kept += gap > bound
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
        gap = column_square(axes, clients.position, other, coreset.position, slot)
        if net.owner[other] == slot:
            _rehome(net, clients, coreset, index, index + 1)
        elif gap < net.gap[other]:
            _own(net, coreset, other, slot, gap)
    _rehome(net, clients, coreset, listed, count)
    for other in range(len(coreset.client)):
        if other == slot or net.neighbour[other] == slot:
            _space(net, axes, coreset, other)
    return count
