"""Random streams, keyed by seed, episode number and purpose.

What one purpose draws never shifts another's numbers, so a seed gives the same clients and tasks
under any policy or compressor. A stream is a one-element uint64 array, advanced by SplitMix64.
"""

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel

SEED, EPISODE, CLIENTS, TASKS, STARTS, FAILURES, COMPRESSOR, POLICY = range(8)
OBSTACLES, MESSAGES = TASKS, FAILURES  # no family has both of a pair
_NOISE_STEP = np.uint32(0x9E3779B9)


def new_streams(n_worlds: int) -> np.ndarray:
    """Per world: its seed, its count of episodes, and a stream per purpose."""
    return np.zeros((n_worlds, POLICY + 1, 1), np.uint64)


def seed_streams(streams: np.ndarray, index: int, seed: int) -> None:
    """Make the next episode of one world the first episode of `seed`."""
    streams[index, SEED] = checked_seed(seed)
    streams[index, EPISODE] = 0


def checked_seed(seed: int | np.integer) -> int:
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**64:
        raise ValueError(f"A seed must be an integer from 0 to 2**64 - 1, not {seed!r}.")
    return int(seed)


@inlined
def scramble(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def begin_episode(streams: np.ndarray) -> None:
    """Key every stream of one world for its next episode."""
    streams[EPISODE, 0] += np.uint64(1)
    key = scramble(scramble(streams[SEED, 0]) + streams[EPISODE, 0])
    for purpose in range(CLIENTS, len(streams)):
        streams[purpose, 0] = scramble(key + np.uint64(purpose))


@kernel
def random_bits(stream: np.ndarray) -> np.uint64:
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    return scramble(stream[0])


@kernel
def uniform(stream: np.ndarray) -> float:
    """A number in [0, 1)."""
    return np.int64(random_bits(stream) >> np.uint64(11)) * 2.0**-53


@kernel
def between(stream: np.ndarray, low: float, high: float) -> float:
    return low + (high - low) * uniform(stream)


@kernel
def below(stream: np.ndarray, count: int) -> int:
    """An integer in [0, count)."""
    return int(uniform(stream) * count)


@inlined
def noise(key: np.uint32, index: int) -> np.uint32:
    """32 random bits for each index under one key."""
    return _mix(np.uint32(np.uint32(index) * _NOISE_STEP + key))


@inlined
def fill_with_noise(key: np.uint32, first: int, out: np.ndarray) -> None:
    """The `noise` of the indices from `first` on, as the bits of float32 numbers. It vectorises."""
    key = np.uint32(np.uint32(first) * _NOISE_STEP + key)
    for index in range(len(out)):
        out[index] = np.uint32(_mix(key)).view(np.float32)
        key = np.uint32(key + _NOISE_STEP)


@inlined
def _mix(bits: np.uint32) -> np.uint32:
    bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(16))) * np.uint32(0x7FEB352D))
    return np.uint32(np.uint32(bits ^ (bits >> np.uint32(15))) * np.uint32(0x846CA68B))
