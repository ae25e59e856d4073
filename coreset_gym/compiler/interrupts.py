"""Letting Ctrl-C through a long kernel."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, type_callable

from coreset_gym.compiler.jit import inlined

_PACE = 24  # 2^24 simple operations take a few milliseconds


def allow_interrupt() -> None:
    """Run Python's signal handlers, and leave the kernel with whatever they raise.

    It takes the interpreter's lock for a moment, so call it about once a millisecond of work.
    """


@inlined
def pace_interrupts(turn: int, work: int) -> None:
    """`allow_interrupt` in those turns of a loop that need it, if each is `work` operations."""
    if (turn + 1) * work >> _PACE != turn * work >> _PACE:
        allow_interrupt()


@type_callable(allow_interrupt)
def _type_allow_interrupt(context: Any) -> Any:
    return lambda: types.none


@lower_builtin(allow_interrupt)
def _lower_allow_interrupt(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    python = context.get_python_api(builder)
    kind = ir.FunctionType(cgutils.int32_t, [])
    check = cgutils.get_or_insert_function(builder.module, kind, "PyErr_CheckSignals")
    lock = python.gil_ensure()
    status = builder.call(check, [])
    python.gil_release(lock)
    with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, status)):
        context.call_conv.return_exc(builder)
    return context.get_dummy_value()
