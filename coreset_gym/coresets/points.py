"""Points of any dimension, and a bound on their best k-center radius."""

from typing import Any

import numpy as np


def axes_for(n_axes: int) -> Any:
    """Few axes get machine code of their own, and all higher dimensions share one."""
    return tuple(range(n_axes)) if n_axes <= 3 else np.arange(n_axes)


def farthest_first(points: np.ndarray, k: int, first: int = 0) -> tuple[np.ndarray, float]:
    """Gonzalez's choice of up to k distinct points, and the radius at which they cover all.

    With the worst-covered point, k + 1 points lie at least that far apart. Two of them share a
    centre in any solution, so half the radius is a lower bound on the optimum.
    """
    chosen, squares = [first], np.full(len(points), np.inf)
    while True:
        offsets = points - points[chosen[-1]]
        np.minimum(squares, np.einsum("ij,ij->i", offsets, offsets), out=squares)
        worst = int(squares.argmax())
        if len(chosen) == k or squares[worst] == 0:
            return np.array(chosen), float(np.sqrt(squares[worst]))
        chosen.append(worst)
