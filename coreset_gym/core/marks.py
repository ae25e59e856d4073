"""The decorators of a user's motion, objective, reward or compressor."""

from collections.abc import Callable
from typing import Any


def batched[Function: Callable[..., Any]](function: Function) -> Function:
    """Have a NumPy function called once for many worlds, which are the first axis of its arrays.

    Args:
        function: A motion function, an objective, a reward or a compressor.
    """
    unwrapped(function).is_batched = True
    return function


def reports[Function: Callable[..., Any]](*keys: str) -> Callable[[Function], Function]:
    """Declare the numbers that a function sets on its argument `info`, as in `info.key = 1`.

    Args:
        *keys: Each becomes a key of every step's info, and `mean_<key>` a metric of the episode.
    """
    for key in keys:
        if not isinstance(key, str) or not key.isidentifier() or key.startswith("_"):
            raise ValueError(f"reports takes names, as in @reports('crowding'), not {key!r:.60}.")

    def mark(function: Function) -> Function:
        unwrapped(function).info_keys = (*info_keys(function), *keys)
        return function

    return mark


def is_batched(function: Any) -> bool:
    return getattr(unwrapped(function), "is_batched", False)


def info_keys(function: Any) -> tuple[str, ...]:
    return getattr(unwrapped(function), "info_keys", ())


def unwrapped(function: Any) -> Any:
    """The Python function within a compiled one. It holds the marks, as only it is pickled."""
    return getattr(function, "py_func", function)
