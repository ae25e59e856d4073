"""The tasks that a user lists, from whichever kind of file."""

import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from coreset_gym.allocation.state import TERMS
from coreset_gym.maps.grid import GridMap
from coreset_gym.readers.instances import is_instance, read_instance

if TYPE_CHECKING:
    from coreset_gym.readers.columns import Choice
    from coreset_gym.readers.positions import Projection
    from coreset_gym.readers.task_logs import TaskTable
    from coreset_gym.readers.times import Clock

NO_POINTS = np.empty((0, 2))
_SNAP_METRES, _SNAP_CELLS = 0.5, 2


class Listing(NamedTuple):
    points: np.ndarray  # (tasks, 2), in order of release
    drop_offs: np.ndarray = NO_POINTS  # (tasks, 2) if any has one, and NaN for those that do not
    columns: Mapping[str, np.ndarray] = {}  # those of `release`, `service` and `TERMS` that it has
    names: Mapping[str, np.ndarray] = {}  # how the input knows each task: `row`, and perhaps `id`
    drop_rows: np.ndarray | None = None  # where the input has a row of its own for each drop-off
    depots: np.ndarray = NO_POINTS  # they are no tasks
    projection: Projection | None = None  # from the input's degrees to these metres
    clock: Clock | None = None  # of a log
    epoch: float = 0.0  # what time 0 is on the user's clock
    home_window: tuple[float, float] = (0.0, np.inf)  # when robots may leave, and are due back

    @property
    def delivered(self) -> np.ndarray:
        """The tasks that have a drop-off point."""
        return np.flatnonzero(~np.isnan(self.drop_offs[:, 0]))

    def name(self, task: int) -> str:
        """A task as its user knows it."""
        known_as = f" ({self.names['id'][task]})" if "id" in self.names else ""
        return f"row {self.names['row'][task]}{known_as}"


def list_instance(
    instance: str | np.ndarray, from_depot: bool, grid: GridMap | None, columns: Choice = None
) -> Listing:
    """Positions alone. Every node is a task, unless robots start from the depots."""
    projection = None
    names: dict[str, np.ndarray] = {}
    if not isinstance(instance, str):
        points, depots = instance, np.arange(min(len(instance), 1))
    elif is_instance(instance):
        points, depots, constraints = read_instance(instance)
        if constraints:
            warnings.warn(
                f"Only the positions in {instance} are used here. The scenario Routing would "
                f"also honour its {' and '.join(constraints)}.",
                stacklevel=2,
            )
    else:
        from coreset_gym.readers.task_logs import read_task_positions

        in_metres = grid is not None and grid.in_metres
        points, projection, names = read_task_positions(instance, in_metres, columns)
        depots = np.arange(1)
    depots = depots[: len(depots) * from_depot]
    names = names or {"row": np.arange(1, len(points) + 1)}
    return Listing(
        np.delete(points, depots, axis=0),
        names={key: np.delete(each, depots) for key, each in names.items()},
        depots=points[depots],
        projection=projection,
    )


def list_log(log: TaskTable, grid: GridMap | None, snap_distance: float | None) -> Listing:
    poses = np.stack([log.position, log.drop_off])
    if grid is not None and log.projection is None:
        known = ~np.isnan(poses[..., 0])
        logged = poses[known]
        poses[known] = onto_floor(logged, grid, snap_distance)
        moves = np.linalg.norm(poses[known] - logged, axis=1)
        if moves.any():
            x, y = logged[moves.argmax()]
            log.report.doubts.append(
                f"Moved {np.count_nonzero(moves):,} pose(s) out of the walls of {grid.name}, "
                f"the farthest by {moves.max():.3g} from ({x:.10g}, {y:.10g})."
            )
    log.report.warn()
    columns = {name: getattr(log, name) for name in ("release", "service", *TERMS)}
    return Listing(
        points=poses[0],
        drop_offs=NO_POINTS if np.isnan(poses[1]).all() else poses[1],
        columns={name: each for name, each in columns.items() if each is not None},
        names=log.names,
        projection=log.projection,
        clock=log.clock,
    )


def onto_floor(points: np.ndarray, grid: GridMap, reach: float | None) -> np.ndarray:
    """Measured poses often lie just inside a wall."""
    if reach is None:
        margin = max(_SNAP_CELLS * grid.resolution, _SNAP_METRES * grid.in_metres)
        reach = grid.robot_radius + margin
    return grid.snapped(points, reach)
