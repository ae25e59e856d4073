"""The smallest ball around some points, in any dimension."""

import numpy as np

from coreset_gym.compiler.interrupts import pace_interrupts
from coreset_gym.compiler.jit import inlined, kernel
from coreset_gym.geometry.distances import Axes

Point = tuple[float, float]

_MAX_ROUNDS = 200
_LEAST_SLACK = 1e-12  # with less, rounding sends the search round the points of one circle for ever


@kernel
def enclose(
    axes: Axes,
    points: np.ndarray,
    members: np.ndarray,
    weights: np.ndarray,
    slack: float,
    centre: np.ndarray,
) -> float:
    """Set `centre` for the columns `members`, and return the squared radius around it.

    That is within a share `slack` of the least possible. `weights` is room to work in.
    """
    if len(axes) == 2:
        return _enclose_in_plane(points, members, max(slack, _LEAST_SLACK), centre)
    return _shift_weights(axes, points, members, weights, slack, centre)


@inlined
def _enclose_in_plane(
    points: np.ndarray, members: np.ndarray, slack: float, centre: np.ndarray
) -> float:
    """Elzinga and Hearn's method: three points at most hold the circle, and the farthest joins."""
    middle = a = b = c = _point(points, members[0])
    held = far_square = 0.0
    for round_ in range(_MAX_ROUNDS + 1):
        far, far_square = 0, 0.0
        for member in members:
            square = _square(_point(points, member), middle)
            far, far_square = member if square > far_square else far, max(square, far_square)
        if far_square <= held * (1 + slack) or round_ == _MAX_ROUNDS:
            break
        newcomer = _point(points, far)
        if round_ == 0:  # the first member may lie anywhere, and this one is on the hull
            middle = a = b = newcomer
        elif round_ == 1:
            middle = _midpoint(newcomer, a)
            held = _square(middle, a)
        else:
            middle, held, a, b = _circle_through(newcomer, a, b, c)
        c = newcomer
    centre[0], centre[1] = middle
    return far_square


@inlined
def _circle_through(p: Point, a: Point, b: Point, c: Point) -> tuple[Point, float, Point, Point]:
    """The smallest circle around a, b and c with p on its rim: centre, held, two that hold it."""
    best = (p, np.inf, a, b)
    for _ in range(3):
        middle = _midpoint(p, a)
        held = max(_square(middle, p), _square(middle, b), _square(middle, c))
        best = (middle, held, a, a) if held < best[1] else best
        middle = _circumcentre(p, a, b)
        held = max(_square(middle, p), _square(middle, b), _square(middle, c))
        best = (middle, held, a, b) if held < best[1] else best
        a, b, c = b, c, a
    return best


@inlined
def _circumcentre(p: Point, a: Point, b: Point) -> Point:
    """Of three points in a line, the middle of the first two."""
    ax, ay, bx, by = a[0] - p[0], a[1] - p[1], b[0] - p[0], b[1] - p[1]
    area = ax * by - ay * bx
    if area == 0:
        return _midpoint(p, a)
    to_a, to_b, scale = ax * ax + ay * ay, bx * bx + by * by, 0.5 / area
    return p[0] + (by * to_a - ay * to_b) * scale, p[1] + (ax * to_b - bx * to_a) * scale


@inlined
def _point(points: np.ndarray, column: int) -> Point:
    return np.float64(points[0, np.uintp(column)]), np.float64(points[1, np.uintp(column)])


@inlined
def _midpoint(a: Point, b: Point) -> Point:
    return (a[0] + b[0]) / 2, (a[1] + b[1]) / 2


@inlined
def _square(a: Point, b: Point) -> float:
    return (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2


@inlined
def _shift_weights(
    axes: Axes,
    points: np.ndarray,
    members: np.ndarray,
    weights: np.ndarray,
    slack: float,
    centre: np.ndarray,
) -> float:
    """The centre is a weighted mean. Weight goes from the nearest that has any to the farthest."""
    for i in range(len(members)):
        weights[i] = 0
    weights[0] = 1
    for axis in range(len(axes)):
        centre[axis] = points[axis, members[0]]
    far_square = 0.0
    for round_ in range(_MAX_ROUNDS + 1):
        pace_interrupts(round_, len(members) * len(axes))
        near, near_square, far, far_square = 0, np.inf, 0, 0.0
        for i in range(len(members)):
            square = 0.0
            for axis in range(len(axes)):
                square += (points[axis, np.uintp(members[i])] - centre[axis]) ** 2
            if square > far_square:
                far, far_square = i, square
            if weights[i] > 0 and square < near_square:
                near, near_square = i, square
        if far_square <= near_square * (1 + slack) or round_ == _MAX_ROUNDS:
            break
        span = 0.0
        for axis in range(len(axes)):
            span += np.float64(points[axis, members[far]] - points[axis, members[near]]) ** 2
        shift = min((far_square - near_square) / (2 * span), weights[near])
        weights[near] -= shift
        weights[far] += shift
        for axis in range(len(axes)):
            centre[axis] += shift * (points[axis, members[far]] - points[axis, members[near]])
    return far_square
