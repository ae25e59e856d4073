"""How the robots start and move."""

import math

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel, scratch
from coreset_gym.core.streams import between
from coreset_gym.coverage.limits.parts import follow_limits
from coreset_gym.coverage.state import Drive, Starts, Team
from coreset_gym.geometry.distances import copy_rows, row_square
from coreset_gym.geometry.projection import approach, project, revised, settle
from coreset_gym.geometry.reach import Limits

_REDRAWS, _WIDENING = 60, 1.15
_SEARCH_SWEEPS, _SEARCH_ROUNDS = 200, 20


@kernel
def place_robots(limits: Limits, starts: Starts, team: Team, stream: np.ndarray) -> None:
    copy_rows(limits.axes, starts.home, team.nodes)
    team.velocity[:] = 0
    if starts.spread > 0 and not _leap(starts.leaps, limits, starts.spread, team.nodes, stream):
        request = scratch(team.velocity.shape, np.float64)
        for robot in range(limits.n_robots):
            _draw_place(limits, starts.spread, request[robot], stream)
        copy_rows(limits.axes, starts.home, team.nodes)
        follow_limits(limits.parts, limits, team.nodes)
        project(limits, team.nodes, request, np.inf)
    follow_limits(limits.parts, limits, team.nodes)


@inlined
def _leap(
    leaps: bool | None, limits: Limits, spread: float, nodes: np.ndarray, stream: np.ndarray
) -> bool:
    if leaps is None:
        return False
    return scatter(limits, spread, nodes, stream)


@kernel
def scatter(limits: Limits, spread: float, nodes: np.ndarray, stream: np.ndarray) -> bool:
    """Try a random placement around the centre, and say whether it keeps the limits.

    A robot that lands where it may not be is drawn again, ever farther out.
    """
    robots, moved = nodes[: limits.n_robots], scratch(nodes.shape, np.float64)
    probe = revised(limits, limits.parts, limits.tolerance, 1)
    for robot in range(limits.n_robots):
        _draw_place(limits, spread, robots[robot], stream)
    for _ in range(_REDRAWS):
        follow_limits(limits.parts, limits, nodes)
        approach(probe, nodes, robots, np.inf, moved)
        n_pushed = 0
        for robot in range(limits.n_robots):
            if row_square(limits.axes, nodes, robot, moved, robot) > limits.tolerance**2:
                _draw_place(limits, spread, robots[robot], stream)
                n_pushed += 1
        if n_pushed == 0:
            break
        spread = min(spread * _WIDENING, 0.5)
    return squeeze_in(limits, nodes)


@kernel
def squeeze_in(limits: Limits, nodes: np.ndarray) -> bool:
    """Push the robots to feasible places nearby, and say whether there were any."""
    follow_limits(limits.parts, limits, nodes)
    patient = revised(limits, limits.parts, limits.tolerance, _SEARCH_SWEEPS)
    return settle(patient, nodes, _SEARCH_ROUNDS) <= limits.tolerance


@inlined
def _draw_place(limits: Limits, spread: float, place: np.ndarray, stream: np.ndarray) -> None:
    for axis in range(len(limits.axes)):
        low, high = limits.box[0, axis], limits.box[1, axis]
        place[axis] = low + between(stream, 0.5 - spread, 0.5 + spread) * (high - low)


@kernel
def move_robots(
    limits: Limits, drive: Drive, team: Team, action: np.ndarray
) -> tuple[float, float]:
    """Move as near to the request as the limits allow.

    Returns the distance that all have moved, and how far all were kept from their requests.
    """
    axes, nodes = limits.axes, team.nodes
    before = scratch(team.velocity.shape, np.float64)
    request = scratch(team.velocity.shape, np.float64)
    for robot in range(limits.n_robots):
        for axis in range(len(axes)):
            share = min(max(action[robot * len(axes) + axis], -1.0), 1.0)
            request[robot, axis] = share * limits.speed[robot]
        if drive.paced:
            _pace(limits, drive, team, robot, request)
        for axis in range(len(axes)):
            before[robot, axis] = nodes[robot, axis]
            request[robot, axis] += nodes[robot, axis]
    project(limits, nodes, request, 1.0)
    follow_limits(limits.parts, limits, nodes)
    moved = correction = 0.0
    for robot in range(limits.n_robots):
        for axis in range(len(axes)):
            team.velocity[robot, axis] = nodes[robot, axis] - before[robot, axis]
        moved += math.sqrt(row_square(axes, nodes, robot, before, robot))
        square = row_square(axes, nodes, robot, request, robot) if drive.paced else 0.0
        if square > 1e-28:  # and not mere rounding
            correction += math.sqrt(square)
    return moved, correction


@inlined
def _pace(limits: Limits, drive: Drive, team: Team, robot: int, moves: np.ndarray) -> None:
    """Shorten a robot's move to its speed, and then its change from the last one."""
    square = 0.0
    for axis in range(len(limits.axes)):
        square += moves[robot, axis] ** 2
    share = min(limits.speed[robot] / math.sqrt(max(square, 1e-300)), 1.0)
    for axis in range(len(limits.axes)):
        moves[robot, axis] *= share
    square = row_square(limits.axes, moves, robot, team.velocity, robot)
    if square > drive.max_acceleration**2:
        share = drive.max_acceleration / math.sqrt(square)
        for axis in range(len(limits.axes)):
            last = team.velocity[robot, axis]
            moves[robot, axis] = last + share * (moves[robot, axis] - last)
