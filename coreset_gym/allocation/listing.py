"""The tasks that a user lists, from whichever kind of file."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from coreset_gym.readers.instances import read_instance

if TYPE_CHECKING:
    from coreset_gym.readers.positions import Projection

NO_POINTS = np.empty((0, 2))
_TABLES = {".csv", ".tsv", ".parquet"}


class Listing(NamedTuple):
    points: np.ndarray  # (tasks, 2)
    depots: np.ndarray  # rows of `points`
    projection: "Projection | None" = None  # from the input's degrees to these metres
    release: np.ndarray | None = None  # this and the next two come from a log
    service: np.ndarray | None = None
    drop_offs: np.ndarray = NO_POINTS  # (tasks, 2), NaN for a task that has none

    @property
    def delivered(self) -> np.ndarray:
        """The tasks that have a drop-off point."""
        return np.flatnonzero(~np.isnan(self.drop_offs[:, 0]))


def list_instance(instance: str | np.ndarray | None) -> Listing:
    projection = None
    if not isinstance(instance, str):
        points = NO_POINTS if instance is None else instance
    elif _TABLES.isdisjoint(Path(instance.lower()).suffixes):
        return Listing(*read_instance(instance))
    else:
        from coreset_gym.readers.task_logs import read_task_positions

        points, projection = read_task_positions(instance)
    return Listing(points, np.arange(min(len(points), 1)), projection)
