"""Counting zero bits: one instruction in a kernel, and plain Python with the JIT off."""

from typing import Any

import numpy as np
from numba.cpython.unsafe import numbers
from numba.extending import overload


def leading_zeros(word: np.unsignedinteger) -> Any:
    return word.dtype.type(8 * word.itemsize - int(word).bit_length())


def trailing_zeros(word: np.unsignedinteger) -> Any:
    return word.dtype.type((int(word) & -int(word)).bit_length() - 1)


overload(leading_zeros, inline="always")(lambda word: lambda word: numbers.leading_zeros(word))
overload(trailing_zeros, inline="always")(lambda word: lambda word: numbers.trailing_zeros(word))
