"""Algorithms 2 to 5 of Feldman et al.: the levels of Algorithm 1, kept up as clients move.

The levels hold recorded positions, which follow a client only once it has drifted. Each level has
a max-heap of its near half and a min-heap of its far half, by distance to its sample. Each client
has a random key, and a level's sample is its members with the smallest keys.

A change of sample marks its level stale. `settle` then rebuilds from there on, once for any number
of moves.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from coreset_gym.compiler.instructions import prefetch
from coreset_gym.compiler.interrupts import pace_interrupts
from coreset_gym.compiler.jit import inlined, kernel, part, scratch, stage
from coreset_gym.core.flags import SPARE, list_flags
from coreset_gym.core.streams import noise, random_bits
from coreset_gym.coresets.heaps import (
    Index,
    entry_of,
    heapify,
    partition,
    replace,
    seat_of,
    select,
    square_of,
)
from coreset_gym.coresets.levels import (
    CLIENT_DRIFT,
    FAR,
    NEAR,
    Levels,
    entry_at,
    imbalance,
    is_sample,
    measure_error,
    new_levels,
    open_level,
    publish,
    radius_squared,
    split_level,
)
from coreset_gym.coresets.state import EMPTY, Clients, Coreset
from coreset_gym.geometry.distances import BLOCK, Axes, column_square, upper_distance

OUTCOMES = ("none", "heap", "level", "coreset")
NO_UPDATE, HEAP_UPDATE, LEVEL_UPDATE, CORESET_UPDATE = range(4)
OUT = -1  # beside NEAR and FAR: not a member of the level
ANY_KEY = 2**63 - 1
_FETCHED_LEVELS = 3  # few clients lie deeper

SAMPLE_DRIFT = 0.5  # of its level's radius


@part
class Kinematic(NamedTuple):
    levels: Levels
    recorded: np.ndarray  # (axes, seats)
    leeway: np.ndarray  # (seats,) float32, the squared drift that needs no update
    depth: np.ndarray  # (seats,) int8, the level that keeps each client, or OUT
    place: np.ndarray  # (levels, seats) int32, each member's index in its heap
    cutoff: np.ndarray  # (levels,) int64, the key below which a newcomer changes the sample
    outcomes: np.ndarray  # (4,) int64, the number of moves with each of OUTCOMES
    salt: np.ndarray  # (1,) uint32, from which all keys follow
    n_sound: np.ndarray  # (1,) the number of levels before the first stale one

    @staticmethod
    def new(
        n_worlds: int, n_seats: int, size: int, n_axes: int, dtype: DTypeLike = np.float32
    ) -> Kinematic:
        levels = new_levels(n_worlds, n_seats, size, n_axes, dtype)
        n_levels = levels.length.shape[1]
        return Kinematic(
            levels=levels,
            recorded=np.zeros((n_worlds, n_axes, n_seats), dtype),
            leeway=np.zeros((n_worlds, n_seats), np.float32),
            depth=np.zeros((n_worlds, n_seats), np.int8),
            place=np.zeros((n_worlds, n_levels, n_seats), np.int32),
            cutoff=np.zeros((n_worlds, n_levels), np.int64),
            outcomes=np.zeros((n_worlds, len(OUTCOMES)), np.int64),
            salt=np.zeros((n_worlds, 1), np.uint32),
            n_sound=np.zeros((n_worlds, 1), np.int64),
        )

    @kernel
    def start(self, clients: Clients, coreset: Coreset, stream: np.ndarray) -> float:
        self.salt[0], self.n_sound[0] = np.uint32(random_bits(stream)), 0
        coreset.client[:] = EMPTY
        return _finish(self, clients, coreset)

    @kernel
    def update(self, clients: Clients, coreset: Coreset, stream: np.ndarray) -> float:
        follow_all(self, clients)
        return _finish(self, clients, coreset)


@inlined
def _finish(self: Kinematic, clients: Clients, coreset: Coreset) -> float:
    settle(self, clients)
    publish(self.levels, coreset)
    return measure_error(self.levels, clients, coreset)


@kernel
def update_one(
    self: Kinematic, clients: Clients, coreset: Coreset, stream: np.ndarray, seat: int, error: float
) -> float:
    """Algorithm 2 for one client that has moved, entered or left since the bound was `error`.

    Returns the new bound, which is infinite after a change of sample. Leaves the coreset as it was.
    """
    levels, is_move = self.levels, self.depth[seat] != OUT and clients.present[seat]
    outcome = NO_UPDATE
    if needs_update(self, clients, seat):
        outcome = _carry(self, clients, seat, np.int64(0))
    if outcome > HEAP_UPDATE and settle(self, clients):
        outcome, error = CORESET_UPDATE, np.inf
    self.outcomes[outcome] += is_move
    if clients.present[seat] and error < np.inf:
        stop = levels.first[levels.n_built[0]]
        square, _ = _nearest_sample(levels, clients.axes, clients.position, seat, 0, stop)
        error = max(error, upper_distance(square))
    return error


@inlined
def key_of(self: Kinematic, seat: int) -> int:
    """Algorithm 5's r(p), as an entry."""
    return np.int64(noise(self.salt[0], seat) >> np.uint32(1)) << 32 | np.int64(seat)  # type: ignore


@inlined
def has_drifted(self: Kinematic, clients: Clients, seat: int) -> bool:
    drift = column_square(clients.axes, clients.position, seat, self.recorded, seat)
    return drift > self.leeway[seat]


@inlined
def needs_update(self: Kinematic, clients: Clients, seat: Index) -> bool:
    present = clients.present[seat]
    return (present != (self.depth[seat] != OUT)) | (present & has_drifted(self, clients, seat))


@stage
def follow_all(self: Kinematic, clients: Clients) -> None:
    """Take note of every move, arrival and departure. The samples go first, since a level that
    is stale needs no upkeep."""
    for seat in self.levels.sample[: self.levels.first[self.levels.n_built[0]]]:
        if needs_update(self, clients, seat) and self.depth[seat] < self.n_sound[0]:
            self.n_sound[0] = self.depth[seat]
    due, seats = scratch(BLOCK, np.uint8), scratch(BLOCK + SPARE, np.uint32)
    for start in range(0, len(self.depth), BLOCK):
        pace_interrupts(start // BLOCK, BLOCK * self.levels.spot.size)
        size, n_still = min(BLOCK, len(self.depth) - start), np.int32(0)
        for i in range(size):
            due[i] = needs_update(self, clients, np.uintp(start + i))
            n_still = np.int32(n_still + (clients.present[np.uintp(start + i)] > due[i]))
        self.outcomes[NO_UPDATE] += n_still
        convoy = seats[: list_flags(due, size, start, seats, 0)]
        if len(self.depth) > BLOCK:
            _fetch_heaps(self, convoy)
        for seat in convoy:
            is_move = self.depth[seat] != OUT and clients.present[seat]
            self.outcomes[_carry(self, clients, seat, np.int64(0))] += is_move


@inlined
def _fetch_heaps(self: Kinematic, seats: np.ndarray) -> None:
    """Heap updates wait on one cache miss after another. Asked for together, they overlap."""
    n_levels = min(self.n_sound[0], _FETCHED_LEVELS)
    for level in range(n_levels):
        for seat in seats:
            prefetch(self.place[level], seat)
    for level in range(n_levels):
        for seat in seats:
            heap = self.levels.entries[int(level != self.depth[seat])]
            offset, index = self.levels.offset[level], self.place[level, seat]
            prefetch(heap, offset + index)
            prefetch(heap, offset + index // 2)
            prefetch(heap, offset + 2 * index + 1)


@inlined
def _carry(self: Kinematic, clients: Clients, seat: Index, level: Index) -> int:
    """Algorithms 2 and 3: take a client out of its heaps from `level` on, and into the right ones.

    From level 0 its position is recorded anew. Returns the outcome.
    """
    levels, depth, owner = self.levels, self.depth[seat], self.levels.owner[seat]
    was_sample, n_sound = is_sample(levels, seat), self.n_sound[0]
    for axis in range(len(clients.axes) if level == 0 else 0):
        self.recorded[axis, seat] = clients.position[axis, seat]
    was_member, is_member = depth != OUT, clients.present[seat]
    if not is_member:
        self.depth[seat] = OUT
    while (was_member or is_member) and level < self.n_sound[0]:
        before = (NEAR if level == depth else FAR) if was_member else OUT
        if (before == NEAR and was_sample) or (before == OUT and _upsets(self, level, seat)):
            self.n_sound[0] = level
            break
        if before == NEAR:
            levels.weight[owner] -= 1
        entry, after = 0, OUT
        if is_member:
            first, stop = levels.first[level], levels.first[level + 1]
            square, nearest = _nearest_sample(
                levels, clients.axes, self.recorded, seat, first, stop
            )
            entry = entry_of(square, seat)
            after = _side_for(levels, level, entry)
            if after == NEAR:
                levels.weight[nearest] += 1
                levels.owner[seat], self.depth[seat] = nearest, level
                self.leeway[seat] = CLIENT_DRIFT**2 * square
        _transfer(self, level, seat, before, after, entry)
        was_member, is_member, level = before == FAR, after == FAR, level + 1
    if is_member:  # of a stale level, whose rebuild will place it
        self.depth[seat] = max(level, depth)
    if was_sample or self.n_sound[0] < n_sound:
        return CORESET_UPDATE
    return HEAP_UPDATE if self.depth[seat] == depth else LEVEL_UPDATE


@inlined
def _population(levels: Levels, level: int) -> tuple[int, int]:
    """The sizes of H_i and of P_(i+1)."""
    quota = levels.first[level + 1] - levels.first[level]
    return quota + levels.length[level, NEAR], levels.length[level, FAR]


@inlined
def _upsets(self: Kinematic, level: int, seat: int) -> bool:
    """Whether a newcomer joins the level's sample (Algorithm 5), or finds its heaps full."""
    n_near, n_far = _population(self.levels, level)
    room = self.levels.offset[level + 1] - self.levels.offset[level]
    return key_of(self, seat) < self.cutoff[level] or n_near + n_far == room


@inlined
def _nearest_sample(
    levels: Levels, axes: Axes, position: np.ndarray, seat: int, first: int, stop: int
) -> tuple[float, int]:
    best, nearest = position.dtype.type(np.inf), first
    for index in range(first, stop):
        square = column_square(axes, position, seat, levels.spot, index)
        if square < best:
            best, nearest = square, index
    return best, nearest


@inlined
def _side_for(levels: Levels, level: int, entry: int) -> int:
    """The heap that an entry belongs in. Between the two roots, that is the smaller heap."""
    n_near, n_far = _population(levels, level)
    if n_far and entry > ~entry_at(levels, level, FAR, 0):
        return FAR
    if levels.length[level, NEAR] and entry < entry_at(levels, level, NEAR, 0):
        return NEAR
    return FAR if n_far < n_near and level + 1 < levels.n_built[0] else NEAR


@inlined
def _transfer(self: Kinematic, level: int, seat: int, before: int, after: int, entry: int) -> None:
    place, length = self.place[level], self.levels.length[level]
    index, offset = place[seat], self.levels.offset[level]
    if before != after and before != OUT:
        heap = self.levels.entries[before][offset:]
        length[before] -= 1
        if index < length[before]:
            replace(heap, place, length[before], index, heap[length[before]])
    if after != OUT:
        if before != after:
            index = length[after]
            length[after] += 1
        heap = self.levels.entries[after][offset:]
        replace(heap, place, length[after], index, ~entry if after == FAR else entry)


@kernel
def settle(self: Kinematic, clients: Clients) -> bool:
    """Balance the levels, and rebuild the stale ones. Returns whether there were any."""
    levels, level, rebuilt = self.levels, 0, False
    while True:
        if level < min(self.n_sound[0], levels.n_built[0] - 1):
            seat = _excess(self, level)
            if seat == EMPTY:
                level += 1
                continue
        elif self.n_sound[0] < max(levels.n_built[0], 1):
            _rebuild(self, clients)
            seat, level, rebuilt = _stray_sample(self, clients), 0, True
            if seat == EMPTY:
                return True
        else:
            return rebuilt
        _carry(self, clients, np.uint32(seat), level)


@inlined
def _excess(self: Kinematic, level: int) -> int:
    """Algorithm 4: the root of a heap that has grown too large, or EMPTY."""
    levels = self.levels
    n_near, n_far = _population(levels, level)
    larger = NEAR if n_near > n_far else FAR
    is_uneven = abs(n_near - n_far) > imbalance(n_near + n_far)
    all_fit = levels.first[level] + n_near + n_far <= len(levels.sample)
    if all_fit or (is_uneven and levels.length[level, larger] == 0):
        self.n_sound[0] = level
        return EMPTY
    return seat_of(entry_at(levels, level, larger, 0)) if is_uneven else EMPTY


@inlined
def _stray_sample(self: Kinematic, clients: Clients) -> int:
    """A sample that was drawn from a record too old for it, or EMPTY."""
    for seat in self.levels.sample[: self.levels.first[self.levels.n_built[0]]]:
        if has_drifted(self, clients, seat):
            return seat
    return EMPTY


@kernel
def _rebuild(self: Kinematic, clients: Clients) -> None:
    """Algorithm 1 from the first stale level on. From level 0, all positions are recorded anew."""
    levels = self.levels
    if self.n_sound[0] == 0:
        self.depth[:] = OUT
        for axis in range(len(clients.axes)):
            for seat in range(len(self.depth)):
                self.recorded[axis, seat] = clients.position[axis, seat]
    for level in range(self.n_sound[0], len(levels.length)):
        members = levels.members[: open_level(levels, level, clients.present)]
        _draw_sample(self, level, members)
        has_next = split_level(levels, level, members, clients.axes, self.recorded)
        _index_level(self, level)
        if not has_next:
            break
    self.n_sound[0] = levels.n_built[0]


@inlined
def _draw_sample(self: Kinematic, level: int, members: np.ndarray) -> None:
    """Bring the members with the smallest keys to the front."""
    quota = self.levels.first[level + 1] - self.levels.first[level]
    self.cutoff[level] = ANY_KEY
    if quota < len(members):
        for index in range(len(members)):
            members[index] = key_of(self, members[index])
        count = partition(members, ANY_KEY // max(1, len(members) // (2 * quota + 4)))
        select(members[:count] if count >= quota else members, quota)
        self.cutoff[level] = 0
        for key in members[:quota]:
            self.cutoff[level] = max(self.cutoff[level], key)


@inlined
def _index_level(self: Kinematic, level: int) -> None:
    levels, offset = self.levels, self.levels.offset[level]
    for side in range(2):
        heapify(levels.entries[side][offset:], self.place[level], levels.length[level, side])
    for index in range(levels.length[level, NEAR]):
        entry = entry_at(levels, level, NEAR, index)
        self.depth[seat_of(entry)] = level
        self.leeway[seat_of(entry)] = np.float32(CLIENT_DRIFT**2) * square_of(entry)
    for seat in levels.sample[levels.first[level] : levels.first[level + 1]]:
        self.depth[seat] = level
        self.leeway[seat] = SAMPLE_DRIFT**2 * radius_squared(levels, level)
