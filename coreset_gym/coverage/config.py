"""The settings that every coverage scenario has."""

import os
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, field_validator

from coreset_gym.core.plugins import checked_callable
from coreset_gym.core.settings import Scenario
from coreset_gym.coverage.frame import Frame
from coreset_gym.coverage.objectives import find_objective
from coreset_gym.maps import GridMap, load_map

MAX_ROBOTS = 1_000
MAX_SLOTS = 4_096
MAX_OBSTACLES = 1_000
MAX_SEATS = 100_000_000  # clients times worlds

COMPRESSORS = {
    "net": "coreset_gym.coresets.net:Net",
    "kinematic": "coreset_gym.coresets.kinematic:Kinematic",
    "static": "coreset_gym.coresets.static:Static",
    "uniform": "coreset_gym.coresets.uniform:Uniform",
    "none": "coreset_gym.coresets.everyone:Everyone",
}


def _checked_compressor(value: Any) -> Any:
    if not isinstance(value, str) or ":" in value:
        return checked_callable(value)
    if value not in COMPRESSORS:
        raise ValueError(f"it must be {', '.join(COMPRESSORS)} or a function")
    return value


def _checked_objective(value: Any) -> Any:
    find_objective(value)
    return value


class Limit(NamedTuple):
    """Marks a setting that turns a limit on: see `coverage.limits`."""

    part: str  # `module:Name`
    only_for: type = object  # the kind of value that does so


def _limit(module: str, name: str, only_for: type = object) -> Limit:
    return Limit(f"coreset_gym.coverage.limits.{module}:{name}", only_for)


Point = tuple[float, ...]
Arena = Annotated[tuple[PositiveFloat, ...], Field(min_length=2, max_length=16)]
Tether = tuple[int, int | Point, NonNegativeFloat]
Speed = NonNegativeFloat | tuple[NonNegativeFloat, ...]
Starts = tuple[Point, ...] | Literal["random"] | None
Objective = Annotated[Any, AfterValidator(_checked_objective)]
Compressor = Annotated[Any, AfterValidator(_checked_compressor)]


class Coverage(Scenario):
    """Subclasses give other defaults, and say how their clients move."""

    family: ClassVar[str] = "coverage"
    problem_type = "coreset_gym.coverage.problem:CoverageProblem"
    worlds_type = "coreset_gym.coverage.worlds:CoverageWorlds"
    view_settings: ClassVar[frozenset[str]] = frozenset(
        {"compressor", "coreset_size", "sensing_range", "n_neighbours", "view_size"}
        | {"comm_range", "comm_loss", "message_size", "message_kind"}
    )

    reports_correction: ClassVar[bool] = False  # even where only tethers and links are on

    arena: Arena = Field((100, 100), description="side lengths; a third is the height")
    origin: Point | None = Field(None, description="the arena's lower corner; 0 if unset")
    min_altitude: float = Field(0, ge=0, description="how far robots stay above the floor")
    n_robots: int = Field(5, ge=1, le=MAX_ROBOTS, description="the size of the team")
    robot_starts: Starts = Field(
        None, description="a position per robot, or 'random'; near the centre if unset"
    )
    max_speed: Annotated[Speed, _limit("speeds", "MixedSpeeds", tuple)] = Field(
        2, description="the longest move in one step: one for all robots, or one for each"
    )
    max_acceleration: float | None = Field(
        None, ge=0, description="the most that a request may differ from the robot's last move"
    )
    tethers: Annotated[tuple[Tether, ...], _limit("tethers", "Tethers")] = Field(
        (), max_length=10 * MAX_ROBOTS, description="(robot, other robot or fixed point, length)"
    )
    link_range: Annotated[float | None, _limit("links", "Links")] = Field(
        None, gt=0, description="the longest radio link"
    )
    base_station: Point | None = Field(None, description="a fixed node of the radio network")
    robot_radius: Annotated[float, _limit("bodies", "Bodies")] = Field(
        0, ge=0, description="robots are balls that overlap no other and no obstacle"
    )
    obstacles: Annotated[tuple[Point, ...], _limit("obstacles", "Obstacles")] = Field(
        (), max_length=MAX_OBSTACLES, description="discs (x, y, radius) and boxes (x0, y0, x1, y1)"
    )
    n_obstacles: Annotated[int, _limit("obstacles", "Obstacles")] = Field(
        0, ge=0, le=MAX_OBSTACLES, description="discs that are drawn anew for each episode"
    )
    obstacle_radius: tuple[NonNegativeFloat, NonNegativeFloat] | None = Field(
        None, description="their least and greatest radius; 3% to 8% of the shorter side if unset"
    )
    map: Annotated[Any, _limit("obstacles", "Obstacles")] = Field(
        None, description="a floor plan whose walls stop robots: 'office', a file or an array"
    )
    map_resolution: PositiveFloat | None = Field(
        None, description="the side of a cell, for a map that does not say"
    )
    objective: Objective = Field(
        "cover",
        description="cover, connected, mean, a percentile such as p95, unserved, delay, or yours",
    )
    robot_reward: Literal["team", "difference"] = Field(
        "team", description="the team's reward, or what the cost would rise by without the robot"
    )
    terrain: Literal["suburban", "urban", "dense_urban", "high_rise"] = Field(
        "urban", description="what stands between drones and clients, under delay"
    )
    frequency: float = Field(2e9, ge=1e6, le=1e12, description="of the radio, in hertz")
    bandwidth: float = Field(20e6, ge=1, le=1e12, description="that all robots share, in hertz")
    power: float = Field(30, ge=-100, le=100, description="with which each robot sends, in dBm")
    service_range: float | None = Field(
        None, ge=0, description="a client this near to a robot counts as served"
    )
    horizon: int = Field(256, ge=1, le=10**12, description="steps in an episode")
    compressor: Compressor = Field(
        "net", description="net, kinematic, static, uniform, none, or your own function"
    )
    coreset_size: int = Field(32, ge=1, le=MAX_SLOTS, description="slots in the observation")
    sensing_range: float | None = Field(
        None, gt=0, description="how far each robot's own view reaches"
    )
    comm_range: float | None = Field(
        None, ge=0, description="robots this near hear each other, one hop a step"
    )
    comm_loss: float = Field(0, ge=0, le=1, description="the share of messages that are lost")
    message_size: int = Field(
        6, ge=0, le=MAX_SLOTS, description="points that a robot reports of what it senses"
    )
    message_kind: Literal["coreset", "uniform"] = Field(
        "coreset", description="those points are a coreset, or a uniform sample"
    )
    n_neighbours: int | None = Field(
        None,
        ge=0,
        le=MAX_ROBOTS,
        description="team-mates in a robot's own view; all if unset, or 8 under comm_range",
    )
    view_size: int | None = Field(
        None, ge=1, le=MAX_SLOTS, description="slots in a robot's own view; coreset_size if unset"
    )

    @field_validator("map")
    @classmethod
    def _check_map(cls, value: Any) -> Any:
        if isinstance(value, str) and value.lower() == "none":
            return None
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    @field_validator("obstacles")
    @classmethod
    def _check_obstacles(cls, obstacles: tuple[Point, ...]) -> tuple[Point, ...]:
        for each in obstacles:
            if len(each) not in (3, 4) or (len(each) == 3 and each[2] < 0):
                raise ValueError(f"{each} is no disc (x, y, radius), and no box (x0, y0, x1, y1)")
            if max(map(abs, each)) > 1e12:
                raise ValueError(f"{each} must lie within 1e12 of zero")
        return obstacles

    def problem(self) -> Any:
        return Scenario.problem(self.on_map())

    def floor_plan(self) -> GridMap | None:
        return None if self.map is None else load_map(self.map, resolution=self.map_resolution)

    def on_map(self) -> Self:
        """These settings, in an arena that spans their map unless they give one."""
        if "arena" in self.model_fields_set or (plan := self.floor_plan()) is None:
            return self
        height, width = plan.free.shape
        cos, sin = np.cos(plan.yaw), np.sin(plan.yaw)
        corners = np.array([(0, 0), (width, 0), (0, height), (width, height)]) * plan.resolution
        corners = corners @ [[cos, sin], [-sin, cos]] + plan.origin
        above = (self.arena or ())[2:]
        arena = *np.ptp(corners, axis=0).tolist(), *above
        origin = *corners.min(axis=0).tolist(), *(self.origin or (0.0,) * len(arena))[2:]
        return self.model_copy(update={"arena": arena, "origin": origin})

    def limit_settings(self) -> dict[str, str]:
        """The settings that turn a limit on here, each with its part."""
        marks = {
            name: mark
            for parent in reversed(type(self).__mro__)
            for name, field in getattr(parent, "model_fields", {}).items()
            for mark in field.metadata
            if isinstance(mark, Limit) and isinstance(getattr(self, name), mark.only_for)
        }
        return {name: mark.part for name, mark in marks.items() if _is_on(getattr(self, name))}

    def count_seats(self) -> int:
        """The most clients that are present at once."""
        raise NotImplementedError

    def motion(self, n_worlds: int, frame: Frame) -> Any:
        """The motion model of a batch: see `coverage.motion`."""
        raise NotImplementedError

    def extent(self) -> np.ndarray | None:
        """Two corners around all clients, if they can leave the arena."""
        return None

    def clock(self, worlds: Any, index: int) -> float | str:
        """The present time of one world, in the terms of the user's input."""
        return int(worlds.readings["steps"][index])

    def corners(self) -> np.ndarray:
        low = np.zeros(len(self.arena)) if self.origin is None else np.array(self.origin)
        return np.array([low, low + self.arena])

    def model_post_init(self, context: Any) -> None:
        if self.arena is None:  # a trace sets it, and is checked again then
            return
        self._check_points("origin", [self.origin])
        self._check_points("base_station", [self.base_station])
        if isinstance(self.robot_starts, tuple):
            self._check_points("robot_starts", self.robot_starts)
        self._check_points("tethers", [end for _, end, _ in self.tethers if isinstance(end, tuple)])
        for name, noun in (("robot_starts", "positions"), ("max_speed", "speeds")):
            if isinstance(each := getattr(self, name), tuple) and len(each) != self.n_robots:
                raise ValueError(f"{name} has {len(each)} {noun}, for n_robots={self.n_robots}")
        if self.map is None and self.map_resolution is not None:
            raise ValueError("map_resolution describes a map, and none is set")
        if self.reward is not None and self.robot_reward == "difference":
            raise ValueError("robot_reward='difference' follows the objective, and not a reward")
        if self.min_altitude > (self.arena[2] if len(self.arena) > 2 else 0):
            raise ValueError(f"min_altitude={self.min_altitude:g} needs an arena at least as high")
        for tether in self.tethers:
            ends = [end for end in tether[:2] if isinstance(end, int)]
            if not all(0 <= end < self.n_robots for end in ends):
                raise ValueError(
                    f"The tether {tether} names a robot that is not among 0 to "
                    f"{self.n_robots - 1}: change tethers or n_robots"
                )
            if tether[0] == tether[1]:
                raise ValueError(f"The tether {tether} ties a robot to itself")

    def _check_points(self, name: str, points: Sequence[Point | None]) -> None:
        """Points on the floor may leave out their height."""
        sizes = {len(self.arena)} if name in ("origin", "robot_starts") else {2, len(self.arena)}
        for point in points:
            if point is not None and len(point) not in sizes:
                count = len(self.arena)
                raise ValueError(f"{point} in {name} needs {count} coordinates, as the arena has")


def _is_on(value: Any) -> bool:
    return bool(value) if isinstance(value, int | float | tuple | None) else True
