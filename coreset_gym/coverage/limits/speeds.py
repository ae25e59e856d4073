"""Robots of mixed speeds. The projection keeps each one's; this shows it."""

from typing import Any, NamedTuple

import numpy as np

from coreset_gym.compiler.jit import kernel
from coreset_gym.core.layout import Field
from coreset_gym.coverage.limits.parts import convex, limit
from coreset_gym.geometry.reach import Limits


@convex
@limit
class MixedSpeeds(NamedTuple):
    most: float  # that an observation shows

    @staticmethod
    def new(problem: Any, n_worlds: int) -> MixedSpeeds:
        return MixedSpeeds(2.0 * len(problem.axes))

    @staticmethod
    def shows(config: Any) -> tuple[list[Field], list[Any]]:
        return [Field("max_speed", 0, 2 * len(config.arena))], []

    @kernel
    def observe(
        self, limits: Limits, nodes: np.ndarray, robots: np.ndarray, observation: np.ndarray
    ) -> None:
        for robot in range(limits.n_robots):
            robots[robot].max_speed = min(limits.speed[robot], self.most)
