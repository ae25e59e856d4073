"""Each stop's nearest others, which confine the planner's moves to a bounded neighbourhood."""

import numpy as np
from scipy.spatial import KDTree

from coreset_baselines.allocation.routing.backlog import Backlog, apart
from coreset_gym.compiler.jit import inlined, kernel, scratch
from coreset_gym.geometry.places import positions

_N_NEIGHBOURS = 48
_TIME_WEIGHT = 0.3  # of the way that a robot covers between the openings of two windows


def find_neighbours(backlog: Backlog, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Among these nodes: a row of the nearest per node, and an order that keeps near ones together.

    A row begins with a node in the same place, usually itself. Stops whose windows open far apart
    count as far apart.
    """
    count = min(len(nodes), _N_NEIGHBOURS)
    neighbours = np.empty((len(backlog.places), count), np.int32)
    opens = backlog.stops["earliest"] * (_TIME_WEIGHT / backlog.robots["pace"].min())
    if count == len(nodes):
        neighbours[nodes], order = nodes, nodes
    else:
        points = np.column_stack([positions(backlog.places[nodes]), opens[nodes]])
        # A tree cannot split equal points, and would compare every pair of them.
        points -= points[0]
        points += np.random.default_rng(0).random(points.shape) * 1e-9 * (np.ptp(points) or 1)
        tree = KDTree(points)
        order = nodes[tree.indices]
        neighbours[order] = nodes[tree.query(points[tree.indices], count)[1]]
    _sort(backlog, opens, nodes, neighbours)
    return neighbours, order


@kernel
def _sort(backlog: Backlog, opens: np.ndarray, nodes: np.ndarray, neighbours: np.ndarray) -> None:
    """Nearest first, around walls."""
    keys = scratch(neighbours.shape[1], np.float64)
    for node in nodes:
        own = neighbours[node]
        for i in range(len(own)):
            keys[i] = apart(backlog, node, own[i]) ** 2 + (opens[node] - opens[own[i]]) ** 2
        sort_by(keys, own)


@inlined
def sort_by(keys: np.ndarray, values: np.ndarray) -> None:
    """Sort a few values, and their keys, in place."""
    for end in range(1, len(values)):
        key, value, i = keys[end], values[end], end
        while i > 0 and keys[i - 1] > key:
            keys[i], values[i] = keys[i - 1], values[i - 1]
            i -= 1
        keys[i], values[i] = key, value
