"""A floor plan's walls as merged boxes, in a grid that finds those near a place."""

from typing import NamedTuple

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel
from coreset_gym.core.batch import shared
from coreset_gym.coverage.frame import Frame
from coreset_gym.geometry.shapes import SHAPE, as_shapes, is_near
from coreset_gym.maps.grid import GridMap

MAX_WALLS = 200_000


class Walls(NamedTuple):
    shapes: np.ndarray  # shared SHAPE
    first: np.ndarray  # shared, (cells + 1,): where each cell's entries start
    entries: np.ndarray  # shared, (entries, 3): a wall, and the first column and line that it is in
    n_columns: int  # the grid is square, and spans the frame


def new_walls(plan: GridMap | None, frame: Frame, mainland_only: bool) -> Walls:
    """With `mainland_only`, floor that is cut off from the largest open area counts as wall."""
    shapes = np.zeros(0, SHAPE) if plan is None else _shapes_of(plan, frame, mainland_only)
    n_columns = int(len(shapes) ** 0.5) + 1
    centre = np.c_[shapes["x"], shapes["y"]]
    half = np.c_[shapes["half_x"], shapes["half_y"]]
    half = half * abs(shapes["cos"])[:, None] + half[:, ::-1] * abs(shapes["sin"])[:, None]
    low, high = (
        ((corner + 1) / 2 * n_columns).clip(0, n_columns - 1).astype(int)
        for corner in (centre - half, centre + half)
    )
    widths, counts = (high - low + 1)[:, 0], (high - low + 1).prod(axis=1)
    wall = np.repeat(np.arange(len(shapes)), counts)
    line, column = np.divmod(np.arange(len(wall)) - (counts.cumsum() - counts)[wall], widths[wall])
    cell = (low[wall, 1] + line) * n_columns + low[wall, 0] + column
    order = np.argsort(cell, kind="stable")
    first = np.searchsorted(cell[order], np.arange(n_columns**2 + 1))
    entries = np.c_[wall, low[wall]][order]
    return Walls(
        shared(shapes, SHAPE), shared(first, np.int32), shared(entries, np.int32), n_columns
    )


def _shapes_of(plan: GridMap, frame: Frame, mainland_only: bool) -> np.ndarray:
    free = (plan.islands == plan.mainland).reshape(plan.free.shape) if mainland_only else plan.free
    boxes = _merged(~free)
    if len(boxes) > MAX_WALLS:
        raise ValueError(
            f"The walls of {plan.name} make {len(boxes):,} boxes, and the limit is {MAX_WALLS:,}. "
            "Use a coarser or cleaner map."
        )
    if plan.yaw:  # the arena's corners then lie off the map
        (height, width), far = free.shape, 2 * sum(free.shape)
        around = [(-far, -far, 0, far), (width, -far, far, far)]
        boxes = np.r_[boxes, around, [(-far, -far, far, 0), (-far, height, far, far)]]
    boxes = boxes * plan.resolution / frame.scale
    shapes = as_shapes(boxes[:, :2], boxes[:, 2:], angle=plan.yaw)
    x, y = frame.inward(plan.origin)
    shapes["x"] += x
    shapes["y"] += y
    return shapes


def _merged(blocked: np.ndarray) -> np.ndarray:
    """Left, bottom, right and top, in cells, of boxes of equal runs in successive lines."""
    lines, columns = np.nonzero(np.diff(blocked, axis=1, prepend=False, append=False))
    runs = np.c_[columns[::2], columns[1::2], lines[::2]]
    runs = runs[np.lexsort(runs.T[::-1])]
    begins = np.flatnonzero((np.diff(runs, axis=0, prepend=-9) != (0, 0, 1)).any(axis=1))
    left, right, bottom = runs[begins].T
    return np.c_[left, bottom, right, bottom + np.diff(begins, append=len(runs))]


@kernel
def find_walls(walls: Walls, x: float, y: float, reach: float, found: np.ndarray) -> int:
    """List the walls within `reach` of a point, each once. Returns their number."""
    left, right = _column(walls, x - reach), _column(walls, x + reach)
    bottom, top = _column(walls, y - reach), _column(walls, y + reach)
    count = 0
    for line in range(bottom, top + 1):
        for column in range(left, right + 1):
            cell = line * walls.n_columns + column
            for entry in walls.entries[walls.first[cell] : walls.first[cell + 1]]:
                is_first = column == max(entry[1], left) and line == max(entry[2], bottom)
                if is_first and is_near(walls.shapes[entry[0]], x, y, reach):
                    found[count] = entry[0]
                    count += 1
    return count


@inlined
def _column(walls: Walls, value: float) -> int:
    return int(min(max((value + 1) / 2 * walls.n_columns, 0), walls.n_columns - 1))
