"""Obstacles in the plane as boxes with rounded corners. A disc is one whose box is a point."""

import math

import numpy as np

from coreset_gym.compiler.jit import inlined
from coreset_gym.core.batch import Record, record_type

SHAPE = record_type(
    x="f8",  # the centre
    y="f8",
    half_x="f8",  # half the box's sides
    half_y="f8",
    radius="f8",
    cos="f8",  # of the angle by which it is turned
    sin="f8",
)


def as_shapes(
    low: np.ndarray, high: np.ndarray, radius: np.ndarray | float = 0.0, angle: float = 0.0
) -> np.ndarray:
    """Rows of lower and upper corners as shapes, turned about the origin."""
    shapes = np.zeros(len(low), SHAPE)
    (x, y), (shapes["half_x"], shapes["half_y"]) = (high + low).T / 2, (high - low).T / 2
    cos, sin = math.cos(angle), math.sin(angle)
    shapes["x"], shapes["y"] = cos * x - sin * y, sin * x + cos * y
    shapes["radius"], shapes["cos"], shapes["sin"] = radius, cos, sin
    return shapes


@inlined
def way_out(shape: Record, x: float, y: float) -> tuple[float, float, float]:
    """A point's distance from a shape, negative inside, and the direction in which that grows."""
    u, v = _local(shape, x, y)
    over_u, over_v = abs(u) - shape.half_x, abs(v) - shape.half_y
    distance = math.sqrt(max(over_u, 0.0) ** 2 + max(over_v, 0.0) ** 2)
    if distance > 0:
        along_u, along_v = max(over_u, 0.0) / distance, max(over_v, 0.0) / distance
    else:
        distance, along_u, along_v = (
            max(over_u, over_v),
            1.0 * (over_u >= over_v),
            1.0 * (over_u < over_v),
        )
    u, v = along_u if u >= 0 else -along_u, along_v if v >= 0 else -along_v
    return distance - shape.radius, shape.cos * u - shape.sin * v, shape.sin * u + shape.cos * v


@inlined
def is_near(shape: Record, x: float, y: float, reach: float) -> bool:
    """Whether a point is within `reach` of a shape. It takes no square root."""
    u, v = _local(shape, x, y)
    square = max(abs(u) - shape.half_x, 0.0) ** 2 + max(abs(v) - shape.half_y, 0.0) ** 2
    return square <= (reach + shape.radius) ** 2


@inlined
def top(shape: Record, along_x: float, along_y: float) -> float:
    """How far a shape extends in a unit direction, measured from the origin."""
    u, v = shape.cos * along_x + shape.sin * along_y, shape.cos * along_y - shape.sin * along_x
    middle = along_x * shape.x + along_y * shape.y
    return middle + abs(u) * shape.half_x + abs(v) * shape.half_y + shape.radius


@inlined
def blocks(shape: Record, start: np.ndarray, x: float, y: float, clearance: float) -> bool:
    """Whether the straight way between two clear points passes nearer than `clearance`."""
    (u, v), (end_u, end_v) = _local(shape, start[0], start[1]), _local(shape, x, y)
    du, dv = end_u - u, end_v - v
    crosses = abs(u * dv - v * du) <= shape.half_x * abs(dv) + shape.half_y * abs(du)
    crosses &= abs(u + du / 2) <= shape.half_x + abs(du) / 2
    crosses &= abs(v + dv / 2) <= shape.half_y + abs(dv) / 2
    for corner in range(4):
        to_u = (shape.half_x if corner & 1 else -shape.half_x) - u
        to_v = (shape.half_y if corner & 2 else -shape.half_y) - v
        share = (to_u * du + to_v * dv) / max(du * du + dv * dv, 1e-300)
        square = (to_u - share * du) ** 2 + (to_v - share * dv) ** 2
        crosses |= (0 < share < 1) & (square < (shape.radius + clearance) ** 2)
    return crosses


@inlined
def _local(shape: Record, x: float, y: float) -> tuple[float, float]:
    dx, dy = x - shape.x, y - shape.y
    return shape.cos * dx + shape.sin * dy, shape.cos * dy - shape.sin * dx
