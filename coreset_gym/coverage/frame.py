"""The coordinates that kernels and observations use."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from coreset_gym.core.batch import shared


class Frame(NamedTuple):
    """Centred on the arena, with one scale for all axes, and every client within [-1, 1]."""

    centre: np.ndarray  # in the user's coordinates
    scale: float  # the user's length of one unit

    def inward(self, points: ArrayLike) -> np.ndarray:
        """Rows of points in this frame. They may leave out the last axes."""
        rows = np.asarray(points, float)
        return (rows - self.centre[: rows.shape[-1]]) / self.scale

    def outward(self, points: np.ndarray) -> np.ndarray:
        return self.centre + self.scale * points.astype(float)


def frame_around(arena: np.ndarray, extent: np.ndarray | None = None) -> Frame:
    """The frame of an arena, wide enough for clients within `extent`. Both are two corners."""
    centre = arena.mean(axis=0)
    corners = [arena] if extent is None else [arena, extent]
    return Frame(
        shared(centre, float),
        float(max(abs(each - centre[: each.shape[1]]).max() for each in corners)),
    )
