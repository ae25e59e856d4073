"""The places in a coverage world, as arguments of a user's function."""

from typing import Any, NamedTuple

import numpy as np

from coreset_gym.compiler.jit import allocating_kernel
from coreset_gym.core.custom.arguments import Rows
from coreset_gym.core.custom.calls import Role
from coreset_gym.coresets.state import Clients, Coreset
from coreset_gym.coverage.frame import Frame
from coreset_gym.coverage.state import Team
from coreset_gym.geometry.distances import Axes


class Places(NamedTuple):
    """Rows in the user's units. One world leaves out those who are absent, and a batch has NaN."""

    axes: Axes
    frame: Frame
    position: np.ndarray  # (worlds, axes, places)
    tag: np.ndarray  # (worlds, places)
    absent: int  # the tag of a place that is not in use

    @allocating_kernel
    def one(self, index: int) -> np.ndarray:
        position, tag, count = self.position[index], self.tag[index], 0
        places = np.empty((len(tag), len(self.axes)))
        for i in range(len(tag)):
            for axis in range(len(self.axes)):
                value = self.frame.centre[axis] + self.frame.scale * position[axis, i]
                places[np.uintp(count), axis] = value
            count += tag[i] != self.absent
        return places[:count]

    def many(self, rows: Rows) -> np.ndarray:
        places = np.multiply(self.position[rows], self.frame.scale, dtype=float, order="C")
        places += self.frame.centre[:, None]
        places = places.swapaxes(1, 2)
        if (is_absent := self.tag[rows] == self.absent).any():
            places[is_absent] = np.nan
        return places


def client_places(frame: Frame, clients: Clients) -> Places:
    return Places(clients.axes, frame, clients.position, clients.present, 0)


def slot_places(frame: Frame, coreset: Coreset) -> Places:
    return Places(tuple(range(len(frame.centre))), frame, coreset.position, coreset.client, -1)


def robot_places(frame: Frame, team: Team) -> Places:
    n_worlds, n_robots, n_axes = team.velocity.shape
    position = team.nodes[:, :n_robots].swapaxes(1, 2)
    return Places(tuple(range(n_axes)), frame, position, np.ones((n_worlds, n_robots), bool), 0)


def new_role(name: str, functions: list[Any], problem: Any, n_worlds: int) -> Role:
    action = np.zeros((n_worlds, problem.n_robots, len(problem.axes)))
    return Role(name, functions, problem.config, action)
