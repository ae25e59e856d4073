"""Users' own Python functions and classes, given as objects or as `module:name`."""

import pkgutil
from typing import Any

import numpy as np

from coreset_gym.compiler.generators import generator_over
from coreset_gym.core.streams import random_bits


def resolve(part: Any) -> Any:
    if not isinstance(part, str):
        return part
    try:
        return pkgutil.resolve_name(part)
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(f"Cannot load {part!r}: {error}") from error


def checked_callable(part: Any) -> Any:
    """For a settings validator: the value as given, provided that it leads to a callable."""
    if not callable(resolve(part)):
        raise ValueError("it must be a function, or module:function")
    return part


def generator(stream: np.ndarray) -> np.random.Generator:
    """NumPy's kind of randomness from a keyed stream, so that snapshots need not hold it."""
    return generator_over(stream, random_bits)


def objects(items: list[Any]) -> np.ndarray:
    """One Python object per world, as a leaf of a batch."""
    array = np.empty(len(items), object)
    array[:] = items
    return array
