"""The argument `rng`. Each world draws from its own stream, whatever batch it is in."""

from typing import Any, NamedTuple

import numpy as np

from coreset_gym.compiler.generators import generator_over
from coreset_gym.compiler.jit import allocating_kernel
from coreset_gym.core.custom.arguments import Rows
from coreset_gym.core.streams import random_bits

type Size = int | tuple[int, ...] | None


class Random(NamedTuple):
    streams: np.ndarray  # (worlds, 1)

    def one(self, index: int) -> np.random.Generator:
        return generator_over(self.streams[index], random_bits)

    def many(self, rows: Rows) -> BatchGenerator:
        return BatchGenerator(self.streams, np.arange(len(self.streams))[rows])


class BatchGenerator:
    """Four methods of NumPy's `Generator`, whose results have the worlds as their first axis.

    Without a size, there is one number per world, or one for each element of the parameters.
    """

    def __init__(self, streams: np.ndarray, worlds: np.ndarray) -> None:
        self._streams, self._worlds = streams, worlds

    def random(self, size: Size = None) -> np.ndarray:
        return self._draw(False, size)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Size = None) -> np.ndarray:
        return low + np.subtract(high, low) * self._draw(False, size, low, high)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Size = None) -> np.ndarray:
        return loc + scale * self._draw(True, size, loc, scale)

    def integers(self, low: Any, high: Any = None, size: Size = None) -> np.ndarray:
        low, high = (0, low) if high is None else (low, high)
        return low + self.uniform(0, np.subtract(high, low), size).astype(int)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"A batched function's rng has random, uniform, normal and integers, and no {name!r}."
        )

    def _draw(self, is_normal: bool, size: Size, *parameters: Any) -> np.ndarray:
        count = len(self._worlds)
        if size is None:
            size = np.broadcast_shapes(*map(np.shape, parameters)) or count
        numbers = np.empty(size)
        if numbers.shape[:1] != (count,):
            raise ValueError(
                f"A batched function draws for each of its {count} worlds, so a size must begin "
                f"with {count}, and {size} does not."
            )
        _fill(self._streams, self._worlds, is_normal, numbers.reshape(count, -1))
        return numbers


@allocating_kernel
def _fill(streams: np.ndarray, worlds: np.ndarray, is_normal: bool, numbers: np.ndarray) -> None:
    for i in range(len(worlds)):
        rng, own = generator_over(streams[worlds[i]], random_bits), numbers[i]
        for j in range(len(own)):
            own[j] = rng.standard_normal() if is_normal else rng.random()
