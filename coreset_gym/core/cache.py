"""The on-disk cache of compiled kernels.

Numba's own cache serves stale code once a callee in another file changes, and its index can be
crossed by processes that compile at the same time. This one keeps one file per kernel and
signature, stamped with every source file that could have gone into it.
"""

import contextlib
import functools
import hashlib
import logging
import os
import pickle
import re
import sys
import uuid
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import caching, compiler, serialize, sigutils, types

_OWN_IMPORT = re.compile(r"^from (coreset_[\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)


class KernelCache(caching.NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        _read(function.__module__)  # now, so that an edit after the import cannot be mistaken

    def load_overload(self, signature: Any, context: Any) -> Any:
        with contextlib.suppress(OSError), self._path(signature, context).open("rb") as file:
            if file.readline() == self._stamp(signature):
                context.refresh()
                return compiler.CompileResult._rebuild(context, *pickle.load(file))
        _announce_compilation()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        # A class from a script is pickled by value, and would come back as another type.
        modules = [part.__module__ for part in _parts(_argument_types(signature))]
        if result.library.has_dynamic_globals or "__main__" in modules:
            return
        path = self._path(signature, result.target_context)
        draft = path.with_suffix(f".{uuid.uuid4().hex}")
        with contextlib.suppress(OSError):  # without a writable folder, compile every time
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(self._stamp(signature) + serialize.dumps(result._reduce()))
            draft.replace(path)

    def _path(self, signature: Any, context: Any) -> Path:
        arguments = _argument_types(signature)
        identity = (
            self._function.__code__.co_filename,
            arguments,
            [part.__module__ for part in _parts(arguments)],
            context.codegen().magic_tuple(),
            (sys.version, numba.__version__, numba.config.BOUNDSCHECK),
        )
        folder = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()
        name = f"{self._function.__qualname__}-{_digest([repr(identity)])}.kernel"
        return Path(folder, "coreset-gym", name)

    def _stamp(self, signature: Any) -> bytes:
        """A digest of the kernel's module, its arguments' modules, and all that they import."""
        pending = [self._function.__module__]
        pending += [part.__module__ for part in _parts(_argument_types(signature))]
        sources: dict[str, str] = {}
        while pending:
            module = pending.pop()
            if module not in sources:
                sources[module], imports = _read(module)
                pending += imports
        return f"{_digest(sorted(sources.values()))}\n".encode()


def _argument_types(signature: Any) -> tuple[Any, ...]:
    return tuple(sigutils.normalize_signature(signature)[0])


def _parts(members: Iterable[Any]) -> list[type]:
    """The NamedTuple classes among some Numba types, at any depth."""
    tuples = [member for member in members if isinstance(member, types.BaseNamedTuple)]
    return [part for each in tuples for part in (each.instance_class, *_parts(each.types))]


@functools.cache
def _read(module: str) -> tuple[str, list[str]]:
    """A module's digest, and the modules of this project that it imports."""
    path = getattr(sys.modules[module], "__file__", None)
    source = Path(path).read_text(encoding="utf-8") if path else uuid.uuid4().hex
    imports = []
    for package, names in _OWN_IMPORT.findall(source):
        imports += [package, *(f"{package}.{name}" for name in re.findall(r"\w+", names))]
    return _digest([source]), [name for name in imports if name in sys.modules]


def _digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:24]


@functools.cache
def _announce_compilation() -> None:
    logging.getLogger("coreset_gym").warning(
        "coreset-gym is compiling its kernels for this machine. Later runs load them from a cache."
    )
