"""Where the coreset's points will be, judged from how they have moved."""

from typing import NamedTuple

import numpy as np

from coreset_baselines.coverage.controller import Scene
from coreset_gym.core.jit import kernel

LEG_STEPS = np.arange(1, 9)  # the future is cut into legs, finest where it is nearest
N_LEGS = len(LEG_STEPS)


class Forecast(NamedTuple):
    smoothing: float
    fade: float
    last: np.ndarray  # (axes, slots), the points a step ago
    trend: np.ndarray  # (axes, slots), their smoothed velocities
    points: np.ndarray  # (legs, axes, slots) float32, at the end of each leg


def new_forecast(scene: Scene, smoothing: float, fade: float) -> Forecast:
    future = np.repeat(scene.points[:, None], N_LEGS, axis=1)
    return Forecast(
        smoothing, fade, np.zeros_like(scene.points), np.zeros_like(scene.points), future
    )


@kernel
def foresee(scene: Scene, forecast: Forecast) -> None:
    d, box = len(scene.limits.axes), scene.limits.box
    for slot in range(len(scene.present)):
        jump = 0.0
        for axis in range(d):
            came_from = scene.points[axis, slot] - scene.velocity[axis, slot]
            jump += abs(came_from - forecast.last[axis, slot])
        same_client = jump < 1e-5 and scene.clock.steps > 0
        for axis in range(d):
            here, trend = scene.points[axis, slot], forecast.trend[axis, slot]
            trend += (forecast.smoothing if same_client else 1) * (
                scene.velocity[axis, slot] - trend
            )
            forecast.last[axis, slot], forecast.trend[axis, slot] = here, trend
            low, high = min(box[0, axis], here), max(box[1, axis], here)
            for leg in range(N_LEGS):
                for _ in range(LEG_STEPS[leg]):
                    here += trend
                    trend *= forecast.fade
                forecast.points[leg, axis, slot] = min(max(here, low), high)
