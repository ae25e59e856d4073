"""What logistics adds to a view: loads, deadlines, the viewer's drop-offs and its errands.

A group's `way` is shifted by `logistics.beyond`, so that drop-offs rank first, then the tasks for
which the viewer has room, and then the others.
"""

import numpy as np

from coreset_gym.allocation.cargo import has_room
from coreset_gym.allocation.layout import FAR, MANY, UNRIVALLED
from coreset_gym.allocation.state import FREE, NOTHING, Logistics, State, home_of
from coreset_gym.allocation.views.scales import as_length, as_time, lead, write_point
from coreset_gym.compiler.blocks import rows
from coreset_gym.compiler.jit import inlined
from coreset_gym.core.batch import Record
from coreset_gym.geometry.places import distance


@inlined
def handicap(world: State, logistics: Logistics | None, viewer: int, task: int) -> float:
    if logistics is None:
        return 0.0
    return 0.0 if has_room(world, logistics, viewer, task) else logistics.beyond


@inlined
def clear_orders(logistics: Logistics | None, group: Record) -> None:
    if logistics is None:
        return
    group.load, group.priority, group.due = 0.0, 0.0, np.inf


@inlined
def add_order(logistics: Logistics | None, group: Record, task: Record) -> None:
    if logistics is None:
        return
    group.load, group.priority = group.load + task.load, group.priority + task.priority
    group.due = min(group.due, task.due, task.drop_due)


@inlined
def add_drop_offs(
    world: State, logistics: Logistics | None, viewer: int, here: Record, n_groups: int
) -> int:
    """Add a group for each task that the viewer carries. Returns the new count."""
    if logistics is None:
        return n_groups
    end, number = n_groups + world.robots[viewer].n_carried, world.clock.first_undone
    for i in range(n_groups, end):
        while world.tasks[number].carrier != viewer:
            number += 1
        task, group = world.tasks[number], world.groups[i]
        place = world.places[task.exit]
        dx, dy = place.x - here.x, place.y - here.y
        group.dx, group.dy, group.squares, group.oldest = dx, dy, dx * dx + dy * dy, task.release
        group.way = distance(world.table, here, place) - logistics.beyond
        group.load, group.priority, group.due = task.load, task.priority, task.drop_due
        group.entry, group.n_tasks = number, 1
        number += 1
    return end


@inlined
def entry_of(
    world: State, logistics: Logistics | None, here: Record, group: Record
) -> tuple[int, float]:
    """The place to which a slot leads, and the way there."""
    if logistics is None:
        return group.entry, group.way
    place = world.tasks[group.entry].exit if group.way < 0 else group.entry
    return place, distance(world.table, here, world.places[place])


@inlined
def describe_slot(
    world: State,
    logistics: Logistics | None,
    viewer: int,
    group: Record,
    slot: int,
    view: np.ndarray,
    shown: np.ndarray,
) -> None:
    if logistics is None:
        return
    blocks, task, now = logistics.blocks, world.tasks[group.entry], world.clock.now
    is_carried = group.way < 0
    if is_carried:
        own = rows(view, world.blocks.slots)[slot]
        own.lead, own.share = UNRIVALLED, 0.0
    elif group.way >= logistics.beyond:
        shown[slot] = NOTHING
    if blocks.slot_load.n_rows:
        rows(view, blocks.slot_load)[slot] = min(group.load / logistics.largest_capacity, MANY)
        rows(view, blocks.slot_carried)[slot] = is_carried
    if blocks.slot_slack.n_rows:
        opens = task.drop_earliest if is_carried else task.earliest
        rows(view, blocks.slot_slack)[slot] = max(as_time(world, group.due - now), -FAR)
        rows(view, blocks.slot_opens)[slot] = as_time(world, max(opens - now, 0.0))
        rows(view, blocks.slot_priority)[slot] = min(group.priority / group.n_tasks, MANY)
    if blocks.slot_exits.n_rows:
        own, exit = rows(view, blocks.slot_exits)[slot], world.places[task.exit]
        write_point(world, exit.x, exit.y, own.position)
        if not is_carried:
            own.distance = as_length(world, distance(world.table, world.places[group.entry], exit))


@inlined
def describe_robot(
    world: State, logistics: Logistics | None, index: int, rank: int, view: np.ndarray
) -> None:
    if logistics is None:
        return
    blocks, robot, own = logistics.blocks, world.robots[index], world.fleet[index]
    if blocks.robot_speed.n_rows:
        rows(view, blocks.robot_speed)[rank] = own.speed / world.rules.speed
    if blocks.robot_load.n_rows:
        load = min(robot.load + robot.spent, own.capacity)
        rows(view, blocks.robot_load)[rank] = load / logistics.largest_capacity
        rows(view, blocks.robot_room)[rank] = (own.capacity - load) / logistics.largest_capacity


@inlined
def write_errands(world: State, logistics: Logistics | None, viewer: int, view: np.ndarray) -> None:
    """The places where the viewer may reload and park."""
    if logistics is None:
        return
    seen, here = rows(view, logistics.blocks.parking), world.places[world.robots[viewer].goal]
    if logistics.blocks.depot.n_rows:
        depot, home = rows(view, logistics.blocks.depot)[0], world.places[home_of(world, viewer)]
        write_point(world, home.x, home.y, depot.position)
        depot.distance = as_length(world, distance(world.table, here, home))
    for i in range(len(seen)):
        spot, own = logistics.spots[i], seen[i]
        if spot.place != NOTHING:
            place = world.places[spot.place]
            way = distance(world.table, here, place)
            write_point(world, place.x, place.y, own.position)
            own.distance, own.lead = as_length(world, way), lead(world, viewer, place, way)
            own.share = min(spot.share, 1.0)


@inlined
def offer_tasks(world: State, viewer: int, mask: np.ndarray) -> None:
    """The legal tasks, where the view has no slots and an action is the number of a task."""
    for task in range(len(mask)):
        mask[task] = False
    if world.robots[viewer].status == FREE:
        for member in world.pool[: world.clock.n_open]:
            mask[np.uint32(member)] = has_room(world, world.logistics, viewer, member)
        _offer_drop_offs(world, world.logistics, viewer, mask)


@inlined
def _offer_drop_offs(
    world: State, logistics: Logistics | None, viewer: int, mask: np.ndarray
) -> None:
    if logistics is None:
        return
    if world.robots[viewer].n_carried:
        for task in range(world.clock.first_undone, world.clock.n_released):
            mask[task] |= world.tasks[task].carrier == viewer
