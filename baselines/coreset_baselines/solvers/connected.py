"""The exact connected k-center (Eq. 2 of Feldman et al.), by branch and bound.

A node fixes which centre serves some of the points, and some edges of the spanning tree. Its cone
program bounds all completions from below. It branches on the point or the link that its solution
serves worst, so most points never enter a program.
"""

import heapq
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from coreset_baselines.solvers.cones import COST, OWN_RADIUS, Leash, place
from coreset_baselines.solvers.kcenter import Placement, checked_problem
from coreset_gym.core.checks import checked_points
from coreset_gym.coresets.points import axes_for
from coreset_gym.geometry.trees import spanning_tree

MAX_POINTS = {1: 100_000, 2: 2_000, 3: 64, 4: 12}  # by the number of centres
MAX_POINTS_IN_SPACE = {1: 100_000, 2: 200, 3: 32, 4: 10}
_TOLERANCE = 2e-7  # of the problem's extent
_THRIFT = 1e-4


class Instance(NamedTuple):
    points: np.ndarray
    k: int
    box: np.ndarray  # (2, axes)
    limits: tuple[Leash, ...]  # those of fixed length
    stations: np.ndarray  # the base station as a row, or no rows
    connected: bool


def require_solvable(n_points: int, k: int, n_axes: int) -> None:
    """The search takes exponential time, so sizes that might not finish are refused."""
    table = MAX_POINTS if n_axes <= 2 else MAX_POINTS_IN_SPACE
    if n_axes > 3:
        raise ValueError(f"The exact solver's limit is 3 dimensions, not {n_axes}.")
    if n_points > table.get(k, 0):
        limits = ", ".join(f"{most:,} points for {count}" for count, most in table.items())
        raise ValueError(
            f"{n_points:,} points and {k} robots are past the exact solver's limit. In {n_axes} "
            f"dimensions it takes {limits} robots, and no more robots."
        )


def solve_connected_kcenter(
    points: ArrayLike,
    k: int,
    *,
    starts: ArrayLike | None = None,
    max_speed: float | None = None,
    tethers: Sequence[tuple[int, Any, float]] = (),
    bounds: ArrayLike | None = None,
    base_station: ArrayLike | None = None,
    connected: bool = True,
) -> Placement:
    """The k centres with the least max(r, b), or with the least r if not `connected`.

    r is the largest distance from a point to its centre, and b the longest edge of the centres'
    spanning tree, which includes `base_station`. Each centre stays within `max_speed` of its row of
    `starts`, within `bounds` (two corners), and on `tethers`: (centre, centre or point, length).
    """
    rows = checked_problem(points, k)
    n_axes = rows.shape[1]
    require_solvable(len(rows), k, n_axes)
    if (starts is None) != (max_speed is None):
        raise ValueError("Give starts and max_speed together, or neither.")
    limits = [_leash(k, n_axes, *tether) for tether in tethers]
    if starts is not None and max_speed is not None:
        places = _rows("starts", starts, k, n_axes)
        limits += [_leash(k, n_axes, centre, at, max_speed) for centre, at in enumerate(places)]
    stations = (
        rows[:0] if base_station is None else _rows("base_station", [base_station], 1, n_axes)
    )
    anchors = [each.anchor for each in limits if isinstance(each.anchor, np.ndarray)]
    corners = rows[:0] if bounds is None else _rows("bounds", bounds, 2, n_axes)
    everything = np.vstack([rows, stations, corners, *anchors])
    origin, scale = everything.min(axis=0), np.ptp(everything, axis=0).max() or 1.0

    def inward(anchor: Any) -> Any:
        return (anchor - origin) / scale if isinstance(anchor, np.ndarray) else anchor

    box = inward(np.array([origin, everything.max(axis=0)]) if bounds is None else corners)
    scaled = tuple(Leash(i, inward(at), min(float(length) / scale, 2)) for i, at, length in limits)
    instance = Instance(inward(rows), k, box, scaled, inward(stations), connected)
    centres, bound = _branch_and_bound(instance)
    centres = origin + scale * _tighten(instance, centres)
    cost = _cost(instance._replace(points=rows, stations=stations), centres)
    return Placement(centres, cost, float(np.clip(scale * (bound - _TOLERANCE), 0, cost)))


def _rows(name: str, values: Any, n_rows: int, n_axes: int) -> np.ndarray:
    rows = checked_points(values, name)
    if rows.shape != (n_rows, n_axes):
        raise ValueError(f"{name} needs {n_rows} by {n_axes} coordinates, not {rows.shape}.")
    return rows


def _leash(k: int, n_axes: int, centre: int, other: Any, length: float) -> Leash:
    is_centre = np.ndim(other) == 0
    if centre not in range(k) or (is_centre and (other not in range(k) or other == centre)):
        raise ValueError(
            f"A tether joins two of the centres 0 to {k - 1}, not {centre} and {other}."
        )
    if not length >= 0:
        raise ValueError(f"max_speed and a tether's length must be at least 0, not {length}.")
    anchor = int(other) if is_centre else _rows("A tether's anchor", [other], 1, n_axes)[0]
    return Leash(int(centre), anchor, length)


def _branch_and_bound(instance: Instance) -> tuple[np.ndarray, float]:
    """The best centres and their cost. Nodes are taken lowest bound first."""
    best, least, serial = None, np.inf, itertools.count()
    start = np.tile(instance.box.mean(axis=0), (instance.k, 1))
    nodes: list[tuple[float, int, tuple[Leash, ...]]]
    nodes = [(0.0, next(serial), (each,)) for each in _services(instance, start, ())]
    while nodes and nodes[0][0] < least - _TOLERANCE:
        *_, choices = heapq.heappop(nodes)
        solution = place(instance.k, instance.box, instance.limits + choices)
        if solution is None:
            continue
        bound, centres = solution
        cost = _cost(instance, centres)
        if cost < least:
            best, least = centres, cost
        if max(bound, _longest(choices, centres)) < least - _TOLERANCE:
            branch = _services if _radius(instance, centres) == cost else _links
            for each in branch(instance, centres, choices):
                floor = max(bound, _floor(instance, each, choices))
                heapq.heappush(nodes, (floor, -next(serial), (*choices, each)))
    if best is None:
        raise ValueError("The limits conflict: no centres keep max_speed, tethers and bounds.")
    return best, least


def _longest(choices: Sequence[Leash], centres: np.ndarray) -> float:
    """What the choices really cost. Above the solver's rounding, branching would repeat one."""
    return max(
        math.dist(centres[centre], centres[anchor] if isinstance(anchor, int) else anchor)
        for centre, anchor, _ in choices
    )


def _services(instance: Instance, centres: np.ndarray, choices: Sequence[Leash]) -> Iterator[Leash]:
    """Each way to serve the worst-served point. Centres that nothing binds yet are all alike."""
    point = instance.points[cdist(instance.points, centres).min(axis=1).argmax()]
    ends = [end for each in (*instance.limits, *choices) for end in each[:2]]
    bound = {end for end in ends if isinstance(end, int)}
    for centre in [*bound, *sorted(set(range(instance.k)) - bound)[:1]]:
        yield Leash(centre, point, OWN_RADIUS)


def _links(instance: Instance, centres: np.ndarray, choices: Sequence[Leash]) -> Iterator[Leash]:
    """Each way to join the two sides of the longest link, as any spanning tree must."""
    edges = sorted(_spanning_tree(instance, centres), key=lambda edge: edge[2])
    inside = {edges.pop()[0]}
    for _ in edges:
        inside |= {child for child, parent, _ in edges if parent in inside}
    for one, other in itertools.combinations(range(len(centres) + len(instance.stations)), 2):
        if (one in inside) != (other in inside):
            yield _link(instance, one, other)


def _link(instance: Instance, centre: int, node: int) -> Leash:
    return Leash(centre, node if node < instance.k else instance.stations[0], COST)


def _floor(instance: Instance, new: Leash, choices: Sequence[Leash]) -> float:
    """A bound that needs no program, by the triangle inequality through the new leash's centre."""
    floor = 0.0
    for centre, anchor, length in (*instance.limits, *choices):
        if centre == new.centre and np.ndim(anchor) and np.ndim(new.anchor):
            span = float(np.linalg.norm(anchor - new.anchor))
            floor = max(floor, span / 2 if isinstance(length, str) else span - length)
    return floor


def _tighten(instance: Instance, centres: np.ndarray) -> np.ndarray:
    """Among equally good answers, prefer one in which each centre is near its own points."""
    distances = cdist(instance.points, centres)
    owners, order = distances.argmin(axis=1), np.argsort(-distances.min(axis=1))
    outer = [index for centre in range(instance.k) for index in order[owners[order] == centre][:8]]
    leashes = [Leash(int(owners[index]), instance.points[index], OWN_RADIUS) for index in outer]
    leashes += [_link(instance, one, other) for one, other, _ in _spanning_tree(instance, centres)]
    solution = place(instance.k, instance.box, (*instance.limits, *leashes), _THRIFT)
    if solution and _cost(instance, solution[1]) <= _cost(instance, centres) + _TOLERANCE:
        return solution[1]
    return centres


def _radius(instance: Instance, centres: np.ndarray) -> float:
    return float(cdist(instance.points, centres).min(axis=1).max())


def _cost(instance: Instance, centres: np.ndarray) -> float:
    return max(
        [_radius(instance, centres), *(edge[2] for edge in _spanning_tree(instance, centres))]
    )


def _spanning_tree(instance: Instance, centres: np.ndarray) -> list[tuple[int, int, float]]:
    """Each centre with its parent and their distance, if the network counts."""
    nodes = np.vstack([centres, instance.stations])
    parent = np.zeros(len(nodes) - 1 if instance.connected else 0, np.int64)
    spanning_tree(axes_for(nodes.shape[1]), nodes, parent)
    return [(i, j, math.dist(nodes[i], nodes[j])) for i, j in enumerate(parent.tolist())]
