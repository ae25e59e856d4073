"""Means with 95% bootstrap intervals."""

from typing import NamedTuple

import numpy as np
import scipy

_RESAMPLES = 2_000
_MAX_DRAWS = 4_000_000  # held in memory at once


class Estimate(NamedTuple):
    mean: float
    low: float | None  # None with a single episode, or with copies of one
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
    worth = independent or count
    if worth <= 1:
        return Estimate(mean, None, None)
    if np.ptp(values) == 0:
        return Estimate(mean, mean, mean)
    below, above = scipy.stats.bootstrap(
        (values - mean,),
        np.mean,
        n_resamples=_RESAMPLES,
        batch=_MAX_DRAWS // count,
        method="percentile",
        rng=0,
    ).confidence_interval
    freedom = max(worth - 1, 1)
    student = scipy.special.stdtrit(freedom, 0.975) / scipy.special.ndtri(0.975)
    widening = float(np.sqrt(count / freedom) * student)
    return Estimate(
        mean, mean + widening * min(float(below), 0), mean + widening * max(float(above), 0)
    )


def count_independent(spans: np.ndarray) -> float:
    """What episodes of one recording are worth, if two are as alike as the frames they share."""
    first, last = spans.T
    edges, ends = np.unique(np.concatenate([first, last + 1]), return_inverse=True)
    weight = 1 / np.sqrt(last + 1 - first)
    depth = np.bincount(ends, np.concatenate([weight, -weight])).cumsum()
    worth = len(spans) ** 2 / (depth[:-1] ** 2 @ np.diff(edges))
    return round(float(worth), 9)  # so that copies of one episode are worth exactly 1
