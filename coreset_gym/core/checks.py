"""Checks on what users pass to functions, with messages that name the cause."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

MAX_COORDINATE = 1e15  # squared distances must fit in a float32
MAX_AXES = 4_096


def require_count(name: str, value: Any) -> None:
    if not isinstance(value, int | np.integer) or value < 1:
        raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}.")


def checked_points(
    points: ArrayLike, name: str = "points", n_axes: int | None = None
) -> np.ndarray:
    """A float64 array of shape (points, axes), which may have no rows. It may be no copy."""
    try:
        rows = np.asarray(points, np.float64)
    except TypeError, ValueError:
        raise ValueError(
            f"{name} must be rows of numbers, all of one length, not {points!r:.60}."
        ) from None
    if n_axes and rows.shape == (0,):
        return rows.reshape(0, n_axes)
    if rows.ndim != 2 or not (n_axes or 1) <= rows.shape[1] <= (n_axes or MAX_AXES):
        emptiness = "is empty, and " if rows.size == 0 else ""
        shape = f"(n, {n_axes})" if n_axes else f"(points, axes) with 1 to {MAX_AXES:,} axes"
        raise ValueError(f"{name} {emptiness}must have the shape {shape}, not {rows.shape}.")
    if rows.size and not -MAX_COORDINATE <= rows.min() <= rows.max() <= MAX_COORDINATE:
        index = np.argmin((abs(rows) <= MAX_COORDINATE).all(axis=1))
        raise ValueError(
            f"{name} must be finite (no NaN) and within {MAX_COORDINATE:g} of zero, but row "
            f"{index} is {rows[index]}."
        )
    return rows
