"""The scenario of the field's benchmark files, with their loads and time windows."""

import math
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field

from coreset_gym.allocation.config import MAX_ROBOTS, Allocation, Wake
from coreset_gym.allocation.demand.listing import NO_POINTS, Listing
from coreset_gym.core.settings import default
from coreset_gym.maps.grid import GridMap
from coreset_gym.readers.instances import is_instance
from coreset_gym.readers.routing import RoutingInstance, read_routing

_DRAWN_CAPACITY, _HEAVIEST = 40.0, 9  # as in the usual test of learned solvers with 50 customers
_SPARE = 1.25  # robots, over the fewest that could carry all in one trip each


class Routing(Allocation):
    """A CVRP, Solomon or Li and Lim instance with its constraints, at the least total distance."""

    drawn_columns = ("load",)
    spreads_over_map = True

    n_robots: int = Field(
        8, ge=1, le=MAX_ROBOTS, description="the size of the fleet; with a file, its own or enough"
    )
    capacity: Any = Field(
        None, description="one for all, or one each; if unset, the file's, or 40 with no file"
    )
    robot_starts: Any = default(Allocation, "robot_starts", "depot")
    return_home: bool = default(Allocation, "return_home", True)
    objective: Any = default(Allocation, "objective", "distance")
    lateness_penalty: float = Field(
        100_000.0, ge=0, le=1e15, description="the cost of each unit of time that a stop is late"
    )
    instance: Any = Field(
        None,
        description="a VRPLIB, Solomon or Li and Lim file; if unset, each seed draws a CVRP",
    )
    arrivals: Literal["none"] = Field("none", description="all tasks are there from the start")
    wake: Wake = default(Allocation, "wake", "news")

    @classmethod
    def with_defaults(cls, values: dict[str, Any]) -> dict[str, Any]:
        is_drawn = values.get("instance") is None and values.get("capacity") is None
        return values | {"capacity": _DRAWN_CAPACITY} if is_drawn else values

    @property
    def generates(self) -> bool:
        return self.instance is None

    def draw_tasks(self, rng: np.random.Generator, count: int) -> dict[str, Any]:
        loads = 1 + np.floor(rng.random(count) * _HEAVIEST)
        return {"position": rng.random((count, 2)) * self.arena, "load": loads}

    def weights_for(self, n_tasks: int) -> dict[str, float]:
        """Lateness is a mean over the tasks, and the penalty is on its sum."""
        weight = self.weights.get("lateness", 0.0) + self.lateness_penalty * max(n_tasks, 1)
        return self.weights | {"lateness": weight} if weight else self.weights

    def read_tasks(self, grid: GridMap | None) -> tuple[Self, Listing | None]:
        if not isinstance(self.instance, str):
            return super().read_tasks(grid)
        if not is_instance(self.instance):
            raise ValueError(
                f"Routing reads VRPLIB, Solomon and Li and Lim files, and {self.instance} is none "
                "of these. TaskLog reads a table with loads and windows."
            )
        file = read_routing(self.instance)
        listing = _listing(file, self.instance)
        capacity = self.capacity or (file.capacity if file.capacity < np.inf else None)
        if capacity is None and len(listing.delivered):  # or no robot could carry two at once
            capacity = max(float(listing.columns["load"].sum()), 1.0)
        own = {"n_robots": _fleet_size(file, listing), "max_speed": file.speed}
        unset = {name: own[name] for name in own.keys() - self.model_fields_set}
        return self.model_copy(update=unset | {"capacity": capacity}), listing


def _listing(file: RoutingInstance, name: str) -> Listing:
    """A pickup and its delivery are one task."""
    nodes = np.arange(len(file.points))
    rows = np.setdiff1d(nodes, np.concatenate([file.depots, file.delivery]))
    drops = file.delivery[rows]
    windows = {(file.earliest[each], file.due[each]) for each in file.depots}
    if len(windows) > 1:
        raise ValueError(f"{name} gives its depots different windows, which Routing cannot honour.")
    columns = {"load": file.demand[rows], "service": file.service[rows]}
    if file.earliest.any() or np.isfinite(file.due).any():
        columns |= {"earliest": file.earliest[rows], "due": file.due[rows]}
    if (is_paired := drops >= 0).any():
        columns["drop_service"] = np.where(is_paired, file.service[drops], 0.0)
        columns["drop_earliest"] = np.where(is_paired, file.earliest[drops], -np.inf)
        columns["drop_due"] = np.where(is_paired, file.due[drops], np.inf)
    drop_offs = np.where(is_paired[:, None], file.points[drops], np.nan)
    opens, closes = map(float, windows.pop() if windows else (0, np.inf))
    return Listing(
        points=file.points[rows],
        drop_offs=drop_offs if is_paired.any() else NO_POINTS,
        columns=columns,
        names={"row": rows + 1},
        drop_rows=drops + 1,
        depots=file.points[file.depots],
        home_window=(max(opens, 0.0), closes),
    )


def _fleet_size(file: RoutingInstance, listing: Listing) -> int:
    if file.n_vehicles:
        enough = file.n_vehicles
    elif "due" in listing.columns:
        enough = len(listing.points)
    else:
        enough = math.ceil(_SPARE * listing.columns["load"].sum() / file.capacity)
    return min(max(enough, len(file.depots), 1), MAX_ROBOTS)
