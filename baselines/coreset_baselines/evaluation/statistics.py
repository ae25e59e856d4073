"""Means with 95% bootstrap intervals."""

from typing import NamedTuple

import numpy as np
from scipy import special

_RESAMPLES = 2_000
_MAX_DRAWS = 4_000_000  # held in memory at once


class Estimate(NamedTuple):
    mean: float
    low: float | None  # None with a single episode
    high: float | None

    def __format__(self, style: str) -> str:
        style = style or ".4g"
        interval = "" if self.low is None else f" [{self.low:{style}}, {self.high:{style}}]"
        return f"{self.mean:{style}}{interval}"


def estimate(values: np.ndarray, independent: float | None = None) -> Estimate:
    """The mean of per-episode values, which are worth `independent` unrelated episodes.

    A percentile bootstrap is too narrow on few episodes, so it is widened as Student's t widens
    the normal interval. The resamples are fixed, so the same values give the same interval.
    """
    count, mean = len(values), float(np.mean(values))
    if count < 2:
        return Estimate(mean, None, None)
    rng, centred = np.random.default_rng(0), values - mean
    chunks = np.array_split(np.arange(_RESAMPLES), count * _RESAMPLES // _MAX_DRAWS + 1)
    means = [rng.choice(centred, (len(chunk), count)).mean(axis=1) for chunk in chunks]
    below, above = np.quantile(np.concatenate(means), [0.025, 0.975])
    freedom = max((independent or count) - 1, 1)
    widening = np.sqrt(count / freedom) * special.stdtrit(freedom, 0.975) / special.ndtri(0.975)
    return Estimate(
        mean, mean + float(widening * min(below, 0)), mean + float(widening * max(above, 0))
    )


def count_independent(spans: np.ndarray) -> float:
    """What episodes of one recording are worth, if two are as alike as the frames they share."""
    first, last = spans.T
    edges, ends = np.unique(np.concatenate([first, last + 1]), return_inverse=True)
    weight = 1 / np.sqrt(last + 1 - first)
    depth = np.bincount(ends, np.concatenate([weight, -weight])).cumsum()
    return float(len(spans) ** 2 / (depth[:-1] ** 2 @ np.diff(edges)))
