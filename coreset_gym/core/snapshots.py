"""Copies of a batch's memory, which only the release that made them can read."""

import copy
import functools
import hashlib
from collections.abc import Iterable
from importlib import metadata
from typing import Any, NamedTuple

import numpy as np

from coreset_gym.compiler.rows import is_per_world
from coreset_gym.core.batch import leaves


class Snapshot(NamedTuple):
    release: str
    fingerprint: str
    arrays: tuple[np.ndarray, ...]  # each with a row per world
    turns: Any = None  # what the AEC form keeps beside its world


@functools.cache
def release() -> str:
    return metadata.version("coreset-gym")


def require_release(writer: Any, kind: str) -> None:
    if writer != release():
        raise ValueError(
            f"This {kind} is of another release of coreset-gym, and {release()} cannot read it. "
            "Use the release that saved it, or play the episode again from its seed and actions."
        )


def fingerprint(state: Any, others: Iterable[np.ndarray]) -> str:
    """A digest of all that a snapshot does not hold: one world's shapes, and the shared values."""
    digest = hashlib.sha256()
    for leaf in (*leaves(state), *others):
        if is_per_world(leaf):
            digest.update(repr((leaf.shape[1:], leaf.dtype.names)).encode())
        elif not callable(leaf):  # the handle of a user's function differs in each process
            digest.update(leaf.data if isinstance(leaf, np.ndarray) else repr(leaf).encode())
    return digest.hexdigest()


def copied(array: np.ndarray) -> np.ndarray:
    twin = np.zeros(array.shape, array.dtype)  # so that the padding of records is equal too
    copy_into(twin, array)
    return twin


def copy_into(target: np.ndarray, source: np.ndarray) -> None:
    """A source of one row fills every row. No two rows share a user's object."""
    if not source.dtype.hasobject:
        target[...] = source
    elif len(source) == len(target):
        target[...] = copy.deepcopy(source)
    else:
        for index in range(len(target)):
            target[index : index + 1] = copy.deepcopy(source)
