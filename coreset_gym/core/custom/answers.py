"""Where the result of a user's function goes.

Each kind is a NamedTuple of arrays. It says which dtype `kinds` and how many axes (`ndim`) a result
has for one world, and whether it `is_optional`. It has these methods:

    store(index, result)        for one world, compiled; says whether the shape was right
    store_many(rows, results)   the same for some worlds, in NumPy
    wanted()                    what a function must return, in words
    fault(index, detail)        what was wrong with the values, when a kernel refuses them
"""

import math
from typing import Any, NamedTuple

import numpy as np

from coreset_gym.compiler.jit import nan_aware
from coreset_gym.core.custom.arguments import Rows
from coreset_gym.core.custom.calls import Plug, ask, refuse


class Number(NamedTuple):
    values: np.ndarray  # (worlds, 1)

    kinds, ndim, is_optional = "biuf", 0, False  # type: ignore[misc]

    def store(self, index: int, result: Any) -> bool:
        self.values[index, 0] = result
        return True

    def store_many(self, rows: Rows, results: np.ndarray) -> bool:
        self.values[rows, 0] = results
        return True

    def wanted(self) -> str:
        return "a finite number"

    def fault(self, index: int, detail: int) -> str:
        return f"must return a finite number, not {self.values[index, 0]}"


@nan_aware
def ask_number(plug: Plug, answer: Number) -> float:
    ask(plug)
    if not abs(answer.values[0]) < math.inf:
        refuse(plug, 0)
    return answer.values[0]
