"""Binary max-heaps of clients, which know where each client is.

An entry is one int64: a rank in the high half and a seat in the low half. No two are equal, so ties
and duplicate points need no special care. A min-heap holds the complements of its entries.
`place[seat]` is the index of a seat's entry.
"""

from typing import Any

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel
from coreset_gym.core.streams import noise
from coreset_gym.geometry.distances import bits, from_bits

type Index = Any  # an integer of any width


@inlined
def entry_of(square: Any, seat: int) -> int:
    """The bits of a non-negative float32 sort as the number does."""
    return np.int64(bits(square)) << 32 | np.int64(seat)  # type: ignore


@inlined
def square_of(entry: int) -> float:
    return from_bits(entry >> 32)  # type: ignore


@inlined
def seat_of(entry: int) -> int:
    """The seat of an entry or of its complement."""
    return np.uint32((entry ^ (entry >> 63)) & np.int64(0xFFFFFFFF))  # type: ignore


@inlined
def _put(heap: np.ndarray, place: np.ndarray, index: int, entry: int) -> None:
    heap[np.uint32(index)] = entry
    place[seat_of(entry)] = index


@inlined
def _sink(heap: np.ndarray, place: np.ndarray, size: int, index: int, entry: int) -> None:
    while 2 * index + 1 < size:
        left, right = 2 * index + 1, min(2 * index + 2, size - 1)
        child = left + (heap[np.uint32(right)] > heap[np.uint32(left)])
        if heap[np.uint32(child)] < entry:
            break
        _put(heap, place, index, heap[np.uint32(child)])
        index = child
    _put(heap, place, index, entry)


@kernel
def replace(heap: np.ndarray, place: np.ndarray, size: int, index: int, entry: int) -> None:
    """Overwrite one of `size` entries, and restore the order."""
    while index > 0 and heap[np.uint32((index - 1) >> 1)] < entry:
        _put(heap, place, index, heap[np.uint32((index - 1) >> 1)])
        index = (index - 1) >> 1
    _sink(heap, place, size, index, entry)


@kernel
def heapify(heap: np.ndarray, place: np.ndarray, size: int) -> None:
    for index in range(size // 2, size):
        place[seat_of(heap[index])] = index
    for index in range(size // 2 - 1, -1, -1):
        _sink(heap, place, size, index, heap[index])


@kernel
def partition(entries: np.ndarray, pivot: int) -> int:
    """Bring the entries below a pivot to the front, without branching, and count them."""
    n_below = 0
    for index in range(len(entries)):
        entry = entries[index]
        entries[index] = entries[np.uint32(n_below)]
        entries[np.uint32(n_below)] = entry
        n_below += entry < pivot
    return n_below


@kernel
def select(entries: np.ndarray, count: int) -> None:
    """Bring the `count` smallest entries to the front, in expected linear time."""
    low, high, trial = 0, len(entries), 0
    while low < count < high:
        trial += 1
        pivot = entries[low + (np.int64(noise(np.uint32(high), trial)) * (high - low) >> 32)]
        cut = low + partition(entries[low:high], pivot + (trial & 1))
        low, high = (cut, high) if cut <= count else (low, cut)
