"""Every one of a few points against every one of a few centres, in vectorised loops.

Squares are handled as their `bits`. Where the low bits of a square give way to its centre's number,
as a tag, one minimum finds both. The `tags` are those bits.
"""

from typing import NamedTuple

import numpy as np

from coreset_gym.compiler.jit import inlined, stage
from coreset_gym.geometry.distances import INFINITE, Axes, bits, column_square

OWNER, FIRST, SECOND = range(3)  # the rows that `scan_two` fills
VECTOR = 16  # float32 in the widest register


class Cell(NamedTuple):
    """Some neighbouring points, and the centres that may be nearest to one of them."""

    points: np.ndarray  # (axes, room)
    start: int  # the first of the cell's columns there
    size: int  # at most BLOCK
    centres: np.ndarray  # (axes, room)
    numbers: np.ndarray  # (room,) int32, each centre's own number
    first: int  # the cell's columns there are first to stop
    stop: int


@inlined
def whole_vectors(size: int) -> int:
    """A size for a `Cell` that spares its loops their scalar tails. The points need that room."""
    return size + -size % VECTOR


@inlined
def tagged(square: np.float32, number: int, tags: np.int32) -> np.int32:
    return np.int32(np.int32(bits(square) & ~tags) | np.int32(number & tags))


@stage
def scan_least(axes: Axes, cell: Cell, tags: np.int32, least: np.ndarray) -> None:
    """Set each point's least square, tagged."""
    for i in range(cell.size):
        least[i] = INFINITE | tags
    for one in range(cell.first, cell.stop, 2):  # two a pass halve the loads and stores
        other = min(one + 1, cell.stop - 1)
        numbers = cell.numbers[np.uintp(one)], cell.numbers[np.uintp(other)]
        for i in range(cell.size):
            a = column_square(axes, cell.points, cell.start + i, cell.centres, one)
            b = column_square(axes, cell.points, cell.start + i, cell.centres, other)
            least[i] = min(least[i], tagged(a, numbers[0], tags), tagged(b, numbers[1], tags))


@stage
def scan_two(axes: Axes, cell: Cell, found: np.ndarray) -> None:
    """Fill `found`, (3, BLOCK), with each point's nearest centre and least two squares.

    The centres' numbers must rise, and the lower wins a tie.
    """
    owner, first, second = found[OWNER], found[FIRST], found[SECOND]
    for i in range(cell.size):
        owner[i], first[i], second[i] = 0, INFINITE, INFINITE
    for j in range(cell.first, cell.stop):
        number = cell.numbers[np.uintp(j)]
        for i in range(cell.size):
            square = column_square(axes, cell.points, cell.start + i, cell.centres, j)
            key, least = bits(square), first[i]
            owner[i] = max(owner[i], np.int32(number * (key < least)))
            first[i], second[i] = min(least, key), min(second[i], max(least, key))
