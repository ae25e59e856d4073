"""A robot's view under `sensing_range`, which depends on nothing beyond that range.

The shared coreset and spanning tree are shaped by far-away clients and robots. So each robot builds
its own: farthest-first over the clients that it senses, and a tree over the nodes that it senses.
"""

import math

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel, scratch
from coreset_gym.compiler.rows import row
from coreset_gym.coresets.state import Clients
from coreset_gym.coverage.observation import (
    VIEWPOINT,
    bounded,
    note_slack,
    robot_at,
    slot_at,
)
from coreset_gym.coverage.state import Team
from coreset_gym.geometry.distances import column_square, row_square, upper_distance
from coreset_gym.geometry.projection import Limits
from coreset_gym.geometry.trees import spanning_tree


@kernel
def sense(
    limits: Limits,
    teams: Team,
    crowds: Clients,
    reach: float,
    observations: np.ndarray,
    work: tuple[np.ndarray, np.ndarray, np.ndarray],
    views: np.ndarray,
) -> None:
    """`work` is room for a seat, an owner and a gap per client."""
    axes = limits.axes
    for world in range(len(views)):
        team, clients = row(teams, world), row(crowds, world)
        for robot in range(limits.n_robots):
            view = views[world, robot]
            view[:] = 0
            view[0], view[2] = observations[world, 0], observations[world, 2]
            for axis in range(len(axes)):
                view[VIEWPOINT + axis] = team.nodes[robot, axis]
            _sense_robots(limits, team, robot, reach, view)
            _sense_edges(limits, team, robot, reach, view[robot_at(axes, 0) :])
            slots = view[slot_at(axes, limits.n_robots, 0) :]
            view[1] = _sense_clients(clients, team.nodes[robot], reach, work, slots)


@inlined
def _sense_robots(limits: Limits, team: Team, robot: int, reach: float, view: np.ndarray) -> None:
    axes, d = limits.axes, len(limits.axes)
    for rank in range(limits.n_robots):
        other, out = (robot + rank) % limits.n_robots, view[robot_at(axes, rank) :]
        if row_square(axes, team.nodes, robot, team.nodes, other) <= reach * reach:
            for axis in range(d):
                out[axis] = bounded(team.nodes[other, axis] - team.nodes[robot, axis])
                out[d + axis] = team.velocity[other, axis]
            out[3 * d] = out[3 * d + 1] = out[3 * d + 2] = 1


@kernel
def _sense_edges(limits: Limits, team: Team, robot: int, reach: float, own: np.ndarray) -> None:
    """The slack in a robot's own tethers and links. Fixed points are known from anywhere."""
    axes, nodes = limits.axes, team.nodes
    known = scratch(len(nodes), np.bool_)
    for node in range(len(nodes)):
        is_near = row_square(axes, nodes, robot, nodes, node) <= reach * reach
        known[node] = is_near or node >= limits.n_robots
    for index in range(len(limits.tether_length)):
        one, other = limits.tether_ends[index, 0], limits.tether_ends[index, 1]
        if (one == robot or other == robot) and known[one + other - robot]:
            note_slack(axes, nodes, robot, one + other - robot, limits.tether_length[index], 0, own)
    if limits.link_range == np.inf:
        return
    sensed = scratch(nodes.shape, np.float64)
    parent = scratch(len(team.parent), np.int64)
    count = me = 0
    for node in range(len(parent) + 1):
        me = count if node == robot else me
        for axis in range(len(axes)):
            sensed[count, axis] = nodes[node, axis]
        count += known[node]
    spanning_tree(axes, sensed, parent[: count - 1])
    for child in range(count - 1):
        if child == me or parent[child] == me:
            note_slack(axes, sensed, me, child + parent[child] - me, limits.link_range, 1, own)


@kernel
def _sense_clients(
    clients: Clients,
    place: np.ndarray,
    reach: float,
    work: tuple[np.ndarray, np.ndarray, np.ndarray],
    slots: np.ndarray,
) -> float:
    """Fill the slots, from the farthest client on. Returns the error of this local coreset."""
    axes, d, (seats, owners, gaps) = clients.axes, len(clients.axes), work
    count, worst, worst_gap = 0, 0, -1.0
    for seat in range(len(clients.present)):
        gap = 0.0
        for axis in range(d):
            gap += (clients.position[axis, seat] - place[axis]) ** 2
        if clients.present[seat] and gap <= reach * reach:
            if gap > worst_gap:
                worst, worst_gap = seat, gap
            seats[count], gaps[count] = seat, math.inf
            count += 1
    if count == 0:
        return 0.0
    width = 2 * d + 2
    for slot in range(len(slots) // width):
        out, chosen, worst_gap = slots[slot * width :], worst, 0.0
        for axis in range(d):
            out[axis] = bounded(clients.position[axis, chosen] - place[axis])
            out[d + axis] = clients.velocity[axis, chosen]
        out[2 * d + 1] = 1
        for i in range(count):
            gap = float(column_square(axes, clients.position, seats[i], clients.position, chosen))
            if gap < gaps[i]:
                gaps[i], owners[i] = gap, slot
            if gaps[i] > worst_gap:
                worst, worst_gap = seats[i], gaps[i]
        if worst_gap == 0:
            break
    for i in range(count):
        slots[owners[i] * width + 2 * d] += 1
    for at in range(2 * d, len(slots), width):
        slots[at] /= count
    return upper_distance(worst_gap)
