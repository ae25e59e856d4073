"""The cache key: a digest of all that goes into a kernel's machine code.

It covers source files, for what registers itself with Numba on import. And it covers the functions
and constants that the kernel reaches in memory, which differ from any file after a reload, in a
closure or a notebook, or when a file was edited after its import.
"""

import enum
import functools
import hashlib
import inspect
import re
import sys
import uuid
from collections.abc import Iterable, Iterator
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.types import Type

_OWN_IMPORT = re.compile(r"^from (coreset_[\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
_LIBRARIES = {*sys.stdlib_module_names, "llvmlite", "numba", "numpy"}
_CONSTANT = Number | str | bytes | slice | range | None | enum.Enum | np.generic | np.dtype | Type


def cache_key(*roots: Any) -> str:
    """Of some functions and classes, with all that they use."""
    reached: list[Any] = []
    values = list(_describe(roots, reached))
    pending = [each.__module__ for each in reached if each.__module__ in sys.modules]
    sources: dict[str, str] = {}
    while pending:
        module = pending.pop()
        if module not in sources:
            sources[module], imports = read_source(module)
            pending += imports
    return digest([*values, *sorted(sources.values())])


@functools.cache
def read_source(module: str) -> tuple[str, list[str]]:
    """A module's digest, and the modules of this project that it imports."""
    path = Path(getattr(sys.modules.get(module), "__file__", None) or "")
    source = path.read_text("latin-1") if path.is_file() else uuid.uuid4().hex
    imports = []
    for package, names in _OWN_IMPORT.findall(source):
        imports += [package, *(f"{package}.{name}" for name in re.findall(r"\w+", names))]
    return digest([source]), [name for name in imports if name in sys.modules]


def digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:24]


def _describe(values: Iterable[Any], reached: list[Any]) -> Iterator[str]:
    """Texts that change with the values. Functions and classes are added to `reached`."""
    for value in values:
        value = inspect.unwrap(value) if callable(value) else value
        if isinstance(value, _CONSTANT):
            yield repr(value)
        elif isinstance(value, np.ndarray):
            yield f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
        elif isinstance(value, tuple):
            yield from _describe([len(value), *value], reached)
        elif isinstance(value, frozenset):
            yield from sorted(_describe(value, reached))
        elif isinstance(value, CodeType):
            yield from _describe([value.co_code, value.co_names, value.co_consts], reached)
        elif isinstance(value, FunctionType | type):
            yield f"{value.__module__}.{value.__qualname__}"
            if not _is_library(value.__module__) and value not in reached:
                reached.append(value)
                uses = vars(value).values() if isinstance(value, type) else _uses(value)
                yield from _describe(uses, reached)


def _uses(function: FunctionType) -> list[Any]:
    """Its code, defaults and closure, and whatever its names mean, also as `module.name`."""
    names = _names(function.__code__)
    uses = [function.__code__, function.__defaults__]
    uses += [cell.cell_contents for cell in function.__closure__ or ()]
    uses += [function.__globals__[name] for name in names if name in function.__globals__]
    opened: set[ModuleType] = set()
    for each in uses:
        if isinstance(each, ModuleType) and not _is_library(each.__name__) and each not in opened:
            opened.add(each)
            uses += [vars(each)[name] for name in names if name in vars(each)]
    return uses


def _names(code: CodeType) -> list[str]:
    inner = [each for each in code.co_consts if isinstance(each, CodeType)]
    return [*code.co_names, *(name for each in inner for name in _names(each))]


def _is_library(module: str | None) -> bool:
    return (module or "builtins").partition(".")[0] in _LIBRARIES
