"""Compiling a kernel and all that it calls as one program.

Left to itself, Numba optimises each function and makes machine code for it, and then does both
again for its copy in every caller. Here a function that a kernel calls stays a fragment of LLVM IR,
and only what Python calls is optimised and compiled. That halves the wait on a cold cache: 9 s in
place of 18 for Depots.
"""

import sys
from typing import Any

from llvmlite.binding import Linkage
from numba.core import codegen, compiler, registry, types
from numba.core.compiler_lock import global_compiler_lock


class Program(registry.CPUDispatcher):
    """A function as Python calls it. Other kernels get its `Fragment`."""

    def __init__(self, function: Any, **options: Any) -> None:
        super().__init__(function, {}, options | {"nogil": True}, _ProgramCompiler)

    @property
    def _numba_type_(self) -> Any:
        return self.py_func._numba_type_

    def compile(self, signature: Any) -> Any:
        """Ctrl-C would be lost if it came while LLVM calls back into Python, so it is kept."""
        lost = []

        def keep(failure: Any) -> None:
            if failure.exc_type is KeyboardInterrupt:
                lost.append(failure)
            else:
                usual(failure)

        with global_compiler_lock:
            usual, sys.unraisablehook = sys.unraisablehook, keep
            try:
                return super().compile(signature)
            finally:
                sys.unraisablehook = usual
                if lost:
                    raise KeyboardInterrupt

    def __reduce__(self) -> str:
        return self.py_func.__qualname__


class Fragment(registry.CPUDispatcher):
    """A function as kernels call it. If it is `apart`, it is never merged into them."""

    def __init__(self, function: Any, apart: bool, **options: Any) -> None:
        super().__init__(function, {}, options | {"no_cpython_wrapper": True}, _FragmentCompiler)
        self.apart = apart

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """One version serves all constants of a type."""
        plain = [types.unliteral(each) for each in arguments]
        return super().get_call_template(plain, keywords)

    def add_overload(self, result: Any) -> None:
        if self.apart:
            result.library.get_function(result.fndesc.mangled_name).add_function_attribute(
                "noinline"
            )
        super().add_overload(result)


class _ProgramLibrary(codegen.JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:
                function.linkage = Linkage.internal  # so that unused arguments are not passed
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _FragmentLibrary(codegen.JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        return self

    def set_env(self, name: str, environment: Any) -> None:
        """Numba hands Python objects to machine code through `codegen`, and there is none."""


class _ProgramCompiler(compiler.Compiler):
    library: Any = _ProgramLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _FragmentCompiler(_ProgramCompiler):
    library = _FragmentLibrary
