"""What a robot sees: the team, itself first, and the open tasks as slots.

Positions are centred on the arena, whose longer side runs from -1 to 1. Lengths are in the same
unit, and a time is given as the length that a robot covers in it.
"""

import math

import numpy as np

from coreset_gym.allocation.events import may_wait, way_ahead
from coreset_gym.allocation.state import FAILED, FREE, NOTHING, SINGLETONS, State
from coreset_gym.compiler.jit import inlined
from coreset_gym.core.batch import Record
from coreset_gym.core.layout import Field, Layout, Table
from coreset_gym.maps.places import distance

FAR = 1000.0  # lengths and times are clipped here
MANY = 1e6
_UNRIVALLED = 4.0  # the lead of a robot that has no team-mate; no lead is shown as greater

HEADER = (
    Field("first", 0, 1),
    Field("time", 0, FAR),
    Field("backlog", 0, 1),  # the share of the episode's tasks that are open
    Field("to_come", 0, 1),  # the share that is not yet released
)
ROBOT = (
    Field("position", -1, 1, 2),  # on a map, a travelling robot shows at its last stop
    Field("goal", -1, 1, 2),  # where it will be free
    Field("time_until_free", 0, FAR),
    Field("distance", 0, FAR),  # so far
    Field("way_home", 0, FAR),  # 0 on open routes
    Field("free", 0, 1),  # it has yet to choose at this moment
    Field("working", 0, 1),  # it has not failed
)
SLOT = (
    Field("position", -1, 1, 2),  # the mean of its tasks
    Field("entry", -1, 1, 2),  # its task that is nearest to the viewer's goal
    Field("distance", 0, FAR),  # the way there
    Field("lead", -FAR, _UNRIVALLED),  # how much sooner than any other the viewer gets there
    Field("spread", 0, 2),  # the root mean square distance from the mean
    Field("count", 0, MANY),  # 0 in an empty slot, like all else
    Field("share", 0, 1),  # of the open tasks
    Field("wait", 0, FAR),  # of its oldest task
)
HEADER_WIDTH, ROBOT_WIDTH, SLOT_WIDTH = (Layout(*each).size for each in (HEADER, ROBOT, SLOT))


def new_layout(n_robots: int, n_slots: int) -> Layout:
    robots, slots = Table("robots", n_robots, ROBOT), Table("slots", n_slots, SLOT)
    return Layout(*HEADER, robots, slots, Field("mask", 0, 1, n_slots + 1))


@inlined
def observe(
    world: State, viewer: int, view: np.ndarray, shown: np.ndarray, mask: np.ndarray
) -> None:
    """Write one robot's view, the nearest task of each of its slots, and its legal actions."""
    clock, n_robots, n_slots = world.clock, len(world.robots), len(shown)
    for i in range(len(view)):
        view[i] = 0
    view[0] = world.readings.steps == 0
    view[1] = min(clock.now * world.rules.speed / world.frame.unit, FAR)
    view[2] = clock.n_open / max(len(world.tasks), 1)
    view[3] = (len(world.tasks) - clock.n_released) / max(len(world.tasks), 1)
    for rank in range(n_robots):
        index = viewer + rank - (n_robots if viewer + rank >= n_robots else 0)
        _write_robot(world, world.robots[index], view, HEADER_WIDTH + rank * ROBOT_WIDTH)
    _write_slots(world, viewer, view[HEADER_WIDTH + n_robots * ROBOT_WIDTH :], shown)
    chooses = world.robots[viewer].status == FREE and clock.n_open > 0
    for slot in range(n_slots):
        mask[slot] = chooses & (shown[slot] != NOTHING)
    mask[n_slots] = not chooses or may_wait(world, viewer)
    flags = view[len(view) - len(mask) :]
    for action in range(len(mask)):
        flags[action] = mask[action]


@inlined
def progress(robot: Record, now: float) -> float:
    """The share of its last leg that a robot has covered."""
    until = robot.free_at if robot.status == FAILED else now
    if until >= robot.arrives:
        return 1.0
    if until <= robot.departs:
        return 0.0
    return (until - robot.departs) / (robot.arrives - robot.departs)


@inlined
def _write_point(world: State, x: float, y: float, view: np.ndarray, at: int) -> None:
    """Clipped, since rounding shows in an arena that is small and far from the origin."""
    scale = 1 / world.frame.unit
    _put(view, at, min(max((x - world.frame.x) * scale, -1.0), 1.0))
    _put(view, at + 1, min(max((y - world.frame.y) * scale, -1.0), 1.0))


@inlined
def _put(view: np.ndarray, at: int, value: float) -> None:
    view[np.uint64(at)] = value  # an unsigned index spares the test for a negative one


@inlined
def _write_robot(world: State, robot: Record, view: np.ndarray, at: int) -> None:
    now, speed, scale = world.clock.now, world.rules.speed, 1 / world.frame.unit
    origin, target = world.places[robot.origin], world.places[robot.target]
    share = progress(robot, now)
    if len(world.table):
        share = 1.0 if share == 1 else 0.0
    x, y = origin.x + share * (target.x - origin.x), origin.y + share * (target.y - origin.y)
    _write_point(world, x, y, view, at)
    if robot.status != FAILED:
        x, y = world.places[robot.goal].x, world.places[robot.goal].y
    _write_point(world, x, y, view, at + 2)
    _put(view, at + 4, min(max(robot.free_at - now, 0.0) * speed * scale, FAR))
    _put(view, at + 5, min(max(robot.distance - way_ahead(world, robot), 0.0) * scale, FAR))
    _put(view, at + 6, min(robot.way_home * scale, FAR))
    _put(view, at + 7, robot.status == FREE)
    _put(view, at + 8, robot.status != FAILED)


@inlined
def _write_slots(world: State, viewer: int, view: np.ndarray, shown: np.ndarray) -> None:
    """Slot i is cluster i if all labels fit. Otherwise the nearest clusters show, nearest first."""
    groups, here = world.groups, world.places[world.robots[viewer].goal]
    for slot in range(len(shown)):
        shown[slot] = NOTHING
    if world.clock.unclustered:
        return
    n_groups = _summarise(world, here)
    all_fit = world.clock.n_labels <= len(shown)
    for i in range(n_groups if all_fit else _rank_nearest(groups[:n_groups], shown)):
        group = groups[i if all_fit else shown[i]]
        if group.n_tasks:
            slot = world.places[group.entry].cluster if all_fit else i
            shown[slot] = group.entry
            _write_slot(world, viewer, here, group, view, slot * SLOT_WIDTH)


@inlined
def _summarise(world: State, here: Record) -> int:
    """Fill `groups`: one per label or, with no compressor, one per open task. Counts them."""
    clock, groups = world.clock, world.groups
    singletons = world.method.kind == SINGLETONS
    for label in range(0 if singletons else clock.n_labels):
        group = groups[label]
        group.dx = group.dy = group.squares = 0.0
        group.oldest, group.gap, group.n_tasks = np.inf, np.inf, 0
    for seat in range(clock.n_open):
        task = np.uint32(world.pool[seat])
        place, release = world.places[task], world.tasks[task].release
        dx, dy, gap = place.x - here.x, place.y - here.y, distance(world.table, here, place)
        if singletons:
            group = groups[seat]
            group.dx, group.dy, group.oldest = dx, dy, release
            group.gap, group.entry, group.n_tasks = gap, task, 1
        else:
            group = groups[np.uint32(place.cluster)]
            group.dx, group.dy = group.dx + dx, group.dy + dy
            group.squares += dx * dx + dy * dy
            group.entry += (task - group.entry) * (gap < group.gap)  # a branch would mispredict
            group.gap, group.oldest = min(gap, group.gap), min(release, group.oldest)
            group.n_tasks += 1
    return clock.n_open if singletons else clock.n_labels


@inlined
def _rank_nearest(groups: np.ndarray, ranking: np.ndarray) -> int:
    """List as many of the nearest groups as fit, nearest first. Counts them."""
    count = 0
    for i in range(len(groups)):
        gap = groups[i].gap
        if groups[i].n_tasks and (count < len(ranking) or gap < groups[ranking[-1]].gap):
            count = min(count + 1, len(ranking))
            rank = count - 1
            while rank > 0 and gap < groups[ranking[rank - 1]].gap:
                ranking[rank] = ranking[rank - 1]
                rank -= 1
            ranking[rank] = i
    return count


@inlined
def _write_slot(
    world: State, viewer: int, here: Record, group: Record, view: np.ndarray, at: int
) -> None:
    clock, scale = world.clock, 1 / world.frame.unit
    entry, dx, dy = world.places[np.uint32(group.entry)], group.dx, group.dy
    if world.method.kind != SINGLETONS:
        each = 1 / group.n_tasks
        dx, dy = dx * each, dy * each
        _put(view, at + 6, math.sqrt(max(group.squares * each - dx * dx - dy * dy, 0.0)) * scale)
    _write_point(world, here.x + dx, here.y + dy, view, at)
    _write_point(world, entry.x, entry.y, view, at + 2)
    _put(view, at + 4, min(group.gap * scale, FAR))
    _put(view, at + 5, min(max(_lead(world, viewer, entry, group.gap) * scale, -FAR), _UNRIVALLED))
    _put(view, at + 7, group.n_tasks)
    _put(view, at + 8, group.n_tasks / clock.n_open)
    _put(view, at + 9, min((clock.now - group.oldest) * world.rules.speed * scale, FAR))


@inlined
def _lead(world: State, viewer: int, place: Record, gap: float) -> float:
    now, speed, soonest = world.clock.now, world.rules.speed, np.inf
    for index in range(len(world.robots)):
        robot = world.robots[index]
        if index != viewer and robot.status != FAILED:
            way = distance(world.table, world.places[np.uint32(robot.goal)], place)
            soonest = min(soonest, max(robot.free_at, now) * speed + way)
    return soonest - max(world.robots[viewer].free_at, now) * speed - gap
