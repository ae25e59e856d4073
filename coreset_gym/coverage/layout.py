"""The fields of an observation. Lengths are in the problem's frame."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from coreset_gym.compiler.blocks import Block
from coreset_gym.compiler.jit import inlined
from coreset_gym.core.batch import Record, record_type
from coreset_gym.core.layout import Field, Layout, Table
from coreset_gym.geometry.distances import Axes, row_square

AGE_UNIT = 100  # steps


class Blocks(NamedTuple):
    """Where a layout's rows lie, for kernels."""

    header: Block
    robots: Block
    slots: Block

    @staticmethod
    def of(layout: Layout) -> Blocks:
        return Blocks(layout.header(), layout.block("robots"), layout.block("slots"))


def new_layout(
    n_robots: int,
    n_slots: int,
    n_axes: int,
    robot_fields: Sequence[Field] = (),
    tables: Sequence[Field | Table] = (),
    has_ages: bool = False,
) -> Layout:
    """The further fields are those of the limits that are on. `tables` follow the slots."""

    def vector(name: str) -> Field:
        return Field(name, -2, 2, n_axes)

    robot = [
        vector("position"),
        vector("velocity"),
        vector("pull"),
        Field("tether_slack", 0, 1),
        Field("link_slack", 0, 1),
        Field("present", 0, 1),
    ]
    slot = [vector("position"), vector("velocity"), Field("share", 0, 1), Field("present", 0, 1)]
    age = [Field("age", 0, 1)] * has_ages
    return Layout(
        Field("first", 0, 1),
        Field("coreset_error", 0, 2 * n_axes),
        Field("max_speed", 0, 2 * n_axes),
        vector("viewpoint"),
        Table("robots", n_robots, [*robot, *robot_fields, *age]),
        Table("slots", n_slots, [*slot, *age]),
        *tables,
    )


def known_block(layout: Layout) -> Block:
    """Where a view has `log_known`. It is empty in one that lacks it."""
    has_it = layout.parts[-1].name == "log_known"
    return layout.block("log_known") if has_it else Block(np.dtype(np.float32), 0, 0)


def plain_rows(block: Block) -> Block:
    """The same rows, each with the one field `numbers`."""
    return block._replace(row=record_type(numbers=("f4", (block.row.itemsize // 4,))))


@inlined
def shown_age(steps: int) -> float:
    return min(steps / AGE_UNIT, 1.0)


@inlined
def show_mate(
    axes: Axes, position: np.ndarray, velocity: np.ndarray, viewpoint: np.ndarray, out: Record
) -> None:
    """The row of a team-mate, of whose limits the viewer knows nothing."""
    for axis in range(len(axes)):
        out.position[axis] = bounded(position[axis] - viewpoint[axis])
        out.velocity[axis] = velocity[axis]
    out.tether_slack = out.link_slack = out.present = 1


@inlined
def bounded(value: float) -> float:
    return min(max(value, -2.0), 2.0)


@inlined
def note_edge(
    axes: Axes, nodes: np.ndarray, robot: int, other: int, length: float, own: Record
) -> float:
    """The slack in a tether or link. If it is the robot's tightest, its row points along it."""
    slack = max(length - math.sqrt(row_square(axes, nodes, robot, nodes, other)), 0.0)
    if slack < min(own.tether_slack, own.link_slack):
        for axis in range(len(axes)):
            own.pull[axis] = bounded(nodes[other, axis] - nodes[robot, axis])
    return slack
