"""A floor plan as a grid of free and blocked cells, in the frame of its own coordinates."""

import dataclasses
import functools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from coreset_gym.geometry.places import planar_points
from coreset_gym.maps.search import a_star, legal_moves, step_offsets
from coreset_gym.maps.tables import MAX_SITES, MAX_WORK, path_table

MAX_CELLS = 25_000_000


@dataclasses.dataclass(frozen=True, eq=False)
class GridMap:
    """A point counts as the centre of its cell, which by default lies at (column, row)."""

    free: np.ndarray = dataclasses.field(repr=False)  # (rows, columns) bool; y grows with the row
    name: str = "the map"
    resolution: float = 1.0  # the side of a cell
    origin: tuple[float, float] = (-0.5, -0.5)  # the outer corner of cell (0, 0)
    yaw: float = 0.0  # of the grid about the origin, in radians
    y_down: bool = True  # how it is drawn
    in_metres: bool = False
    robot_radius: float = 0.0  # by which `free` has been narrowed
    walls: np.ndarray | None = dataclasses.field(default=None, repr=False)  # before narrowing

    def __post_init__(self) -> None:
        if self.free.ndim != 2 or self.free.dtype != bool:
            raise ValueError("A map's free cells must be a 2-D array of bools.")
        if not self.free.any():
            cause = f" for a robot of robot_radius={self.robot_radius:g}" * (self.robot_radius > 0)
            raise ValueError(f"{self.name} has no free cell{cause}.")

    def thickened(self, robot_radius: float) -> GridMap:
        """This map without the cells whose centre is nearer than the radius to a wall."""
        if not 0 <= robot_radius < math.inf:
            raise ValueError(f"robot_radius must be a number of at least 0, not {robot_radius!r}.")
        walls = ~self.free if self.walls is None else self.walls
        free, reach = ~walls, robot_radius / self.resolution + 0.5 - 1e-9
        if reach > 1 and walls.any():
            from scipy.ndimage import distance_transform_edt

            free = distance_transform_edt(free) > reach
        return dataclasses.replace(self, free=free, walls=walls, robot_radius=robot_radius)

    def distance(self, start: Sequence[float], goal: Sequence[float]) -> float:
        """The length of a shortest path, or infinity if there is none."""
        return self._search(*self.free_cells([start, goal]))[0]

    def path(self, start: Sequence[float], goal: Sequence[float]) -> np.ndarray:
        """The centres of the cells along a shortest path, (n, 2)."""
        first, last = self.free_cells([start, goal])
        length, came_from = self._search(first, last)
        if length == math.inf:
            raise ValueError(f"{self.name} has no path from {_show(start)} to {_show(goal)}.")
        cells = [last]
        while cells[-1] != first:
            cells.append(came_from[cells[-1]])
        return self.centres(np.array(cells[::-1]))

    def distances(self, points: ArrayLike) -> np.ndarray:
        """The `distance` of every pair, (n, n)."""
        cells, index = np.unique(self.free_cells(points), return_inverse=True)
        return self.table(cells)[np.ix_(index, index)]

    def table(self, cells: np.ndarray) -> np.ndarray:
        """As `distances`, between cells, which are flat indices into `free`."""
        cells = np.asarray(cells)
        if cells.ndim != 1 or cells.dtype.kind not in "iu" or (cells // self.free.size).any():
            raise ValueError(f"cells must be a list of whole numbers below {self.free.size:,}.")
        most = min(MAX_SITES, MAX_WORK // int(self.free.sum()))
        if len(cells) > most:
            raise ValueError(
                f"{self.name} takes at most {most:,} distinct places, not {len(cells):,}."
            )
        return path_table(self._moves, self._offsets, cells) * self.resolution

    def to_grid(self, points: ArrayLike) -> np.ndarray:
        """Points as (column, row), in cells from the grid's outer corner."""
        return (np.asarray(points) - self.origin) @ self._rotation / self.resolution

    def centres(self, cells: np.ndarray) -> np.ndarray:
        """The positions of cells, which are flat indices into `free`."""
        rows, columns = np.divmod(cells, self.free.shape[1])
        on_grid = np.stack([columns, rows], axis=-1) + 0.5
        return on_grid * self.resolution @ self._rotation.T + self.origin

    def free_cells(self, points: ArrayLike, noun: str = "point") -> np.ndarray:
        """The cell of each point. One that is not on the floor is an error."""
        checked = planar_points(points)
        cells, inside = self._cells(checked)
        self.require(inside, checked, noun, "outside the map")
        walls = ~self.free if self.walls is None else self.walls
        self.require(~walls.flat[cells], checked, noun, "inside a wall or in unmapped space")
        near = f"nearer to a wall than robot_radius={self.robot_radius:g}"
        self.require(self.free.flat[cells], checked, noun, near)
        return cells

    def require(self, fine: np.ndarray, points: np.ndarray, noun: str, fault: str) -> None:
        """Name the first of the points that is not fine."""
        if not fine.all():
            point = _show(points[fine.argmin()])
            others = f", as are {(~fine).sum() - 1} more" * bool((~fine).sum() > 1)
            raise ValueError(f"On {self.name}, the {noun} at {point} is {fault}{others}.")

    @functools.cached_property
    def islands(self) -> np.ndarray:
        """Per cell, the number of its connected part of the floor; 0 in a wall."""
        from scipy.ndimage import label

        return label(self.free)[0].ravel()  # without cutting corners, diagonals connect no more

    @functools.cached_property
    def mainland(self) -> int:
        """The number of the largest island."""
        return int(np.bincount(self.islands)[1:].argmax()) + 1

    @functools.cached_property
    def floor(self) -> np.ndarray:
        """The centres of that island's cells."""
        return self.centres(np.flatnonzero(self.islands == self.mainland))

    def snapped(self, points: np.ndarray, reach: float) -> np.ndarray:
        """The points, with each blocked one moved to the nearest of `floor` if within reach."""
        from scipy.spatial import KDTree

        cells, inside = self._cells(points)
        blocked = np.flatnonzero(~(inside & self.free.flat[cells]))
        moved = points.copy()
        if len(blocked):
            ways, nearest = KDTree(self.floor).query(points[blocked])
            moved[blocked[ways <= reach]] = self.floor[nearest[ways <= reach]]
        return moved

    def _cells(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's cell, and whether it has one."""
        on_grid = np.floor(self.to_grid(points) + 1e-9)
        inside = ((on_grid >= 0) & (on_grid < self.free.shape[::-1])).all(axis=1)
        return (on_grid * inside[:, None]).astype(np.int64) @ (1, self.free.shape[1]), inside

    def _search(self, start: int, goal: int) -> tuple[float, np.ndarray]:
        came_from = np.empty(self.free.size, np.int32)
        length = a_star(self._moves, self._offsets, start, goal, came_from)
        return length * self.resolution, came_from

    @functools.cached_property
    def _moves(self) -> np.ndarray:
        return legal_moves(self.free)

    @functools.cached_property
    def _offsets(self) -> np.ndarray:
        return step_offsets(self.free.shape[1])

    @functools.cached_property
    def _rotation(self) -> np.ndarray:
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return np.array([[cos, -sin], [sin, cos]])


def require_size(name: object, height: int, width: int) -> None:
    if height * width > MAX_CELLS:
        raise ValueError(f"{name} has {width} x {height} cells, and the limit is {MAX_CELLS:,}.")


def _show(point: Sequence[float]) -> str:
    return f"({point[0]:.10g}, {point[1]:.10g})"
