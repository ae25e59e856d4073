"""A uniform grid over the first two axes, for finding the points near a place.

Points are columns, (axes, points), of either float type: pass rows as `rows.T`. A place is a
vector, such as `rows[i]`, and may lie anywhere. Distances are over all axes, in float64.

    room = scratch(grid_room(len(robots)), np.int32)  # for many points, an array in the state
    grid = build_grid(robots.T, None, radius, room)
    count = find_within(axes, grid, robots.T, robots[i], radius, found)
"""

import math
from typing import NamedTuple

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel, stage
from coreset_gym.geometry.distances import Axes


class Grid(NamedTuple):
    low: tuple[float, float]
    density: float  # cells per unit of length
    shape: tuple[int, int]
    first: np.ndarray  # (cells + 1,) int32, where each cell's points start in `order`
    order: np.ndarray  # (points,) int32, by cell, and rising within one


@inlined
def grid_room(n_points: int, cells_per_point: int = 1) -> int:
    """How many int32 a grid of so many points needs."""
    return (1 + cells_per_point) * n_points + 6


@inlined
def build_grid(
    points: np.ndarray, present: np.ndarray | None, side: float, room: np.ndarray
) -> Grid:
    """Sort the present points into cells, which hold until a point moves.

    The best `side` is about the radius of the queries, or 0 for `find_closest`. It grows until
    the cells fit in the room.
    """
    n_points = points.shape[1]
    (left, right), (bottom, top) = _ends(points[0], present), _ends(points[1], present)
    width, height, limit = right - left, top - bottom, (len(room) - n_points) // 2 - 2
    side = max(side, math.sqrt(width * height / limit), (width + height) / limit, 1e-100)
    shape = int(width / side) + 1, int(height / side) + 1
    first = room[n_points : n_points + shape[0] * shape[1] + 1]
    grid = Grid((left, bottom), 1 / side, shape, first, room[:n_points])
    fill_grid(grid, points, present)
    return grid


@stage
def _ends(values: np.ndarray, present: np.ndarray | None) -> tuple[float, float]:
    low, high = np.inf, -np.inf
    for i in range(len(values)):
        if present is None or present[i]:
            low, high = min(low, values[i]), max(high, values[i])
    return (low, high) if low <= high else (0.0, 0.0)


@stage
def fill_grid(grid: Grid, points: np.ndarray, present: np.ndarray | None) -> None:
    """Sort the present points into the cells of a grid. Its rim takes those beyond it."""
    first = grid.first
    first[:] = 0
    for i in range(points.shape[1]):
        if present is None or present[i]:
            first[_cell(grid, points, i)] += 1
    for cell in range(1, len(first)):
        first[cell] += first[cell - 1]
    for i in range(points.shape[1] - 1, -1, -1):
        if present is None or present[np.uintp(i)]:
            home = _cell(grid, points, i)
            first[home] -= 1
            grid.order[np.uint32(first[home])] = i


@kernel
def crowding(grid: Grid) -> float:
    """The mean number of points in a point's cell. A query looks at some nine times as many."""
    total = 0
    for cell in range(len(grid.first) - 1):
        total += (grid.first[cell + 1] - grid.first[cell]) ** 2
    return total / max(grid.first[-1], 1)


@kernel
def find_within(
    axes: Axes, grid: Grid, points: np.ndarray, place: np.ndarray, radius: float, found: np.ndarray
) -> int:
    """List the points at most `radius` from a place, cell by cell. Returns their number.

    `found` has room for all points. A place that is one of the points finds itself.
    """
    left, right, bottom, top = _window(grid, place, radius)
    count = 0
    for line in range(bottom, top + 1):
        for at in _run(grid, line, left, right):
            i = grid.order[at]
            found[np.uintp(count)] = i
            count += _square(axes, points, i, place) <= radius * radius
    return count


@kernel
def find_closest(
    axes: Axes,
    grid: Grid,
    points: np.ndarray,
    place: np.ndarray,
    radius: float,
    found: np.ndarray,
    squares: np.ndarray,
) -> int:
    """Fill `found` with the closest points within `radius`, which may be inf. Returns their number.

    They come nearest first, and the lower number wins a tie. `squares` (float64) gets their
    squared distances. A place that is one of the points finds itself.
    """
    reach = min(radius, math.sqrt(len(found)) / grid.density)
    while len(found):
        left, right, bottom, top = _window(grid, place, reach)
        if (right - left + 1, top - bottom + 1) == grid.shape:
            reach = radius
        count = 0
        for line in range(bottom, top + 1):
            for at in _run(grid, line, left, right):
                square = _square(axes, points, grid.order[at], place)
                if square <= reach * reach:
                    count = enlist(found, squares, count, grid.order[at], square)
        if count == len(found) or reach == radius:
            return count
        reach = min(2 * reach, radius)
    return 0


@inlined
def enlist(found: np.ndarray, squares: np.ndarray, count: int, i: int, square: float) -> int:
    """Enter `i` among the `count` least so far, if it belongs there. Returns the new count."""
    rank = count
    while rank > 0 and (square, i) < (squares[rank - 1], found[rank - 1]):
        if rank < len(found):
            found[rank], squares[rank] = found[rank - 1], squares[rank - 1]
        rank -= 1
    if rank < len(found):
        found[rank], squares[rank] = i, square
    return min(count + 1, len(found))


@inlined
def _window(grid: Grid, place: np.ndarray, radius: float) -> tuple[int, int, int, int]:
    """The first and last cell on each axis that a disc touches, with a margin for rounding."""
    x, y, reach = np.float64(place[0]), np.float64(place[1]), radius * (1 + 1e-12)
    left, right = _step(grid, 0, x - reach), _step(grid, 0, x + reach)
    return left, right, _step(grid, 1, y - reach), _step(grid, 1, y + reach)


@inlined
def _run(grid: Grid, line: int, left: int, right: int) -> range:
    """The part of `order` that some cells of one line hold."""
    start = np.uintp(line * grid.shape[0] + left)
    stop = np.uintp(line * grid.shape[0] + right + 1)
    return range(np.uint32(grid.first[start]), np.uint32(grid.first[stop]))


@inlined
def _cell(grid: Grid, points: np.ndarray, i: int) -> np.uintp:
    x, y = np.float64(points[0, np.uintp(i)]), np.float64(points[1, np.uintp(i)])
    return np.uintp(_step(grid, 1, y) * grid.shape[0] + _step(grid, 0, x))


@inlined
def _step(grid: Grid, axis: int, value: float) -> int:
    return int(min(max((value - grid.low[axis]) * grid.density, 0.0), grid.shape[axis] - 1.0))


@inlined
def _square(axes: Axes, points: np.ndarray, i: int, place: np.ndarray) -> float:
    total = 0.0
    for axis in range(len(axes)):
        offset = np.float64(points[axis, np.uintp(i)]) - place[axis]
        total += offset * offset
    return total
