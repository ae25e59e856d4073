"""Names for the parts of a flat observation."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box


class Field(NamedTuple):
    name: str
    low: float
    high: float
    width: int | None = None  # None for a scalar


class Table(NamedTuple):
    """Rows with the same fields, one after the other: the robots, say."""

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

    def __init__(self, *blocks: Field | Table) -> None:
        self.blocks = blocks
        self.size = sum(_size(block) for block in blocks)

    def space(self) -> Box:
        low, high = np.concatenate([_bounds(block) for block in self.blocks], axis=1)
        return Box(low.astype(np.float32), high.astype(np.float32))

    def split(self, observation: Any) -> Views:
        """Every table and field, as views of a NumPy array or torch tensor with any batch shape."""
        if observation.shape[-1:] != (self.size,):
            shape = tuple(observation.shape)
            raise ValueError(f"An observation here has {self.size} numbers; got shape {shape}.")
        return _split(observation, self.blocks)


def _size(block: Field | Table) -> int:
    if isinstance(block, Table):
        return block.n_rows * sum(_size(field) for field in block.fields)
    return 1 if block.width is None else block.width


def _bounds(block: Field | Table) -> np.ndarray:
    if isinstance(block, Table):
        one_row = np.concatenate([_bounds(field) for field in block.fields], axis=1)
        return np.tile(one_row, block.n_rows)
    return np.tile([[block.low], [block.high]], _size(block))


def _split(array: Any, blocks: Sequence[Field | Table]) -> Views:
    views, start = Views(), 0
    for block in blocks:
        view = array[..., start : start + _size(block)]
        if isinstance(block, Table):
            view = view.reshape(*view.shape[:-1], block.n_rows, _size(block) // block.n_rows)
            views.update(_split(view, block.fields))
        elif block.width is None:
            view = view[..., 0]
        views[block.name] = view
        start += _size(block)
    return views
