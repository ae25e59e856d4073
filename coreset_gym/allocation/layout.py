"""The layout of a robot's view: the team, itself first, and the open tasks as slots.

Positions are centred on the arena, whose longer side runs from -1 to 1. Lengths are in the same
unit, a time is the length that the fastest robot covers in it, and a load is a share of the
largest capacity.
"""

from typing import NamedTuple

from coreset_gym.compiler.blocks import Block
from coreset_gym.core.layout import Field, Layout, Table

FAR = 1000.0  # lengths and times are clipped here
MANY = 1e6
UNRIVALLED = 4.0  # the lead of a robot that has no team-mate; no lead is shown as greater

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
    Field("lead", -FAR, UNRIVALLED),  # how much sooner than any other the viewer gets there
    Field("spread", 0, 2),  # the root mean square distance from the mean
    Field("count", 0, MANY),  # 0 in an empty slot, like all else
    Field("share", 0, 1),  # of the open tasks
    Field("wait", 0, FAR),  # of its oldest task
)
EXIT = (
    Field("position", -1, 1, 2),  # where the slot's entry is dropped off
    Field("distance", 0, FAR),  # from the entry
)
DEPOT = (Field("position", -1, 1, 2), Field("distance", 0, FAR))  # where the viewer reloads
SPOT = (
    Field("position", -1, 1, 2),
    Field("distance", 0, FAR),
    Field("lead", -FAR, UNRIVALLED),
    Field("share", 0, 1),  # of the recent tasks, those nearest to it; 0 for an unused spot
)


class Shown(NamedTuple):
    """What a view has beside the header and the robots."""

    slots: bool
    speeds: bool
    loads: bool
    windows: bool
    exits: bool
    depot: bool
    n_parking: int


class Blocks(NamedTuple):
    """Where kernels find the parts of a view. A part that is not shown has no rows."""

    header: Block
    robots: Block
    slots: Block
    mask: Block


class LogisticsBlocks(NamedTuple):
    """These stand beside the tables, since wider rows would each need a kernel of their own."""

    robot_speed: Block
    robot_load: Block
    robot_room: Block
    slot_load: Block
    slot_carried: Block
    slot_slack: Block
    slot_opens: Block
    slot_priority: Block
    slot_exits: Block
    depot: Block
    parking: Block


def lay_out(
    n_robots: int, n_slots: int, n_actions: int, shown: Shown
) -> tuple[Layout, Blocks, LogisticsBlocks]:
    n_slots *= shown.slots
    whole = Layout(
        *HEADER,
        Table("robots", n_robots, ROBOT),
        Table("slots", n_slots, SLOT),
        Field("robot_speed", 0, 1, n_robots * shown.speeds),  # as a share of the fastest
        Field("robot_load", 0, 1, n_robots * shown.loads),  # once its claims are picked up
        Field("robot_room", 0, 1, n_robots * shown.loads),
        Field("slot_load", 0, MANY, n_slots * shown.loads),  # of all its tasks
        Field("slot_carried", 0, 1, n_slots * shown.loads),  # it is one of the viewer's drop-offs
        Field("slot_slack", -FAR, FAR, n_slots * shown.windows),  # until its first deadline
        Field("slot_opens", 0, FAR, n_slots * shown.windows),  # until its entry may be served
        Field("slot_priority", 0, MANY, n_slots * shown.windows),  # the mean of its tasks
        Table("slot_exits", n_slots * shown.exits, EXIT),
        Table("depot", int(shown.depot and shown.slots), DEPOT),
        Table("parking", shown.n_parking * shown.slots, SPOT),
        Field("mask", 0, 1, n_actions * shown.slots),
    )
    return (
        Layout(*(each for each in whole.parts if Layout(each).size)),
        Blocks(whole.header(), *map(whole.block, Blocks._fields[1:])),
        LogisticsBlocks._make(map(whole.block, LogisticsBlocks._fields)),
    )
