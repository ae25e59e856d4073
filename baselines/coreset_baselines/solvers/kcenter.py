"""A fast heuristic for the k-center problem with free centres, with a proven lower bound."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from coreset_baselines.solvers.covering import improve
from coreset_gym.core.checks import checked_points, require_count
from coreset_gym.coresets.points import axes_for, spread_out
from coreset_gym.geometry.balls import enclose

MAX_WORK = 2_000_000_000  # points times centres times axes
MAX_EFFORT = 1_000_000  # some days of search

_SEARCH_WORK = 6e8  # moves times coordinates
_MOVES_PER_CENTRE = 10_000
_WORKING_SET = 1_500
_PHASES = 12


class Placement(NamedTuple):
    centers: np.ndarray  # (k, axes)
    radius: float  # the cost of these centres
    lower_bound: float  # no centres cost less


def solve_kcenter(points: ArrayLike, k: int, *, effort: float = 1.0, seed: int = 0) -> Placement:
    """Place k centres anywhere, so that the point farthest from them is near.

    The radius is at most twice the lower bound. The search lasts in proportion to `effort`.
    """
    rows = checked_problem(points, k)
    if not 0 <= effort <= MAX_EFFORT:
        raise ValueError(f"effort must be a number from 0 to {MAX_EFFORT:,}, not {effort!r}.")
    if rows.size * min(k, len(rows)) > MAX_WORK:
        raise ValueError(
            f"{len(rows):,} points in {rows.shape[1]} dimensions with k={k:,} are too many: the "
            f"limit on points times k times dimensions is {MAX_WORK:,}."
        )
    chosen, spread = spread_out(rows, k)
    if spread == 0:
        return Placement(rows[np.resize(chosen, k)], 0.0, 0.0)
    origin, random = rows.mean(axis=0), np.random.default_rng(seed)
    unit = (rows - origin) / spread
    centres, working = _search(unit, chosen, effort, random)
    centres = origin + spread * min(
        _polish(unit, centres), _polish(unit, unit[chosen]), key=lambda each: _radius(unit, each)
    )
    starts = random.choice(len(working), min(len(working), 1 + int(16 * effort)), replace=False)
    spreads = [spread_out(rows[working], k, first)[1] for first in starts]
    return Placement(centres, _radius(rows, centres), max(spread, *spreads) / 2 * (1 - 1e-12))


def checked_problem(points: ArrayLike, k: int) -> np.ndarray:
    rows = checked_points(points)
    require_count("k", k)
    if len(rows) == 0:
        raise ValueError("points is empty: there is nothing to cover.")
    return rows


def _radius(points: np.ndarray, centres: np.ndarray) -> float:
    return float(KDTree(centres).query(points)[0].max())


def _search(
    points: np.ndarray, chosen: np.ndarray, effort: float, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Search on a working set, which takes in the worst-covered points after each phase."""
    (n_points, n_axes), k = points.shape, len(chosen)
    size = min(n_points, max(_WORKING_SET, 4 * k))
    working = np.union1d(chosen, random.choice(n_points, size, replace=False))
    centres = points[chosen]
    n_phases = 1 if size == n_points else _PHASES
    for _ in range(n_phases):
        distances = KDTree(centres).query(points)[0]
        working = np.union1d(working, np.argpartition(-distances, size // 8)[: size // 8])
        n_moves = min(_SEARCH_WORK / (n_axes * (len(working) + k + 200)), _MOVES_PER_CENTRE * k)
        seed = int(random.integers(2**63))
        centres = improve(points[working], centres, int(effort * n_moves / n_phases), seed)
    return centres, working


def _polish(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Move each centre to the middle of its points' smallest ball, for as long as that helps."""
    columns, weights = np.ascontiguousarray(points.T), np.empty(len(points))
    axes, least, best = axes_for(len(columns)), np.inf, centres
    for _ in range(20):
        distances, owners = KDTree(centres).query(points)
        if distances.max() >= least:
            break
        least, best, centres = distances.max(), centres, centres.copy()
        order, cuts = np.argsort(owners), np.cumsum(np.bincount(owners))[:-1]
        for centre, members in zip(centres, np.split(order, cuts), strict=False):
            if len(members):
                enclose(axes, columns, members, weights, 1e-9, centre)
    return best
