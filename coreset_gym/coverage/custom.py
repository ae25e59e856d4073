"""Motion models and compressors that users write in plain NumPy.

They work in the user's units. With one of them in the state, the step's source runs as Python and
calls the same compiled stages.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from coreset_gym.core.plugins import generator
from coreset_gym.coresets.owners import follow, weigh
from coreset_gym.coresets.state import EMPTY, Clients, Coreset
from coreset_gym.coverage.frame import Frame


class Motion(Protocol):
    """Both return a row per client, in the arena. A row of NaN is a client who is not there."""

    def reset(self, rng: np.random.Generator) -> Any: ...

    def step(self, rng: np.random.Generator) -> Any: ...


class UserMotion(NamedTuple):
    frame: Frame
    box: np.ndarray  # shared
    model: Any  # a `Motion` per world

    def start(self, clients: Clients, stream: np.ndarray) -> None:
        clients.present[:] = False
        self._take(self.model.reset(generator(stream)), clients)

    def move(self, clients: Clients, stream: np.ndarray) -> None:
        self._take(self.model.step(generator(stream)), clients)

    def _take(self, answer: Any, clients: Clients) -> None:
        name, (n_axes, n_seats) = type(self.model).__name__, clients.position.shape
        rows = np.asarray(answer, float)
        if rows.shape not in ((n_seats, n_axes), (n_seats, 2)):
            raise ValueError(
                f"{name} must return shape {(n_seats, n_axes)}, for n_clients={n_seats}, "
                f"not {rows.shape}."
            )
        present, used = ~np.isnan(rows).any(axis=1), rows.shape[1]
        positions = self.frame.inward(rows[present])
        inside = positions.clip(*self.box[:, :used])
        stray = np.flatnonzero(abs(positions - inside).max(axis=1) > 1e-6)
        if len(stray):
            raise ValueError(
                f"{name} put a client at {rows[present][stray[0]]}, outside the arena."
            )
        moves = inside.T - clients.position[:used, present]
        clients.velocity[:used, present] = moves * clients.present[present]
        clients.position[:used, present] = inside.T
        clients.present[:] = present


class UserCompressor(NamedTuple):
    """Shows the clients that `choose(points, size, rng)` names, and measures the certificate."""

    frame: Frame
    choose: Callable[[np.ndarray, int, np.random.Generator], Any]

    def start(self, clients: Clients, coreset: Coreset, stream: np.ndarray) -> float:
        coreset.client[:] = EMPTY
        return self.update(clients, coreset, stream)

    def update(self, clients: Clients, coreset: Coreset, stream: np.ndarray) -> float:
        seats, slots = np.flatnonzero(clients.present), coreset.client
        if len(seats):
            points = self.frame.outward(clients.position.T[seats])
            seats = seats[
                _checked(self.choose(points, len(slots), generator(stream)), points, slots)
            ]
        slots[~np.isin(slots, seats)] = EMPTY  # those chosen again keep their slots
        newcomers = seats[~np.isin(seats, slots)]
        slots[np.flatnonzero(slots == EMPTY)[: len(newcomers)]] = newcomers
        follow(clients, coreset)
        return weigh(clients, coreset)


def _checked(answer: Any, points: np.ndarray, slots: np.ndarray) -> np.ndarray:
    given = np.asarray(answer)
    if given.ndim == 1 and given.dtype.kind in "iu":
        chosen = np.unique(given)
        if 1 <= len(chosen) <= len(slots) and chosen[0] >= 0 and chosen[-1] < len(points):
            return chosen
    raise ValueError(
        f"A compressor must return 1 to {len(slots)} indices into its {len(points)} points, "
        f"not {answer!r:.80}."
    )
