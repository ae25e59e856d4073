"""What the commands show of each family, unless they are told otherwise."""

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
