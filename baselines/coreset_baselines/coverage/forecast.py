"""Where the coreset's points will be, judged from how they have moved.

A point's velocity is smoothed into a trend. How long trends last is learned within the episode,
from how well they foretold the next step: walkers who pause are not expected to go on for ever.
"""

from typing import NamedTuple

import numpy as np

from coreset_baselines.coverage.scene import Scene
from coreset_gym.compiler.jit import inlined, kernel
from coreset_gym.core.batch import Record, records

LEG_STEPS = np.arange(1, 9)  # the future is cut into legs, finest where it is nearest
N_LEGS = len(LEG_STEPS)
_SMOOTHING = 0.5


class Forecast(NamedTuple):
    track_record: Record  # sums over the trends so far: `foretold` of their `claimed` movement
    last: np.ndarray  # (axes, slots), the points a step ago
    trend: np.ndarray  # (axes, slots)
    points: np.ndarray  # (legs, axes, slots) float32, at the end of each leg


def new_forecast(scene: Scene) -> Forecast:
    return Forecast(
        track_record=records(len(scene.points), foretold=float, claimed=float),
        last=np.zeros_like(scene.points),
        trend=np.zeros_like(scene.points),
        points=np.repeat(scene.points[:, None], N_LEGS, axis=1),
    )


@kernel
def foresee(scene: Scene, forecast: Forecast) -> None:
    record, box = forecast.track_record, scene.limits.box
    if scene.clock.steps == 0:
        record.foretold = record.claimed = 0.0
    for slot in range(len(scene.present)):
        _follow(scene, forecast, slot)
    lasting = min(max(record.foretold / record.claimed, 0.0), 1.0) if record.claimed > 0 else 1.0
    for axis in range(len(scene.limits.axes)):
        for slot in range(len(scene.present)):
            here, trend = scene.points[axis, slot], forecast.trend[axis, slot]
            low, high = min(box[0, axis], here), max(box[1, axis], here)
            for leg in range(N_LEGS):
                for _ in range(LEG_STEPS[leg]):
                    trend *= lasting
                    here += trend
                forecast.points[leg, axis, slot] = min(max(here, low), high)


@inlined
def _follow(scene: Scene, forecast: Forecast, slot: int) -> None:
    """Update a slot's trend, or start a new one if another client has taken the slot."""
    velocity, trend = scene.velocity[:, slot], forecast.trend[:, slot]
    shift, speed, pace, agreement = 0.0, 0.0, 0.0, 0.0
    for axis in range(len(scene.limits.axes)):
        shift += (scene.points[axis, slot] - forecast.last[axis, slot]) ** 2
        speed += velocity[axis] ** 2
        pace += trend[axis] ** 2
        agreement += trend[axis] * velocity[axis]
        forecast.last[axis, slot] = scene.points[axis, slot]
    same_client = scene.clock.steps > 0 and shift <= 1.01 * speed + 1e-12
    if same_client and scene.present[slot]:  # fast points count most: they decide the cost
        forecast.track_record.foretold += pace * agreement
        forecast.track_record.claimed += pace * pace
    for axis in range(len(scene.limits.axes)):
        trend[axis] += (_SMOOTHING if same_client else 1) * (velocity[axis] - trend[axis])
