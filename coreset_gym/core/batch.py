"""A batch of worlds is a tree of NamedTuples.

Each writable array in it has one leading row per world. Read-only arrays and scalars are shared by
all worlds. `row` turns the batch into one world, so kernels are written for one world only.
"""

import math
import operator
from collections.abc import Iterator
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numba.core import cgutils, types
from numba.core.imputils import impl_ret_borrowed
from numba.extending import lower_builtin, type_callable
from numpy.typing import ArrayLike, DTypeLike

CACHE_LINE = 64  # bytes

Tree = TypeVar("Tree")
Record: TypeAlias = Any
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


def records(n_worlds: int, **fields: DTypeLike) -> np.ndarray:
    """One zeroed record per world, whose fields are read and written as attributes."""
    return np.zeros(n_worlds, np.dtype((np.record, np.dtype(list(fields.items()), align=True))))


def is_per_world(leaf: Any) -> bool:
    return isinstance(leaf, np.ndarray) and leaf.flags.writeable


def leaves(tree: Any) -> Iterator[Any]:
    if hasattr(tree, "_fields"):
        for branch in tree:
            yield from leaves(branch)
    else:
        yield tree


def row(tree: Tree, index: int) -> Tree:
    """One world of a batch, as views. It costs nothing inside a kernel."""
    node: Any = tree
    if hasattr(node, "_fields"):
        return node._make(row(branch, index) for branch in node)
    return node[index] if is_per_world(node) else node


def _row_type(node: Any) -> Any:
    if isinstance(node, types.BaseNamedTuple):
        return types.BaseTuple.from_types([_row_type(each) for each in node], node.instance_class)
    if isinstance(node, types.Array) and node.mutable:
        return node.copy(ndim=node.ndim - 1) if node.ndim > 1 else node.dtype
    return node


@type_callable(row)
def _type_row(context: Any) -> Any:
    return lambda tree, index: _row_type(tree)


@lower_builtin(row, types.Any, types.Integer)
def _lower_row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    index = context.cast(builder, values[1], signature.args[1], types.uintp)

    def pick(node: Any, value: Any) -> Any:
        if isinstance(node, types.BaseNamedTuple):
            branches = zip(node, cgutils.unpack_tuple(builder, value), strict=True)
            return context.make_tuple(builder, _row_type(node), [pick(*each) for each in branches])
        if _row_type(node) != node:
            getitem = context.get_function(operator.getitem, _row_type(node)(node, types.uintp))
            return getitem(builder, (value, index))
        return impl_ret_borrowed(context, builder, node, value)

    return pick(signature.args[0], values[0])
