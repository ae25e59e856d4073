"""Days that differ, made from one log: its own days in turn, or new ones like them."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from coreset_gym.allocation.demand.tasks import TaskSet

if TYPE_CHECKING:
    from coreset_gym.readers.times import Clock

DAY = 86_400.0  # seconds
_BINS = 2_048


class LoggedDays(NamedTuple):
    """Each row comes `scale` times, on average."""

    tasks: TaskSet
    days: list[np.ndarray]  # the rows of each
    scale: float

    @property
    def most_tasks(self) -> int:
        return max(map(len, self.days)) * math.ceil(self.scale)

    def draw(self, rng: np.random.Generator, number: int) -> TaskSet:
        day = number % len(self.days)
        rows = self.days[day]
        epoch = float(self.tasks.columns["release"][rows[0]]) if day else 0.0
        copies = (self.scale + rng.random(len(rows))).astype(int)
        return self.tasks.take(rows.repeat(copies), -epoch)._replace(epoch=epoch, day=day)


class Resampled(NamedTuple):
    """A Poisson process whose rate is the kernel density of the log's times of day.

    Each task is a logged row, moved by a normal step. That draws the rate and the row at once.
    """

    tasks: TaskSet
    times: np.ndarray  # of each row, with all days folded onto one
    bandwidth: float
    mean: float  # tasks per day

    @property
    def most_tasks(self) -> int:
        return math.ceil(self.mean + 8 * math.sqrt(self.mean) + 10)  # passed once in 10**14 days

    def draw(self, rng: np.random.Generator, number: int) -> TaskSet:
        rows = rng.integers(len(self.times), size=min(rng.poisson(self.mean), self.most_tasks))
        first, span = self.times.min(), np.ptp(self.times)
        moved = self.times[rows] - first + self.bandwidth * rng.standard_normal(len(rows))
        times = first + (span - abs(moved % (2 * span) - span) if span else 0.0)  # mirrored
        return self.tasks.take(rows, times - self.tasks.columns["release"][rows])


def calendar_days(release: np.ndarray, clock: Clock) -> list[np.ndarray]:
    """The rows of each day that has any. Numbers with no unit count as seconds."""
    import pandas as pd

    if isinstance(clock.zero, pd.Timestamp):
        days = (clock.zero + pd.to_timedelta(release, "s")).tz_localize(None).normalize().asi8
    else:
        zero = clock.zero * clock.unit if clock.is_numeric else clock.zero.total_seconds()
        days = (zero + release) // DAY
    return np.split(np.arange(len(release)), np.flatnonzero(np.diff(days)) + 1)


def resampled(tasks: TaskSet, scale: float) -> Resampled:
    times, n_days = _folded(tasks.columns["release"])
    return Resampled(tasks, times, _bandwidth(times), len(times) / n_days * scale)


def _folded(release: np.ndarray) -> tuple[np.ndarray, int]:
    """Times of day, and the number of days. A day begins after the longest daily pause."""
    if np.ptp(release) <= DAY:
        return release, 1
    hours = np.sort(release % DAY)
    dawn = hours[np.diff(hours, prepend=hours[-1] - DAY).argmax()]
    days = release // DAY - (release % DAY < dawn)
    n_days = min(len(np.unique(days)), math.ceil(np.ptp(release) / DAY))
    return (release % DAY - dawn) % DAY, n_days


def _bandwidth(times: np.ndarray) -> float:
    """The one under which each row is likeliest, given the others. So peaks and waves stay."""
    from scipy.ndimage import gaussian_filter1d

    if not np.ptp(times):
        return 0.0
    counts = np.histogram(times, _BINS)[0].astype(float)

    def likelihood(width: float) -> float:
        others = gaussian_filter1d(counts, width, mode="reflect") - 1 / (width * math.tau**0.5)
        return float(counts @ np.log(np.maximum(others, 0) + 1 / _BINS))  # a lone row is no veto

    return float(max(np.geomspace(1, _BINS / 2, 21), key=likelihood) * np.ptp(times) / _BINS)
