"""From planned routes to each free robot's next action.

The next stop follows from the state alone, so it does not matter who made the earlier choices.
"""

import numpy as np

from coreset_baselines.allocation.parking import N_RECENT, Outlook, best_spot
from coreset_gym.allocation.cargo import has_room
from coreset_gym.allocation.choices import has_work, may_park, may_wait
from coreset_gym.allocation.state import (
    FAILED,
    FREE,
    NOBODY,
    NOTHING,
    Actions,
    Logistics,
    State,
)
from coreset_gym.compiler.jit import inlined, kernel, scratch
from coreset_gym.compiler.rows import row
from coreset_gym.core.batch import records

ORDER = records(0, robot="i4", rank="i4", reload="?").dtype  # a `Solution`, for each place
_ASTRAY = -2


@kernel
def choose_actions(
    state: State,
    all_orders: np.ndarray,
    actions: Actions,
    parks: bool,
    robots: np.ndarray,
    choices: np.ndarray,
    lost: np.ndarray,
) -> bool:
    """For some robots of each world, choose a task's number, or `~action` for any other action.

    A world is `lost` if its routes have run out or no longer hold. Returns whether any is.
    """
    found = False
    for index in range(len(robots)):
        world, orders, lost[index] = row(state, index), all_orders[index], False
        for i, robot in enumerate(robots[index]):
            choices[index, i] = ~actions.wait
            if world.robots[robot].status != FREE or world.readings.terminated:
                continue
            place, task = _next_stop(world, orders, robot)
            if task >= 0 and orders[place].reload and world.robots[robot].spent > 0:
                choices[index, i] = ~actions.reload
            elif task >= 0 and (place != task or has_room(world, world.logistics, robot, task)):
                choices[index, i] = task
            else:
                lost[index] |= task != NOTHING
                choices[index, i] = _when_idle(world, orders, actions, parks, robot)
        found |= lost[index]
    return found


@inlined
def _next_stop(world: State, orders: np.ndarray, robot: int) -> tuple[int, int]:
    """A robot's next place and its task. The task is _ASTRAY if some work is in no route."""
    best, least, unplanned = NOTHING, 2**31, False
    for task in world.pool[: world.clock.n_open]:
        order = orders[np.uint32(task)]
        unplanned |= order.robot == NOBODY
        if order.robot == robot and order.rank < least:
            best, least = np.int64(task), order.rank  # type: ignore[assignment]
    place, task, n_left = best, world.clock.n_released, world.robots[robot].n_carried
    while n_left:
        task -= 1
        if world.tasks[task].carrier == robot:
            order, n_left = orders[world.tasks[task].exit], n_left - 1
            if order.robot != robot:
                return NOTHING, _ASTRAY
            if order.rank < least:
                place, best, least = world.tasks[task].exit, task, order.rank
    return place, _ASTRAY if best == NOTHING and unplanned else best


@inlined
def _when_idle(world: State, orders: np.ndarray, actions: Actions, parks: bool, robot: int) -> int:
    if has_work(world, world.logistics, robot) and not may_wait(world, robot):
        for task in world.pool[: world.clock.n_open]:
            if has_room(world, world.logistics, robot, task):
                return np.int64(task)  # type: ignore[return-value]
        return ~actions.reload
    spot = _spot_for(world, world.logistics, orders, robot) if parks else NOTHING
    return ~(actions.wait if spot == NOTHING else actions.parking + spot)


@inlined
def _spot_for(world: State, logistics: Logistics | None, orders: np.ndarray, robot: int) -> int:
    if logistics is None:
        return NOTHING
    if not may_park(world, robot):
        return NOTHING
    team, end = scratch(len(world.robots), np.int64), world.clock.n_released
    for other in range(len(team)):
        own = world.robots[other]
        team[other] = NOTHING if own.status == FAILED or own.n_carried else own.goal
    for task in world.pool[: world.clock.n_open]:
        if orders[task].robot != NOBODY:
            team[orders[task].robot] = NOTHING
    team[robot], first = world.robots[robot].goal, max(end - N_RECENT, 0)
    interval = (world.clock.now - world.tasks[first].release) / (end - first)
    outlook = Outlook(world.table, world.places, world.places[first:end], interval)
    return best_spot(outlook, logistics.spots, world.fleet, team, robot)
