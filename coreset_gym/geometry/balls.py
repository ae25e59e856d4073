"""The smallest ball around some points, in any dimension."""

import numpy as np

from coreset_gym.core.jit import stage
from coreset_gym.geometry.distances import Axes

_MAX_ROUNDS = 200


@stage
def enclose(
    axes: Axes,
    points: np.ndarray,
    members: np.ndarray,
    weights: np.ndarray,
    slack: float,
    centre: np.ndarray,
) -> float:
    """Set `centre` for the columns `members`, and return the squared radius around it.

    That is within a share `slack` of the least possible. The centre is a weighted mean of the
    members, and each round shifts weight from the nearest that has some to the farthest.
    """
    for i in range(len(members)):
        weights[i] = 0
    weights[0] = 1
    for axis in range(len(axes)):
        centre[axis] = points[axis, members[0]]
    far_gap = 0.0
    for round_ in range(_MAX_ROUNDS + 1):
        near, near_gap, far, far_gap = 0, np.inf, 0, 0.0
        for i in range(len(members)):
            gap = 0.0
            for axis in range(len(axes)):
                gap += (points[axis, np.uintp(members[i])] - centre[axis]) ** 2
            if gap > far_gap:
                far, far_gap = i, gap
            if weights[i] > 0 and gap < near_gap:
                near, near_gap = i, gap
        if far_gap <= near_gap * (1 + slack) or round_ == _MAX_ROUNDS:
            break
        span = 0.0
        for axis in range(len(axes)):
            span += np.float64(points[axis, members[far]] - points[axis, members[near]]) ** 2
        shift = min((far_gap - near_gap) / (2 * span), weights[near])
        weights[near] -= shift
        weights[far] += shift
        for axis in range(len(axes)):
            centre[axis] += shift * (points[axis, members[far]] - points[axis, members[near]])
    return far_gap
