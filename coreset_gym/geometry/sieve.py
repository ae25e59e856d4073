"""Measuring many points against many centres, at a cost that grows about as their sum.

The points of a cell keep only those centres that the one nearest to its middle does not beat
everywhere in it: the filtering of Kanungo et al. (2002). A cell with too many of these candidates
splits into up to 8 x 8, on the first two axes, and the others are scanned with plain loops, as a
small team is. So the cells fit themselves to the points, however those cluster.

No result changes, since a centre is dropped only by a margin that rounding cannot bridge.
"""

from typing import Any, NamedTuple

import numpy as np

from coreset_gym.compiler.instructions import WORD
from coreset_gym.compiler.jit import inlined, scratch, stage
from coreset_gym.core.flags import SPARE, list_flags
from coreset_gym.geometry.distances import BLOCK, INFINITE, Axes, bits, column_square, from_bits
from coreset_gym.geometry.scans import VECTOR, Cell, tagged, whole_vectors

_MAX_SIDE = 8
_MAX_CELLS = 512  # that wait their turn
_FEW_CANDIDATES, _FEW_POINTS = 56, 256  # a split costs about as much as scanning so many
_ROUNDING = 1e-5  # well above the relative error of a float32 square
_UP = 1 + 5e-7  # undoes a rounding to float32


class Candidates(NamedTuple):
    """The lists of a cell and of its ancestors, one after the other."""

    position: np.ndarray  # (axes, room)
    number: np.ndarray  # (room,) int32, among all centres


def sieve_room(n_points: int, n_centres: int, n_axes: int) -> int | None:
    """How many points to sift at a time, or None where plain loops are quicker.

    Kernels take this as an argument, and under None the sieve is not even compiled.
    """
    pays = n_centres > 96 and n_points >= 1024 and 2 <= n_axes <= 3
    return min(n_points, 16_384) if pays else None


@stage
def sift(
    axes: Axes, points: np.ndarray, present: np.ndarray, centres: np.ndarray, room: int, query: Any
) -> None:
    """Answer a query about the present points, `room` at a time. Points and centres are columns.

    A query is a `@part` with these members:

    - `rank`: whether it needs the nearest centre (1) or the nearest two (2);
    - `harmless()`: the `bits` of a square such that points within it may be passed over, or -1;
    - `answer(axes, cell, numbers)`: scan a `Cell`, whose points have these numbers. Its `size` is
      rounded up to whole vectors, so that no loop has a scalar tail.
    """
    chosen = scratch(room, np.int32)
    for start in range(0, len(present), room):
        count = 0
        for i in range(start, min(start + room, len(present))):
            chosen[np.uintp(count)] = i
            count += present[np.uintp(i)]
        _sift(axes, points, chosen[:count], centres, query)


@stage
def _sift(
    axes: Axes, points: np.ndarray, chosen: np.ndarray, centres: np.ndarray, query: Any
) -> None:
    n_centres, n_axes = centres.shape[1], len(axes)
    room = 3 * n_centres + SPARE
    candidates = Candidates(scratch((n_axes, room), centres.dtype), scratch(room, np.int32))
    members = scratch((n_axes, len(chosen) + VECTOR), points.dtype)
    box = scratch((n_axes, 3), points.dtype)
    waiting, n_waiting = scratch((_MAX_CELLS, 4), np.int64), int(len(chosen) > 0)
    waiting[0, 0], waiting[0, 1], waiting[0, 2], waiting[0, 3] = 0, len(chosen), 0, 0
    while n_waiting:
        n_waiting -= 1
        entry = waiting[n_waiting]
        start, numbers, inherited = entry[0], chosen[entry[0] : entry[1]], (entry[2], entry[3])
        _gather(axes, points, numbers, members, box)
        count = _filter(axes, box, centres, candidates, inherited, query)
        first, last = inherited[1], inherited[1] + count
        has_room = n_waiting + _MAX_SIDE**2 <= _MAX_CELLS and last + count + SPARE <= room
        if count > _FEW_CANDIDATES and len(numbers) > _FEW_POINTS and has_room and _is_wide(box):
            n_waiting += _split(members, box, numbers, (start, first, last), waiting[n_waiting:])
            continue
        for at in range(0, len(numbers) if count else 0, BLOCK):
            some = numbers[at : at + BLOCK]
            size = whole_vectors(len(some))
            cell = Cell(members, at, size, candidates.position, candidates.number, first, last)
            query.answer(axes, cell, some)


@stage
def _gather(
    axes: Axes, points: np.ndarray, numbers: np.ndarray, members: np.ndarray, box: np.ndarray
) -> None:
    """Put a cell's points side by side. The columns of `box` get its low, high and middle point."""
    if numbers[-1] - numbers[0] == len(numbers) - 1:  # numbers rise, so none is missing
        for axis in range(len(axes)):
            source, target = points[axis, numbers[0] :], members[axis]
            for i in range(len(numbers)):
                target[i] = source[i]
    else:
        for i in range(len(numbers)):
            number = np.uint32(numbers[i])
            for axis in range(len(axes)):
                members[axis, i] = points[axis, number]
    for axis in range(len(axes)):
        members[axis, len(numbers) : len(numbers) + VECTOR] = 0
        low, high = _extent(members[axis, : len(numbers)])
        box[axis, 0], box[axis, 1], box[axis, 2] = low, high, (low + high) / 2


@stage
def _extent(values: np.ndarray) -> tuple[float, float]:
    """An interval that holds some values, and is at most a millionth wider than it must be."""
    below = above = np.int32(0)
    for i in range(len(values)):  # unlike a minimum of floats, this vectorises
        offset = values[i] - values[0]
        below, above = max(below, bits(-offset)), max(above, bits(offset))
    first = np.float64(values[0])
    return first - np.float64(from_bits(below)) * _UP, first + np.float64(from_bits(above)) * _UP


@stage
def _filter(
    axes: Axes,
    box: np.ndarray,
    centres: np.ndarray,
    candidates: Candidates,
    inherited: tuple[int, int],
    query: Any,
) -> int:
    """List a cell's candidates after those `inherited`, and count them: none if it is harmless.

    The first cell inherits no list, and chooses among all centres.
    """
    start, stop = inherited
    source, size = (candidates.position, stop - start) if stop else (centres, centres.shape[1])
    keep = scratch(size + WORD, np.uint8)
    keep[:size] = 0
    rival, margin = -1, 1e-37
    for rank in range(query.rank):
        rival = _nearest_to_middle(axes, box, source, start, size, rival)
        bound = _farthest(axes, box, source, rival)
        margin = max(margin, bound * _ROUNDING)
        if rank == 0 and bits(np.float32(bound + margin)) <= query.harmless():
            return 0
        for j in range(size):
            keep[j] |= _may_beat(axes, box, source, start + j, rival, np.float32(margin))
    count = list_flags(keep, size, start, candidates.number[stop:], 0)
    for at in range(np.uintp(stop), np.uintp(stop + count)):
        old = np.uint32(candidates.number[at])
        candidates.number[at] = candidates.number[old] if stop else old
        for axis in range(len(axes)):
            candidates.position[axis, at] = source[axis, old]
    return count


@inlined
def _nearest_to_middle(
    axes: Axes, box: np.ndarray, centres: np.ndarray, start: int, size: int, skip: int
) -> int:
    """Roughly, since any rival is safe. Its place rides in the low bits of one minimum."""
    best, tags = np.int32(2**31 - 1), np.int32(2**16 - 1)
    for j in range(size):
        key = tagged(column_square(axes, box, 2, centres, start + j), j, tags)
        best = min(
            best, max(key, np.int32((INFINITE + tags) * (np.int32(j) == np.int32(skip - start))))
        )
    return start + min(int(best & tags), size - 1)


@inlined
def _farthest(axes: Axes, box: np.ndarray, centres: np.ndarray, j: int) -> float:
    """The square from a centre to the farthest corner of a cell."""
    square = 0.0
    for axis in range(len(axes)):
        square += max(box[axis, 1] - centres[axis, j], centres[axis, j] - box[axis, 0]) ** 2
    return square


@inlined
def _may_beat(
    axes: Axes, box: np.ndarray, centres: np.ndarray, j: int, rival: int, margin: np.float32
) -> bool:
    """Whether a centre is about as near as its rival, at the corner that favours it most."""
    own, other = np.float32(0), margin
    for axis in range(len(axes)):
        low, high = box[axis, 0], box[axis, 1]
        mine, theirs = centres[axis, np.uintp(j)], centres[axis, np.uintp(rival)]
        corner = high if mine > theirs else low
        own += (mine - corner) * (mine - corner)
        other += (theirs - corner) * (theirs - corner)
    return bool(own <= other)


@inlined
def _is_wide(box: np.ndarray) -> bool:
    return max(box[0, 1] - box[0, 0], box[1, 1] - box[1, 0]) > 1e-30


@stage
def _split(
    members: np.ndarray,
    box: np.ndarray,
    numbers: np.ndarray,
    parent: tuple[int, int, int],
    waiting: np.ndarray,
) -> int:
    """Sort a cell's points by part, and make each part wait. Returns the number of parts.

    `parent` is where its points start, and the two ends of its list of candidates.
    """
    parts, before = scratch(len(numbers), np.int32), scratch(len(numbers), np.int32)
    side = min(max(int(np.sqrt(len(numbers) / _FEW_POINTS)), 2), _MAX_SIDE)
    scale = np.float32(0.999 * side / max(box[0, 1] - box[0, 0], box[1, 1] - box[1, 0]))
    for i in range(len(numbers)):
        x = np.int32((members[0, i] - box[0, 0]) * scale)
        y = np.int32((members[1, i] - box[1, 0]) * scale)
        parts[i], before[i] = y * np.int32(side) + x, numbers[i]
    cursor, start, n_parts = scratch(side * side, np.uint32), 0, 0
    cursor[:] = 0
    for i in range(len(numbers)):
        cursor[np.uint32(parts[i])] += 1
    for part in range(len(cursor)):
        count, entry = int(np.int64(cursor[part])), waiting[n_parts]
        entry[0], entry[1] = parent[0] + start, parent[0] + start + count
        entry[2], entry[3] = parent[1:]
        cursor[part], start, n_parts = start, start + count, n_parts + (count > 0)
    for i in range(len(numbers)):
        home = np.uint32(parts[i])
        at = cursor[home]
        numbers[at], cursor[home] = before[i], at + 1
    return n_parts
