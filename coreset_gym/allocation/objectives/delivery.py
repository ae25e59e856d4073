"""The time from a task's release to its drop-off."""

from typing import NamedTuple

from coreset_gym.allocation.objectives.visit import Visit
from coreset_gym.compiler.jit import kernel, part


@part
class Delivery(NamedTuple):
    weight: float

    @kernel
    def price(self, visit: Visit) -> float:
        return self.weight * (visit.time - visit.release) if visit.last else 0.0
