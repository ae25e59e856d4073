"""The layout of a flat observation. Its Box, its named views and kernels' records all follow."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box

from coreset_gym.compiler.blocks import Block


class Field(NamedTuple):
    name: str
    low: float
    high: float
    width: int | None = None  # None for a scalar


class Table(NamedTuple):
    """Rows with the same fields. The table `robots` shows `position` as `robot_position`."""

    name: str
    n_rows: int
    fields: Sequence[Field]


class Views(dict[str, Any]):
    """Views into an observation, by key or as attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"No view is named {name!r}. There are: {', '.join(self)}.")
        return self[name]


class Layout:
    """A flat observation as a sequence of fields and tables."""

    def __init__(self, *parts: Field | Table) -> None:
        self.parts = parts
        self.size = sum(map(_size, parts))

    def space(self) -> Box:
        low, high = np.concatenate([_bounds(part) for part in self.parts], axis=1)
        return Box(low.astype(np.float32), high.astype(np.float32))

    def split(self, observation: Any) -> Views:
        """Every table and field, as views of a NumPy array or torch tensor with any batch shape."""
        if observation.shape[-1:] != (self.size,):
            shape = tuple(observation.shape)
            raise ValueError(f"An observation here has {self.size} numbers; got shape {shape}.")
        return _split(observation, self.parts, "")

    def header(self) -> Block:
        """The fields before the first table, as one row."""
        fields = list(itertools.takewhile(lambda part: isinstance(part, Field), self.parts))
        return Block(_record(fields), 0, 1)

    def block(self, name: str) -> Block:
        """A table as records, or a field as plain numbers."""
        index = [part.name for part in self.parts].index(name)
        part, start = self.parts[index], sum(map(_size, self.parts[:index]))
        if isinstance(part, Table):
            return Block(_record(part.fields), start, part.n_rows)
        return Block(np.dtype(np.float32), start, _size(part))


def _record(fields: Sequence[Any]) -> np.dtype:
    members = [(each.name, "f4", () if each.width is None else (each.width,)) for each in fields]
    return np.dtype((np.record, np.dtype(members, align=True)))


def _size(part: Field | Table) -> int:
    if isinstance(part, Table):
        return part.n_rows * sum(map(_size, part.fields))
    return 1 if part.width is None else part.width


def _bounds(part: Field | Table) -> np.ndarray:
    if isinstance(part, Table):
        one_row = np.concatenate([_bounds(field) for field in part.fields], axis=1)
        return np.tile(one_row, part.n_rows)
    return np.tile([[part.low], [part.high]], _size(part))


def _split(array: Any, parts: Sequence[Field | Table], prefix: str) -> Views:
    views, start = Views(), 0
    for part in parts:
        view = array[..., start : (start := start + _size(part))]
        if isinstance(part, Table):
            view = view.reshape(*view.shape[:-1], part.n_rows, sum(map(_size, part.fields)))
            views.update(_split(view, part.fields, f"{part.name.removesuffix('s')}_"))
        elif part.width is None:
            view = view[..., 0]
        views[prefix + part.name] = view
    return views
