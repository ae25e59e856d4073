"""Listing the few flags that are set among many, without a branch for each."""

import numpy as np

from coreset_gym.compiler.instructions import WORD, lowest_bit, pack_bits
from coreset_gym.compiler.jit import inlined

SPARE = 4  # entries past the end of a list that `list_flags` may overwrite


@inlined
def list_flags(flags: np.ndarray, size: int, first: int, found: np.ndarray, count: int) -> int:
    """Append `first + i` to `found[:count]` for each i below `size` whose flag is set.

    `flags` is a byte each, with room for whole words. Returns the new count.
    """
    for start in range(0, size, WORD):
        word = pack_bits(flags, start) & ~np.uint64(0) >> np.uint64(max(start + WORD - size, 0))
        while True:
            for _ in range(SPARE):
                found[np.uintp(count)] = first + start + lowest_bit(word)
                count += word != np.uint64(0)
                word &= word + ~np.uint64(0)
            if not word:
                break
    return count
