"""The settings of allocation."""

import os
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, field_validator, model_validator

from coreset_gym.allocation.listing import Listing, list_instance
from coreset_gym.allocation.state import Weights
from coreset_gym.clustering.methods import KINDS
from coreset_gym.core.settings import Scenario, suggest
from coreset_gym.maps.grid import GridMap
from coreset_gym.maps.places import planar_points

MAX_TASKS = 100_000
MAX_ROBOTS = 1_000
_LISTS = (list, tuple, np.ndarray)

Arrivals = Literal["none", "frequent", "infrequent", "poisson"]
SlotCount = Annotated[int, Field(ge=1, le=2 * MAX_TASKS)] | Literal["all"]
Length = Annotated[float, Field(gt=0, lt=1e15)]


class Allocation(Scenario):
    """Robots serve tasks. A subclass may define `draw_tasks(rng, count)`: see `generated`."""

    family = "allocation"
    problem_type = "coreset_gym.allocation.problem:AllocationProblem"
    worlds_type = "coreset_gym.allocation.worlds:AllocationWorlds"
    view_settings = frozenset(
        {"compressor", "n_slots", "commit", "new_tasks"}
        | {"n_clusters", "threshold_factor", "linkage", "metric"}
    )

    n_robots: int = Field(5, ge=1, le=MAX_ROBOTS, description="the size of the team")
    max_speed: float = Field(1.0, gt=1e-15, description="distance per unit of time")
    robot_starts: Any = Field(
        "random", description="'random', 'depot', one position for all, or one for each robot"
    )
    return_home: bool = Field(False, description="whether each route ends where it began")
    failure_rate: float = Field(
        0.0, ge=0, description="the rate at which each robot fails for good, per unit of time"
    )
    objective: Any = Field(
        "makespan", description="'makespan', 'distance', 'waiting', or a table of their weights"
    )

    n_tasks: int = Field(
        50, ge=0, le=MAX_TASKS, description="tasks at the start, or in the whole Poisson stream"
    )
    instance: Any = Field(
        None,
        description="those tasks' positions: a VRPLIB, TSPLIB, Solomon or CSV file, or an array",
    )
    arrivals: Arrivals = Field(
        "none", description="new tasks: none, one per completion, one burst, or a Poisson stream"
    )
    n_new_tasks: int | None = Field(
        None,
        ge=0,
        le=MAX_TASKS,
        description="how many come frequently or in the burst; by default as many as at the start",
    )
    burst_trigger: Literal["tasks", "clusters"] = Field(
        "tasks", description="the burst comes once no more of these are open than there are robots"
    )
    arrival_rate: float = Field(0.2, gt=1e-15, description="Poisson tasks per unit of time")
    n_hot_spots: int = Field(
        0, ge=0, le=1_000, description="places around which drawn tasks gather; 0 for uniform"
    )

    arena: tuple[Length, Length] = Field(
        (100.0, 100.0), description="the sides of the area, where no instance or map gives one"
    )
    map: Any = Field(
        None, description="a floor plan: 'office', a Moving AI, ROS or image file, or an array"
    )
    map_resolution: Length | None = Field(
        None, description="metres per cell, for a map that does not say"
    )
    robot_radius: float | None = Field(
        None, ge=0, description="thickens the walls; by default 0.2 on a map in metres, else 0"
    )
    n_sites: int = Field(
        512, ge=1, le=4_096, description="cells of a map from which tasks and starts are drawn"
    )

    compressor: Any = Field(
        "agglomerative",
        description="'agglomerative', 'kmeans', 'kmeans_threshold', 'none', or a scikit-learn "
        "clusterer",
    )
    n_slots: SlotCount = Field(
        16, description="clusters or tasks on show; 'all' has a slot for every task"
    )
    commit: Literal["task", "cluster"] = Field(
        "task", description="whether a choice claims the slot's nearest task, or all of its tasks"
    )
    new_tasks: Literal["greedy", "recluster"] = Field(
        "greedy", description="whether a new task joins a cluster, or all are clustered afresh"
    )
    n_clusters: int | None = Field(
        None,
        ge=1,
        le=2 * MAX_TASKS,
        description="a number of clusters, in place of the threshold or of one per robot",
    )
    threshold_factor: float = Field(
        0.5, gt=0, description="the threshold, over the mean distance between open tasks"
    )
    linkage: Literal["average", "single", "complete"] = Field(
        "average", description="the distance between two clusters"
    )
    metric: Literal["path", "euclidean", "manhattan", "cosine"] = Field(
        "path", description="the distance that clustering uses; 'euclidean' ignores walls"
    )

    @model_validator(mode="before")
    @classmethod
    def _count_robots_by_starts(cls, values: dict[str, Any]) -> dict[str, Any]:
        starts = values.get("robot_starts")
        if isinstance(starts, _LISTS) and len(starts) > 1 and isinstance(starts[0], _LISTS):
            return {"n_robots": len(starts)} | values
        return values

    @field_validator("robot_starts")
    @classmethod
    def _check_starts(cls, value: Any) -> Any:
        if isinstance(value, str):
            return _one_of(value, ("random", "depot"))
        one = isinstance(value, _LISTS) and len(value) == 2 and np.isscalar(value[0])
        return tuple(map(tuple, planar_points([value] if one else value, "They").tolist()))

    @field_validator("objective")
    @classmethod
    def _check_objective(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return _one_of(value, Weights._fields)
        for name, weight in value.items():
            _one_of(name, Weights._fields)
            if not isinstance(weight, int | float | np.number) or not 0 <= weight < np.inf:
                raise ValueError(f"the weight of {name} must be a number of at least 0")
        if not any(value.values()):
            raise ValueError("at least one weight must be above 0")
        return {name: float(weight) for name, weight in value.items()}

    @field_validator("instance")
    @classmethod
    def _check_instance(cls, value: Any) -> Any:
        if isinstance(value, str | os.PathLike):
            return os.fspath(value)
        return None if value is None else planar_points(value, "It")

    @field_validator("map")
    @classmethod
    def _check_map(cls, value: Any) -> Any:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    @field_validator("compressor")
    @classmethod
    def _check_compressor(cls, value: Any) -> Any:
        if hasattr(value, "fit_predict") and not isinstance(value, type):
            return value
        return _one_of("none" if value is None else value, (*KINDS, "none"))

    def model_post_init(self, context: Any) -> None:
        starts = self.robot_starts
        if not isinstance(starts, str) and len(starts) not in (1, self.n_robots):
            raise ValueError(f"robot_starts has {len(starts)} positions for {self.n_robots} robots")
        if self.map is None and (self.robot_radius or self.map_resolution):
            raise ValueError("robot_radius and map_resolution describe a map, and none is set")
        if self.generates and self.instance is not None:
            raise ValueError(f"{type(self).__name__} draws its own tasks, so it takes no instance")
        if self.n_new_tasks and self.arrivals in ("none", "poisson"):
            raise ValueError("n_new_tasks needs arrivals='frequent' or 'infrequent'")

    @property
    def weights(self) -> Weights:
        given = self.objective if isinstance(self.objective, dict) else {self.objective: 1.0}
        return Weights(*(given.get(name, 0.0) for name in Weights._fields))

    @property
    def generates(self) -> bool:
        return hasattr(self, "draw_tasks")

    def list_tasks(self, grid: GridMap | None) -> Listing:
        return list_instance(self.instance)

    def waypoint_columns(self, worlds: Any, points: np.ndarray) -> dict[str, np.ndarray]:
        from coreset_gym.readers.positions import own_coordinates

        return own_coordinates(np.asarray(points, float), worlds.projection)


def _one_of(value: Any, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"unknown name. {suggest(str(value), choices)}")
    return value
