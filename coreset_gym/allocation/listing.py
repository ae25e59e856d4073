"""The tasks that a user lists, from whichever kind of file."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from coreset_gym.readers.instances import read_instance

if TYPE_CHECKING:
    from coreset_gym.readers.positions import Projection
    from coreset_gym.readers.times import Clock

NO_POINTS = np.empty((0, 2))
_TABLES = {".csv", ".tsv", ".parquet"}


class Listing(NamedTuple):
    points: np.ndarray  # (tasks, 2)
    depots: np.ndarray  # rows of `points`
    projection: Projection | None = None  # from the input's degrees to these metres
    release: np.ndarray | None = None  # this and the next two come from a log
    service: np.ndarray | None = None
    drop_offs: np.ndarray = NO_POINTS  # (tasks, 2), NaN for a task that has none
    names: Mapping[str, np.ndarray] = {}  # how the input knows each task: `row`, and perhaps `id`
    clock: Clock | None = None  # of a log that writes its times in another way than we count

    @property
    def delivered(self) -> np.ndarray:
        """The tasks that have a drop-off point."""
        return np.flatnonzero(~np.isnan(self.drop_offs[:, 0]))


def list_instance(instance: str | np.ndarray | None) -> Listing:
    if instance is None:
        return Listing(NO_POINTS, np.arange(0))
    if isinstance(instance, str) and not _TABLES.isdisjoint(Path(instance.lower()).suffixes):
        from coreset_gym.readers.task_logs import read_task_positions

        points, projection, names = read_task_positions(instance)
        return Listing(points, np.arange(1), projection, names=names)
    if isinstance(instance, str):
        points, depots, _ = read_instance(instance)
    else:
        points, depots = instance, np.arange(min(len(instance), 1))
    return Listing(points, depots, names={"row": np.arange(1, len(points) + 1)})
