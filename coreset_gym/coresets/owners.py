"""Tying clients to the representatives of a coreset."""

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel, scratch
from coreset_gym.coresets.state import EMPTY, Clients, Coreset
from coreset_gym.geometry.distances import (
    BLOCK,
    bits,
    column_square,
    from_bits,
    largest,
    upper_distance,
)


@inlined
def place(clients: Clients, coreset: Coreset, slot: int, seat: int) -> None:
    """Show a client in a slot. An EMPTY slot lies infinitely far away."""
    coreset.client[slot] = seat
    for axis in range(len(clients.axes)):
        value = np.float32(np.inf) if seat == EMPTY else clients.position[axis, np.uintp(seat)]
        coreset.position[axis, np.uintp(slot)] = value


@kernel
def follow(clients: Clients, coreset: Coreset) -> None:
    """Move each slot with its representative, and empty those whose client has left."""
    for slot in range(len(coreset.client)):
        seat = coreset.client[slot]
        has_left = clients.come_and_go and not clients.present[np.uintp(max(seat, 0))]
        place(clients, coreset, slot, EMPTY if has_left else seat)


@kernel
def weigh(clients: Clients, coreset: Coreset) -> float:
    """Count each client for its nearest slot, and return the largest distance to one."""
    gaps = scratch(BLOCK, np.float32)
    owners = scratch(BLOCK, np.int32)
    coreset.weight[:] = 0
    worst = np.float32(0)
    for start in range(0, len(clients.present), BLOCK):
        present = clients.present[start : start + BLOCK]
        for i in range(len(present)):
            gaps[i], owners[i] = np.float32(np.inf) if present[i] else np.float32(0), 0
        for slot in range(len(coreset.client)):
            if coreset.client[slot] == EMPTY:
                continue
            for i in range(len(present)):
                gap = column_square(
                    clients.axes, clients.position, start + i, coreset.position, slot
                )
                # Slots come in rising order, so the larger number is the newer one.
                owners[i] = max(owners[i], np.int32(slot * (gap < gaps[i])))
                gaps[i] = from_bits(min(bits(gaps[i]), bits(gap)))
        for i in range(len(present)):
            coreset.weight[np.uintp(owners[i])] += present[i]
        worst = max(worst, largest(gaps[: len(present)]))
    return upper_distance(worst)
