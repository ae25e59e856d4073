"""How kernels are compiled. Every Numba option of the project is set here.

A kernel takes arrays, records and NamedTuples of them, and returns scalars at most. It runs
without reference counting, which makes array views free and allocation impossible: small
temporaries come from `scratch`, large ones live in the state. With reference counting, a step of
Depots takes 5 times as long.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numba
import numpy as np
from numba.core import types
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import lower_builtin, type_callable
from numba.np import arrayobj

from coreset_gym.compiler.cache import KernelCache
from coreset_gym.compiler.linking import Fragment, Program

# These two flags simplify min and max, which saves about 5% of a step of Depots. Every result stays
# as IEEE defines it, but kernels cannot see NaN: input is checked before it reaches them.
_OPTIONS = {
    "nopython": True,
    "fastmath": {"nnan", "nsz"},
    "error_model": "numpy",
    "_nrt": False,
    "forceinline": False,
    "no_cfunc_wrapper": True,
}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function on first use, and cache it on disk."""
    return _compiled(function)


def stage[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel whose loops are hot. It is never merged into a caller.

    There they would compete for registers, and the check that their arrays do not overlap would
    widen to all worlds and fail, leaving them unvectorised. Depots would be 28% slower.
    """
    return _compiled(function, apart=True)


def nan_aware[Function: Callable[..., Any]](function: Function) -> Function:
    """A stage that can see NaN, and so can check what a user's function has returned."""
    return _compiled(function, apart=True, fastmath=False)


def merged[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that becomes part of each that calls it, though it uses `scratch`.

    LLVM would keep such a one apart, and in a small world the call itself shows.
    """
    return _compiled(function, forceinline=True)


def allocating_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that may create arrays. A plain kernel may call it only if it returns none."""
    return _compiled(function, _nrt=True)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A function that becomes part of each kernel that calls it, and stays Python elsewhere.

    It suits helpers of a few lines.
    """
    return _open_to_kernels(function, apart=False, forceinline=True)


def _compiled[Function: Callable[..., Any]](
    function: Function, apart: bool = False, **options: Any
) -> Function:
    if numba.config.DISABLE_JIT:
        return function
    program = Program(_open_to_kernels(function, apart, **options), **(_OPTIONS | options))
    program._cache = KernelCache(function)
    return program


def _open_to_kernels(function: Any, apart: bool, **options: Any) -> Any:
    function.fragment = Fragment(function, apart, **(_OPTIONS | options))
    function._numba_type_ = types.Dispatcher(function.fragment)
    return function


def part[Class: type](cls: Class, defaults: Mapping[str, Any] = {}) -> Class:
    """Let kernels call the `@kernel` methods of a NamedTuple. The choice is made by type."""
    for name, default in defaults.items():
        setattr(cls, name, vars(cls).get(name, default))
    cls._is_part = True  # type: ignore[attr-defined]
    for name, member in vars(cls).items():
        if hasattr(member, "py_func") and name not in _METHODS:
            _METHODS.add(name)
            _register_method(name)
    return cls


_METHODS: set[str] = set()


def _register_method(name: str) -> None:
    class Method(AbstractTemplate):
        key = name

        def generic(self, arguments: Any, keywords: Any) -> Any:
            method = getattr(self.this.instance_class, name)._numba_type_
            return method.get_call_type(self.context, (self.this, *arguments), {}).as_method()

    @infer_getattr
    class Attribute(AttributeTemplate):
        key = types.BaseNamedTuple

        def generic_resolve(self, owner: Any, attribute: str) -> Any:
            cls = owner.instance_class  # in another part, the name may be that of a field
            is_method = attribute == name and hasattr(getattr(cls, name, None), "py_func")
            is_ours = is_method and hasattr(cls, "_is_part")
            return types.BoundFunction(Method, owner) if is_ours else None

    @lower_builtin(name, types.BaseNamedTuple, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        method = getattr(signature.args[0].instance_class, name)._numba_type_
        return context.get_function(method, signature)(builder, values)


def bind(function: Any, *arguments: Any) -> Callable[..., Any]:
    """A kernel's machine code for arguments of exactly these types, which it no longer checks.

    Without this, a step of one small world takes nearly 3 times as long.
    """
    if numba.config.DISABLE_JIT:
        return function
    return function.compile(tuple(numba.typeof(argument) for argument in arguments))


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
    data.align = 64  # so that no vector straddles two cache lines
    arrayobj.populate_array(array, data, sizes, strides[::-1], item_size, meminfo=None)
    return array._getvalue()
