"""Tables of path lengths between cells. A slow one is kept on disk, and the last few in memory."""

import hashlib
import logging

import numpy as np

from coreset_gym.maps.search import flood
from coreset_gym.storage import store

MAX_SITES = 8_192  # 0.5 GB
MAX_WORK = 2 * 10**10  # sites times free cells: some minutes
_SLOW = 10**7
_recent: dict[str, np.ndarray] = {}


def path_table(moves: np.ndarray, offsets: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The read-only lengths, in cells, between all of these. Infinite where there is no path."""
    key = hashlib.sha256(b"".join(each.tobytes() for each in (offsets, moves, cells))).hexdigest()
    if key not in _recent:
        slow = len(cells) * np.count_nonzero(moves) > _SLOW
        table = _stored(key, moves, offsets, cells) if slow else _search(moves, offsets, cells)
        table.flags.writeable = False
        if len(_recent) == 4:
            del _recent[next(iter(_recent))]
        _recent[key] = table
    return _recent[key]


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
    for i, cell in enumerate(cells.tolist()):
        lengths.fill(np.inf)
        flood(moves, offsets, cell, lengths, queues)
        table[i, i:] = table[i:, i] = lengths[cells[i:]]
    return table
