"""One robot's view and its legal actions."""

import numpy as np

from coreset_gym.allocation.choices import has_work, may_wait, offer_errands
from coreset_gym.allocation.layout import FAR
from coreset_gym.allocation.legs import position_of, way_ahead
from coreset_gym.allocation.state import FAILED, FREE, NOTHING, State
from coreset_gym.allocation.views.orders import describe_robot, offer_tasks, write_errands
from coreset_gym.allocation.views.scales import as_length, as_time, write_point
from coreset_gym.allocation.views.slots import write_slots
from coreset_gym.compiler.blocks import rows
from coreset_gym.compiler.jit import inlined
from coreset_gym.core.batch import Record


@inlined
def observe(
    world: State, viewer: int, view: np.ndarray, shown: np.ndarray, mask: np.ndarray
) -> None:
    """Write the view, the task that the robot would get from each slot, and its legal actions."""
    blocks, logistics, n_robots = world.blocks, world.logistics, len(world.robots)
    for i in range(len(view)):
        view[i] = 0
    _write_header(world, rows(view, blocks.header)[0])
    team = rows(view, blocks.robots)
    for rank in range(n_robots):
        index = viewer + rank - (n_robots if viewer + rank >= n_robots else 0)
        _write_robot(world, index, team[rank])
        describe_robot(world, logistics, index, rank, view)
    is_free = world.robots[viewer].status == FREE
    if blocks.slots.n_rows:
        write_slots(world, viewer, view, shown)
        for slot in range(len(shown)):
            mask[slot] = is_free & (shown[slot] != NOTHING)
    else:
        offer_tasks(world, viewer, mask[: len(shown)])
    write_errands(world, logistics, viewer, view)
    offer_errands(world, logistics, viewer, mask)
    mask[-1] = not (is_free and has_work(world, logistics, viewer)) or may_wait(world, viewer)
    flags = rows(view, blocks.mask)
    for action in range(len(flags)):
        flags[action] = mask[action]


@inlined
def _write_header(world: State, header: Record) -> None:
    clock, n_tasks = world.clock, max(world.clock.n_tasks, 1)
    header.first = world.readings.steps == 0
    header.time = min(clock.now * world.rules.speed / world.viewport.unit, FAR)
    header.backlog = clock.n_open / n_tasks
    header.to_come = (clock.n_tasks - clock.n_released) / n_tasks


@inlined
def _write_robot(world: State, index: int, seen: Record) -> None:
    robot = world.robots[index]
    x, y = position_of(world, robot)
    write_point(world, x, y, seen.position)
    if robot.status != FAILED:
        x, y = world.places[robot.goal].x, world.places[robot.goal].y
    write_point(world, x, y, seen.goal)
    seen.time_until_free = as_time(world, max(robot.free_at - world.clock.now, 0.0))
    seen.distance = as_length(world, max(robot.distance - way_ahead(world, index), 0.0))
    seen.way_home = as_length(world, robot.way_home)
    seen.free, seen.working = robot.status == FREE, robot.status != FAILED
