"""The on-disk cache of compiled kernels.

Numba's own cache serves stale code once a callee in another file changes, and its index can be
crossed by processes that compile at the same time. This one keeps one file per kernel and
signature, under a key of everything that could have gone into it. It spares each start of
Depots some 9 s.
"""

import functools
import logging
import pickle
import sys
from collections.abc import Callable, Iterable
from typing import Any

import numba
from numba.core import caching, compiler, serialize, sigutils, types
from numba.core.runtime import rtsys

from coreset_gym.compiler import keys
from coreset_gym.storage import store


class KernelCache(caching.NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        keys.read_source(function.__module__)  # now, before any edit that follows the import

    def load_overload(self, signature: Any, context: Any) -> Any:
        if saved := store.load(self._name(signature, context), self._key(signature)):
            rtsys.initialize(context)  # and not the half second of imports that compiling needs
            return compiler.CompileResult._rebuild(context, *pickle.loads(saved))
        _announce_compilation()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        # A class from a script is pickled by value, and would come back as another type.
        modules = [part.__module__ for part in _parts(_argument_types(signature))]
        if result.library.has_dynamic_globals or "__main__" in modules:
            return
        name = self._name(signature, result.target_context)
        store.save(name, serialize.dumps(result._reduce()), self._key(signature))

    def _name(self, signature: Any, context: Any) -> str:
        arguments = _argument_types(signature)
        identity = (
            self._function.__code__.co_filename,
            arguments,
            [part.__module__ for part in _parts(arguments)],
            context.codegen().magic_tuple(),
            (sys.version, numba.__version__, numba.config.BOUNDSCHECK),
        )
        return f"{self._function.__qualname__}-{keys.digest([repr(identity)])}.kernel"

    def _key(self, signature: Any) -> str:
        return keys.cache_key(self._function, *_parts(_argument_types(signature)))


def _argument_types(signature: Any) -> tuple[Any, ...]:
    return tuple(sigutils.normalize_signature(signature)[0])


def _parts(members: Iterable[Any]) -> list[type]:
    """The NamedTuple classes among some Numba types, at any depth."""
    tuples = [member for member in members if isinstance(member, types.BaseNamedTuple)]
    return [part for each in tuples for part in (each.instance_class, *_parts(each.types))]


@functools.cache
def _announce_compilation() -> None:
    logging.getLogger("coreset_gym").warning(
        "coreset-gym is compiling its kernels for this machine. Later runs load them from a cache."
    )
