"""A user's function, with its arguments and the place for its result, as a kernel calls it."""

import copy
import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from coreset_gym.compiler import calls
from coreset_gym.compiler.calls import call_native, call_python
from coreset_gym.compiler.jit import inlined
from coreset_gym.compiler.rows import RowNumber
from coreset_gym.core.batch import records
from coreset_gym.core.custom.arguments import Columns, Constant, PerWorld, Rows, read_only
from coreset_gym.core.marks import info_keys, is_batched, unwrapped
from coreset_gym.core.settings import Scenario, suggest

_ENTRY, _OPERANDS, _RUN, _REFUSE = range(4)  # the addresses in a handle


class Role:
    """What the functions of one motion model, objective, reward or compressor have in common.

    Args:
        name: What they are, for messages.
        functions: The user's.
        config: The scenario, whose settings they may ask for.
        action: Zeros in the shape of the robots' actions, (worlds, robots, ...).
    """

    def __init__(
        self, name: str, functions: Iterable[Any], config: Scenario, action: np.ndarray
    ) -> None:
        self.name, self.config, self.action, self.n_worlds = name, config, action, len(action)
        self.keys = tuple(dict.fromkeys(key for each in functions for key in info_keys(each)))
        self.info = records(self.n_worlds, **dict.fromkeys(self.keys, float))
        self.sees_action = False
        # Arrays with a row per world, each with the value that it takes at a reset, or None.
        self.memory: list[tuple[np.ndarray, np.ndarray | None]] = []

    def offers(self) -> dict[str, Any]:
        offers = {name: Constant(value) for name, value in self.config}
        return offers | {"action": PerWorld(read_only(self.action)), "info": PerWorld(self.info)}


class Call:
    """One function of a role.

    Args:
        offers: Gives its arguments by name. They may be views, which a pickle would part from
            their arrays, so they are made anew in a copy.
        answer: Where its result goes.
        by_position: The arguments of a plain Python function that takes exactly so many.
        name: What messages call it, if not by its own name.
    """

    def __init__(
        self,
        role: Role,
        function: Any,
        offers: Callable[[], Mapping[str, Any]],
        answer: Any,
        by_position: tuple[str, ...] = (),
        name: str = "",
    ) -> None:
        self.role, self.function, self.offers, self.answer = role, function, offers, answer
        self.label = f"The {role.name} {name or getattr(function, '__name__', function)}"
        self.is_batched = is_batched(function)
        self.is_compiled = calls.is_compiled(function) and not self.is_batched
        self.answered = np.zeros((role.n_worlds, 1), bool)
        self.is_by_position = self._takes_by_position(by_position)
        self.names = by_position if self.is_by_position else self._names()
        role.sees_action |= "action" in self.names

    def plug(self) -> Plug:
        return Plug(Handle(self), RowNumber(), self.answered)

    def answer_ahead(self, worlds: np.ndarray) -> None:
        """Call a batched function for the worlds of a mask, whose kernels are about to ask."""
        if not self.is_batched:
            return
        if count := int(np.count_nonzero(worlds)):
            self._run_batch(slice(None) if count == len(worlds) else np.flatnonzero(worlds), count)
        self.answered[:, 0] = worlds

    def run(self, index: int) -> None:
        """Call a function that is not compiled, for one world."""
        rows = slice(index, index + 1)
        if self.is_batched:
            return self._run_batch(rows, 1)
        values = {name: each.one(index) for name, each in self._arguments.items()}
        function = self.function
        result = function(*values.values()) if self.is_by_position else function(**values)
        self._store(rows, 1, None if result is None else [result], result)

    def refuse(self, index: int, detail: int) -> None:
        raise ValueError(f"{self.label} {self.answer.fault(index, detail)}.")

    def link(self) -> calls.NativeCall:
        try:
            return calls.link(self.function, self._arguments, self.answer, self._complaint())
        except calls.Uncompilable as error:
            raise ValueError(f"{self.label} cannot be compiled. {error}") from None

    def _run_batch(self, rows: Rows, count: int) -> None:
        arguments = self._arguments
        values = {name: each.many(rows) for name, each in arguments.items()}
        info = {"info": Columns(values["info"])} if "info" in values else {}
        result = self.function(**values | info)
        if not isinstance(rows, slice):  # then it has worked on copies
            for name, each in arguments.items():
                if hasattr(each, "keep"):
                    each.keep(rows, values[name])
        self._store(rows, count, result, result)

    def _store(self, rows: Rows, count: int, results: Any, given: Any) -> None:
        answer = self.answer
        if results is None and answer.is_optional:
            return
        try:
            array = np.asarray(results)
        except ValueError:  # rows of unequal length
            array = np.array(None)
        fits = array.ndim == answer.ndim + 1 and len(array) == count
        if not (fits and array.dtype.kind in answer.kinds and answer.store_many(rows, array)):
            if np.ndim(array) > (not self.is_batched):
                given = f"{array.dtype} of shape {array.shape[not self.is_batched :]}"
            each = f" for each of its {count} worlds" * self.is_batched
            raise ValueError(f"{self._complaint(each)} It returned {given!s:.80}.")

    def _complaint(self, each: str = "") -> str:
        return f"{self.label} must return {self.answer.wanted()}{each}."

    @functools.cached_property
    def _arguments(self) -> dict[str, Any]:
        offers = self._offered()
        arguments = {name: offers[name] for name in self.names}
        for name, each in arguments.items():
            if self.is_compiled and isinstance(each, Constant):
                arguments[name] = Constant(self._plain(name, each.value))
        return arguments

    def _plain(self, name: str, value: Any) -> Any:
        """A constant in a form that compiled code can be handed."""
        if isinstance(value, tuple):
            return tuple(self._plain(name, each) for each in value)
        if not isinstance(value, str | int | float | np.generic | np.ndarray | None):
            raise ValueError(f"{self.label} is compiled, and cannot take {name}={value!r:.60}.")
        return np.str_(value) if isinstance(value, str) else value

    def _offered(self) -> dict[str, Any]:
        """The function's own offers win over the role's, and one of None withdraws a name."""
        offers = self.role.offers() | dict(self.offers())
        if self.is_compiled or self.is_batched:
            offers.pop("world", None)  # a Python object, and of one world
        return {name: each for name, each in offers.items() if each is not None}

    def _takes_by_position(self, names: tuple[str, ...]) -> bool:
        if not names or self.is_batched or self.is_compiled:
            return False
        signature = inspect.signature(self.function)
        if calls.may_have_been_compiled() and signature.parameters.keys() <= self._offered().keys():
            return False
        try:
            signature.bind(*names)
        except TypeError:
            return False
        return True

    def _names(self) -> tuple[str, ...]:
        offers, names = self._offered(), []
        for name, parameter in inspect.signature(unwrapped(self.function)).parameters.items():
            if name in offers:
                names.append(name)
            elif parameter.default is parameter.empty:
                own = [each for each in offers if each not in type(self.role.config).model_fields]
                raise ValueError(
                    f"{self.label} takes {name!r}, which it cannot be given. Its parameters name "
                    f"settings, or what it wants to see. {suggest(name, own)}"
                )
        if "info" in names and not self.role.keys:
            raise ValueError(f"{self.label} takes info, so it must name its keys with @reports.")
        return tuple(names)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_arguments"}


class Handle(np.ndarray):
    """The addresses by which kernels reach a call. They hold in one process, for one copy."""

    call: Call
    _owners: tuple[Any, ...]

    def __new__(cls, call: Call) -> Self:
        native = call.link() if call.is_compiled else calls.NativeCall(0, 0, ())
        handle, refuse = np.empty(4, np.intp).view(cls), call.refuse
        handle[:] = native.entry, native.operands, id(handle), id(refuse)
        handle.call, handle._owners = call, (native, refuse)
        handle.flags.writeable = False
        return handle

    def __call__(self, index: int, _: int) -> None:
        self.call.run(index)

    def __reduce__(self) -> tuple[Any, ...]:
        return Handle, (self.call,)

    def __deepcopy__(self, memo: Any) -> Handle:
        return Handle(copy.deepcopy(self.call, memo))


class Plug(NamedTuple):
    """A call, in a batch's state. Its type is the same for all functions in all forms."""

    handle: Handle
    world: Any  # a `RowNumber`, and so within a world that world's index
    answered: np.ndarray  # (1,) bool: a batched function has answered ahead

    @property
    def call(self) -> Call:
        return self.handle.call


@inlined
def ask(plug: Plug) -> None:
    """Have the function's result for this world put in its place."""
    handle = plug.handle
    if plug.answered[0]:
        plug.answered[0] = False
    elif handle[_ENTRY]:
        call_native(handle[_ENTRY], handle[_OPERANDS], plug.world)
    else:
        call_python(handle[_RUN], plug.world, 0)


@inlined
def refuse(plug: Plug, detail: int) -> None:
    """Leave the kernel with a ValueError that names the function and its fault."""
    call_python(plug.handle[_REFUSE], plug.world, detail)
