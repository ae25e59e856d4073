"""What a user's reward can ask for in an allocation world."""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from coreset_gym.allocation.state import NOBODY, State
from coreset_gym.core.custom.arguments import Leading, PerWorld, Rows, read_only


class _OnceDone(NamedTuple):
    """A time for each released task, which is NaN until the task is done."""

    times: np.ndarray
    robots: np.ndarray
    counts: np.ndarray

    def one(self, index: int) -> np.ndarray:
        times = self.times[index, : self.counts[index]].copy()
        for task in range(len(times)):
            if self.robots[index, task] == NOBODY:
                times[task] = np.nan
        return times

    def many(self, rows: Rows) -> np.ndarray:
        robots = Leading(self.robots, self.counts, NOBODY).many(rows)
        return np.where(robots == NOBODY, np.nan, self.times[rows, : robots.shape[1]])


class _Targets(NamedTuple):
    """Where each robot is, or is going."""

    points: np.ndarray
    places: np.ndarray

    def one(self, index: int) -> np.ndarray:
        return self.points[index][self.places[index]]

    def many(self, rows: Rows) -> np.ndarray:
        worlds = np.arange(len(self.points))[rows]
        return self.points[worlds[:, None], self.places[rows]]


def offers(state: State) -> dict[str, Any]:
    tasks, counts = read_only(state.tasks), state.clock["n_released"]
    points = read_only(structured_to_unstructured(state.places[["x", "y"]]))
    return {
        "tasks": Leading(points, counts, np.nan),
        "release_times": Leading(tasks["release"], counts, np.nan),
        "visit_times": _OnceDone(tasks["reached"], tasks["robot"], counts),
        "finish_times": _OnceDone(tasks["finished"], tasks["robot"], counts),
        "done_by": Leading(tasks["robot"], counts, NOBODY),
        "robots": _Targets(points, state.robots["target"]),
        "starts": PerWorld(points[:, tasks.shape[1] :][:, : state.robots.shape[1]]),
        "time": PerWorld(read_only(state.clock["now"])),
    }
