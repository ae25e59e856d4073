"""The settings that every coverage scenario has."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat

from coreset_gym.core.plugins import checked_callable
from coreset_gym.core.settings import Scenario
from coreset_gym.coverage.frame import Frame

MAX_ROBOTS = 1_000
MAX_SLOTS = 4_096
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


Point = tuple[float, ...]
Arena = Annotated[tuple[PositiveFloat, ...], Field(min_length=2, max_length=16)]
Tether = tuple[int, int | Point, NonNegativeFloat]
Objective = Literal["cover", "connected"]
Compressor = Annotated[Any, AfterValidator(_checked_compressor)]


class Coverage(Scenario):
    """Subclasses give other defaults, and say how their clients move."""

    family: ClassVar[str] = "coverage"
    problem_type = "coreset_gym.coverage.problem:CoverageProblem"
    worlds_type = "coreset_gym.coverage.worlds:CoverageWorlds"
    view_settings: ClassVar[frozenset[str]] = frozenset(
        {"compressor", "coreset_size", "sensing_range"}
    )

    arena: Arena = Field((100, 100), description="side lengths; a third is the height")
    origin: Point | None = Field(None, description="the arena's lower corner; 0 if unset")
    min_altitude: float = Field(0, ge=0, description="how far robots stay above the floor")
    n_robots: int = Field(5, ge=1, le=MAX_ROBOTS, description="the size of the team")
    robot_starts: tuple[Point, ...] | None = Field(
        None, description="a position per robot; near the centre if unset"
    )
    max_speed: float = Field(2, ge=0, description="the longest move of a robot in one step")
    tethers: tuple[Tether, ...] = Field(
        (), max_length=10 * MAX_ROBOTS, description="(robot, other robot or fixed point, length)"
    )
    link_range: float | None = Field(None, gt=0, description="the longest radio link")
    base_station: Point | None = Field(None, description="a fixed node of the radio network")
    objective: Objective = Field("cover", description="cover or connected")
    service_range: float | None = Field(
        None, ge=0, description="report the share of clients this near to a robot"
    )
    horizon: int = Field(256, ge=1, le=10**12, description="steps in an episode")
    compressor: Compressor = Field(
        "net", description="net, kinematic, static, uniform, none, or your own function"
    )
    coreset_size: int = Field(32, ge=1, le=MAX_SLOTS, description="slots in the observation")
    sensing_range: float | None = Field(
        None, gt=0, description="how far each robot's own view reaches"
    )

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
        self._check_points("robot_starts", self.robot_starts or [])
        self._check_points("tethers", [end for _, end, _ in self.tethers if isinstance(end, tuple)])
        if self.robot_starts is not None and len(self.robot_starts) != self.n_robots:
            count = len(self.robot_starts)
            raise ValueError(f"robot_starts has {count} positions, for n_robots={self.n_robots}")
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
