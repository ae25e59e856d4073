"""One world of a batch, inside a kernel and in Python alike. `core.batch` describes a batch.

Numba has no generic way to rebuild a NamedTuple, so without this each kernel would take its world's
index along and spell it out at every array.
"""

import operator
from typing import Any, NamedTuple

import numpy as np
from numba.core import cgutils, types
from numba.core.imputils import impl_ret_borrowed
from numba.extending import lower_builtin, type_callable


class RowNumber(NamedTuple):
    """A leaf whose `row` is the world's index. Unlike an array, no snapshot overwrites it."""


def is_per_world(leaf: Any) -> bool:
    return isinstance(leaf, np.ndarray) and leaf.flags.writeable


def row[Tree](tree: Tree, index: int) -> Tree:
    """One world of a batch, as views. It costs nothing inside a kernel."""
    node: Any = tree
    if isinstance(node, RowNumber):
        return index  # type: ignore[return-value]
    if hasattr(node, "_fields"):
        return node._make(row(branch, index) for branch in node)
    return node[index] if is_per_world(node) else node


def _is_row_number(node: Any) -> bool:
    return getattr(node, "instance_class", None) is RowNumber


def _row_type(node: Any) -> Any:
    if _is_row_number(node):
        return types.intp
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
        if _is_row_number(node):
            return index
        if isinstance(node, types.BaseNamedTuple):
            branches = zip(node, cgutils.unpack_tuple(builder, value), strict=True)
            return context.make_tuple(builder, _row_type(node), [pick(*each) for each in branches])
        if _row_type(node) != node:
            getitem = context.get_function(operator.getitem, _row_type(node)(node, types.uintp))
            return getitem(builder, (value, index))
        return impl_ret_borrowed(context, builder, node, value)

    return pick(signature.args[0], values[0])
