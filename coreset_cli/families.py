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
# In the demo and the leaderboard, these play that many times fewer episodes.
_SLOW = {
    "Crowd": 8,
    "Dispatch": 8,
    "Trace": 2,
    "TaskLog": 4,
    "Airspace": 4,
    "Scouts": 4,
    "Swarm": 32,
    "Deliveries": 8,
    "Routing": 8,
}


def rivals_on(name: str, family: str) -> tuple[str, ...]:
    return _RIVALS.get(name, SHOWCASES[family].rivals)


def episodes_on(name: str, episodes: int) -> int:
    """How many of so many episodes a scenario can afford."""
    return max(episodes // _SLOW.get(name, 1), 2)
