"""The scenario of a mixed fleet that carries urgent and ordinary orders through a rush."""

import math
from typing import Any, Literal

import numpy as np
from pydantic import Field

from coreset_gym.allocation.config import Allocation, SlotCount, Wake
from coreset_gym.core.settings import default

_SLOW, _FAST = 1.0, 1.5
_N_ROBOTS = 8
_PEAK, _PEAK_TIME = 3.0, 3_000.0  # the rate is this many times its base, at this time
_HOT_SHARE, _HOT_SPREAD = 0.8, 0.04  # the spread is a share of the arena's side
_SERVICE = 2.0
_URGENT_SHARE, _URGENT_PRIORITY = 0.2, 3.0
_ALLOWED, _URGENT_ALLOWED = 200.0, 120.0  # from release to drop-off


class Deliveries(Allocation):
    """A mixed fleet carries several orders at once through a rush, and some are urgent."""

    drawn_columns = ("release", "drop_off", "service", "drop_service", "drop_due", "priority")
    spreads_over_map = True

    n_robots: int = default(Allocation, "n_robots", _N_ROBOTS)
    max_speed: Any = Field(
        (_SLOW,) * (_N_ROBOTS // 2) + (_FAST,) * (_N_ROBOTS // 2),
        description="one for all, or one each; by default half have 1 and the rest 1.5",
    )
    capacity: Any = default(Allocation, "capacity", 3)
    n_parking: int = default(Allocation, "n_parking", 6)
    objective: Any = default(Allocation, "objective", {"delivery": 1.0, "lateness": 1.0})
    n_tasks: int = default(Allocation, "n_tasks", 500)
    arrivals: Literal["none"] = Field("none", description="no task comes but those of the rush")
    arrival_rate: float = Field(
        0.04,
        gt=1e-15,
        description="orders per unit of time; it triples by time 3,000, then falls",
    )
    n_hot_spots: int = default(Allocation, "n_hot_spots", 4)
    n_slots: SlotCount = default(Allocation, "n_slots", 24)
    wake: Wake = default(Allocation, "wake", "news")

    @classmethod
    def with_defaults(cls, values: dict[str, Any]) -> dict[str, Any]:
        count = values.get("n_robots")
        if not isinstance(count, int | np.integer) or not 0 < count < 10**6:
            return values
        return {"max_speed": (_SLOW,) * math.ceil(count / 2) + (_FAST,) * (count // 2)} | values

    def draw_tasks(self, rng: np.random.Generator, count: int) -> dict[str, Any]:
        """From uniform numbers alone, which NumPy's releases do not change."""
        pauses, urgency = rng.random((2, count))
        release = _rush_times(-np.log1p(-pauses).cumsum() / self.arrival_rate)
        is_urgent = urgency < _URGENT_SHARE
        return {
            "position": _gathered(rng, count, self.n_hot_spots) * self.arena,
            "drop_off": rng.random((count, 2)) * self.arena,
            "release": release,
            "service": _SERVICE,
            "drop_service": _SERVICE,
            "drop_due": release + np.where(is_urgent, _URGENT_ALLOWED, _ALLOWED),
            "priority": np.where(is_urgent, _URGENT_PRIORITY, 1.0),
        }


def _rush_times(steady: np.ndarray) -> np.ndarray:
    """When each order comes in the rush, given when it would at the base rate."""
    slope, half = (_PEAK - 1) / _PEAK_TIME, _PEAK_TIME * (1 + _PEAK) / 2

    def rising(amount: np.ndarray) -> np.ndarray:  # solves t + slope t^2 / 2 = amount
        return (np.sqrt(1 + 2 * slope * amount.clip(0, half)) - 1) / slope

    falling = 2 * _PEAK_TIME - rising(2 * half - steady) + np.maximum(steady - 2 * half, 0)
    return np.where(steady < half, rising(steady), falling)


def _gathered(rng: np.random.Generator, count: int, n_spots: int) -> np.ndarray:
    """Points in the unit square, most of them near hot spots."""
    anywhere, (radius, angle, spot, heat) = rng.random((count, 2)), rng.random((4, count))
    if not n_spots:
        return anywhere
    spots = 0.1 + 0.8 * rng.random((n_spots, 2))
    radius, angle = _HOT_SPREAD * np.sqrt(-2 * np.log1p(-radius)), math.tau * angle
    near = spots[(spot * n_spots).astype(int)] + (radius * [np.cos(angle), np.sin(angle)]).T
    near = np.minimum(abs(near), 2 - near)  # mirrored at the edges
    return np.where(heat[:, None] < _HOT_SHARE, near, anywhere)
