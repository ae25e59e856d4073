"""A local search that covers points with k ever smaller balls.

Each move drags a ball over an uncovered point. Points gain weight for as long as they are left
out, which pushes the search on from any local optimum.
"""

from typing import NamedTuple

import numpy as np

from coreset_gym.compiler.interrupts import pace_interrupts
from coreset_gym.compiler.jit import inlined, kernel
from coreset_gym.core.streams import below, uniform
from coreset_gym.coresets.points import axes_for
from coreset_gym.geometry.distances import Axes, column_square

_SHRINK = 0.996  # of the squared radius, once all points are covered
_N_NEAREST = 3  # balls tried for a point, besides one at random


class Covering(NamedTuple):
    axes: Axes
    points: np.ndarray  # (axes, points) float32
    centres: np.ndarray  # (axes, k) float32
    best: np.ndarray  # the centres that last covered all points
    offers: np.ndarray  # (axes, _N_NEAREST + 1) float32, places that a ball might move to
    n_balls: np.ndarray  # (points,) int32, how many balls cover each
    weight: np.ndarray  # (points,) int32
    stream: np.ndarray


def improve(points: np.ndarray, centres: np.ndarray, n_moves: int, seed: int) -> np.ndarray:
    """Centres that cover the points no worse than the given ones. Both are rows."""
    n_points, n_axes = points.shape
    start = np.array(centres.T, np.float32, order="C")
    covering = Covering(
        axes=axes_for(n_axes),
        points=np.array(points.T, np.float32, order="C"),
        centres=start,
        best=start.copy(),
        offers=np.zeros((n_axes, _N_NEAREST + 1), np.float32),
        n_balls=np.ones(n_points, np.int32),
        weight=np.ones(n_points, np.int32),
        stream=np.array([seed], np.uint64),
    )
    _run(covering, n_moves)
    return np.array(covering.best.T, np.float64, order="C")


@kernel
def _run(covering: Covering, n_moves: int) -> None:
    reach = np.float32(np.inf)
    for move in range(n_moves):
        pace_interrupts(move, 8 * covering.points.size)
        point = _uncovered(covering)
        if point < 0:
            reach = _shrink(covering, reach)
            if reach == 0:
                return
            continue
        least, chosen, offer, floor = np.int32(2**31 - 1), 0, 0, -1.0
        for trial in range(_N_NEAREST + 1):
            if trial < _N_NEAREST:
                ball, floor = _next_nearest(covering, point, floor)
            else:
                ball = below(covering.stream, covering.centres.shape[1])
            _drag(covering, ball, point, reach, trial)
            loss = _loss(covering, ball, trial, reach)
            if loss < least:
                least, chosen, offer = loss, ball, trial
        _move(covering, chosen, offer, reach)


@inlined
def _uncovered(covering: Covering) -> int:
    """An uncovered point, or -1. All of them gain weight."""
    n_points, turn = len(covering.weight), np.int32(below(covering.stream, len(covering.weight)))
    last = np.int32(-1)
    for i in range(n_points):
        is_out = covering.n_balls[i] == 0
        covering.weight[i] += is_out
        rank = np.int32(np.int32(i) + np.int32(n_points * (np.int32(i) < turn)))
        last = max(last, rank if is_out else np.int32(-1))
    return int(last) % n_points if last >= 0 else -1


@inlined
def _shrink(covering: Covering, reach: np.float32) -> np.float32:
    """Keep the present centres, and return a squared radius at which they fail."""
    axes, points, centres = covering.axes, covering.points, covering.centres
    worst = np.float32(0)
    for i in range(len(covering.weight)):
        pace_interrupts(i, centres.size)
        nearest = reach
        for ball in range(centres.shape[1]):
            nearest = min(nearest, column_square(axes, points, i, centres, ball))
        worst = max(worst, nearest)
    reach = np.float32(_SHRINK * worst)
    covering.n_balls[:] = 0
    for ball in range(centres.shape[1]):
        for axis in range(len(axes)):
            covering.best[axis, ball] = centres[axis, ball]
        for i in range(len(covering.weight)):
            covering.n_balls[i] += column_square(axes, points, i, centres, ball) <= reach
    return reach


@inlined
def _next_nearest(covering: Covering, point: int, floor: float) -> tuple[int, float]:
    nearest, least = 0, np.inf
    for ball in range(covering.centres.shape[1]):
        square = float(column_square(covering.axes, covering.points, point, covering.centres, ball))
        if floor < square < least:
            nearest, least = ball, square
    return nearest, least


@inlined
def _drag(covering: Covering, ball: int, point: int, reach: np.float32, offer: int) -> None:
    """Offer a place on the way to a point, a little past where the ball first covers it."""
    square = column_square(covering.axes, covering.points, point, covering.centres, ball)
    left = np.sqrt(reach / square) * (0.9999 - 0.3 * uniform(covering.stream) ** 4)
    for axis in range(len(covering.axes)):
        target = covering.points[axis, point]
        covering.offers[axis, offer] = target + left * (covering.centres[axis, ball] - target)


@inlined
def _gain(covering: Covering, i: int, ball: int, offer: int, reach: np.float32) -> np.int32:
    """By how much a move changes the number of balls over a point."""
    before = column_square(covering.axes, covering.points, i, covering.centres, ball) <= reach
    after = column_square(covering.axes, covering.points, i, covering.offers, offer) <= reach
    return np.int32(np.int32(after) - np.int32(before))


@inlined
def _loss(covering: Covering, ball: int, offer: int, reach: np.float32) -> np.int32:
    """The weight that a move uncovers, less the weight that it covers."""
    loss = np.int32(0)
    for i in range(len(covering.weight)):
        before = covering.n_balls[i]
        after = np.int32(before + _gain(covering, i, ball, offer, reach))
        change = np.int32(np.int32(after == 0) - np.int32(before == 0))
        loss = np.int32(loss + np.int32(change * covering.weight[i]))
    return loss


@inlined
def _move(covering: Covering, ball: int, offer: int, reach: np.float32) -> None:
    for i in range(len(covering.weight)):
        covering.n_balls[i] += _gain(covering, i, ball, offer, reach)
    for axis in range(len(covering.axes)):
        covering.centres[axis, ball] = covering.offers[axis, offer]
