"""No compression: a slot per seat."""

from typing import NamedTuple

import numpy as np

from coreset_gym.compiler.jit import kernel, part
from coreset_gym.coresets.owners import place
from coreset_gym.coresets.state import EMPTY, Clients, Coreset


@part
class Everyone(NamedTuple):
    error: float  # always 0

    @staticmethod
    def new(n_worlds: int, n_seats: int, size: int, n_axes: int) -> Everyone:
        return Everyone(0.0)

    @kernel
    def start(self, clients: Clients, coreset: Coreset, stream: np.ndarray) -> float:
        return self.update(clients, coreset, stream)

    @kernel
    def update(self, clients: Clients, coreset: Coreset, stream: np.ndarray) -> float:
        for seat in range(len(clients.present)):
            place(clients, coreset, seat, seat if clients.present[seat] else EMPTY)
            coreset.weight[seat] = clients.present[seat]
        return self.error
