"""Listing the few flags that are set among many, without a branch for each."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, type_callable

from coreset_gym.core.jit import inlined

WORD = 64  # flags that are looked at together
SPARE = 4  # entries past the end of a list that `list_flags` may overwrite


@inlined
def list_flags(flags: np.ndarray, size: int, first: int, found: np.ndarray, count: int) -> int:
    """Append `first + i` to `found[:count]` for each i below `size` whose flag is set.

    `flags` is a byte each, with room for whole words. Returns the new count.
    """
    for start in range(0, size, WORD):
        word = _pack(flags, start) & ~np.uint64(0) >> np.uint64(max(start + WORD - size, 0))
        while True:
            for _ in range(SPARE):
                found[np.uintp(count)] = first + start + lowest_bit(word)
                count += word != np.uint64(0)
                word &= word + ~np.uint64(0)
            if not word:
                break
    return count


def _pack(flags: np.ndarray, start: int) -> np.uint64:
    return np.packbits(flags[start : start + WORD], bitorder="little").view("<u8")[0]


@type_callable(_pack)
def _type_pack(context: Any) -> Any:
    return lambda flags, start: types.uint64


@lower_builtin(_pack, types.Array, types.intp)
def _lower_pack(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    vector = ir.VectorType(cgutils.int8_t, WORD)
    flags = builder.load(
        builder.bitcast(builder.gep(data, values[1:]), vector.as_pointer()), align=1
    )
    return builder.bitcast(builder.icmp_unsigned("!=", flags, vector(None)), ir.IntType(WORD))


def lowest_bit(word: np.uint64) -> int:
    return (int(word) & -int(word)).bit_length() - 1 if word else WORD


@type_callable(lowest_bit)
def _type_lowest_bit(context: Any) -> Any:
    return lambda word: types.int64


@lower_builtin(lowest_bit, types.uint64)
def _lower_lowest_bit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.cttz(values[0], cgutils.false_bit)
