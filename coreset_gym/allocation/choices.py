"""Which robots have something to choose, and when they may wait, reload or park."""

import numpy as np

from coreset_gym.allocation.legs import begin_errand
from coreset_gym.allocation.state import (
    BUSY,
    FREE,
    NOTHING,
    PARKING,
    RELOADING,
    TIMED,
    Logistics,
    State,
    fits,
    home_of,
)
from coreset_gym.compiler.jit import inlined


@inlined
def has_work(world: State, logistics: Logistics | None, index: int) -> bool:
    """Whether a robot carries a task, or could take an open one, perhaps after reloading."""
    clock = world.clock
    if logistics is None:
        return clock.n_open > 0
    if world.robots[index].n_carried:
        return True
    for task in world.pool[: clock.n_open]:
        if fits(world.tasks[task].load, world.fleet[index].capacity):
            return True
    return False


@inlined
def has_choice(world: State, logistics: Logistics | None, index: int) -> bool:
    if logistics is None:
        return world.clock.n_open > 0
    if has_work(world, logistics, index) or may_park(world, index):
        return True
    return _may_reload(world, index)


@inlined
def may_wait(world: State, index: int) -> bool:
    """Whether the world would go on if this robot waited."""
    clock = world.clock
    goes_on = world.rules.arrivals == TIMED and clock.n_released < clock.n_tasks
    for other in range(len(world.robots)):
        goes_on |= (other != index) & _is_active(world, world.logistics, other)
    return goes_on


@inlined
def _is_active(world: State, logistics: Logistics | None, index: int) -> bool:
    status = world.robots[index].status
    if logistics is None:
        return (status == FREE) | (status == BUSY)
    return status == BUSY or (status == FREE and has_work(world, logistics, index))


@inlined
def may_park(world: State, index: int) -> bool:
    """Once between two tasks, so that no policy can park for ever."""
    robot, clock = world.robots[index], world.clock
    return robot.may_park and robot.n_carried == 0 and 0 < clock.n_released < clock.n_tasks


@inlined
def _may_reload(world: State, index: int) -> bool:
    clock = world.clock
    return world.robots[index].spent > 0 and (clock.n_open > 0 or clock.n_released < clock.n_tasks)


@inlined
def offer_errands(world: State, logistics: Logistics | None, index: int, mask: np.ndarray) -> None:
    if logistics is None:
        return
    actions, is_free = logistics.actions, world.robots[index].status == FREE
    parks = is_free and may_park(world, index)
    for spot in range(len(logistics.spots)):
        mask[actions.parking + spot] = parks and logistics.spots[spot].place != NOTHING
    if actions.reload != NOTHING:
        mask[actions.reload] = is_free and _may_reload(world, index)


@inlined
def choose_errand(world: State, logistics: Logistics | None, index: int, action: int) -> None:
    if logistics is None:
        return
    if action == logistics.actions.reload:
        begin_errand(world, index, home_of(world, index), RELOADING)
    else:
        world.robots[index].may_park = False
        spot = logistics.spots[action - logistics.actions.parking]
        begin_errand(world, index, spot.place, PARKING)
