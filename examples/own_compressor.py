"""A client from each cell of a grid. Try: coreset-gym render own_compressor:Gridded-v0 ..."""

from typing import Any

import numpy as np

import coreset_gym
from coreset_gym.coverage.scenarios import Relay


def one_per_cell(points, size, rng):
    """The indices of at most `size` points, from the finest grid that has so few cells in use."""
    for side in 2.0 ** np.arange(30):
        _, chosen = np.unique(points // side @ [1, 1j], return_index=True)
        if len(chosen) <= size:
            return chosen


class Gridded(Relay):
    compressor: Any = one_per_cell


coreset_gym.register("Gridded-v0", Gridded)
