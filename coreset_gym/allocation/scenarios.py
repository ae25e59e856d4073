"""The built-in allocation scenarios. Their defaults are fixed, so that scores stay comparable."""

from typing import Any, Literal

from coreset_gym.allocation.config import Allocation, Arrivals, SlotCount
from coreset_gym.core.settings import default


class Tasks(Allocation):
    """A fixed set of tasks, uniform or from a file, to be finished as early as possible."""


class TaskStream(Allocation):
    """Each finished task brings a new one, until as many again have come."""

    arrivals: Arrivals = default(Allocation, "arrivals", "frequent")


class TaskBursts(Allocation):
    """A second batch of tasks comes at once, when the first is nearly claimed."""

    arrivals: Arrivals = default(Allocation, "arrivals", "infrequent")
    new_tasks: Literal["greedy", "recluster"] = default(Allocation, "new_tasks", "recluster")


class FloorPlan(TaskStream):
    """A stream of tasks between walls: a built-in office, or a map of your own."""

    map: Any = default(Allocation, "map", "office")


class Dispatch(Allocation):
    """A fleet near full load answers calls that gather at hot spots, and waiting is the cost."""

    n_robots: int = default(Allocation, "n_robots", 20)
    n_tasks: int = default(Allocation, "n_tasks", 2_000)
    arrivals: Arrivals = default(Allocation, "arrivals", "poisson")
    arrival_rate: float = default(Allocation, "arrival_rate", 2.5)
    n_hot_spots: int = default(Allocation, "n_hot_spots", 6)
    objective: Any = default(Allocation, "objective", "waiting")
    n_slots: SlotCount = default(Allocation, "n_slots", 32)
    n_clusters: int | None = default(Allocation, "n_clusters", 32)
