"""Tables of path lengths between cells. A slow one is kept on disk, and the last few in memory."""

import functools
import hashlib
import logging

import numpy as np

from coreset_gym.maps.search import flood
from coreset_gym.storage import store

MAX_SITES = 8_192  # 0.5 GB
MAX_WORK = 2 * 10**10  # sites times free cells: some minutes
_SLOW = 10**7


def path_table(moves: np.ndarray, offsets: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The read-only lengths, in cells, between all of these. Infinite where there is no path."""
    return _remembered(offsets.tobytes(), moves.tobytes(), cells.astype(np.int64).tobytes())


@functools.lru_cache(maxsize=4)
def _remembered(*contents: bytes) -> np.ndarray:
    offsets, moves, cells = map(np.frombuffer, contents, ("i8", "u1", "i8"), strict=True)
    if len(cells) * np.count_nonzero(moves) > _SLOW:
        table = _stored(hashlib.sha256(b"".join(contents)).hexdigest(), moves, offsets, cells)
    else:
        table = _search(moves, offsets, cells)
    table.flags.writeable = False
    return table


def _stored(key: str, moves: np.ndarray, offsets: np.ndarray, cells: np.ndarray) -> np.ndarray:
    name = f"paths-{key[:24]}.table"
    if saved := store.load(name):
        return np.frombuffer(saved).reshape(len(cells), len(cells))
    logging.getLogger("coreset_gym").warning(
        "coreset-gym is measuring the paths on this map. Later runs load them from a cache."
    )
    table = _search(moves, offsets, cells)
    store.save(name, table.tobytes())
    return table


def _search(moves: np.ndarray, offsets: np.ndarray, cells: np.ndarray) -> np.ndarray:
    table = np.empty((len(cells), len(cells)))
    lengths, queues = np.empty(len(moves)), np.empty((2, len(moves)), np.int32)
    for i, cell in enumerate(cells.tolist()):  # Ctrl-C gets through between two floods
        lengths.fill(np.inf)
        flood(moves, offsets, cell, lengths, queues)
        table[i, i:] = table[i:, i] = lengths[cells[i:]]
    return table
