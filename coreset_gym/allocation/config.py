"""The settings of allocation."""

import os
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, ValidationInfo, field_validator, model_validator

from coreset_gym.allocation.demand.listing import Listing, list_instance
from coreset_gym.allocation.objectives import objective_names
from coreset_gym.clustering.methods import KINDS
from coreset_gym.core.settings import Scenario, suggest
from coreset_gym.geometry.places import planar_points
from coreset_gym.maps.grid import GridMap

MAX_TASKS = 100_000
MAX_ROBOTS = 1_000
MAX_PARKING = 64

Arrivals = Literal["none", "frequent", "infrequent", "poisson"]
SlotCount = Annotated[int, Field(ge=1, le=2 * MAX_TASKS)] | Literal["all"]
Wake = Literal["event", "news"]
Length = Annotated[float, Field(gt=0, lt=1e15)]


class Allocation(Scenario):
    """Robots serve tasks. A subclass may define `draw_tasks(rng, count)`: see `Generated`."""

    family = "allocation"
    problem_type = "coreset_gym.allocation.problem:AllocationProblem"
    worlds_type = "coreset_gym.allocation.worlds:AllocationWorlds"
    view_settings = frozenset(
        {"compressor", "n_slots", "commit", "new_tasks", "wake", "show_slots"}
        | {"n_clusters", "threshold_factor", "linkage", "metric"}
    )
    drawn_columns: ClassVar[tuple[str, ...]] = ("release",)  # what `draw_tasks` gives
    spreads_over_map: ClassVar[bool] = False  # on a map, its arena is stretched over the floor

    n_robots: int = Field(5, ge=1, le=MAX_ROBOTS, description="the size of the team")
    max_speed: Any = Field(1.0, description="distance per unit of time: one for all, or one each")
    capacity: Any = Field(
        None, description="the load that a robot can carry at once: one for all, or one each"
    )
    robot_starts: Any = Field(
        "random", description="'random', 'depot', one position for all, or one for each robot"
    )
    return_home: bool = Field(False, description="whether each route ends where it began")
    failure_rate: float = Field(
        0.0, ge=0, description="the rate at which each robot fails, per unit of time"
    )
    repair_time: Length | None = Field(
        None, description="how long a failed robot is out; if unset, for good"
    )
    travel_noise: float = Field(
        0.0, ge=0, le=1e3, description="each leg takes a random share longer, from 0 up to this"
    )
    n_parking: int = Field(
        0, ge=0, le=MAX_PARKING, description="spots near recent tasks, where an idle robot may wait"
    )
    objective: Any = Field(
        "makespan",
        description="'makespan', 'distance', 'waiting', 'delivery', 'lateness', or a table of "
        "their weights",
    )

    n_tasks: int = Field(
        50, ge=0, le=MAX_TASKS, description="tasks at the start, or in the whole Poisson stream"
    )
    instance: Any = Field(
        None,
        description="those tasks' positions: a VRPLIB, TSPLIB or Solomon file, a table or an array",
    )
    columns: dict[str, int | str | None] | tuple[str, ...] | str | None = Field(
        None, description="for a table: the column of each role, where the headings do not tell"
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
    wake: Wake = Field(
        "event",
        description="a robot that waits is asked again at each 'event', or only on 'news': a "
        "release, failure or repair",
    )
    show_slots: bool | Literal["few"] = Field(
        True,
        description="false leaves the slots and the mask out of the observation, for planners; "
        "'few' does so past 2,000 tasks",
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
    def _complete(cls, values: dict[str, Any]) -> dict[str, Any]:
        """A setting with a value for each robot tells how many there are."""
        starts = values.get("robot_starts", "")
        is_each = _is_list(starts) and len(starts) and _is_list(starts[0])
        lists = [starts if is_each else (), values.get("max_speed", 1), values.get("capacity", 1)]
        counts = [len(each) for each in lists if _is_list(each) and len(each) > 1]
        return cls.with_defaults({"n_robots": counts[0]} | values if counts else values)

    @classmethod
    def with_defaults(cls, values: dict[str, Any]) -> dict[str, Any]:
        """The given settings, and those defaults that depend on them."""
        return values

    @field_validator("max_speed", "capacity")
    @classmethod
    def _check_one_or_each(cls, value: Any, info: ValidationInfo) -> Any:
        if info.field_name == "capacity" and str(value).lower() == "none":
            return None
        try:
            numbers = np.array(np.nan if isinstance(value, bool) else value, float)
        except TypeError, ValueError:
            numbers = np.array(np.nan)
        if numbers.ndim > 1 or not numbers.size or not ((numbers > 1e-15) & (numbers < 1e30)).all():
            raise ValueError("it must be a number greater than 0, or a list of one for each robot")
        return tuple(numbers.tolist()) if numbers.size > 1 else numbers.item()

    @field_validator("robot_starts")
    @classmethod
    def _check_starts(cls, value: Any) -> Any:
        if isinstance(value, str):
            return _one_of(value, ("random", "depot"))
        one = _is_list(value) and len(value) == 2 and np.isscalar(value[0])
        return tuple(map(tuple, planar_points([value] if one else value, "They").tolist()))

    @field_validator("objective")
    @classmethod
    def _check_objective(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return _one_of(value, objective_names())
        for name, weight in value.items():
            _one_of(name, objective_names())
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
        for name in ("max_speed", "capacity"):
            if _is_list(each := getattr(self, name)) and len(each) != self.n_robots:
                raise ValueError(f"{name} has {len(each)} values for {self.n_robots} robots")
        if not self.show_slots and not self.slots_are_tasks:
            raise ValueError("show_slots=false needs compressor='none' and n_slots='all'")
        if self.map is None and (self.robot_radius or self.map_resolution):
            raise ValueError("robot_radius and map_resolution describe a map, and none is set")
        if self.generates and self.instance is not None:
            raise ValueError(f"{type(self).__name__} draws its own tasks, so it takes no instance")
        if self.n_new_tasks and self.arrivals in ("none", "poisson"):
            raise ValueError("n_new_tasks needs arrivals='frequent' or 'infrequent'")

    @property
    def weights(self) -> dict[str, float]:
        """Of the objectives that have one above 0."""
        given = self.objective if isinstance(self.objective, dict) else {self.objective: 1.0}
        return {name: weight for name, weight in given.items() if weight}

    def weights_for(self, n_tasks: int) -> dict[str, float]:
        """The same with any penalties, which the scale of rewards leaves out."""
        return self.weights

    @property
    def slots_are_tasks(self) -> bool:
        return (self.compressor, self.n_slots) == ("none", "all")

    @property
    def generates(self) -> bool:
        return hasattr(self, "draw_tasks")

    def read_tasks(self, grid: GridMap | None) -> tuple[Self, Listing | None]:
        """These settings with what follows from the user's file, and its tasks, if there is one."""
        if self.instance is None:
            return self, None
        return self, list_instance(self.instance, self.robot_starts == "depot", grid, self.columns)

    def days(self) -> tuple[str, float]:
        """How the episodes of a log are made, and by how much its demand is multiplied."""
        return "replay", 1.0

    def episode_spans(self, worlds: Any) -> np.ndarray | None:
        are_copies = worlds.problem.n_distinct == 1
        return np.zeros((worlds.n_worlds, 2), int) if are_copies else None


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _one_of(value: Any, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"unknown name. {suggest(str(value), choices)}")
    return value
