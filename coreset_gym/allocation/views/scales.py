"""From the user's units to those of a view."""

import numpy as np

from coreset_gym.allocation.layout import FAR, UNRIVALLED
from coreset_gym.allocation.legs import slowness
from coreset_gym.allocation.state import FAILED, State
from coreset_gym.compiler.jit import inlined
from coreset_gym.core.batch import Record
from coreset_gym.geometry.places import distance

_TIE = 1e-9  # equal paths on a map can differ by rounding


@inlined
def write_point(world: State, x: float, y: float, point: np.ndarray) -> None:
    """Clipped, since rounding shows in an arena that is small and far from the origin."""
    point[0] = min(max(as_share(world, x - world.viewport.x), -1.0), 1.0)
    point[1] = min(max(as_share(world, y - world.viewport.y), -1.0), 1.0)


@inlined
def as_share(world: State, length: float) -> float:
    return length * (1 / world.viewport.unit)


@inlined
def as_length(world: State, length: float) -> float:
    return min(as_share(world, length), FAR)


@inlined
def as_time(world: State, time: float) -> float:
    return as_length(world, time * world.rules.speed)


@inlined
def lead(world: State, viewer: int, place: Record, way: float) -> float:
    """How much sooner than any other working robot the viewer would be at a place."""
    now, speed, soonest = world.clock.now, world.rules.speed, np.inf
    for index in range(len(world.robots)):
        robot = world.robots[index]
        if index != viewer and robot.status != FAILED:
            other = distance(world.table, world.places[np.uint32(robot.goal)], place)
            soonest = min(soonest, max(robot.free_at, now) * speed + other * _pace(world, index))
    ahead = soonest - max(world.robots[viewer].free_at, now) * speed - way * _pace(world, viewer)
    ahead = as_share(world, ahead)
    return 0.0 if abs(ahead) < _TIE else min(max(ahead, -FAR), UNRIVALLED)


@inlined
def _pace(world: State, index: int) -> float:
    return slowness(world, world.logistics, world.fleet[index].speed)
