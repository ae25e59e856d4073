"""Algorithm 1 of Feldman et al., run afresh on every step."""

from typing import NamedTuple

import numpy as np

from coreset_gym.compiler.jit import kernel, part
from coreset_gym.core.streams import below
from coreset_gym.coresets.levels import (
    Levels,
    measure_error,
    new_levels,
    open_level,
    publish,
    split_level,
)
from coreset_gym.coresets.state import EMPTY, Clients, Coreset


@part
class Static(NamedTuple):
    levels: Levels

    @staticmethod
    def new(n_worlds: int, n_seats: int, size: int, n_axes: int) -> Static:
        return Static(new_levels(n_worlds, n_seats, size, n_axes, np.float32))

    @kernel
    def start(self, clients: Clients, coreset: Coreset, stream: np.ndarray) -> float:
        coreset.client[:] = EMPTY
        return self.update(clients, coreset, stream)

    @kernel
    def update(self, clients: Clients, coreset: Coreset, stream: np.ndarray) -> float:
        levels = self.levels
        draw_levels(levels, clients, stream)
        publish(levels, coreset)
        for seat in range(len(clients.present)):
            levels.witness[seat] = levels.slot[np.uint32(levels.owner[seat])]
        return measure_error(levels, clients, coreset)


@kernel
def draw_levels(levels: Levels, clients: Clients, stream: np.ndarray) -> None:
    """Algorithm 1. Samples are drawn without replacement, so that no slot is wasted."""
    for level in range(len(levels.length)):
        members = levels.members[: open_level(levels, level, clients.present)]
        for index in range(levels.first[level + 1] - levels.first[level]):
            drawn = index + below(stream, len(members) - index)
            members[index], members[drawn] = members[drawn], members[index]
        if not split_level(levels, level, members, clients.axes, clients.position):
            return
