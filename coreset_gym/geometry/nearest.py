"""The nearest of some centres (rows) to each of many points (float32 columns).

Centres are rounded to float32, like the points. `room` comes from `sieve.sieve_room`, or is None
for plain loops. It decides the speed alone: the results are the same to the bit.
"""

import math
from typing import NamedTuple

import numpy as np

from coreset_gym.compiler.interrupts import pace_interrupts
from coreset_gym.compiler.jit import inlined, kernel, merged, part, scratch, stage
from coreset_gym.geometry.distances import BLOCK, INFINITE, Axes, bits, column_square, from_bits
from coreset_gym.geometry.scans import FIRST, OWNER, SECOND, Cell, scan_least, scan_two
from coreset_gym.geometry.sieve import sift

NOBODY = -1


@kernel
def find_nearest(
    axes: Axes,
    points: np.ndarray,
    present: np.ndarray,
    centres: np.ndarray,
    room: int | None,
    owners: np.ndarray,
    squares: np.ndarray,
    seconds: np.ndarray | None,
) -> None:
    """Set each point's nearest centre (int32), and its squared distance to it (float32).

    The lower number wins a tie. Unless it is None, `seconds` gets the square to the nearest of the
    other centres, which is inf if there is none. An absent point gets NOBODY, 0 and 0.
    """
    columns = scratch((len(axes), len(centres)), np.float32)
    _transpose(axes, centres, columns)
    if room is None:
        _scan_present(axes, points, present, columns, owners, squares, seconds)
        return
    for i in range(len(present)):
        owners[i], squares[i] = NOBODY, 0
    if seconds is None:
        query = _Nearest(1, owners, squares, squares)
    else:
        seconds[:] = 0
        query = _Nearest(2, owners, squares, seconds)
    sift(axes, points, present, columns, room, query)


@merged
def cover(
    axes: Axes,
    points: np.ndarray,
    present: np.ndarray,
    centres: np.ndarray,
    reach: float,
    room: int | None,
) -> tuple[float, float]:
    """How far the worst present point is from its nearest centre.

    Also the share of present points within `reach` of a centre, unless `reach` is negative.
    """
    columns = scratch((len(axes), len(centres)), np.float32)
    _transpose(axes, centres, columns)
    limit = bits(np.float32(reach * reach)) if reach >= 0 else INFINITE
    if room is None:
        worst, n_missed = _cover_by_blocks(axes, points, present, columns, limit)
    else:
        tally = scratch(2, np.int64)
        tally[:] = 0
        sift(axes, points, present, columns, room, _Worst(1, limit, tally))
        worst, n_missed = np.int32(tally[0]), tally[1]
    n_present = 0
    for i in range(len(present) if n_missed else 0):
        n_present += present[i]
    return math.sqrt(np.float64(from_bits(worst))), 1 - n_missed / max(n_present, 1)


@part
class _Nearest(NamedTuple):
    rank: int
    owners: np.ndarray
    squares: np.ndarray
    seconds: np.ndarray  # unused at rank 1

    @kernel
    def harmless(self) -> int:
        return -1

    @stage
    def answer(self, axes: Axes, cell: Cell, numbers: np.ndarray) -> None:
        found = scratch((3, BLOCK), np.int32)
        scan_two(axes, cell, found)
        for i in range(len(numbers)):
            at = np.uint32(numbers[i])
            self.owners[at], self.squares[at] = found[OWNER, i], from_bits(found[FIRST, i])
            if self.rank == 2:
                self.seconds[at] = from_bits(found[SECOND, i])


@part
class _Worst(NamedTuple):
    rank: int
    limit: np.int32
    tally: np.ndarray  # as `_cover_by_blocks` returns it

    @kernel
    def harmless(self) -> np.int32:
        return min(self.tally[0], self.limit)

    @stage
    def answer(self, axes: Axes, cell: Cell, numbers: np.ndarray) -> None:
        least = scratch(BLOCK, np.int32)
        scan_least(axes, cell, np.int32(0), least)
        worst, n_missed = np.int32(self.tally[0]), self.tally[1]
        for i in range(len(numbers)):
            worst, n_missed = max(worst, least[i]), n_missed + (least[i] > self.limit)
        self.tally[0], self.tally[1] = worst, n_missed


@stage
def _scan_present(
    axes: Axes,
    points: np.ndarray,
    present: np.ndarray,
    centres: np.ndarray,
    owners: np.ndarray,
    squares: np.ndarray,
    seconds: np.ndarray | None,
) -> None:
    n_centres, found = centres.shape[1], scratch((3, BLOCK), np.int32)
    numbers = scratch(n_centres, np.int32)
    for j in range(n_centres):
        numbers[j] = j
    for start in range(0, len(present), BLOCK):
        pace_interrupts(start // BLOCK, BLOCK * centres.size)
        size = min(BLOCK, len(present) - start)
        cell = Cell(points, start, size, centres, numbers, 0, n_centres)
        scan_two(axes, cell, found)
        for i in range(size):
            at = np.uintp(start + i)
            owners[at] = (found[OWNER, i] + 1) * present[at] + NOBODY
            squares[at] = from_bits(found[FIRST, i] * present[at])
            if seconds is not None:
                seconds[at] = from_bits(found[SECOND, i] * present[at])


@stage
def _cover_by_blocks(
    axes: Axes, points: np.ndarray, present: np.ndarray, centres: np.ndarray, limit: np.int32
) -> tuple[np.int32, int]:
    """The worst square, and how many exceed `limit`. Both squares are in `bits`."""
    nearest, n_centres = scratch(BLOCK, np.int32), centres.shape[1]
    worst, n_missed = np.int32(0), 0
    for start in range(0, len(present), BLOCK):
        pace_interrupts(start // BLOCK, BLOCK * centres.size)
        size, top = min(BLOCK, len(present) - start), np.int32(0)
        j = _nearest_column(axes, points, start, centres) if start else 0
        for i in range(size):
            square = bits(column_square(axes, points, start + i, centres, j))
            nearest[i] = square * present[np.uintp(start + i)]
            top = max(top, nearest[i])
        # Where neighbours sit together, that one centre shows that most blocks do not matter.
        for _ in range(n_centres // 2 if top > min(worst, limit) else 0):  # two halve the stores
            one, top = j + 1 if j + 1 < n_centres else 0, np.int32(0)
            j = one + 1 if one + 1 < n_centres else 0
            for i in range(size):
                first = column_square(axes, points, start + i, centres, one)
                second = column_square(axes, points, start + i, centres, j)
                nearest[i] = min(nearest[i], bits(first), bits(second))
                top = max(top, nearest[i])
        worst = max(worst, top)
        for i in range(size if top > limit else 0):
            n_missed += int(nearest[i] > limit)
    return worst, n_missed


@inlined
def _nearest_column(axes: Axes, points: np.ndarray, i: int, centres: np.ndarray) -> int:
    nearest, least = 0, np.float32(np.inf)
    for j in range(centres.shape[1]):
        square = column_square(axes, points, i, centres, j)
        if square < least:
            nearest, least = j, square
    return nearest


@inlined
def _transpose(axes: Axes, rows: np.ndarray, columns: np.ndarray) -> None:
    for j in range(len(rows)):
        for axis in range(len(axes)):
            columns[axis, j] = rows[j, axis]
