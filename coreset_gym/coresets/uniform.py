"""A uniform sample of the clients: the strawman of Feldman et al."""

from typing import NamedTuple

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel, part
from coreset_gym.core.streams import uniform
from coreset_gym.coresets.owners import follow, place, weigh
from coreset_gym.coresets.state import EMPTY, Clients, Coreset
from coreset_gym.geometry.sieve import sieve_room

_ABSENT = 2.0  # above every key


@part
class Uniform(NamedTuple):
    """The clients with the smallest random keys. It stays uniform as they enter and leave."""

    key: np.ndarray  # (seats,) in [0, 1), or _ABSENT
    sampled: np.ndarray  # (seats,) bool
    room: int | None  # for the sieve

    @staticmethod
    def new(n_worlds: int, n_seats: int, size: int, n_axes: int) -> Uniform:
        shape = n_worlds, n_seats
        return Uniform(np.zeros(shape), np.zeros(shape, bool), sieve_room(n_seats, size, n_axes))

    @kernel
    def start(self, clients: Clients, coreset: Coreset, stream: np.ndarray) -> float:
        self.key[:] = _ABSENT
        self.sampled[:] = False
        coreset.client[:] = EMPTY
        return self.update(clients, coreset, stream)

    @kernel
    def update(self, clients: Clients, coreset: Coreset, stream: np.ndarray) -> float:
        follow(clients, coreset)
        slot, threshold = _weakest(self, coreset)
        for seat in range(len(self.key)):
            if not clients.present[seat]:
                self.key[seat], self.sampled[seat] = _ABSENT, False
            elif self.key[seat] == _ABSENT:
                self.key[seat] = uniform(stream)
            if self.key[seat] < threshold and not self.sampled[seat]:
                if coreset.client[slot] != EMPTY:
                    self.sampled[coreset.client[slot]] = False
                self.sampled[seat] = True
                place(clients, coreset, slot, seat)
                slot, threshold = _weakest(self, coreset)
        return weigh(clients, coreset, self.room)


@inlined
def _weakest(sample: Uniform, coreset: Coreset) -> tuple[int, float]:
    """The first empty slot, or else the one with the largest key, and that key."""
    weakest, threshold = 0, -1.0
    for slot in range(len(coreset.client)):
        seat = coreset.client[slot]
        key = _ABSENT if seat == EMPTY else sample.key[seat]
        if key > threshold:
            weakest, threshold = slot, key
    return weakest, threshold
