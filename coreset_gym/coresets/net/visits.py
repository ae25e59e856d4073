"""Keeping a net of many slots: each change visits only the `buckets` near it."""

import math
from typing import NamedTuple

import numpy as np

from coreset_gym.compiler.instructions import WORD
from coreset_gym.compiler.interrupts import pace_interrupts
from coreset_gym.compiler.jit import kernel, part, scratch, stage
from coreset_gym.core.flags import SPARE, list_flags
from coreset_gym.coresets.net.buckets import (
    Buckets,
    attract,
    list_near,
    measure,
    orphan,
    rehome,
    sort_clients,
    widened,
    worst_client,
)
from coreset_gym.coresets.net.ties import Ties, note_spacing, respace, space, weakest_slot
from coreset_gym.coresets.owners import place
from coreset_gym.coresets.state import EMPTY, Clients, Coreset
from coreset_gym.geometry.distances import INFINITE, Axes, column_square, from_bits
from coreset_gym.geometry.grid import Grid, build_grid, crowding, find_within, grid_room
from coreset_gym.geometry.scans import tagged

_VISITS_PER_SORT = 16  # of each client; by then the buckets are far coarser than the slots
_CELLS_PER_SLOT = 8  # since groups leave most of the grid empty
_CROWDED = 256  # with more than this part of all slots to a cell, a vectorised pass beats the grid


@part
class Visits(NamedTuple):
    buckets: Buckets

    @kernel
    def fill(self, ties: Ties, clients: Clients, coreset: Coreset) -> None:
        buckets, visits_left = self.buckets, 0
        for slot in range(len(coreset.client)):
            if coreset.client[slot] != EMPTY:
                continue
            pace_interrupts(slot, len(ties.owner))
            if visits_left <= 0:
                sort_clients(buckets, ties, clients, coreset)
                for bucket in buckets.order:
                    measure(buckets, clients.axes, bucket)
                visits_left = _VISITS_PER_SORT * len(ties.owner)
            seat, worst = worst_client(buckets)
            if worst == 0:
                return
            place(clients, coreset, slot, seat)
            visits_left -= _attract_near(buckets, ties, clients.axes, coreset, slot, np.float32(0))

    @kernel
    def repair(self, ties: Ties, clients: Clients, coreset: Coreset) -> np.float32:
        buckets, axes, slots = self.buckets, clients.axes, coreset.position
        near, is_used = scratch(slots.shape[1] + SPARE, np.int32), scratch(slots.shape[1], np.bool_)
        for slot in range(len(is_used)):
            is_used[slot] = coreset.client[slot] != EMPTY
        room = scratch(grid_room(len(is_used), _CELLS_PER_SLOT), np.int32)
        grid = build_grid(slots, is_used, 0.0, room)
        helps = crowding(grid) < 1 + len(is_used) / _CROWDED
        for slot in range(len(is_used)):
            if not (
                helps and is_used[slot] and _space_by_grid(ties, axes, slots, grid, slot, near)
            ):
                space(ties, axes, coreset, slot)
        weakest, bound = weakest_slot(ties, coreset)
        sort_clients(buckets, ties, clients, coreset)
        for slot in buckets.order:
            pace_interrupts(slot, len(ties.owner))
            measure(buckets, axes, slot)
            if buckets.worst[slot] > bound:
                reach = buckets.reach[slot]
                if helps:
                    count = find_within(axes, grid, slots, slots[:, slot], reach, near)
                else:
                    count = _list_slots(axes, coreset, slot, reach, near)
                rehome(buckets, ties, axes, coreset, slot, near[:count], bound)
        seat, worst = worst_client(buckets)
        turn = 0
        while worst > bound:
            turn += 1
            pace_interrupts(turn, len(ties.owner) + 8 * slots.size)
            _swap(buckets, ties, clients, coreset, weakest, seat, bound)
            weakest, bound = weakest_slot(ties, coreset)
            seat, worst = worst_client(buckets)
        return worst


@stage
def _space_by_grid(
    ties: Ties, axes: Axes, slots: np.ndarray, grid: Grid, slot: int, near: np.ndarray
) -> bool:
    """As `space`, if the slot has a neighbour within a few cells. Says whether it has."""
    for doubling in range(3):
        radius, least = (1 << doubling) / grid.density, INFINITE
        for other in near[: find_within(axes, grid, slots, slots[:, slot], radius, near)]:
            key = tagged(column_square(axes, slots, slot, slots, other), other, ties.tags)
            least = least if other == slot else min(least, key)
        if widened(math.sqrt(from_bits(least))) <= radius:
            note_spacing(ties, slot, least)
            return True
    return False


@kernel
def _swap(
    buckets: Buckets,
    ties: Ties,
    clients: Clients,
    coreset: Coreset,
    slot: int,
    seat: int,
    bound: np.float32,
) -> None:
    """Put a violator in a slot, and find new owners for the slot's clients."""
    axes, n_slots = clients.axes, len(coreset.client)
    homes, near = scratch(n_slots + 1, np.int32), scratch(n_slots + SPARE, np.int32)
    count, worst = orphan(buckets, slot, slot)  # its own bucket often holds them all
    homes[0], n_homes, missing = slot, int(count > 0), coreset.weight[slot] - count
    n_near = list_near(buckets, axes, coreset, slot, near) if missing else 0
    for bucket in near[:n_near]:
        if missing and bucket != slot:
            count, square = orphan(buckets, bucket, slot)
            homes[n_homes], n_homes = bucket, n_homes + (count > 0)
            missing, worst = missing - count, max(worst, square)
    # A slot farther off than this is farther from each orphan than the old neighbour is.
    reach = np.float32(widened(2 * math.sqrt(worst) + math.sqrt(ties.spacing[slot])))
    n_near = _list_slots(axes, coreset, slot, reach, near)
    place(clients, coreset, slot, seat)
    _attract_near(buckets, ties, axes, coreset, slot, bound)
    for bucket in homes[:n_homes]:
        rehome(buckets, ties, axes, coreset, bucket, near[:n_near], np.float32(np.inf))
    respace(ties, axes, coreset, slot)


@stage
def _attract_near(
    buckets: Buckets, ties: Ties, axes: Axes, coreset: Coreset, slot: int, bound: np.float32
) -> int:
    """Give a slot the clients beyond the bound to whom it is nearer. Returns how many it saw."""
    near, visits = scratch(len(coreset.client) + SPARE, np.int32), 0
    for bucket in near[: list_near(buckets, axes, coreset, slot, near)]:
        if buckets.worst[bucket] > bound:
            attract(buckets, ties, axes, coreset, bucket, slot, bound)
            visits += buckets.stop[bucket] - buckets.start[bucket]
    return visits


@stage
def _list_slots(
    axes: Axes, coreset: Coreset, slot: int, reach: np.float32, near: np.ndarray
) -> int:
    """List the slots within reach of one, itself included. This needs no grid."""
    slots = coreset.position
    is_near = scratch(slots.shape[1] + WORD, np.uint8)
    for other in range(slots.shape[1]):
        is_near[other] = column_square(axes, slots, other, slots, slot) <= reach * reach
    return list_flags(is_near, slots.shape[1], 0, near, 0)
