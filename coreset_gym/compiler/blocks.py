"""Part of a flat array as records, so that kernels name fields and count no offsets.

Without reference counts, Numba lets no function return a view. Hence this lowering.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.core import cgutils, types
from numba.extending import lower_builtin, type_callable
from numba.np import arrayobj


class Block(NamedTuple):
    """Where some rows lie in a flat array. Their number is no part of the type."""

    row: np.dtype
    start: int
    n_rows: int


def rows(values: np.ndarray, block: Block) -> np.ndarray:
    """A block of a contiguous array, whose fields are read and written as attributes."""
    return np.frombuffer(values, block.row, block.n_rows, block.start * values.itemsize)


@type_callable(rows)
def _type_rows(context: Any) -> Any:
    def typer(values: Any, block: Any) -> Any:
        return (
            values.copy(dtype=block[0].dtype) if (values.ndim, values.layout) == (1, "C") else None
        )

    return typer


@lower_builtin(rows, types.Array, types.BaseNamedTuple)
def _lower_rows(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    flat = context.make_array(signature.args[0])(context, builder, values[0])
    _, start, n_rows = cgutils.unpack_tuple(builder, values[1])
    item = context.get_data_type(signature.return_type.dtype)
    size = context.get_constant(types.intp, context.get_abi_sizeof(item))
    data = builder.bitcast(builder.gep(flat.data, [start]), item.as_pointer())
    array = context.make_array(signature.return_type)(context, builder)
    arrayobj.populate_array(array, data, [n_rows], [size], size, meminfo=None)
    return array._getvalue()
