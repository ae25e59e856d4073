"""Clients that replay a recording, from a random frame on."""

from typing import NamedTuple

import numpy as np

from coreset_gym.compiler.jit import kernel, part
from coreset_gym.core.batch import Record, records, shared
from coreset_gym.core.streams import below
from coreset_gym.coresets.state import Clients


@part
class Replay(NamedTuple):
    first_sample: np.ndarray  # shared, (frames + 1,): a frame's samples lie together
    seat: np.ndarray  # shared, (samples,) int32
    position: np.ndarray  # shared, (samples, axes) float32
    n_starts: int  # an episode begins at one of this many first frames
    playhead: Record  # the episode's `first` frame, and its present `frame`

    @staticmethod
    def new(
        n_worlds: int, first_sample: np.ndarray, seat: np.ndarray, position: np.ndarray, steps: int
    ) -> Replay:
        return Replay(
            first_sample=shared(first_sample, np.int64),
            seat=shared(seat, np.int32),
            position=shared(position, np.float32),
            n_starts=len(first_sample) - 1 - steps,
            playhead=records(n_worlds, first=int, frame=int),
        )

    @kernel
    def start(self, clients: Clients, stream: np.ndarray) -> None:
        self.playhead.first = below(stream, self.n_starts)
        self.playhead.frame = self.playhead.first - 1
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
