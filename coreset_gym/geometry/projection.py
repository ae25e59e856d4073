"""The feasible move of a team that is nearest to a requested one.

`steps` is how many steps the move may take, and is infinite where speed does not matter.
"""

import math
from typing import Any

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel, merged, scratch
from coreset_gym.geometry.constraints import EDGE, NOBODY, SIDE, TALLY, Constraints
from coreset_gym.geometry.distances import copy_rows, row_square
from coreset_gym.geometry.dykstra import sweep
from coreset_gym.geometry.interior import find_tensions
from coreset_gym.geometry.reach import Limits, confine

_MAX_SURVEYS = 24


@inlined
def project(limits: Limits, nodes: np.ndarray, request: np.ndarray, steps: float) -> None:
    """Move the robots among `nodes` as near to `request` as is feasible."""
    _project(limits.parts, limits, nodes, request, steps)


@inlined
def _project(
    parts: Any, limits: Limits, nodes: np.ndarray, request: np.ndarray, steps: float
) -> None:
    if parts is None:
        for robot in range(limits.n_robots):
            confine(limits, nodes, robot, request, steps, nodes)
    else:
        _project_together(limits, nodes, request, steps)


@merged
def _project_together(limits: Limits, nodes: np.ndarray, request: np.ndarray, steps: float) -> None:
    moved, closer = scratch(nodes.shape, np.float64), scratch(request.shape, np.float64)
    wanted = request
    # A nearly rigid web converges slowly, though it ends up close. From there it converges at once.
    for attempt in range(limits.attempts):
        excess, share = approach(limits, nodes, wanted, steps, moved)
        if excess <= limits.tolerance:
            break
        wanted = closer
        copy_rows(limits.axes, moved[: len(wanted)], wanted)
        for robot in range(limits.n_robots if attempt + 1 == limits.attempts else 0):
            for axis in range(len(limits.axes)):
                start = nodes[robot, axis]
                moved[robot, axis] = start + share * (moved[robot, axis] - start)
    copy_rows(limits.axes, moved, nodes)


@kernel
def approach(
    limits: Limits, nodes: np.ndarray, request: np.ndarray, steps: float, moved: np.ndarray
) -> tuple[float, float]:
    """Set `moved`, in which speed and box hold exactly.

    Returns the most by which it breaks another limit, and the share of the move that breaks none.
    Standing still never does.
    """
    axes, room = limits.axes, limits.room
    pulled, tension = scratch(nodes.shape, np.float64), scratch((room, len(axes)), np.float64)
    tally = scratch(1, TALLY)[0]
    constraints = Constraints(
        axes,
        limits.n_robots,
        limits.tolerance,
        limits.lenient,
        nodes,
        moved,
        tally,
        scratch(room, EDGE),
        scratch(room, SIDE),
        scratch((room, len(axes)), np.float64),
        scratch(limits.n_robots, np.int64),
    )
    tally.n_edges = tally.n_sides = 0
    copy_rows(axes, nodes, moved)
    for robot in range(limits.n_robots):
        constraints.latest[robot] = NOBODY
        confine(limits, nodes, robot, request, steps, moved)
    for survey in range(_MAX_SURVEYS):
        n_sides = tally.n_sides
        tally.is_first, tally.excess, tally.safe_share = survey == 0, 0.0, 1.0
        _constrain(limits.parts, constraints)
        if tally.excess <= limits.tolerance:
            return tally.excess, 1.0
        if survey == 0:
            copy_rows(axes, nodes, pulled)
            copy_rows(axes, request, pulled)
            tension[: tally.n_edges] = 0
            _warm_up(limits.is_large, limits, constraints, steps, pulled, tension)
        elif tally.n_sides == n_sides or survey + 1 == _MAX_SURVEYS:
            break
        sweep(limits, constraints, steps, pulled, tension)
    return tally.excess, min(tally.safe_share, _share_within_edges(constraints))


@inlined
def _warm_up(
    is_large: bool | None,
    limits: Limits,
    constraints: Constraints,
    steps: float,
    pulled: np.ndarray,
    tension: np.ndarray,
) -> None:
    """Start the sweeps from the tensions that the edges would have by themselves."""
    if is_large is None:
        return
    if find_tensions(limits, constraints, pulled, steps, tension):
        for index in range(constraints.tally.n_edges):
            edge = constraints.edges[index]
            for axis in range(len(limits.axes)):
                pulled[edge.robot, axis] -= tension[index, axis]
                pulled[edge.other, axis] += tension[index, axis]
        for robot in range(limits.n_robots):
            confine(limits, constraints.nodes, robot, pulled, steps, constraints.moved)


@inlined
def _constrain(parts: Any, constraints: Constraints) -> None:
    if parts is not None:
        parts.constrain(constraints)


@kernel
def settle(limits: Limits, nodes: np.ndarray, rounds: int) -> float:
    """Put the robots in feasible places near their own, which need not be feasible.

    Returns the most by which a limit is still broken.
    """
    moved, excess = scratch(nodes.shape, np.float64), 0.0
    for _ in range(rounds):
        excess, _ = approach(limits, nodes, nodes[: limits.n_robots], np.inf, moved)
        copy_rows(limits.axes, moved, nodes)
        if excess <= limits.tolerance:
            break
    return excess


@kernel
def breach(limits: Limits, nodes: np.ndarray) -> float:
    """The most by which a placement in the box breaks a limit."""
    untried = revised(limits, limits.parts, limits.tolerance, 0)
    return approach(
        untried, nodes, nodes[: limits.n_robots], 0.0, scratch(nodes.shape, np.float64)
    )[0]


@inlined
def revised(limits: Limits, parts: Any, tolerance: float, max_sweeps: int) -> Limits:
    """Limits for planning, where a quick projection is worth more than an exact one."""
    return Limits(
        limits.axes,
        limits.n_robots,
        limits.box,
        limits.speed,
        limits.max_speed,
        parts,
        limits.room,
        tolerance,
        None,
        np.int64(max_sweeps),  # type: ignore[arg-type]
        np.int64(1),  # type: ignore[arg-type]
        limits.lenient,
    )


@inlined
def _share_within_edges(constraints: Constraints) -> float:
    axes, nodes, moved, share = constraints.axes, constraints.nodes, constraints.moved, 1.0
    for edge in constraints.edges[: constraints.tally.n_edges]:
        robot, other = edge.robot, edge.other
        before = row_square(axes, nodes, robot, nodes, other)
        room = max((edge.length + constraints.tolerance) ** 2 - before, 0)
        if row_square(axes, moved, robot, moved, other) > before + room:
            speed, outward = 0.0, 0.0
            for axis in range(len(axes)):
                offset = nodes[robot, axis] - nodes[other, axis]
                change = moved[robot, axis] - moved[other, axis] - offset
                speed += change * change
                outward += change * offset
            share = min(share, (math.sqrt(outward * outward + speed * room) - outward) / speed)
    return share
