"""Processor instructions that Numba has no word for. Each also runs as plain Python."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, type_callable

WORD = 64  # bits


def pack_bits(flags: np.ndarray, start: int) -> np.uint64:
    """A word with a bit for each of the bytes from `start` on.

    `list_flags` builds on this and `lowest_bit`. With a plain loop there, Depots is 17% slower.
    """
    return np.packbits(flags[start : start + WORD], bitorder="little").view("<u8")[0]


@type_callable(pack_bits)
def _type_pack(context: Any) -> Any:
    return lambda flags, start: types.uint64


@lower_builtin(pack_bits, types.Array, types.intp)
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


def prefetch(array: np.ndarray, index: int | np.integer) -> None:
    """Ask the processor to bring an element into its cache. Any index is safe.

    Without it, a step with a million clients and 4,096 slots is about 60% slower.
    """


@type_callable(prefetch)
def _type_prefetch(context: Any) -> Any:
    return lambda array, index: types.none


@lower_builtin(prefetch, types.Array, types.Integer)
def _lower_prefetch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    index = context.cast(builder, values[1], signature.args[1], types.intp)
    address = builder.bitcast(builder.gep(data, [index]), cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])  # read, keep, data
    return context.get_dummy_value()
