"""A user's points: checking them, and bounding their best k-center radius."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

MAX_COORDINATE = 1e15  # squared distances must fit in a float32
MAX_AXES = 4_096


def checked_points(points: ArrayLike, name: str = "points") -> np.ndarray:
    """A float64 array of shape (points, axes), which may have no rows."""
    try:
        rows = np.asarray(points, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be rows of numbers, all of one length: {error}") from None
    if rows.ndim != 2 or not 1 <= rows.shape[1] <= MAX_AXES:
        emptiness = "is empty, and " if rows.size == 0 else ""
        raise ValueError(
            f"{name} {emptiness}must have the shape (points, axes) with 1 to {MAX_AXES:,} axes, "
            f"not {rows.shape}."
        )
    if rows.size and not -MAX_COORDINATE <= rows.min() <= rows.max() <= MAX_COORDINATE:
        index = np.argmin((abs(rows) <= MAX_COORDINATE).all(axis=1))
        raise ValueError(
            f"{name} must be finite (no NaN) and within {MAX_COORDINATE:g} of zero, but row "
            f"{index} is {rows[index]}."
        )
    return rows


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
