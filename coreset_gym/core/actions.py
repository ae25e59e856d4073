"""Checks on actions, made before any world changes."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from coreset_gym.compiler.jit import kernel

_WHOLE = (int, np.int64)


def checked_actions(actions: Any, space: Box | Discrete, batch: tuple[int, ...] = ()) -> np.ndarray:
    """Actions of shape `batch + space.shape`, as contiguous float64 or, for choices, int64."""
    is_one_number = type(actions) in _WHOLE and not batch
    if is_one_number and isinstance(space, Discrete) and 0 <= actions < space.n:
        return np.array(actions, np.int64)  # saves a sixth of a single environment's step
    try:
        values = np.asarray(actions, np.float64, order="C")
    except TypeError, ValueError:
        raise ValueError(f"An action must be an array of numbers, not {actions!r:.60}.") from None
    shape = batch + (space.shape or ())
    if values.shape != shape:
        raise ValueError(f"The action must have shape {shape}, not {values.shape}.")
    flat = values.ravel()
    if _has_nan(flat):
        raise ValueError(f"The action holds NaN, first at index {_first(np.isnan(values))}.")
    if isinstance(space, Box):
        return values
    stray = _first_stray(flat, int(space.n))
    if stray >= 0:
        raise ValueError(
            f"An action must be a whole number from 0 to {space.n - 1}, not {flat[stray]:g}."
        )
    return values.astype(np.int64)


def is_finite(values: np.ndarray) -> bool:
    """Of a contiguous float32 array."""
    return _largest_size(values.ravel().view(np.int32)) < 0x7F800000


@kernel
def _largest_size(bits: np.ndarray) -> int:
    top = np.int32(0)
    for i in range(len(bits)):
        top = max(top, np.int32(bits[i] & np.int32(0x7FFFFFFF)))
    return int(top)


def _first(flags: np.ndarray) -> list[int]:
    return np.argwhere(np.atleast_1d(flags))[0].tolist()


@kernel
def _has_nan(values: np.ndarray) -> bool:
    found = False
    for i in range(len(values)):  # by its bits, since a kernel's arithmetic cannot see NaN
        bits: Any = np.float64(values[i]).view(np.int64)
        found |= bits & 0x7FFFFFFFFFFFFFFF > 0x7FF0000000000000
    return found


@kernel
def _first_stray(choices: np.ndarray, count: int) -> int:
    for i in range(len(choices)):
        if not 0 <= choices[i] < count or choices[i] != np.floor(choices[i]):
            return i
    return -1
