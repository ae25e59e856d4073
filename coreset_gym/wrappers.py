"""Coresets for other people's Gymnasium environments."""

from collections.abc import Sequence
from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from gymnasium import spaces

from coreset_gym.core.checks import require_count
from coreset_gym.core.settings import suggest
from coreset_gym.coresets.library import KinematicCoreset, MovingCoreset, NetCoreset

_CORESETS: dict[str, type[MovingCoreset]] = {"net": NetCoreset, "kinematic": KinematicCoreset}


class CoresetObservation(gymnasium.ObservationWrapper, gymnasium.utils.RecordConstructorArgs):
    """Replaces a set of points by `size` slots, and adds `coreset_error` to `info`.

    The set is the observation, or its entry `key`: a Box of shape (points, features), or a Sequence
    of Boxes whose length may change. Distances are taken over `columns`, by default all of them.
    A slot holds a point's features, its share of all points, and 1; an empty slot is zeros.
    """

    def __init__(
        self,
        env: gymnasium.Env,
        size: int,
        *,
        key: str | None = None,
        columns: Sequence[int] | None = None,
        compressor: str = "net",
    ) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(
            self, size=size, key=key, columns=columns, compressor=compressor
        )
        super().__init__(env)
        require_count("size", size)
        if compressor not in _CORESETS:
            raise ValueError(
                f"No coreset is named {compressor!r}. {suggest(compressor, _CORESETS)}"
            )
        whole: Any = env.observation_space
        if key is not None and not (isinstance(whole, spaces.Dict) and key in whole.spaces):
            raise ValueError(f"The observation has no entry {key!r}: its space is {whole}.")
        self._slots = _slot_space(whole if key is None else whole[key], size)
        self.observation_space = (
            self._slots if key is None else spaces.Dict({**whole.spaces, key: self._slots})
        )
        self._width = self._slots.shape[1] - 2
        self._columns = list(range(self._width) if columns is None else columns)
        if not self._columns or not set(self._columns) <= set(range(self._width)):
            raise ValueError(f"columns must be some of 0 to {self._width - 1}, not {columns}.")
        self._key, self._compressor = key, compressor
        self._seeds = np.random.default_rng()
        self.coreset: MovingCoreset | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            self._seeds = np.random.default_rng(seed)
        self.coreset = None
        observation, info = super().reset(seed=seed, options=options)
        return observation, {**info, "coreset_error": self._error}

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = super().step(action)
        return observation, reward, terminated, truncated, {**info, "coreset_error": self._error}

    def observation(self, observation: Any) -> Any:
        points = observation if self._key is None else observation[self._key]
        rows = np.reshape(points, (-1, self._width))
        coreset = self._follow(rows[:, self._columns])
        used = np.flatnonzero(coreset.slots >= 0)
        slots = np.zeros(self._slots.shape, self._slots.dtype)
        slots[used, :-2] = rows[coreset.indices]
        slots[used[:, None], self._columns] = coreset.points
        slots[used, -2] = coreset.weights / max(len(rows), 1)
        slots[used, -1] = 1
        self._error = coreset.error
        return slots if self._key is None else {**observation, self._key: slots}

    def _follow(self, positions: np.ndarray) -> MovingCoreset:
        """Row i is taken to be the same point from step to step. Any order is still correct."""
        if self.coreset is None:
            size, seed = self._slots.shape[0], int(self._seeds.integers(2**63))
            self.coreset = _CORESETS[self._compressor](positions, size, seed=seed)
            return self.coreset
        for index in range(len(positions), len(self.coreset)):
            self.coreset.remove(index)
        for position in positions[len(self.coreset) :]:
            self.coreset.insert(position)
        self.coreset.update(positions)
        return self.coreset


def _slot_space(points: spaces.Space, size: int) -> spaces.Box:
    is_sequence = isinstance(points, spaces.Sequence)
    box = points.feature_space if isinstance(points, spaces.Sequence) else points
    if not isinstance(box, spaces.Box) or len(box.shape) != (1 if is_sequence else 2):
        raise ValueError(
            f"A set of points is a Box of shape (points, features) or a Sequence of flat Boxes, "
            f"not {points}. Name an entry of a Dict with key=, or apply ReshapeObservation first."
        )
    dtype: Any = np.result_type(box.low, np.float32)
    low = np.append(np.atleast_2d(box.low).min(axis=0, initial=0), [0, 0]).astype(dtype)
    high = np.append(np.atleast_2d(box.high).max(axis=0, initial=0), [1, 1]).astype(dtype)
    return spaces.Box(np.tile(low, (size, 1)), np.tile(high, (size, 1)), dtype=dtype)
