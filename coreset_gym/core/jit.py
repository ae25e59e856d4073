"""How kernels are compiled. Every Numba option of the project is set here.

A kernel takes arrays, records and NamedTuples of them, and returns scalars at most. It runs
without reference counting, which makes array views free and allocation impossible: small
temporaries come from `scratch`, large ones live in the state.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import types
from numba.extending import lower_builtin, overload_method, register_jitable, type_callable
from numba.np import arrayobj

from coreset_gym.core.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

# These two flags let loops with min and max vectorise, and leave every result as IEEE defines it.
# Kernels therefore cannot see NaN: input is checked before it reaches them.
_OPTIONS = {
    "fastmath": {"nnan", "nsz"},
    "error_model": "numpy",
    "_nrt": False,
    "forceinline": False,
    "no_cfunc_wrapper": True,
}
_INLINED = _OPTIONS | {"forceinline": True}


def _compile(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(function, nogil=True, **(_OPTIONS | options))
    if not numba.config.DISABLE_JIT:
        dispatcher._cache = KernelCache(function)
    return dispatcher


def kernel(function: Function) -> Function:
    """Compile a function on first use, and cache it on disk."""
    return _compile(function)


def stage(function: Function) -> Function:
    """A kernel that is merged into its caller, which spares handing it dozens of arrays.

    It suits what every step calls from one place. Each further caller costs compile time.
    """
    return _compile(function, forceinline=True)


def allocating_kernel(function: Function) -> Function:
    """A kernel that may create arrays. A plain kernel may call it only if it returns none."""
    return _compile(function, _nrt=True)


def inlined(function: Function) -> Function:
    """A function that becomes part of each kernel that calls it, and stays Python elsewhere.

    It suits helpers of a few lines, and stages that hand a user's Python object along.
    """
    return register_jitable(**_INLINED)(function)


def part(cls: Class) -> Class:
    """Let kernels call the `@kernel` methods of a NamedTuple. The choice is made by type."""
    for name, member in vars(cls).items():
        if hasattr(member, "py_func") and name not in _METHODS:
            _METHODS.add(name)
            _register_method(name)
    return cls


_METHODS: set[str] = set()


def _register_method(name: str) -> None:
    @overload_method(types.BaseNamedTuple, name, jit_options=_INLINED, strict=False)
    def choose(self: Any, *arguments: Any) -> Any:
        method = getattr(self.instance_class, name)

        def call(self: Any, *arguments: Any) -> Any:
            return method(self, *arguments)

        call.__qualname__ = f"call_{name}"  # cached code is linked by name
        return call


def bind(function: Any, *arguments: Any) -> Callable[..., Any]:
    """A kernel's machine code for arguments of exactly these types, which it no longer checks.

    With a Python object among the arguments, this is the kernel's source run as Python.
    """
    if numba.config.DISABLE_JIT:
        return function
    if not all(map(_is_plain, arguments)):
        return function.py_func
    return function.compile(tuple(numba.typeof(argument) for argument in arguments))


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return isinstance(value, int | float) or getattr(value, "dtype", object) != np.dtype(object)


def scratch(shape: int | tuple[int, ...], dtype: Any) -> np.ndarray:
    """An uninitialised array on the kernel's stack: keep it small, and ask outside of loops."""
    return np.empty(shape, dtype)


@type_callable(scratch)
def _type_scratch(context: Any) -> Any:
    return lambda shape, dtype: types.Array(dtype.dtype, getattr(shape, "count", 1), "C")


@lower_builtin(scratch, types.Any, types.Any)
def _lower_scratch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array_type, sizes = arrayobj._parse_empty_args(context, builder, signature, values)
    item_type = context.get_data_type(array_type.dtype)
    item_size = context.get_constant(types.intp, context.get_abi_sizeof(item_type))
    count, strides = context.get_constant(types.intp, 1), []
    for size in reversed(sizes):
        strides.append(builder.mul(count, item_size))
        count = builder.mul(count, size)
    array = arrayobj.make_array(array_type)(context, builder)
    data = builder.alloca(item_type, size=count)
    arrayobj.populate_array(array, data, sizes, strides[::-1], item_size, meminfo=None)
    return array._getvalue()
