"""People who walk, pause, and gather in two or three groups (Feldman et al., V-A)."""

from typing import NamedTuple

import numpy as np

from coreset_gym.compiler.jit import kernel, part
from coreset_gym.core.batch import Record, records, shared
from coreset_gym.core.streams import below
from coreset_gym.coresets.state import Clients
from coreset_gym.coverage.motion.ground import put, spot_in_box, spot_near, stride

_MEETING_STEPS = 30, 60  # how long the meeting places stay where they are
_PAUSE_STEPS = 5, 20


@part
class WalkerMotion(NamedTuple):
    box: np.ndarray  # shared
    speed: float
    radius: float  # of a group
    meeting: Record
    places: np.ndarray  # (3, 2), where groups meet
    walkers: np.ndarray  # a record per client

    @staticmethod
    def new(shape: tuple[int, int], box: np.ndarray, speed: float, radius: float) -> WalkerMotion:
        n_worlds, n_clients = shape
        walkers = records(n_worlds * n_clients, to_x=float, to_y=float, pause=int)
        return WalkerMotion(
            box=shared(box, float),
            speed=speed,
            radius=radius,
            meeting=records(n_worlds, n_places=int, steps_left=int),
            places=np.zeros((n_worlds, 3, 2)),
            walkers=walkers.reshape(shape),
        )

    @kernel
    def start(self, clients: Clients, stream: np.ndarray) -> None:
        _call_meeting(self, stream)
        for seat in range(len(self.walkers)):
            x, y = spot_in_box(self.box, 0.0, stream)
            put(clients, seat, x, y, 0.0, 0.0)
            _set_out(self, seat, stream)

    @kernel
    def move(self, clients: Clients, stream: np.ndarray) -> None:
        self.meeting.steps_left -= 1
        if self.meeting.steps_left == 0:
            _call_meeting(self, stream)
        for seat in range(len(self.walkers)):
            walker = self.walkers[seat]
            x, y = clients.position[0, seat], clients.position[1, seat]
            dx, dy, arrived = stride(x, y, walker.to_x, walker.to_y, self.speed)
            put(clients, seat, x + dx, y + dy, dx, dy)
            walker.pause -= arrived
            if walker.pause == 0:
                _set_out(self, seat, stream)


@kernel
def _call_meeting(motion: WalkerMotion, stream: np.ndarray) -> None:
    motion.meeting.n_places = 2 + below(stream, 2)
    motion.meeting.steps_left = _duration(_MEETING_STEPS, stream)
    for place in motion.places:
        place[0], place[1] = spot_in_box(motion.box, motion.radius, stream)


@kernel
def _set_out(motion: WalkerMotion, seat: int, stream: np.ndarray) -> None:
    """Head for a spot at the walker's meeting place, and decide how long to stay there."""
    walker, place = motion.walkers[seat], motion.places[seat % motion.meeting.n_places]
    walker.to_x, walker.to_y = spot_near(motion.box, place[0], place[1], motion.radius, stream)
    walker.pause = _duration(_PAUSE_STEPS, stream)


@kernel
def _duration(steps: tuple[int, int], stream: np.ndarray) -> int:
    return steps[0] + below(stream, steps[1] - steps[0] + 1)
