"""The time past a deadline, times the task's priority."""

from typing import NamedTuple

from coreset_gym.allocation.objectives.visit import Visit
from coreset_gym.compiler.jit import kernel, part


@part
class Lateness(NamedTuple):
    weight: float

    @kernel
    def price(self, visit: Visit) -> float:
        return self.weight * visit.priority * max(visit.time - visit.due, 0.0)
