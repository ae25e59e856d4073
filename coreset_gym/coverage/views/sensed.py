"""A robot's view where it knows only what it senses and hears.

The central coreset is shaped by far clients. So each robot makes its own, of the clients that it
senses together with the points that it has heard of.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from coreset_gym.compiler.blocks import Block, rows
from coreset_gym.compiler.jit import inlined, kernel
from coreset_gym.compiler.rows import row
from coreset_gym.coresets.state import Clients
from coreset_gym.coverage.layout import Blocks, bounded, known_block, plain_rows, show_mate
from coreset_gym.coverage.state import Team
from coreset_gym.coverage.views.heard import list_heard, show_heard_mates, show_heard_points
from coreset_gym.coverage.views.mates import NOBODY, find_mates
from coreset_gym.coverage.views.radio import Reports
from coreset_gym.coverage.views.senses import Senses, locate_clients, pad, sense, summarise
from coreset_gym.geometry.distances import Axes, row_square, upper_distance
from coreset_gym.geometry.farthest import attract


class Viewer(NamedTuple):
    """What it takes to write views, for one world at a time."""

    central_header: Block
    central_robots: Block  # as `plain_rows`
    own_robots: Block  # those of a view, likewise
    blocks: Blocks  # of a view
    log_known: Block  # empty where views lack it
    mates: np.ndarray | None  # (robots, neighbours) int32; None where every robot has a row
    senses: Senses

    @staticmethod
    def new(problem: Any, n_seats: int) -> Viewer:
        blocks, size = problem.view_blocks, problem.n_neighbours
        n_heard = (size or 0) * problem.config.message_size
        return Viewer(
            central_header=problem.blocks.header,
            central_robots=plain_rows(problem.blocks.robots),
            own_robots=plain_rows(blocks.robots),
            blocks=blocks,
            log_known=known_block(problem.view_layout),
            mates=None if size is None else np.zeros((problem.n_robots, size), np.int32),
            senses=row(Senses.new(problem, 1, n_seats, blocks.slots.n_rows, n_heard), 0),
        )


@kernel
def write_views(
    viewer: Viewer,
    teams: Team,
    crowds: Clients,
    held: Reports | None,
    steps: np.ndarray,
    observations: np.ndarray,
    views: np.ndarray,
) -> None:
    """Write all of the views, (worlds, robots, features), but the slack in tethers and links."""
    for world in range(len(views)):
        team, clients, shown = row(teams, world), row(crowds, world), views[world]
        reports = row(row(held, world), steps[world] % 2)
        for robot in range(len(shown)):
            _show_own(viewer, clients.axes, team, robot, observations[world], shown[robot])
        _show_mates(viewer.mates, viewer, clients.axes, team, reports, shown)
        locate_clients(viewer.senses.grid, clients)
        for robot in range(len(shown)):
            _show_clients(viewer, clients, team.nodes[robot], row(reports, robot), shown[robot])


@inlined
def _show_own(
    viewer: Viewer, axes: Axes, team: Team, robot: int, observation: np.ndarray, view: np.ndarray
) -> None:
    """Begin a view with its header, and the robot's own row as the limits have filled it in."""
    for i in range(len(view)):
        view[i] = 0
    source = rows(observation, viewer.central_robots)[robot]
    target = rows(view, viewer.own_robots)[0]
    for i in range(len(source.numbers)):
        target.numbers[i] = source.numbers[i]
    central = rows(observation, viewer.central_header)[0]
    header, own = rows(view, viewer.blocks.header)[0], rows(view, viewer.blocks.robots)[0]
    header.first, header.max_speed = central.first, central.max_speed
    own.tether_slack = own.link_slack = 1
    for axis in range(len(axes)):
        header.viewpoint[axis] = team.nodes[robot, axis]
        own.position[axis] = own.pull[axis] = 0


@inlined
def _show_mates(
    mates: np.ndarray | None,
    viewer: Viewer,
    axes: Axes,
    team: Team,
    reports: Reports | None,
    views: np.ndarray,
) -> None:
    robots, reach, block = team.nodes[: len(views)], viewer.senses.reach, viewer.blocks.robots
    if mates is None:
        for robot in range(len(robots)):
            table = rows(views[robot], block)
            for rank in range(1, len(robots)):
                mate = robot + rank - len(robots) * (robot + rank >= len(robots))
                if row_square(axes, robots, robot, robots, mate) <= reach * reach:
                    show_mate(axes, robots[mate], team.velocity[mate], robots[robot], table[rank])
    else:
        find_mates(axes, robots, reach, mates)
        for robot in range(len(robots)):
            table = rows(views[robot], block)[1:]
            for rank, mate in enumerate(mates[robot]):
                if mate != NOBODY:
                    show_mate(axes, robots[mate], team.velocity[mate], robots[robot], table[rank])
            show_heard_mates(row(reports, robot), axes, robots, reach, table)


@kernel
def _show_clients(
    viewer: Viewer, clients: Clients, place: np.ndarray, reports: Reports | None, view: np.ndarray
) -> None:
    axes, senses, slots = clients.axes, viewer.senses, rows(view, viewer.blocks.slots)
    n_sensed = sense(senses, clients, place)
    count = list_heard(reports, axes, senses, n_sensed)
    if count == 0:
        return
    n_padded = pad(axes, senses.points, count)
    first = _farthest_from(axes, senses, n_padded, place)
    size, square = summarise(axes, senses, n_padded, n_sensed, first)
    total = n_sensed + show_heard_points(reports, axes, senses, range(n_sensed, count), slots)
    for index in range(size):
        slot, point = slots[index], np.uint32(senses.chosen[index])
        slot.share, slot.present = senses.weights[index] / total, 1
        for axis in range(len(axes)):
            slot.position[axis] = bounded(senses.points[axis, point] - place[axis])
        for axis in range(len(axes) if point < n_sensed else 0):
            slot.velocity[axis] = clients.velocity[axis, np.uint32(senses.seats[point])]
    rows(view, viewer.blocks.header)[0].coreset_error = upper_distance(square)
    rows(view, viewer.log_known)[:] = math.log10(1 + total)


@inlined
def _farthest_from(axes: Axes, senses: Senses, count: int, place: np.ndarray) -> int:
    squares = senses.squares[:count]
    squares[:] = np.inf
    for axis in range(len(axes)):
        senses.points[axis, count] = place[axis]
    return attract(axes, senses.points, count, 0, senses.owners, squares)
