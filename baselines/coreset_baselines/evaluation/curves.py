"""How episodes went, by simulated time. They may differ in length."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Curves(NamedTuple):
    quantity: str  # such as "cost so far"
    values: np.ndarray  # (episodes, points), evenly spaced up to each episode's end
    ends: np.ndarray  # (episodes,)


def sampled(quantity: str, times: np.ndarray, values: np.ndarray, n_points: int) -> Curves:
    """From the times and the values after each step, both (steps, episodes)."""
    rows = [
        np.interp(_spaced(own[-1], n_points), own, row)
        for own, row in zip(times.T, values.T, strict=True)
    ]
    return Curves(quantity, np.array(rows, np.float32), times[-1])


def mean_curve(batches: Sequence[Curves]) -> tuple[np.ndarray, np.ndarray]:
    """Times, and the mean at each. An episode that is over keeps its last value."""
    n_points = max(each.values.shape[1] for each in batches)
    times = _spaced(max(each.ends.max() for each in batches), n_points)
    total = sum(
        np.interp(times, _spaced(end, len(row)), row)
        for each in batches
        for row, end in zip(each.values, each.ends, strict=True)
    )
    return times, np.divide(total, sum(len(each.ends) for each in batches))


def _spaced(end: float, n_points: int) -> np.ndarray:
    return np.arange(1, n_points + 1) / n_points * end
