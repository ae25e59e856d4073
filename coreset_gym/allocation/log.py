"""The scenario that replays a user's log of tasks."""

import os
from typing import Any, Literal

import numpy as np
from pydantic import Field, field_validator

from coreset_gym.allocation.config import Allocation
from coreset_gym.allocation.listing import Listing
from coreset_gym.core.settings import default
from coreset_gym.maps.grid import GridMap

_SNAP_METRES, _SNAP_CELLS = 0.5, 2


class TaskLog(Allocation):
    """Your own table of tasks is released as it was logged, and waiting is the cost."""

    instance: Any = Field(
        description="a file, DataFrame or array of t, x, y, and perhaps service, drop_x, drop_y"
    )
    columns: dict[str, int | str] | tuple[str, ...] | str | None = Field(
        None, description="the column of each of those, or of lon and lat; by name if unset"
    )
    time_format: str | None = Field(
        None, description="of timestamps, such as %d/%m/%Y %H:%M, or the unit of numbers"
    )
    snap_distance: float | None = Field(
        None,
        ge=0,
        description="how far a pose in a wall may move to the floor; if unset, robot_radius and "
        "0.5 m or 2 cells",
    )
    arrivals: Literal["none"] = Field("none", description="no task comes but those of the log")
    objective: Any = default(Allocation, "objective", "waiting")

    @field_validator("instance")
    @classmethod
    def _check_instance(cls, value: Any) -> Any:
        if value is None:
            raise ValueError("it must be a table of tasks")
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    def list_tasks(self, grid: GridMap | None) -> Listing:
        from coreset_gym.readers.task_logs import read_task_log
        from coreset_gym.readers.times import Clock

        log = read_task_log(self.instance, self.columns, self.time_format)
        poses = np.stack([log.position, log.drop_off])
        if grid is not None and log.projection is None:
            known = ~np.isnan(poses[..., 0])
            logged = poses[known]
            poses[known] = grid.snapped(logged, self._reach(grid))
            moves = np.linalg.norm(poses[known] - logged, axis=1)
            if moves.any():
                x, y = logged[moves.argmax()]
                log.report.doubts.append(
                    f"Moved {np.count_nonzero(moves):,} pose(s) out of the walls of {grid.name}, "
                    f"the farthest by {moves.max():.3g} from ({x:.10g}, {y:.10g})."
                )
        log.report.warn()
        return Listing(
            points=poses[0],
            depots=np.empty(0, np.int64),
            projection=log.projection,
            release=log.release,
            service=log.service,
            drop_offs=poses[1],
            names=log.names,
            clock=None if log.clock == Clock() else log.clock,
        )

    def _reach(self, grid: GridMap) -> float:
        if self.snap_distance is not None:
            return self.snap_distance
        return grid.robot_radius + max(_SNAP_CELLS * grid.resolution, _SNAP_METRES * grid.in_metres)
