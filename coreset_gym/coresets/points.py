"""Points of any dimension, and a bound on their best k-center radius."""

import math
from typing import Any

import numpy as np

from coreset_gym.geometry.farthest import farthest_first


def axes_for(n_axes: int) -> Any:
    """Few axes get machine code of their own, and all higher dimensions share one."""
    return tuple(range(n_axes)) if n_axes <= 3 else np.arange(n_axes)


def spread_out(points: np.ndarray, k: int, first: int = 0) -> tuple[np.ndarray, float]:
    """Gonzalez's choice of up to k distinct points, and the radius at which they cover all.

    With the worst-covered point, k + 1 points lie at least that far apart. Two of them share a
    centre in any solution, so half the radius is a lower bound on the optimum.
    """
    chosen, columns = np.full(min(k, len(points)), first), np.array(points.T, float, order="C")
    owners, squares = np.empty(len(points), np.int32), np.empty(len(points))
    count, worst = farthest_first(axes_for(len(columns)), columns, chosen, owners, squares)
    return chosen[:count], math.sqrt(worst)
