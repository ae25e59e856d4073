"""Groups of unequal size that roam between random waypoints, each a normal cloud of clients."""

import math
from typing import NamedTuple

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel, part, stage
from coreset_gym.core.batch import Record, records, shared
from coreset_gym.core.streams import random_bits, uniform
from coreset_gym.coresets.state import Clients
from coreset_gym.coverage.motion.ground import corners, draw_directions, put, spot_in_box, stride

_MILLING = 0.25  # a member's own step, as a share of its group's


@part
class FlockMotion(NamedTuple):
    box: np.ndarray  # shared
    margin: float  # that a group's centre keeps from the edge
    spread: float
    speed: float
    groups: np.ndarray  # a record per group. Its members sit together, up to the seat `stop`

    @staticmethod
    def new(
        n_worlds: int, box: np.ndarray, n_groups: int, spread: float, speed: float
    ) -> FlockMotion:
        lengths = dict.fromkeys(["x", "y", "to_x", "to_y", "cut"], float)
        groups = records(n_worlds * n_groups, stop=int, **lengths).reshape(n_worlds, n_groups)
        margin = min(3 * spread, float((box[1] - box[0])[:2].min()) / 4)
        return FlockMotion(shared(box, float), margin, spread, speed, groups)

    @kernel
    def start(self, clients: Clients, stream: np.ndarray) -> None:
        total, seat, box = 0.0, 0, self.box
        for group in self.groups:  # exponentials, over their sum, are uniform on the simplex
            total = group.cut = total - math.log(1 - uniform(stream))
        for group in self.groups:
            group.stop = round(group.cut / total * len(clients.present))
            group.x, group.y = spot_in_box(box, self.margin, stream)
            group.to_x, group.to_y = spot_in_box(box, self.margin, stream)
            while seat < group.stop:
                dx, dy = _normal_pair(stream)
                x = min(max(group.x + self.spread * dx, box[0, 0]), box[1, 0])
                y = min(max(group.y + self.spread * dy, box[0, 1]), box[1, 1])
                put(clients, seat, x, y, 0.0, 0.0)
                seat += 1

    @stage
    def move(self, clients: Clients, stream: np.ndarray) -> None:
        key, moved, drawn = np.uint32(random_bits(stream)), 0, 0
        for group in self.groups:
            dx, dy, arrived = stride(group.x, group.y, group.to_x, group.to_y, self.speed)
            while moved < group.stop:
                if moved == drawn:
                    drawn = draw_directions(clients, key, drawn)
                start, moved = moved, min(drawn, group.stop)
                _mill(self, clients, range(start, moved), group, np.float32(dx), np.float32(dy))
            group.x, group.y = group.x + dx, group.y + dy
            if arrived:
                group.to_x, group.to_y = spot_in_box(self.box, self.margin, stream)


@inlined
def _normal_pair(stream: np.ndarray) -> tuple[float, float]:
    """Marsaglia's polar method."""
    x = y = square = 0.0
    while not 0 < square < 1:
        x, y = 2 * uniform(stream) - 1, 2 * uniform(stream) - 1
        square = x * x + y * y
    factor = math.sqrt(-2 * math.log(square) / square)
    return factor * x, factor * y


@inlined
def _mill(
    self: FlockMotion, clients: Clients, seats: range, group: Record, dx: np.float32, dy: np.float32
) -> None:
    """A random step, and the pull to the centre under which the spread stays as it is."""
    step = min(_MILLING * self.speed, self.spread)
    pull = np.float32(1 - math.sqrt(1 - (step / self.spread) ** 2 / 2) if step else 0.0)
    home_x, home_y, (low, high) = np.float32(group.x), np.float32(group.y), corners(self.box)
    for index in seats:
        seat = np.uintp(index)
        x, y = clients.position[0, seat], clients.position[1, seat]
        own_x = np.float32(step) * clients.velocity[0, seat] + pull * (home_x - x)
        own_y = np.float32(step) * clients.velocity[1, seat] + pull * (home_y - y)
        new_x = min(max(x + dx + own_x, low[0]), high[0])
        new_y = min(max(y + dy + own_y, low[1]), high[1])
        put(clients, seat, new_x, new_y, new_x - x, new_y - y)
