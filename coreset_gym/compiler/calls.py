"""Calls from a kernel to a user's function, through its address.

A user's `numba.njit` function is compiled on its own, with its own options, and never cached by us.
The kernels that call it know only an address. So they are compiled once for all such functions,
and no edit of the user's can leave them stale.
"""

import ctypes
import functools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core import cgutils, errors, types
from numba.extending import intrinsic, is_jitted, lower_builtin, type_callable
from numba.np.numpy_support import as_dtype

from coreset_gym.compiler.jit import kernel
from coreset_gym.compiler.linking import Fragment, Program

_OPTIONS = {"nopython": True, "_nrt": True, "fastmath": False, "no_cfunc_wrapper": True}
_ENTRY = types.none(types.intp, types.intp)  # the address of the operands, and a world's index

_SOURCE = """
def entry(address, index):
    operands = load(address)
    if not store(operands[0], index, checked(function({arguments}))):
        raise ValueError(complaint)
"""


class Uncompilable(Exception):
    """Numba's account of what it cannot compile in a user's function."""


class NativeCall(NamedTuple):
    """What `call_native` takes. It is good for as long as this object lives."""

    entry: int
    operands: int
    owners: tuple[Any, ...]


def is_compiled(function: Any) -> bool:
    return bool(is_jitted(function))


def may_have_been_compiled() -> bool:
    """Whether `numba.njit` now leaves functions as they are."""
    return bool(numba.config.DISABLE_JIT)


def link(function: Any, arguments: Mapping[str, Any], answer: Any, complaint: str) -> NativeCall:
    """Compile `answer.store(index, function(name=argument.one(index), ...))`.

    `answer` and the arguments are NamedTuples. The function's result must have one of the dtype
    kinds in `answer.kinds` and `answer.ndim` axes, and `store` must return True. Otherwise there
    is a ValueError with the complaint.
    """
    operands = answer, *arguments.values()
    kind = numba.typeof(operands)
    try:
        entry = _compile(function, tuple(arguments), kind, complaint)
    except errors.NumbaError as error:
        raise Uncompilable(str(error).partition("During: resolving callee")[0].strip()) from error
    except ValueError as error:
        raise error.with_traceback(None) from None  # which is all within Numba
    context = entry.target_context
    memory = np.zeros(context.get_abi_sizeof(context.get_value_type(kind)), np.uint8)
    _pack(operands, memory)
    address = entry.library.get_pointer_to_function(entry.fndesc.llvm_func_name)
    return NativeCall(address, memory.ctypes.data, (entry, memory, operands))


@functools.cache
def _compile(function: Any, names: tuple[str, ...], operands: Any, complaint: str) -> Any:
    answer, *arguments = (each.instance_class for each in operands)

    @intrinsic
    def load(context: Any, address: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            pointer = context.get_value_type(operands).as_pointer()
            return builder.load(builder.inttoptr(values[0], pointer))

        return operands(address), lower

    @intrinsic
    def checked(context: Any, result: Any) -> Any:
        if not _suits(result, answer):
            raise ValueError(f"{complaint} It returns the type {result}.")

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            context.nrt.incref(builder, result, values[0])
            return values[0]

        return result(result), lower

    scope = {f"pick_{i}": _fragment(each.one, "always") for i, each in enumerate(arguments, 1)}
    scope |= {"load": load, "checked": checked, "store": _fragment(answer.store, "never")}
    scope |= {"function": function, "complaint": complaint, "__name__": __name__}
    picks = [f"{name}=pick_{i}(operands[{i}], index)" for i, name in enumerate(names, 1)]
    exec(_SOURCE.format(arguments=", ".join(picks)), scope)
    return Program(scope["entry"], **_OPTIONS).get_compile_result(_ENTRY)


def _suits(result: Any, answer: Any) -> bool:
    if isinstance(result, types.NoneType):
        return bool(answer.is_optional)
    ndim = getattr(result, "ndim", int(isinstance(result, types.List | types.UniTuple)))
    item = types.unliteral(result.dtype if ndim else result)
    is_number = isinstance(item, types.Number | types.Boolean)
    return is_number and ndim == answer.ndim and as_dtype(item).kind in answer.kinds


@functools.cache
def _fragment(function: Any, inline: str) -> Any:
    """Arguments are inlined by Numba, so that what they put on the stack lasts for the call."""
    if isinstance(function, Program):
        return function
    return Fragment(function, apart=False, inline=inline, **_OPTIONS)


@kernel
def _pack(operands: tuple[Any, ...], memory: np.ndarray) -> None:
    """A plain kernel's arrays count no references, so they stay good after it returns."""
    _write(operands, memory)


def _write(operands: tuple[Any, ...], memory: np.ndarray) -> None:
    raise NotImplementedError("Only kernels have operands in the machine's form.")


@type_callable(_write)
def _type_write(context: Any) -> Any:
    return lambda operands, memory: types.none


@lower_builtin(_write, types.Any, types.Array)
def _lower_write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[1])(context, builder, values[1]).data
    builder.store(values[0], builder.bitcast(data, values[0].type.as_pointer()))
    return context.get_dummy_value()


def call_native(entry: int, operands: int, index: int) -> None:
    """Run a `NativeCall` for one world, and leave the kernel with whatever it raises."""
    raise NotImplementedError("Only kernels can call machine code.")


@type_callable(call_native)
def _type_call_native(context: Any) -> Any:
    return lambda entry, operands, index: types.none


@lower_builtin(call_native, types.intp, types.intp, types.intp)
def _lower_call_native(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    convention, shape = context.call_conv, (_ENTRY.return_type, _ENTRY.args)
    entry = builder.inttoptr(values[0], convention.get_function_type(*shape).as_pointer())
    status, _ = convention.call_function(builder, entry, *shape, values[1:])
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return context.get_dummy_value()


def call_python(identity: int, index: int, detail: int) -> None:
    """Call the live Python object with this `id`, and leave the kernel with whatever it raises."""
    function: Callable[[int, int], None] = ctypes.cast(int(identity), ctypes.py_object).value
    function(int(index), int(detail))


@type_callable(call_python)
def _type_call_python(context: Any) -> Any:
    return lambda identity, index, detail: types.none(types.intp, types.intp, types.intp)


@lower_builtin(call_python, types.intp, types.intp, types.intp)
def _lower_call_python(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    python = context.get_python_api(builder)
    lock = python.gil_ensure()
    numbers = [python.long_from_ssize_t(each) for each in values[1:]]
    result = python.call_function_objargs(builder.inttoptr(values[0], python.pyobj), numbers)
    for each in (*numbers, result):
        python.decref(each)
    python.gil_release(lock)
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, result)):
        context.call_conv.return_exc(builder)
    return context.get_dummy_value()
