"""A robot's view under `sensing_range`, which depends on nothing beyond that range.

The shared coreset and spanning tree are shaped by far-away clients and robots. So each robot builds
its own: farthest-first over the clients that it senses, and a tree over the nodes that it senses.
"""

import math

import numpy as np

from coreset_gym.compiler.blocks import rows
from coreset_gym.compiler.jit import inlined, kernel, scratch
from coreset_gym.compiler.rows import row
from coreset_gym.core.batch import Record
from coreset_gym.coresets.state import Clients
from coreset_gym.coverage.state import Team
from coreset_gym.coverage.views.layout import Blocks, bounded, note_edge
from coreset_gym.geometry.distances import column_square, row_square, upper_distance
from coreset_gym.geometry.reach import Limits
from coreset_gym.geometry.trees import spanning_tree


@kernel
def sense(
    blocks: Blocks,
    limits: Limits,
    teams: Team,
    crowds: Clients,
    ties: tuple[np.ndarray, float, int],
    reach: float,
    observations: np.ndarray,
    work: tuple[np.ndarray, np.ndarray, np.ndarray],
    views: np.ndarray,
) -> None:
    """`ties` are the tethers, the links' range and their number. `work` is room per client."""
    for world in range(len(views)):
        team, clients = row(teams, world), row(crowds, world)
        central = rows(observations[world], blocks.header)[0]
        for robot in range(limits.n_robots):
            view = views[world, robot]
            view[:] = 0
            header, robots = rows(view, blocks.header)[0], rows(view, blocks.robots)
            header.first, header.max_speed = central.first, central.max_speed
            for axis in range(len(limits.axes)):
                header.viewpoint[axis] = team.nodes[robot, axis]
            _sense_robots(limits, team, robot, reach, robots)
            _sense_edges(limits, team, ties, robot, reach, robots[0])
            slots = rows(view, blocks.slots)
            header.coreset_error = _sense_clients(clients, team.nodes[robot], reach, work, slots)


@inlined
def _sense_robots(limits: Limits, team: Team, robot: int, reach: float, robots: np.ndarray) -> None:
    for rank in range(limits.n_robots):
        other, out = (robot + rank) % limits.n_robots, robots[rank]
        if row_square(limits.axes, team.nodes, robot, team.nodes, other) <= reach * reach:
            for axis in range(len(limits.axes)):
                out.position[axis] = bounded(team.nodes[other, axis] - team.nodes[robot, axis])
                out.velocity[axis] = team.velocity[other, axis]
            out.tether_slack = out.link_slack = out.present = 1


@kernel
def _sense_edges(
    limits: Limits,
    team: Team,
    ties: tuple[np.ndarray, float, int],
    robot: int,
    reach: float,
    own: Record,
) -> None:
    """The slack in a robot's own tethers and links. Fixed points are known from anywhere."""
    tethers, link_range, n_links = ties
    axes, nodes = limits.axes, team.nodes
    known = scratch(len(nodes), np.bool_)
    for node in range(len(nodes)):
        is_near = row_square(axes, nodes, robot, nodes, node) <= reach * reach
        known[node] = is_near or node >= limits.n_robots
    for edge in tethers:
        other = edge.robot + edge.other - robot
        if (edge.robot == robot or edge.other == robot) and known[other]:
            slack = note_edge(axes, nodes, robot, other, edge.length, own)
            own.tether_slack = min(own.tether_slack, slack)
    if link_range == np.inf:
        return
    sensed = scratch(nodes.shape, np.float64)
    parent = scratch(n_links, np.int64)
    count = me = 0
    for node in range(len(parent) + 1):
        me = count if node == robot else me
        for axis in range(len(axes)):
            sensed[count, axis] = nodes[node, axis]
        count += known[node]
    spanning_tree(axes, sensed, parent[: count - 1])
    for child in range(count - 1):
        if child == me or parent[child] == me:
            slack = note_edge(axes, sensed, me, child + parent[child] - me, link_range, own)
            own.link_slack = min(own.link_slack, slack)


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
    for slot in range(len(slots)):
        out, chosen, worst_gap = slots[slot], worst, 0.0
        for axis in range(d):
            out.position[axis] = bounded(clients.position[axis, chosen] - place[axis])
            out.velocity[axis] = clients.velocity[axis, chosen]
        out.present = 1
        for i in range(count):
            gap = float(column_square(axes, clients.position, seats[i], clients.position, chosen))
            if gap < gaps[i]:
                gaps[i], owners[i] = gap, slot
            if gaps[i] > worst_gap:
                worst, worst_gap = seats[i], gaps[i]
        if worst_gap == 0:
            break
    for i in range(count):
        slots[owners[i]].share += 1
    for each in slots:
        each.share /= count
    return upper_distance(worst_gap)
