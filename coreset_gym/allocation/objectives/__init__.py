"""The cost of an episode: a weighted sum of the makespan, the distance and the prices of stops.

An objective over stops is a part with a `weight` and a method `price(visit)`. Its cost is the sum
of the prices over the number of tasks. Add one with a file here and a line in `STOP_OBJECTIVES`.
"""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

from coreset_gym.allocation.objectives.delivery import Delivery
from coreset_gym.allocation.objectives.lateness import Lateness
from coreset_gym.allocation.objectives.visit import Visit
from coreset_gym.allocation.objectives.waiting import Waiting
from coreset_gym.compiler.jit import kernel, part

__all__ = ["STOP_OBJECTIVES", "Objective", "Visit", "objective_names", "objective_of"]

STOP_OBJECTIVES: dict[str, Any] = {
    "waiting": Waiting,
    "delivery": Delivery,
    "lateness": Lateness,
}


@part
class Sum(NamedTuple):
    left: Any
    right: Any

    @kernel
    def price(self, visit: Visit) -> float:
        return self.left.price(visit) + self.right.price(visit)


class Objective(NamedTuple):
    makespan: float  # the weight of the last robot's finish
    distance: float  # the weight of the total length
    stops: Any  # its `price(visit)` is what that stop adds to the cost


def objective_names() -> tuple[str, ...]:
    return ("makespan", "distance", *STOP_OBJECTIVES)


def objective_of(weights: Mapping[str, float], n_tasks: int) -> Objective:
    """Parts with no weight are included too, so that all weights share one compiled kernel."""
    parts = [
        kind(weights.get(name, 0.0) / max(int(n_tasks), 1))
        for name, kind in STOP_OBJECTIVES.items()
    ]
    stops = functools.reduce(Sum, parts)
    return Objective(weights.get("makespan", 0.0), weights.get("distance", 0.0), stops)
