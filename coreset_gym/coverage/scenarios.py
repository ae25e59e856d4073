"""The coverage scenarios with simulated clients."""

from typing import Any

import numpy as np
from pydantic import Field, NonNegativeFloat

from coreset_gym.core.settings import default
from coreset_gym.coverage.config import (
    Arena,
    Compressor,
    Coverage,
    Objective,
    Speed,
    Starts,
    Tether,
)
from coreset_gym.coverage.custom.motion import Motion
from coreset_gym.coverage.frame import Frame
from coreset_gym.coverage.motion.depots import DepotMotion
from coreset_gym.coverage.motion.flocks import FlockMotion
from coreset_gym.coverage.motion.groups import GroupMotion
from coreset_gym.coverage.motion.walkers import WalkerMotion


class Custom(Coverage):
    """The base of a scenario whose clients move by a model of your own."""

    n_clients: int = Field(100, ge=1, description="the most clients present at once")

    def new_motion(self) -> Motion | Any:
        """A `Motion`, or an object for one world with the methods `reset(rng)` and `step(rng)`."""
        raise NotImplementedError(f"{type(self).__name__} must define new_motion.")

    def count_seats(self) -> int:
        return self.n_clients

    def motion(self, n_worlds: int, frame: Frame) -> Any:
        first = self.new_motion()
        n_others = 0 if isinstance(first, Motion) else n_worlds - 1
        return [first, *(self.new_motion() for _ in range(n_others))]


class Simulated(Coverage):
    n_clients: int = Field(2_000, ge=1, description="how many clients there are")
    client_speed: float = Field(0.25, ge=0, description="the length of a client's step")
    group_radius: float | None = Field(
        None, ge=0, description="of a depot or group; 6% of the arena's shorter side if unset"
    )

    def count_seats(self) -> int:
        return self.n_clients

    def _radius(self, frame: Frame) -> float:
        side = min(self.arena[:2])
        radius = 0.06 * side if self.group_radius is None else self.group_radius
        if radius > side / 2:
            raise ValueError(f"group_radius={radius:g} does not fit in the arena {self.arena}.")
        return radius / frame.scale


class Depots(Simulated):
    """Clients wander around three depots, and small waves of them travel from one to another."""

    depots: tuple[tuple[float, float], ...] | None = Field(
        None, min_length=1, description="their positions; near three corners if unset"
    )
    wave_size: int = Field(10, ge=0, le=10_000, description="clients that travel at once")
    travel_speed: tuple[NonNegativeFloat, NonNegativeFloat] = Field(
        (0.75, 1.25), description="the lowest and highest step of a traveller"
    )

    def motion(self, n_worlds: int, frame: Frame) -> Any:
        low, high = self.corners()[:, :2]
        usual = low + (high - low) * [(0.1, 0.1), (0.9, 0.1), (0.1, 0.9)]
        depots = usual if self.depots is None else np.array(self.depots)
        if (depots < low).any() or (depots > high).any():
            raise ValueError(f"depots={self.depots} must lie in the arena, from {low} to {high}.")
        slow, fast = sorted(speed / frame.scale for speed in self.travel_speed)
        return DepotMotion.new(
            (n_worlds, self.n_clients),
            frame.inward(self.corners()),
            frame.inward(depots),
            (self.client_speed / frame.scale, self._radius(frame)),
            (slow, fast),
            self.wave_size,
        )


class Tethered(Simulated):
    """Two robots on power cords cover five people who walk about a room and gather in groups."""

    arena: Arena = default(Coverage, "arena", (10, 8))
    n_clients: int = default(Simulated, "n_clients", 5)
    client_speed: float = default(Simulated, "client_speed", 0.5)
    n_robots: int = default(Coverage, "n_robots", 2)
    max_speed: Speed = default(Coverage, "max_speed", 0.4)
    tethers: tuple[Tether, ...] = default(Coverage, "tethers", ((0, (0, 8), 6), (1, 0, 5)))
    objective: Objective = default(Coverage, "objective", "connected")
    compressor: Compressor = default(Coverage, "compressor", "kinematic")
    coreset_size: int = default(Coverage, "coreset_size", 3)

    def motion(self, n_worlds: int, frame: Frame) -> Any:
        box, speed = frame.inward(self.corners()), self.client_speed / frame.scale
        return WalkerMotion.new((n_worlds, self.n_clients), box, speed, self._radius(frame))


class Roaming(Simulated):
    n_groups: int = Field(4, ge=1, le=1_000_000, description="groups that share the clients")
    n_loners: int = Field(0, ge=0, description="further clients, who roam alone")

    def count_seats(self) -> int:
        return self.n_clients + self.n_loners

    def motion(self, n_worlds: int, frame: Frame) -> Any:
        n_groups = min(self.n_groups, self.n_clients)
        sizes = (self.n_clients + np.arange(n_groups)) // n_groups
        return GroupMotion.new(
            n_worlds,
            frame.inward(self.corners()),
            np.concatenate([sizes, np.ones(self.n_loners, int)]),
            np.repeat([self._radius(frame), 0], [n_groups, self.n_loners]),
            self.client_speed / frame.scale,
        )


class Relay(Roaming):
    """Six robots cover four roaming groups, and their radio network must stay in one piece."""

    n_clients: int = default(Simulated, "n_clients", 200)
    client_speed: float = default(Simulated, "client_speed", 0.75)
    n_robots: int = default(Coverage, "n_robots", 6)
    link_range: float | None = default(Coverage, "link_range", 25)
    coreset_size: int = default(Coverage, "coreset_size", 24)


class Crowd(Roaming):
    """Ten robots cover 100,000 clients in twelve roaming groups, and twenty loners."""

    arena: Arena = default(Coverage, "arena", (1_000, 1_000))
    n_clients: int = default(Simulated, "n_clients", 100_000)
    client_speed: float = default(Simulated, "client_speed", 5)
    n_groups: int = default(Roaming, "n_groups", 12)
    n_loners: int = default(Roaming, "n_loners", 20)
    n_robots: int = default(Coverage, "n_robots", 10)
    max_speed: Speed = default(Coverage, "max_speed", 15)
    coreset_size: int = default(Coverage, "coreset_size", 64)


class Flocking(Coverage):
    """The base of scenarios whose clients roam in groups of unequal size, drawn anew each time."""

    reports_correction = True

    n_clients: int = Field(2_000, ge=1, description="how many clients there are")
    n_groups: int = Field(8, ge=1, le=1_000_000, description="groups that share the clients")
    group_spread: float = Field(35, ge=0, description="the standard deviation within a group")
    client_speed: float = Field(1.5, ge=0, description="the length of a group's step")

    def count_seats(self) -> int:
        return self.n_clients

    def motion(self, n_worlds: int, frame: Frame) -> Any:
        spread, speed = self.group_spread / frame.scale, self.client_speed / frame.scale
        return FlockMotion.new(n_worlds, frame.inward(self.corners()), self.n_groups, spread, speed)


class Airspace(Flocking):
    """Six drones give 2,000 roaming people a radio network, and keep out of no-fly zones."""

    arena: Arena = default(Coverage, "arena", (1_000, 1_000, 200))
    min_altitude: float = default(Coverage, "min_altitude", 30)
    n_robots: int = default(Coverage, "n_robots", 6)
    robot_starts: Starts = default(Coverage, "robot_starts", "random")
    max_speed: Speed = default(Coverage, "max_speed", 15)
    max_acceleration: float | None = default(Coverage, "max_acceleration", 5)
    robot_radius: float = default(Coverage, "robot_radius", 5)
    n_obstacles: int = default(Coverage, "n_obstacles", 10)
    objective: Objective = default(Coverage, "objective", "delay")
    coreset_size: int = default(Coverage, "coreset_size", 48)


class Scouts(Flocking):
    """Eight robots that see little find and cover twelve roaming groups, and tell each other."""

    arena: Arena = default(Coverage, "arena", (200, 200))
    n_clients: int = default(Flocking, "n_clients", 600)
    n_groups: int = default(Flocking, "n_groups", 12)
    group_spread: float = default(Flocking, "group_spread", 3)
    client_speed: float = default(Flocking, "client_speed", 0.5)
    n_robots: int = default(Coverage, "n_robots", 8)
    objective: Objective = default(Coverage, "objective", "mean")
    sensing_range: float | None = default(Coverage, "sensing_range", 20)
    comm_range: float | None = default(Coverage, "comm_range", 60)
    n_neighbours: int | None = default(Coverage, "n_neighbours", 7)
    view_size: int | None = default(Coverage, "view_size", 24)


class Swarm(Scouts):
    """Two hundred robots that see little find and cover 100,000 clients in 300 roaming groups."""

    arena: Arena = default(Coverage, "arena", (1_000, 1_000))
    n_clients: int = default(Flocking, "n_clients", 100_000)
    n_groups: int = default(Flocking, "n_groups", 300)
    n_robots: int = default(Coverage, "n_robots", 200)
    robot_starts: Starts = default(Coverage, "robot_starts", "random")
    robot_radius: float = default(Coverage, "robot_radius", 0.5)
    n_neighbours: int | None = default(Coverage, "n_neighbours", 8)
    coreset_size: int = default(Coverage, "coreset_size", 1_024)
