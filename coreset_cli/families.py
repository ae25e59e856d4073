"""What the commands show of each family and scenario, unless they are told otherwise."""

from typing import NamedTuple

from coreset_gym.clustering.methods import KINDS
from coreset_gym.coverage.config import COMPRESSORS


class Showcase(NamedTuple):
    rivals: tuple[str, ...]  # in the demo, where they serve the scenario
    compressors: tuple[str, ...]
    size_setting: str
    sizes: tuple[int, ...]  # in the plot of time against size
    quick_reference: bool  # so that every report can afford it


SHOWCASES = {
    "coverage": Showcase(
        rivals=("relaxation", "kinematic", "kcenter", "lookahead"),
        compressors=tuple(COMPRESSORS),
        size_setting="n_clients",
        sizes=(10, 100, 1_000, 10_000, 100_000),
        quick_reference=True,
    ),
    "allocation": Showcase(
        rivals=("agglomerative", "kmeans", "nearest", "auction"),
        compressors=(*KINDS, "none"),
        size_setting="n_tasks",
        sizes=(10, 30, 100, 300),
        quick_reference=False,
    ),
}

# Where a scenario has better rivals than its family's.
_RIVALS = {
    "Airspace": ("posts", "lloyd", "kcenter", "lookahead"),
    "Scouts": ("local", "posts", "scout", "lloyd"),
    "Swarm": ("local", "scout", "lloyd"),
    "Deliveries": ("first_come", "nearest", "auction", "planner"),
    "Routing": ("nearest", "auction", "planner"),
}
# These play that many times fewer episodes: in the demo, and in the leaderboard, which has the
# slowest baselines and the reference too.
_SLOWNESS = {
    "Tethered": (1, 2),
    "Crowd": (8, 8),
    "Airspace": (4, 8),
    "Scouts": (1, 2),
    "Swarm": (16, 16),
    "Trace": (1, 2),
    "Tasks": (1, 2),
    "TaskStream": (1, 4),
    "TaskBursts": (1, 4),
    "FloorPlan": (1, 4),
    "Dispatch": (8, 16),
    "TaskLog": (1, 8),
    "Deliveries": (4, 8),
    "Routing": (1, 16),
}


def rivals_on(name: str, family: str) -> tuple[str, ...]:
    return _RIVALS.get(name, SHOWCASES[family].rivals)


def episodes_on(name: str, episodes: int, every_baseline: bool = False) -> int:
    """How many of so many episodes a scenario can afford."""
    return max(episodes // _SLOWNESS.get(name, (1, 1))[every_baseline], 2)
