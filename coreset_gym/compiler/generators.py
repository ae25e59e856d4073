"""NumPy's `Generator` in compiled code, drawing its bits from a stream of ours."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, type_callable

_GENERATOR = types.NumPyRandomGeneratorType("NumPyRandomGeneratorType")
_STATE = types.CPointer(types.uint64)
_Word, _Double = ir.IntType(64), ir.DoubleType()

# How a bit generator's three kinds of number follow from 64 bits.
_DRAWS: dict[str, tuple[Any, Callable[[Any, Any], Any]]] = {
    "uint64": (_Word, lambda builder, bits: bits),
    "uint32": (cgutils.int32_t, lambda builder, bits: builder.trunc(bits, cgutils.int32_t)),
    "double": (
        _Double,
        lambda builder, bits: builder.fmul(
            builder.sitofp(builder.lshr(bits, _Word(11)), _Double), _Double(2.0**-53)
        ),
    ),
}


def generator_over(stream: np.ndarray, next_bits: Any) -> np.random.Generator:
    """A generator that one draw from the stream seeds, so that it need not be kept.

    In Python it is NumPy's own. In compiled code it draws with the kernel `next_bits`, from a state
    on the stack, which lets loops vectorise. So there it must not outlive the function that asks.
    """
    return np.random.default_rng(int(next_bits(stream)))


@type_callable(generator_over)
def _type_generator(context: Any) -> Any:
    return lambda stream, next_bits: _GENERATOR


@lower_builtin(generator_over, types.Array, types.Dispatcher)
def _lower_generator(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    stream = context.make_array(signature.args[0])(context, builder, values[0])
    next_bits = signature.args[1].dispatcher.get_compile_result(types.uint64(_STATE))
    context.add_linking_libs([next_bits.library])
    generator = cgutils.create_struct_proxy(_GENERATOR)(context, builder)
    kind = context.data_model_manager[_GENERATOR].get_member_fe_type("bit_generator")
    source = cgutils.create_struct_proxy(kind)(context, builder)
    seed = context.call_internal(builder, next_bits.fndesc, next_bits.signature, [stream.data])
    source.state = builder.ptrtoint(cgutils.alloca_once_value(builder, seed), cgutils.intp_t)
    for name, (number, convert) in _DRAWS.items():
        unique = builder.module.get_unique_name(f"next_{name}")
        draw = ir.Function(builder.module, ir.FunctionType(number, [cgutils.intp_t]), unique)
        draw.linkage = "internal"
        inner = ir.IRBuilder(draw.append_basic_block())
        state = inner.inttoptr(draw.args[0], context.get_value_type(_STATE))
        _, bits = context.call_internal_no_propagate(
            inner, next_bits.fndesc, next_bits.signature, [state]
        )
        inner.ret(convert(inner, bits))
        setattr(source, f"fnptr_next_{name}", builder.ptrtoint(draw, cgutils.intp_t))
    generator.bit_generator = source._getvalue()
    return generator._getvalue()
