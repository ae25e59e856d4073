"""Groups that roam between random waypoints while their members mill about."""

from typing import NamedTuple

import numpy as np

from coreset_gym.compiler.jit import kernel, part, stage
from coreset_gym.core.batch import records, shared
from coreset_gym.core.streams import random_bits
from coreset_gym.coresets.state import Clients
from coreset_gym.coverage.motion.ground import (
    corners,
    draw_directions,
    put,
    spot_in_box,
    spot_near,
    stride,
    wander,
)

_MILLING = 0.25  # a member's own step, as a share of its group's


@part
class GroupMotion(NamedTuple):
    box: np.ndarray  # shared
    first_seat: np.ndarray  # shared, (groups + 1,): a group's members sit together
    radius: np.ndarray  # shared, (groups,): 0 for a loner
    speed: float
    groups: np.ndarray  # a record per group

    @staticmethod
    def new(
        n_worlds: int, box: np.ndarray, sizes: np.ndarray, radius: np.ndarray, speed: float
    ) -> GroupMotion:
        groups = records(n_worlds * len(sizes), x=float, y=float, to_x=float, to_y=float)
        return GroupMotion(
            box=shared(box, float),
            first_seat=shared(np.cumsum([0, *sizes]), np.int64),
            radius=shared(radius, float),
            speed=speed,
            groups=groups.reshape(n_worlds, len(sizes)),
        )

    @kernel
    def start(self, clients: Clients, stream: np.ndarray) -> None:
        for index in range(len(self.groups)):
            group, radius = self.groups[index], self.radius[index]
            group.x, group.y = spot_in_box(self.box, radius, stream)
            group.to_x, group.to_y = spot_in_box(self.box, radius, stream)
            for seat in range(self.first_seat[index], self.first_seat[index + 1]):
                x, y = spot_near(self.box, group.x, group.y, radius, stream)
                put(clients, seat, x, y, 0.0, 0.0)

    @stage
    def move(self, clients: Clients, stream: np.ndarray) -> None:
        key, box = np.uint32(random_bits(stream)), corners(self.box)
        moved = drawn = 0
        for index in range(len(self.groups)):
            group, radius = self.groups[index], self.radius[index]
            dx, dy, arrived = stride(group.x, group.y, group.to_x, group.to_y, self.speed)
            home = np.float32(group.x), np.float32(group.y)
            drift = np.float32(dx), np.float32(dy)
            gait = np.float32(_MILLING * self.speed), np.float32(radius)
            while moved < self.first_seat[index + 1]:
                if moved == drawn:
                    drawn = draw_directions(clients, key, drawn)
                start, moved = moved, min(drawn, self.first_seat[index + 1])
                for seat in range(start, moved):
                    wander(clients, np.uintp(seat), home, drift, gait, box)
            group.x, group.y = group.x + dx, group.y + dy
            if arrived:
                group.to_x, group.to_y = spot_in_box(self.box, radius, stream)
