"""Where a scout would shorten the clients' ways most, given where its team-mates are."""

import math
from typing import NamedTuple

import numpy as np

from coreset_baselines.coverage.scout.belief import WINDOW, Belief, cell_of, expected, last_look
from coreset_gym.compiler.jit import inlined, kernel, stage
from coreset_gym.core.batch import Record

X, Y, WEIGHT, SERVED = range(4)  # the rows of a demand; the last is the way to another robot

_MAX_TRIED = 32  # slots that are tried as goals
_ROUNDS = 3  # of Weiszfeld's iteration
_FRESH, _LOST = 8, 40  # steps for which a team-mate is taken to keep its course, and its place
_FADED = 120  # steps after which a sighting counts for nothing


class Prospects(NamedTuple):
    """What a robot assumes of the ground that it has no news of, and how it weighs that."""

    box: np.ndarray  # (2, axes)
    n_robots: int
    side: float  # of a cell
    per_cell: float  # clients, on average
    curiosity: float
    patience: float
    memory: float
    spacing: float


@kernel
def choose_goal(
    prospects: Prospects, belief: Belief, robots: np.ndarray, speed: float, demand: np.ndarray
) -> tuple[float, float]:
    """The best of the places of clients and cells. `robots` are sightings, its own first."""
    own, step = robots[0], belief.clock.step
    n_shown = _list_sightings(belief.shown, step, demand, 0)
    n_known = _list_sightings(belief.tracks, step, demand, n_shown)
    count = _list_cells(prospects, belief, own, demand, n_known)
    _leave_to_mates(prospects, robots[1:], step, demand, count)
    x, y, most = own.x, own.y, float(_gain(demand, count, own.x, own.y))
    for at in range(count):
        if not _MAX_TRIED <= at < n_shown:
            worth = float(_gain(demand, count, demand[X, at], demand[Y, at]))
            if at >= n_known:  # a cell may hold far more than its average
                worth += prospects.curiosity * demand[WEIGHT, at] * demand[SERVED, at]
            way = math.sqrt((demand[X, at] - own.x) ** 2 + (demand[Y, at] - own.y) ** 2)
            worth /= 1 + way / speed / prospects.patience
            if worth > most:
                x, y, most = demand[X, at], demand[Y, at], worth
    return _settle(demand, n_known, np.float64(x), np.float64(y), prospects.side)


@inlined
def _list_sightings(sightings: np.ndarray, step: float, demand: np.ndarray, count: int) -> int:
    for sighting in sightings:
        if sighting.weight > 0 and step - sighting.step < _FADED:
            demand[X, count], demand[Y, count] = expected(sighting, step)
            demand[WEIGHT, count] = sighting.weight * (1 - (step - sighting.step) / _FADED)
            count += 1
    return count


@inlined
def _list_cells(
    prospects: Prospects, belief: Belief, own: Record, demand: np.ndarray, count: int
) -> int:
    """A cell fills up to the average again, as the last look at it grows old."""
    side, box = prospects.side, prospects.box
    left, bottom = cell_of(own.x, side) - WINDOW // 2, cell_of(own.y, side) - WINDOW // 2
    for line in range(bottom, bottom + WINDOW):
        for column in range(left, left + WINDOW):
            x, y, age = (
                column * side,
                line * side,
                belief.clock.step - last_look(belief, column, line),
            )
            weight = prospects.per_cell * _inside(box, 0, x, side) * _inside(box, 1, y, side)
            weight *= min(age / prospects.memory, 1.0)
            demand[X, count], demand[Y, count], demand[WEIGHT, count] = x, y, weight
            count += weight > 0
    return count


@inlined
def _inside(box: np.ndarray, axis: int, middle: float, side: float) -> float:
    """The share of a cell's side that lies in the arena."""
    low, high = max(middle - side / 2, box[0, axis]), min(middle + side / 2, box[1, axis])
    return max(high - low, 0) / side


@inlined
def _leave_to_mates(
    prospects: Prospects, mates: np.ndarray, step: float, demand: np.ndarray, count: int
) -> None:
    """Set the ways to other robots, and scale the weights so that any gain fits an int32.

    Robots of which there is no news are taken to be spread evenly. Without them, every lone
    robot would make for the middle of the arena.
    """
    box, n_lost, whole = prospects.box, prospects.n_robots - 1, 1e-9
    for mate in mates:
        n_lost -= step - mate.step < _LOST
    area = (box[1, 0] - box[0, 0]) * (box[1, 1] - box[0, 1])
    demand[SERVED, :count] = prospects.spacing**2 * area / (max(n_lost, 0) + 0.25)
    for mate in mates:
        if step - mate.step < _LOST:
            x, y = expected(mate, step if step - mate.step < _FRESH else mate.step)
            _serve(demand, count, np.float32(x), np.float32(y))
    for at in range(count):
        demand[SERVED, at] = np.sqrt(demand[SERVED, at])
        whole += demand[WEIGHT, at] * demand[SERVED, at]
    for at in range(count):
        demand[WEIGHT, at] *= 2.0**30 / whole


@stage
def _serve(demand: np.ndarray, count: int, x: np.float32, y: np.float32) -> None:
    for at in range(count):
        dx, dy = demand[X, at] - x, demand[Y, at] - y
        demand[SERVED, at] = min(demand[SERVED, at], dx * dx + dy * dy)


@stage
def _gain(demand: np.ndarray, count: int, x: np.float32, y: np.float32) -> np.int32:
    """The ways that a robot at one place saves. A sum of integers vectorises."""
    total = np.int32(0)
    for at in range(count):
        dx, dy = demand[X, at] - x, demand[Y, at] - y
        saved = max(demand[SERVED, at] - np.sqrt(dx * dx + dy * dy), np.float32(0))
        total = np.int32(total + np.int32(demand[WEIGHT, at] * saved))
    return total


@inlined
def _settle(demand: np.ndarray, count: int, x: float, y: float, side: float) -> tuple[float, float]:
    """Move a goal toward the median of the known clients that it would serve nearby."""
    for _ in range(_ROUNDS):
        sum_x = sum_y = total = 0.0
        for at in range(count):
            way = math.sqrt((demand[X, at] - x) ** 2 + (demand[Y, at] - y) ** 2)
            pull = demand[WEIGHT, at] * (way < min(demand[SERVED, at], side)) / (way + side / 10)
            sum_x, sum_y = sum_x + pull * demand[X, at], sum_y + pull * demand[Y, at]
            total += pull
        if total > 0:
            x, y = sum_x / total, sum_y / total
    return x, y
