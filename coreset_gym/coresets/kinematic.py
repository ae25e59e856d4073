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

from coreset_gym.core.batch import Record, records
from coreset_gym.core.jit import inlined, kernel, part
from coreset_gym.core.streams import noise, random_bits
from coreset_gym.coresets.heaps import (
    entry_of,
    heapify,
    partition,
    replace,
    seat_of,
    select,
    square_of,
)
from coreset_gym.coresets.levels import (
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
from coreset_gym.geometry.distances import column_gap

OUTCOMES = ("none", "heap", "level", "coreset")
NO_UPDATE, HEAP_UPDATE, LEVEL_UPDATE, CORESET_UPDATE = range(4)
OUT = -1  # beside NEAR and FAR: not a member of the level
ANY_KEY = 2**63 - 1

CLIENT_DRIFT = 0.5  # of its distance to its sample, as in Algorithm 2
SAMPLE_DRIFT = 0.5  # of its level's radius


@part
class Kinematic(NamedTuple):
    levels: Levels
    recorded: np.ndarray  # (axes, seats)
    leeway: np.ndarray  # (seats,) float32, the squared drift that needs no update
    depth: np.ndarray  # (seats,) int8, the level that keeps each client, or OUT
    place: np.ndarray  # (levels, seats) int32, each member's index in its heap
    cutoff: np.ndarray  # (levels,) int64, the key below which a newcomer changes the sample
    pending: np.ndarray  # (seats,) int32, room for the clients that one step must update
    outcomes: np.ndarray  # (4,) int64, the number of moves with each of OUTCOMES
    status: Record  # salt of the keys; n_sound, the number of levels before the first stale one

    @staticmethod
    def new(
        n_worlds: int, n_seats: int, size: int, n_axes: int, dtype: DTypeLike = np.float32
    ) -> "Kinematic":
        levels = new_levels(n_worlds, n_seats, size, n_axes, dtype)
        n_levels = len(levels.offset) - 1
        return Kinematic(
            levels=levels,
            recorded=np.zeros((n_worlds, n_axes, n_seats), dtype),
            leeway=np.zeros((n_worlds, n_seats), np.float32),
            depth=np.zeros((n_worlds, n_seats), np.int8),
            place=np.zeros((n_worlds, n_levels, n_seats), np.int32),
            cutoff=np.zeros((n_worlds, n_levels), np.int64),
            pending=np.zeros((n_worlds, n_seats), np.int32),
            outcomes=np.zeros((n_worlds, len(OUTCOMES)), np.int64),
            status=records(n_worlds, salt=np.uint32, n_sound=np.int64),
        )

    @kernel
    def start(self, clients: Clients, coreset: Coreset, stream: np.ndarray) -> float:
        self.status.salt, self.status.n_sound = np.uint32(random_bits(stream)), 0
        coreset.client[:] = EMPTY
        self.outcomes[:] = 0
        settle(self, clients)
        publish(self.levels, coreset)
        return measure_error(self.levels, clients)

    @kernel
    def update(self, clients: Clients, coreset: Coreset, stream: np.ndarray) -> float:
        follow_all(self, clients)
        publish(self.levels, coreset)
        return measure_error(self.levels, clients)


@inlined
def key_of(self: Kinematic, seat: int) -> int:
    """Algorithm 5's r(p), as an entry."""
    return np.int64(noise(self.status.salt, seat) >> np.uint32(1)) << 32 | np.int64(seat)  # type: ignore


@inlined
def has_drifted(self: Kinematic, clients: Clients, seat: int) -> bool:
    drift = column_gap(clients.axes, clients.position, seat, self.recorded, seat)
    return drift > self.leeway[seat]


@inlined
def needs_update(self: Kinematic, clients: Clients, seat: int) -> bool:
    present = clients.present[seat]
    return (present != (self.depth[seat] != OUT)) | (present & has_drifted(self, clients, seat))


@kernel
def follow_all(self: Kinematic, clients: Clients) -> None:
    """Take note of every move, arrival and departure."""
    pending, count = self.pending, 0
    for seat in range(len(pending)):
        pending[seat] = needs_update(self, clients, seat)
    for seat in range(len(pending)):
        is_due = pending[seat]
        pending[np.uint32(count)] = seat
        count += is_due
    follow(self, clients, pending[:count], np.int64(0), True)
    settle(self, clients)


@kernel
def follow(self: Kinematic, clients: Clients, seats: np.ndarray, level: int, moved: bool) -> None:
    """Algorithm 2 for some clients that `moved`; otherwise, sort them anew from `level` on."""
    for index in range(len(seats)):
        seat, n_sound = np.uint32(seats[index]), self.status.n_sound
        depth = self.depth[seat]
        if moved:
            for axis in range(len(clients.axes)):
                self.recorded[axis, seat] = clients.position[axis, seat]
        _carry(self, clients, seat, level)
        if moved and depth != OUT and clients.present[seat]:
            outcome = HEAP_UPDATE if self.depth[seat] == depth else LEVEL_UPDATE
            self.outcomes[CORESET_UPDATE if self.status.n_sound < n_sound else outcome] += 1


@inlined
def _carry(self: Kinematic, clients: Clients, seat: int, level: int) -> None:
    """Algorithm 3: take a client out of the heaps that held it, and into those where it belongs."""
    levels, depth, owner = self.levels, self.depth[seat], self.levels.owner[seat]
    was_sample = is_sample(levels, seat)
    was_member, is_member = depth != OUT, clients.present[seat]
    if not is_member:
        self.depth[seat] = OUT
    while (was_member or is_member) and level < self.status.n_sound:
        before = (NEAR if level == depth else FAR) if was_member else OUT
        if (before == NEAR and was_sample) or (before == OUT and _upsets(self, level, seat)):
            self.status.n_sound = level
            break
        if before == NEAR:
            levels.weight[owner] -= 1
        entry, after = 0, OUT
        if is_member:
            square, nearest = _nearest_sample(self, clients, level, seat)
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
def _nearest_sample(self: Kinematic, clients: Clients, level: int, seat: int) -> tuple[float, int]:
    best, nearest = self.recorded.dtype.type(np.inf), 0
    for index in range(self.levels.first[level], self.levels.first[level + 1]):
        square = column_gap(clients.axes, self.recorded, seat, self.levels.spot, index)
        nearest = index if square < best else nearest
        best = min(best, square)
    return best, nearest


@inlined
def _side_for(levels: Levels, level: int, entry: int) -> int:
    """The heap that an entry belongs in. Between the two roots, that is the smaller heap."""
    n_near, n_far = _population(levels, level)
    if n_far and entry > ~entry_at(levels, level, FAR, 0):
        return FAR
    if levels.length[level, NEAR] and entry < entry_at(levels, level, NEAR, 0):
        return NEAR
    return FAR if n_far < n_near and level + 1 < levels.built.n_levels else NEAR


@inlined
def _transfer(self: Kinematic, level: int, seat: int, before: int, after: int, entry: int) -> None:
    place, length = self.place[level], self.levels.length[level]
    index, offset = np.int64(place[seat]), self.levels.offset[level]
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
    """Balance the levels, rebuild the stale ones, and say whether there were any."""
    levels, due, rebuilt = self.levels, self.pending, False
    while True:
        for level in range(levels.built.n_levels - 1):
            while level < self.status.n_sound and _find_excess(self, level):
                follow(self, clients, due[:1], level, False)
        if self.status.n_sound == levels.built.n_levels > 0:
            return rebuilt
        _rebuild(self, clients)
        rebuilt, count = True, 0
        for seat in levels.sample[: levels.first[levels.built.n_levels]]:
            if has_drifted(self, clients, seat):  # drawn from an old record
                due[count] = seat
                count += 1
        if count == 0:
            return True
        follow(self, clients, due[:count], np.int64(0), True)


@inlined
def _find_excess(self: Kinematic, level: int) -> bool:
    """Algorithm 4: put the root of a heap that has grown too large first in `pending`."""
    levels = self.levels
    n_near, n_far = _population(levels, level)
    larger = NEAR if n_near > n_far else FAR
    is_uneven = abs(n_near - n_far) > imbalance(n_near + n_far)
    all_fit = levels.first[level] + n_near + n_far <= len(levels.sample)
    if all_fit or (is_uneven and levels.length[level, larger] == 0):
        self.status.n_sound = level
        return False
    self.pending[0] = seat_of(entry_at(levels, level, larger, 0))
    return is_uneven


@kernel
def _rebuild(self: Kinematic, clients: Clients) -> None:
    """Algorithm 1 from the first stale level on. From level 0, all positions are recorded anew."""
    levels = self.levels
    if self.status.n_sound == 0:
        self.depth[:] = OUT
        for axis in range(len(clients.axes)):
            for seat in range(len(self.depth)):
                self.recorded[axis, seat] = clients.position[axis, seat]
    for level in range(self.status.n_sound, len(levels.length)):
        members = levels.members[: open_level(levels, level, clients.present)]
        _draw_sample(self, level, members)
        has_next = split_level(levels, level, members, clients.axes, self.recorded)
        _index_level(self, level)
        if not has_next:
            break
    self.status.n_sound = levels.built.n_levels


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
