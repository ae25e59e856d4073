"""What all limits share, and how several become one part."""

from typing import Any, NamedTuple

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel, part
from coreset_gym.geometry.constraints import Constraints
from coreset_gym.geometry.reach import Limits


@kernel
def _nothing_of_one(self: Any, first: Any) -> None:
    pass


@kernel
def _nothing_of_two(self: Any, first: Any, second: Any) -> None:
    pass


@kernel
def _nothing_of_three(self: Any, first: Any, second: Any, third: Any) -> None:
    pass


@kernel
def _nothing_of_four(self: Any, first: Any, second: Any, third: Any, fourth: Any) -> None:
    pass


_DEFAULTS = {
    "constrain": _nothing_of_one,
    "start": _nothing_of_three,
    "follow": _nothing_of_two,
    "shows": staticmethod(lambda config: ((), ())),
    "observe": _nothing_of_four,
    "read": _nothing_of_one,
    "is_convex": False,
}


def limit[Class: type](cls: Class) -> Class:
    """Make a NamedTuple a limit, which does nothing where it defines nothing."""
    return part(cls, _DEFAULTS)


def convex[Class: type](cls: Class) -> Class:
    """Say that the robots can start anywhere that a straight move from a feasible place leads."""
    cls.is_convex = True  # type: ignore[attr-defined]
    return cls


@part
class Both(NamedTuple):
    first: Any
    second: Any

    @kernel
    def constrain(self, constraints: Constraints) -> None:
        self.first.constrain(constraints)
        self.second.constrain(constraints)

    @kernel
    def start(self, limits: Limits, home: np.ndarray, stream: np.ndarray) -> None:
        self.first.start(limits, home, stream)
        self.second.start(limits, home, stream)

    @kernel
    def follow(self, limits: Limits, nodes: np.ndarray) -> None:
        self.first.follow(limits, nodes)
        self.second.follow(limits, nodes)

    @kernel
    def observe(
        self, limits: Limits, nodes: np.ndarray, robots: np.ndarray, observation: np.ndarray
    ) -> None:
        self.first.observe(limits, nodes, robots, observation)
        self.second.observe(limits, nodes, robots, observation)

    @kernel
    def read(self, observation: np.ndarray) -> None:
        self.first.read(observation)
        self.second.read(observation)


def find_part(parts: Any, kind: type) -> Any:
    """The limit of one kind among some that are joined, or None."""
    if isinstance(parts, Both):
        return find_part(parts.first, kind) or find_part(parts.second, kind)
    return parts if isinstance(parts, kind) else None


# Numba leaves out a branch on None only where that is an argument. Hence these four.


@inlined
def start_limits(parts: Any, limits: Limits, home: np.ndarray, stream: np.ndarray) -> None:
    if parts is not None:
        parts.start(limits, home, stream)


@inlined
def follow_limits(parts: Any, limits: Limits, nodes: np.ndarray) -> None:
    if parts is not None:
        parts.follow(limits, nodes)


@inlined
def observe_limits(
    parts: Any, limits: Limits, nodes: np.ndarray, robots: np.ndarray, observation: np.ndarray
) -> None:
    if parts is not None:
        parts.observe(limits, nodes, robots, observation)


@inlined
def read_limits(parts: Any, observation: np.ndarray) -> None:
    if parts is not None:
        parts.read(observation)
