"""Clients that replay a recording, from a random frame on."""

from typing import NamedTuple

import numpy as np

from coreset_gym.core.batch import Record, records, shared
from coreset_gym.core.jit import kernel, part
from coreset_gym.core.streams import below
from coreset_gym.coresets.state import Clients


@part
class Replay(NamedTuple):
    first_sample: np.ndarray  # shared, (frames + 1,): a frame's samples lie together
    seat: np.ndarray  # shared, (samples,) int32
    position: np.ndarray  # shared, (samples, axes) float32
    starts: tuple[int, int]  # the first frame at which an episode may start, and how many may
    playhead: Record

    @staticmethod
    def new(
        n_worlds: int, frame: np.ndarray, seat: np.ndarray, position: np.ndarray, starts: range
    ) -> "Replay":
        return Replay(
            first_sample=shared(np.searchsorted(frame, np.arange(frame[-1] + 2)), np.int64),
            seat=shared(seat, np.int32),
            position=shared(position, np.float32),
            starts=(starts.start, len(starts)),
            playhead=records(n_worlds, frame=int),
        )

    @kernel
    def start(self, clients: Clients, stream: np.ndarray) -> None:
        self.playhead.frame = self.starts[0] + below(stream, self.starts[1]) - 1
        clients.present[:] = False
        self.move(clients, stream)

    @kernel
    def move(self, clients: Clients, stream: np.ndarray) -> None:
        frame = self.playhead.frame = min(self.playhead.frame + 1, len(self.first_sample) - 2)
        samples = range(self.first_sample[frame], self.first_sample[frame + 1])
        for sample in samples:
            seat = self.seat[sample]
            for axis in range(self.position.shape[1]):
                step = self.position[sample, axis] - clients.position[axis, seat]
                clients.velocity[axis, seat] = step if clients.present[seat] else 0
                clients.position[axis, seat] = self.position[sample, axis]
        clients.present[:] = False
        for sample in samples:
            clients.present[self.seat[sample]] = True
