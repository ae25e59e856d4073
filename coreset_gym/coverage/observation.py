"""What a policy sees of a coverage world. Lengths are in the worlds' `Frame`."""

import math

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel
from coreset_gym.core.layout import Field, Layout, Table
from coreset_gym.coresets.state import EMPTY, Clients, Coreset
from coreset_gym.coverage.state import Team
from coreset_gym.geometry.distances import Axes, row_square
from coreset_gym.geometry.projection import Limits, count_edges, edge

VIEWPOINT = 3  # where that field starts


def new_layout(n_robots: int, n_slots: int, n_axes: int) -> Layout:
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
    slot = [
        vector("position"),
        vector("velocity"),
        Field("share", 0, 1),
        Field("present", 0, 1),
    ]
    return Layout(
        Field("first", 0, 1),
        Field("coreset_error", 0, 2 * n_axes),
        Field("max_speed", 0, 2 * n_axes),
        vector("viewpoint"),
        Table("robots", n_robots, robot),
        Table("slots", n_slots, slot),
    )


@inlined
def robot_at(axes: Axes, robot: int) -> int:
    """Where a robot's row starts."""
    return VIEWPOINT + len(axes) + robot * (3 * len(axes) + 3)


@inlined
def slot_at(axes: Axes, n_robots: int, slot: int) -> int:
    return robot_at(axes, n_robots) + slot * (2 * len(axes) + 2)


@inlined
def bounded(value: float) -> float:
    return min(max(value, -2.0), 2.0)


@kernel
def observe(
    limits: Limits,
    team: Team,
    clients: Clients,
    coreset: Coreset,
    first: bool,
    error: float,
    out: np.ndarray,
) -> None:
    d = len(limits.axes)
    out[0], out[1], out[2] = first, error, min(limits.max_speed, 2 * d)
    for axis in range(d):
        out[VIEWPOINT + axis] = 0
    for robot in range(limits.n_robots):
        own = out[robot_at(limits.axes, robot) :]
        for axis in range(d):
            own[axis], own[d + axis] = team.nodes[robot, axis], team.velocity[robot, axis]
            own[2 * d + axis] = 0
        own[3 * d] = own[3 * d + 1] = own[3 * d + 2] = 1
    _observe_slack(limits, team, out)
    _observe_slots(clients, coreset, out[slot_at(limits.axes, limits.n_robots, 0) :])


@inlined
def _observe_slack(limits: Limits, team: Team, out: np.ndarray) -> None:
    axes = limits.axes
    for index in range(count_edges(limits, team.parent)):
        robot, other, length = edge(limits, team.parent, index)
        kind = int(index >= len(limits.tether_length))
        for _ in range(2 if other < limits.n_robots else 1):
            note_slack(axes, team.nodes, robot, other, length, kind, out[robot_at(axes, robot) :])
            robot, other = other, robot


@inlined
def note_slack(
    axes: Axes, nodes: np.ndarray, robot: int, other: int, length: float, kind: int, own: np.ndarray
) -> None:
    """Enter a tether (kind 0) or link (1) in a robot's row.

    The row keeps the least slack of either kind, and the way to the far end of the tightest edge.
    """
    d = len(axes)
    slack = max(length - math.sqrt(row_square(axes, nodes, robot, nodes, other)), 0.0)
    if slack < min(own[3 * d], own[3 * d + 1]):
        for axis in range(d):
            own[2 * d + axis] = bounded(nodes[other, axis] - nodes[robot, axis])
    own[3 * d + kind] = min(own[3 * d + kind], slack)


@inlined
def _observe_slots(clients: Clients, coreset: Coreset, out: np.ndarray) -> None:
    d, n_clients = len(clients.axes), 0
    for weight in coreset.weight:
        n_clients += weight
    per_client = 1 / max(n_clients, 1)
    for slot in range(len(coreset.client)):
        at, present = slot * (2 * d + 2), coreset.client[slot] != EMPTY
        seat = np.uintp(max(coreset.client[slot], 0))
        for axis in range(d):
            out[np.uintp(at + axis)] = coreset.position[axis, slot] if present else 0
            out[np.uintp(at + d + axis)] = clients.velocity[axis, seat] if present else 0
        out[np.uintp(at + 2 * d)] = coreset.weight[slot] * per_client
        out[np.uintp(at + 2 * d + 1)] = present


@kernel
def observe_per_robot(axes: Axes, observations: np.ndarray, views: np.ndarray) -> None:
    """Each robot's view: positions relative to its own, and the robots rolled so it comes first."""
    d, n_robots = len(axes), views.shape[1]
    first_slot = slot_at(axes, n_robots, 0)
    for world in range(len(views)):
        central = observations[world]
        for robot in range(n_robots):
            view, own = views[world, robot], central[robot_at(axes, robot) :]
            for i in range(len(view)):
                view[i] = central[i]
            for axis in range(d):
                view[VIEWPOINT + axis] = own[axis]
            for rank in range(n_robots):
                source = central[robot_at(axes, (robot + rank) % n_robots) :]
                for i in range(3 * d + 3):
                    value = bounded(source[i] - own[i]) if i < d else source[i]
                    view[robot_at(axes, rank) + i] = value
            for at in range(first_slot, len(view), 2 * d + 2):
                for axis in range(d):
                    view[at + axis] = bounded(view[at + axis] - own[axis]) * view[at + 2 * d + 1]
