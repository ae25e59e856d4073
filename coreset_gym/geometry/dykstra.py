"""Dykstra's method: the move nearest to a request under some listed constraints.

Each constraint pulls on the request until the confined move keeps it.
"""

import math

import numpy as np

from coreset_gym.compiler.jit import inlined, merged, scratch
from coreset_gym.geometry.constraints import NOBODY, Constraints, height
from coreset_gym.geometry.distances import Axes
from coreset_gym.geometry.reach import Limits, confine

_OVER_RELAXATION = 1.3


@merged
def sweep(
    limits: Limits, constraints: Constraints, steps: float, pulled: np.ndarray, tension: np.ndarray
) -> None:
    """Improve `constraints.moved`. `pulled` is the request, less the `tension` and the forces."""
    axes, tally, moved = limits.axes, constraints.tally, constraints.moved
    pull = scratch(len(axes), np.float64)
    for count in range(limits.max_sweeps):
        change = 0.0
        for index in range(tally.n_edges + tally.n_sides):
            if index < tally.n_edges:
                edge = constraints.edges[index]
                robot, other = edge.robot, edge.other
                stiffness = _OVER_RELAXATION / (2 if other < limits.n_robots else 1)
                shift = _tighten(
                    axes, moved, robot, other, edge.length, stiffness, tension[index], pull
                )
            else:
                side = constraints.sides[index - tally.n_edges]
                robot, other = side.robot, side.other
                # A lone side is settled at once by an exact step.
                stiffness = (_OVER_RELAXATION if count > 2 else 1) / (1 if other == NOBODY else 2)
                shift = _press(constraints, index - tally.n_edges, stiffness, pull)
            if shift > 0:
                change = max(change, shift)
                for axis in range(len(axes)):
                    pulled[np.uintp(robot), axis] -= pull[axis]
                confine(limits, constraints.nodes, robot, pulled, steps, moved)
                if 0 <= other < limits.n_robots:
                    for axis in range(len(axes)):
                        pulled[np.uintp(other), axis] += pull[axis]
                    confine(limits, constraints.nodes, other, pulled, steps, moved)
        if change < limits.tolerance / 4:
            break


@inlined
def _tighten(
    axes: Axes,
    moved: np.ndarray,
    robot: int,
    other: int,
    length: float,
    stiffness: float,
    tension: np.ndarray,
    pull: np.ndarray,
) -> float:
    """One proximal step on the tension in an edge. `pull` gets the change; returns its size."""
    square = 0.0
    for axis in range(len(axes)):
        offset = moved[np.uintp(robot), axis] - moved[np.uintp(other), axis]
        pull[axis] = stiffness * offset + tension[axis]
        square += pull[axis] ** 2
    slack = stiffness * length
    share = 1 - slack / math.sqrt(square) if square > slack * slack else 0.0
    change = 0.0
    for axis in range(len(axes)):
        wanted = share * pull[axis]
        pull[axis], tension[axis] = wanted - tension[axis], wanted
        change = max(change, abs(pull[axis]))
    return change


@inlined
def _press(constraints: Constraints, index: int, stiffness: float, pull: np.ndarray) -> float:
    """As `_tighten`, for the force with which a side pushes back."""
    side, normal = constraints.sides[index], constraints.normals[index]
    lack = side.bound - height(constraints.axes, constraints.moved, side.robot, side.other, normal)
    change = max(stiffness * lack, -side.force)
    side.force += change
    for axis in range(len(constraints.axes)):
        pull[axis] = -change * normal[axis]
    return abs(change)
