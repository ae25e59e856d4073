"""What a user's function can ask for by name.

Each kind is a NamedTuple with two methods. `one(index)` gives the value for one world, and is
compiled along with a compiled function. `many(rows)` gives it for some worlds, along a first axis.
That may be a copy, so a kind that the function may change takes it back with `keep(rows, values)`.
"""

from typing import Any, NamedTuple

import numpy as np

from coreset_gym.core.settings import suggest

type Rows = slice | np.ndarray
"""Some worlds: a run of them, or their indices."""


def read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view


class Constant(NamedTuple):
    value: Any

    def one(self, index: int) -> Any:
        return self.value

    def many(self, rows: Rows) -> Any:
        return self.value


class PerWorld(NamedTuple):
    """If the array is writable, then what the function writes into it is kept."""

    array: np.ndarray

    def one(self, index: int) -> Any:
        return self.array[index]

    def many(self, rows: Rows) -> Any:
        return self.array[rows]

    def keep(self, rows: Rows, values: np.ndarray) -> None:
        if self.array.flags.writeable:
            self.array[rows] = values


class Transposed(NamedTuple):
    """Writable rows whose columns each lie together, so that a loop over the rows vectorises."""

    columns: np.ndarray

    def one(self, index: int) -> np.ndarray:
        return self.columns[index].T

    def many(self, rows: Rows) -> np.ndarray:
        return self.columns[rows].swapaxes(1, 2)

    def keep(self, rows: Rows, values: np.ndarray) -> None:
        self.columns[rows] = values.swapaxes(1, 2)


class Leading(NamedTuple):
    """The first so many rows of each world. A batch has as many as its longest world."""

    array: np.ndarray
    counts: np.ndarray
    padding: float | None  # after the shorter worlds; None leaves what is there

    def one(self, index: int) -> np.ndarray:
        return self.array[index, : self.counts[index]]

    def many(self, rows: Rows) -> np.ndarray:
        counts = self.counts[rows]
        block = self.array[rows, : counts.max()]
        if self.padding is None:
            return block
        is_there = np.arange(block.shape[1]) < counts[:, None]
        return np.where(is_there.T, block.T, self.padding).T


class Columns:
    """The `info` of a batched function. Unlike a record array, it refuses a misspelt key."""

    def __init__(self, records: np.ndarray) -> None:
        vars(self)["_records"] = records

    def __getitem__(self, key: str) -> np.ndarray:
        records = vars(self)["_records"]
        if key not in records.dtype.names:
            raise AttributeError(f"info has no key {key!r}. {suggest(key, records.dtype.names)}")
        return records[key]

    def __setitem__(self, key: str, values: Any) -> None:
        self[key][:] = values

    __getattr__, __setattr__ = __getitem__, __setitem__


def readings_of(readings: np.ndarray, *names: str) -> dict[str, PerWorld]:
    return {name: PerWorld(read_only(readings[name])) for name in names}
