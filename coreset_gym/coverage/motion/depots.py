"""Clients that wander around depots and travel between them in waves (Feldman et al., V-B)."""

from typing import NamedTuple

import numpy as np

from coreset_gym.compiler.jit import kernel, part, stage
from coreset_gym.core.batch import aligned, records, shared
from coreset_gym.core.streams import below, between, random_bits
from coreset_gym.coresets.state import Clients
from coreset_gym.coverage.motion.ground import (
    RUN,
    corners,
    draw_directions,
    put,
    spot_near,
    stride,
    wander,
)


@part
class DepotMotion(NamedTuple):
    box: np.ndarray  # shared
    depots: np.ndarray  # shared, (depots, 2) float32
    gait: tuple[np.float32, np.float32]  # the wandering step, and the radius around a depot
    travel_speed: tuple[float, float]  # lowest and highest
    depot: np.ndarray  # (seats,) int32, where each client is or is going
    home: np.ndarray  # (2, seats) float32, that depot's position
    wave: np.ndarray  # a record per traveller

    @staticmethod
    def new(
        shape: tuple[int, int],
        box: np.ndarray,
        depots: np.ndarray,
        gait: tuple[float, float],
        travel_speed: tuple[float, float],
        wave_size: int,
    ) -> DepotMotion:
        n_worlds, n_clients = shape
        wave_size = min(wave_size, n_clients) if len(depots) > 1 else 0
        lengths = dict.fromkeys(["x", "y", "to_x", "to_y", "speed"], float)
        wave = records(n_worlds * wave_size, seat=int, under_way=bool, **lengths)
        return DepotMotion(
            box=shared(box, float),
            depots=shared(depots, np.float32),
            gait=(np.float32(gait[0]), np.float32(gait[1])),
            travel_speed=travel_speed,
            depot=np.zeros(shape, np.int32),
            home=aligned((n_worlds, 2, n_clients), np.float32),
            wave=wave.reshape(n_worlds, wave_size),
        )

    @kernel
    def start(self, clients: Clients, stream: np.ndarray) -> None:
        first = below(stream, len(self.depots))
        for seat in range(len(self.depot)):
            x, y = _settle(self, seat, (first + seat) % len(self.depots), stream)
            put(clients, seat, x, y, 0.0, 0.0)
        _launch_wave(self, clients, stream)

    @stage
    def move(self, clients: Clients, stream: np.ndarray) -> None:
        key, box, still = np.uint32(random_bits(stream)), corners(self.box), np.float32(0)
        for start in range(0, len(self.depot), RUN):
            for index in range(start, draw_directions(clients, key, start)):
                seat = np.uintp(index)
                home = self.home[0, seat], self.home[1, seat]
                wander(clients, seat, home, (still, still), self.gait, box)
        if not _travel(self, clients):
            _launch_wave(self, clients, stream)


@kernel
def _settle(motion: DepotMotion, seat: int, depot: int, stream: np.ndarray) -> tuple[float, float]:
    """Make a depot a client's home, and pick a spot there."""
    x, y = motion.depots[depot, 0], motion.depots[depot, 1]
    motion.depot[seat], motion.home[0, seat], motion.home[1, seat] = depot, x, y
    return spot_near(motion.box, np.float64(x), np.float64(y), np.float64(motion.gait[1]), stream)


@kernel
def _launch_wave(motion: DepotMotion, clients: Clients, stream: np.ndarray) -> None:
    n_clients, n_depots = len(motion.depot), len(motion.depots)
    for index in range(len(motion.wave)):
        # Floyd's algorithm draws distinct clients.
        last = n_clients - len(motion.wave) + index
        seat = below(stream, last + 1)
        for earlier in range(index):
            seat = last if motion.wave[earlier].seat == seat else seat
        depot = (motion.depot[seat] + 1 + below(stream, n_depots - 1)) % n_depots
        traveller = motion.wave[index]
        traveller.seat, traveller.under_way = seat, True
        traveller.x, traveller.y = clients.position[0, seat], clients.position[1, seat]
        traveller.to_x, traveller.to_y = _settle(motion, seat, depot, stream)
        traveller.speed = between(stream, motion.travel_speed[0], motion.travel_speed[1])


@kernel
def _travel(motion: DepotMotion, clients: Clients) -> bool:
    """Advance the wave, in place of its clients' wandering. Says whether any is still out."""
    any_out = False
    for index in range(len(motion.wave)):
        one = motion.wave[index]
        if one.under_way:
            dx, dy, arrived = stride(one.x, one.y, one.to_x, one.to_y, one.speed)
            one.x, one.y, one.under_way = one.x + dx, one.y + dy, not arrived
            put(clients, one.seat, one.x, one.y, dx, dy)
            any_out |= not arrived
    return any_out
