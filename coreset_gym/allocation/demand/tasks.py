"""The tasks of an episode as Python hands them to a world."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

import numpy as np

from coreset_gym.allocation.state import State

TIMES = ("release", "earliest", "due", "drop_earliest", "drop_due")


class TaskSet(NamedTuple):
    places: np.ndarray  # (tasks,) PLACE, in order of release
    drop_offs: np.ndarray  # (tasks,) PLACE, which counts only where `is_carried`
    is_carried: np.ndarray  # (tasks,) bool
    columns: Mapping[str, np.ndarray]  # fields of a task's record
    epoch: float = 0.0  # what time 0 is on the user's clock
    day: int = 0

    def take(self, rows: np.ndarray, delays: np.ndarray | float = 0.0) -> TaskSet:
        """Some of the tasks, perhaps more than once, each moved in time with its windows."""
        columns = {
            name: each[rows] + delays if name in TIMES else each[rows]
            for name, each in self.columns.items()
        }
        order = np.argsort(columns["release"], kind="stable")
        return self._replace(
            places=self.places[rows[order]],
            drop_offs=self.drop_offs[rows[order]],
            is_carried=self.is_carried[rows[order]],
            columns={name: each[order] for name, each in columns.items()},
        )


class Demand(Protocol):
    """Gives each episode tasks of its own."""

    def draw(self, rng: np.random.Generator, number: int) -> TaskSet:
        """`number` rises by one from each seed, and each episode of a seed, to the next."""


def write_tasks(state: State, worlds: int | slice, tasks: TaskSet) -> None:
    """Put tasks into some worlds of a batch, before they begin an episode."""
    count, records = len(tasks.places), state.tasks[worlds]
    first_drop_off = state.tasks.shape[1] + state.robots.shape[1]
    state.places[worlds, :count] = tasks.places
    if tasks.is_carried.any():
        state.places[worlds, first_drop_off : first_drop_off + count] = tasks.drop_offs
    records["exit"][..., :count] = np.arange(count) + first_drop_off * tasks.is_carried
    for name in tasks.columns.keys() & set(records.dtype.names or ()):
        records[name][..., :count] = tasks.columns[name]
    state.clock["epoch"][worlds], state.clock["day"][worlds] = tasks.epoch, tasks.day
