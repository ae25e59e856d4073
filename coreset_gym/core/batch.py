"""A batch of worlds is a tree of NamedTuples.

Each writable array in it has one leading row per world. Read-only arrays and scalars are shared by
all worlds. `compiler.rows.row` picks out one world, so kernels are written for one world only.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

CACHE_LINE = 64  # bytes

type Record = Any
"""Named scalars that a kernel can change: an array from `records`, or one of its elements."""


def shared(values: ArrayLike, dtype: DTypeLike) -> np.ndarray:
    """A read-only copy, which all worlds of a batch share."""
    array = np.array(values, dtype=dtype, order="C")
    array.flags.writeable = False
    return array


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """Zeros that begin on a cache line, for arrays that vectorised loops run through."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.zeros(size + CACHE_LINE, np.uint8)
    start = -room.ctypes.data % CACHE_LINE
    return room[start : start + size].view(dtype).reshape(shape)


def record_type(**fields: DTypeLike) -> np.dtype:
    """Of records whose fields are read and written as attributes."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


def records(n_worlds: int, **fields: DTypeLike) -> np.ndarray:
    """One zeroed record per world."""
    return np.zeros(n_worlds, record_type(**fields))


def leaves(tree: Any) -> Iterator[Any]:
    if hasattr(tree, "_fields"):
        for branch in tree:
            yield from leaves(branch)
    else:
        yield tree
