"""Looking up many keys in a short table, which AVX-512 does within registers.

The net finds its owners' positions this way. Without it, a step of Depots is 40% slower.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, type_callable

_LANES = 16  # numbers of 32 bits in a register
PAGE = 2 * _LANES  # entries among which one instruction chooses
_MAX_PAGES = 8  # beyond this, a load for each key is as quick

_Size, _Lanes = cgutils.intp_t, ir.VectorType(cgutils.int32_t, _LANES)


def look_up(table: np.ndarray, keys: np.ndarray, out: np.ndarray) -> int:
    """Set `out[i] = table[keys[i]]` for as many leading keys as registers can, and say how many.

    That is none without AVX-512, and none for a long table or one of float64. The table's length
    is a multiple of `PAGE`. A negative key finds any entry.
    """
    return 0


@type_callable(look_up)
def _type_look_up(context: Any) -> Any:
    return lambda table, keys, out: types.intp


@lower_builtin(look_up, types.Array, types.Array, types.Array)
def _lower_look_up(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    *_, features = context.codegen().magic_tuple()
    if "+avx512f" not in features or any(each.dtype.bitwidth != 32 for each in signature.args):
        return _Size(0)
    table, keys, out = (
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(signature.args, values, strict=True)
    )
    choose = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(_Lanes, [_Lanes] * 3), "llvm.x86.avx512.vpermi2var.d.512"
    )
    is_short = builder.icmp_signed("<=", table.nitems, _Size(_MAX_PAGES * PAGE))
    count = builder.select(is_short, builder.and_(keys.nitems, _Size(-_LANES)), _Size(0))

    def lanes(array: Any, start: Any) -> Any:
        return builder.bitcast(builder.gep(array.data, [start]), _Lanes.as_pointer())

    def read_page(page: Any, is_first: bool) -> None:
        low = builder.load(lanes(table, page), align=4)
        high = builder.load(lanes(table, builder.add(page, _Size(_LANES))), align=4)
        with cgutils.for_range_slice(builder, _Size(0), count, _Size(_LANES)) as (start, _):
            wanted = builder.load(lanes(keys, start), align=4)
            found = builder.call(choose, [low, wanted, high])
            if not is_first:
                is_earlier = builder.icmp_signed("<", wanted, _in_all_lanes(builder, page))
                found = builder.select(is_earlier, builder.load(lanes(out, start), align=4), found)
            builder.store(found, lanes(out, start), align=4)

    read_page(_Size(0), is_first=True)
    end = builder.select(is_short, table.nitems, _Size(0))
    with cgutils.for_range_slice(builder, _Size(PAGE), end, _Size(PAGE)) as (page, _):
        read_page(page, is_first=False)
    return count


def _in_all_lanes(builder: Any, size: Any) -> Any:
    narrow, zeros = builder.trunc(size, cgutils.int32_t), _Lanes(None)
    return builder.shuffle_vector(builder.insert_element(zeros, narrow, _Size(0)), zeros, zeros)
