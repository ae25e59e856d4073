"""The scenario that replays a user's log of tasks."""

import os
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator

from coreset_gym.allocation.config import Allocation
from coreset_gym.allocation.demand.listing import Listing, list_log
from coreset_gym.core.settings import default
from coreset_gym.maps.grid import GridMap

if TYPE_CHECKING:
    from coreset_gym.readers.task_logs import TaskTable

_ENOUGH_DAYS = 5  # of a log, for a fleet to be judged by them


class TaskLog(Allocation):
    """Your own table of tasks is released as it was logged, and waiting is the cost."""

    instance: Any = Field(
        description="a file, DataFrame or array of t, x, y, and perhaps service, drop_x, drop_y"
    )
    time_format: str | None = Field(
        None, description="of timestamps, such as %d/%m/%Y %H:%M, or the unit of numbers"
    )
    locations: Any = Field(
        None, description="a table or dict of names and positions, for a log that names its places"
    )
    priorities: dict[str, float] | None = Field(
        None, description="the weight of each word in the priority column, such as {High=3}"
    )
    demand: Literal["replay", "days", "resampled"] = Field(
        "replay",
        description="each episode is the whole log, one of its 'days', or a new day like them",
    )
    demand_scale: float = Field(1.0, gt=0, le=1e5, description="multiplies the number of tasks")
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

    @field_validator("locations")
    @classmethod
    def _check_locations(cls, value: Any) -> Any:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    def read_log(self, grid: GridMap | None) -> TaskTable:
        from coreset_gym.readers.task_logs import read_task_log

        return read_task_log(
            self.instance,
            self.columns,
            self.time_format,
            locations=self.locations,
            priorities=self.priorities,
            on_map_in_metres=grid is not None and grid.in_metres,
        )

    def read_tasks(self, grid: GridMap | None) -> tuple[Self, Listing]:
        return self, list_log(self.read_log(grid), grid, self.snap_distance)

    def days(self) -> tuple[str, float]:
        return self.demand, self.demand_scale

    def differing_days(self) -> dict[str, Any]:
        return {"demand": "days" if self.problem().n_logged_days >= _ENOUGH_DAYS else "resampled"}

    def episode_spans(self, worlds: Any) -> np.ndarray | None:
        """A logged day stays the same day, whatever the starts and failures."""
        if self.demand == "resampled":
            return None
        return np.repeat(worlds.state.clock["day"][:, None], 2, axis=1).astype(int)
