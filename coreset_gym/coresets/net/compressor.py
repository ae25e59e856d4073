"""The net's rules.

Invariant: no client is farther from its owner than 1.5 times the distance between the two closest
representatives. A client that breaks the bound lies far from all m of them, so m + 1 points lie far
apart, and the error is within 3 times the best possible for size m.

`Sweeps` and `Visits` are two ways to keep that, for few slots and for many. Each has two kernels:

- `fill` gives each empty slot to the client farthest from its owner, while one is not on top of it.
- `repair` gives each client beyond the bound to its nearest slot. Then, while one is still beyond
  it, the farthest takes over the lighter slot of the closest pair. It returns the worst square.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from coreset_gym.compiler.jit import kernel, part
from coreset_gym.coresets.net.buckets import new_buckets
from coreset_gym.coresets.net.sweeps import Sweeps
from coreset_gym.coresets.net.ties import Ties, holds, new_ties, rehome, weakest_slot
from coreset_gym.coresets.net.visits import Visits
from coreset_gym.coresets.owners import follow
from coreset_gym.coresets.state import EMPTY, Clients, Coreset
from coreset_gym.geometry.distances import column_square, upper_distance

_FEW_SLOTS = 256  # sweeps are quicker up to about here, for any number of clients


@part
class Net(NamedTuple):
    ties: Ties
    keeper: Sweeps | Visits

    @staticmethod
    def new(
        n_worlds: int, n_seats: int, size: int, n_axes: int, dtype: DTypeLike = np.float32
    ) -> Net:
        sizes = n_worlds, n_seats, size, n_axes, dtype
        is_large = size > _FEW_SLOTS and 2 <= n_axes <= 3
        keeper = Visits(new_buckets(*sizes)) if is_large else Sweeps()
        return Net(new_ties(*sizes), keeper)

    @kernel
    def start(self, clients: Clients, coreset: Coreset, stream: np.ndarray) -> float:
        self.ties.owner[:] = EMPTY
        coreset.client[:] = EMPTY
        coreset.weight[:] = 0
        _admit(self.ties, clients, coreset)
        return self.update(clients, coreset, stream)

    @kernel
    def update(self, clients: Clients, coreset: Coreset, stream: np.ndarray) -> float:
        follow(clients, coreset)
        if clients.come_and_go:
            _admit(self.ties, clients, coreset)
        if holds(coreset.client, EMPTY):
            self.keeper.fill(self.ties, clients, coreset)
        return upper_distance(self.keeper.repair(self.ties, clients, coreset))


@kernel
def update_one(
    net: Net, clients: Clients, coreset: Coreset, stream: np.ndarray, seat: int, error: float
) -> float:
    """As `update`, when one client alone has moved, entered or left since the bound was `error`.

    Only a representative or a violator costs a pass over all clients.
    """
    ties, sweeping = net.ties, Net(net.ties, Sweeps(None))  # one change does not pay for buckets
    owner = ties.owner[seat]
    if owner != EMPTY and coreset.client[owner] == seat:
        return sweeping.update(clients, coreset, stream)
    if not clients.present[seat]:
        coreset.weight[owner] -= 1
        ties.owner[seat], ties.square[seat] = EMPTY, 0
        return error
    if owner == EMPTY:
        ties.owner[seat] = 0
        coreset.weight[0] += 1
    _, bound = weakest_slot(ties, coreset)
    bound = np.float32(0) if holds(coreset.client, EMPTY) else bound
    ties.square[seat] = column_square(
        clients.axes, clients.position, seat, coreset.position, max(owner, 0)
    )
    if owner == EMPTY or ties.square[seat] > bound:
        ties.suspects[0] = seat
        rehome(ties, clients, coreset, 0, 1)
    if ties.square[seat] > bound:
        return sweeping.update(clients, coreset, stream)
    return max(error, upper_distance(ties.square[seat]))


@kernel
def _admit(ties: Ties, clients: Clients, coreset: Coreset) -> None:
    """Forget the clients that have left, and give newcomers any owner for now."""
    changed = np.int32(0)
    for seat in range(len(ties.owner)):  # both terms are -1 for an empty seat, and else 0
        changed = np.int32(changed | (clients.present[seat] - 1) ^ (ties.owner[seat] >> 31))
    for seat in range(len(ties.owner) if changed else 0):
        if clients.present[seat] and ties.owner[seat] == EMPTY:
            ties.owner[seat] = 0
            coreset.weight[0] += 1
        elif not clients.present[seat] and ties.owner[seat] != EMPTY:
            coreset.weight[ties.owner[seat]] -= 1
            ties.owner[seat] = EMPTY
