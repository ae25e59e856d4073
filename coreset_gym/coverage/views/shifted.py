"""A robot's view where it sees all: the central one from its own place, with its own row first."""

import numpy as np

from coreset_gym.compiler.blocks import rows
from coreset_gym.compiler.jit import kernel
from coreset_gym.coverage.layout import Blocks, bounded
from coreset_gym.geometry.distances import Axes


@kernel
def shift_views(axes: Axes, blocks: Blocks, observations: np.ndarray, views: np.ndarray) -> None:
    n_robots = views.shape[1]
    for world in range(len(views)):
        central = observations[world]
        team = rows(central, blocks.robots)
        for robot in range(n_robots):
            view, place = views[world, robot], team[robot].position
            for i in range(len(view)):
                view[i] = central[i]
            robots = rows(view, blocks.robots)
            for rank in range(n_robots):
                robots[rank] = team[(robot + rank) % n_robots]
            for axis in range(len(axes)):
                rows(view, blocks.header)[0].viewpoint[axis] = place[axis]
                for mate in robots:
                    mate.position[axis] = bounded(mate.position[axis] - place[axis])
                for slot in rows(view, blocks.slots):
                    slot.position[axis] = bounded(slot.position[axis] - place[axis]) * slot.present
