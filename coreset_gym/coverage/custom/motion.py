"""Clients that move by a user's functions."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from coreset_gym.compiler.jit import kernel, nan_aware, part
from coreset_gym.core.batch import aligned, shared
from coreset_gym.core.custom.arguments import Constant, PerWorld, Rows, Transposed, readings_of
from coreset_gym.core.custom.calls import Call, Plug, ask, refuse
from coreset_gym.core.custom.randomness import Random
from coreset_gym.core.plugins import objects
from coreset_gym.core.streams import CLIENTS
from coreset_gym.coresets.state import Clients
from coreset_gym.coverage.custom.arguments import new_role, robot_places
from coreset_gym.coverage.frame import Frame
from coreset_gym.coverage.state import Team, World

_SLACK = 1e-6  # in the frame: a client so little beyond the arena is put on its edge
_RESERVED = {"clients", "rng", "robots", "action", "steps", "info"}


@dataclass(frozen=True)
class Motion:
    """A motion model of two functions, each of which changes `clients` or returns new places.

    Args:
        start: Places the clients at a reset.
        move: Moves them on each step.
        memory: Arrays that both may ask for by name and change. Each world has its own copies,
            which go back to these values at a reset.
        constants: Arrays and numbers that both may ask for by name, and that all worlds share.
    """

    start: Callable[..., Any]
    move: Callable[..., Any]
    memory: Mapping[str, ArrayLike] = field(default_factory=dict)
    constants: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not (callable(self.start) and callable(self.move)):
            raise ValueError("A Motion takes two functions, start and move.")
        for name in _RESERVED & {*self.memory, *self.constants}:
            raise ValueError(f"A Motion's functions can ask for {name!r} already: rename yours.")
        for name, value in self.memory.items():
            if np.ndim(value) == 0 or np.asarray(value).dtype.hasobject:
                raise ValueError(f"The memory {name!r} must be an array of numbers, such as [0.0].")


class Positions(NamedTuple):
    """The answer of a motion function, and also its argument `clients`."""

    columns: np.ndarray  # (axes, seats), in the user's units
    corners: np.ndarray  # shared, (2, axes): of the arena

    kinds, ndim, is_optional = "iuf", 2, True  # type: ignore[misc]

    def store(self, index: int, result: Any) -> bool:
        if result is None:
            return True
        columns, places = self.columns[index], result.copy()  # it may be a view of the columns
        n_axes, n_seats = columns.shape
        if len(places) != n_seats or (places.shape[1] != n_axes and places.shape[1] != 2):
            return False
        for axis in range(n_axes):
            for seat in range(n_seats):
                if axis < places.shape[1]:
                    columns[axis, seat] = places[seat, axis]
                else:
                    columns[axis, seat] = self.corners[0, axis] + 0 * columns[0, seat]
        return True

    def store_many(self, rows: Rows, results: np.ndarray) -> bool:
        (_, n_axes, n_seats), used = self.columns.shape, results.shape[2]
        if results.shape[1] != n_seats or used not in (2, n_axes):
            return False
        self.columns[rows, :used] = results.swapaxes(1, 2)
        if used < n_axes:
            is_absent = np.isnan(self.columns[rows, :1])
            self.columns[rows, used:] = np.where(is_absent, np.nan, self.corners[0, used:, None])
        return True

    def wanted(self) -> str:
        _, n_axes, n_seats = self.columns.shape
        return f"numbers of shape {(n_seats, n_axes)}, for n_clients={n_seats}"

    def fault(self, index: int, seat: int) -> str:
        place, (low, high) = self.columns[index, :, seat], self.corners.tolist()
        cause = f"outside the arena, which runs from {low} to {high}"
        if np.isnan(place).any():
            cause = "which is partly NaN. A client who is not there has NaN on every axis"
        return f"put client {seat} at {place.tolist()}, {cause}"


@part
class CustomMotion(NamedTuple):
    frame: Frame
    box: np.ndarray  # shared, (2, axes): the arena in the frame
    positions: Positions
    starting: Plug
    moving: Plug

    @kernel
    def start(self, clients: Clients, stream: np.ndarray) -> None:
        clients.present[:] = False
        _follow(self, self.starting, clients)

    @kernel
    def move(self, clients: Clients, stream: np.ndarray) -> None:
        _follow(self, self.moving, clients)


@kernel
def _follow(motion: CustomMotion, plug: Plug, clients: Clients) -> None:
    ask(plug)
    if not _take_places(motion, clients):
        _check_seats(motion, plug, clients)


@nan_aware
def _take_places(motion: CustomMotion, clients: Clients) -> bool:
    """Take the places, held to the arena. Says whether all lay in it, and all were present."""
    shrink, any_odd = 1 / motion.frame.scale, np.int32(0)
    for axis in range(len(clients.axes)):
        given, centre = motion.positions.columns[axis], motion.frame.centre[axis]
        position, velocity = clients.position[axis], clients.velocity[axis]
        low, high = np.float32(motion.box[0, axis]), np.float32(motion.box[1, axis])
        for seat in range(len(given)):
            value = np.float32((given[seat] - centre) * shrink)
            new = value if value > low else low  # also for NaN, which `max` would let through
            new = new if new < high else high
            position[seat], velocity[seat] = new, new - position[seat]
            any_odd = np.int32(any_odd | np.int32(new != value))
    all_present = True
    for seat in range(len(clients.present)):
        all_present &= clients.present[seat]
    return all_present and not any_odd


@nan_aware
def _check_seats(motion: CustomMotion, plug: Plug, clients: Clients) -> None:
    """Note who enters and leaves, and refuse any place that does more than graze the edge."""
    columns, frame, box = motion.positions.columns, motion.frame, motion.box
    shrink = 1 / frame.scale
    for seat in range(len(clients.present)):
        is_present = not np.isnan(columns[0, seat])
        for axis in range(len(clients.axes)):
            value = (columns[axis, seat] - frame.centre[axis]) * shrink
            low, high = box[0, axis], box[1, axis]
            if not (low - _SLACK <= value <= high + _SLACK if is_present else np.isnan(value)):
                refuse(plug, seat)
            if not (is_present and clients.present[seat]):
                clients.velocity[axis, seat] = 0
        clients.present[seat] = is_present


def connect_motion(problem: Any, world: World, models: list[Any]) -> CustomMotion:
    """The part for one `Motion`, or for an object per world that has `reset` and `step`."""
    (n_worlds, n_axes, n_seats), model = world.clients.position.shape, models[0]
    corners, frame = shared(problem.config.corners(), float), problem.frame
    positions = Positions(aligned((n_worlds, n_axes, n_seats), float), corners)
    if isinstance(model, Motion):
        motion, name = model, ""
        initial: dict[str, Any] = {key: np.array(each) for key, each in model.memory.items()}
        memory = {key: np.repeat(each[None], n_worlds, axis=0) for key, each in initial.items()}
    elif hasattr(model, "reset") and hasattr(model, "step"):
        motion, name = Motion(_reset_model, _step_model), type(model).__name__
        initial, memory = {}, {"model": objects(models)}
    else:
        raise ValueError(
            f"new_motion must return a Motion, or an object with reset and step, not {model!r:.60}."
        )
    role = new_role("motion model", [motion.start, motion.move], problem, n_worlds)
    role.memory = [(array, initial.get(key)) for key, array in memory.items()]
    role.memory.append((positions.columns, corners[0, :, None]))
    at_start = functools.partial(_offers, positions, memory, motion.constants, world.streams)
    on_step = functools.partial(_step_offers, at_start, frame, world.team, world.readings)
    return CustomMotion(
        frame=frame,
        box=shared(frame.inward(corners), float),
        positions=positions,
        starting=Call(role, motion.start, at_start, positions, name=name).plug(),
        moving=Call(role, motion.move, on_step, positions, name=name).plug(),
    )


def _offers(
    positions: Positions,
    memory: Mapping[str, np.ndarray],
    constants: Mapping[str, Any],
    streams: np.ndarray,
) -> dict[str, Any]:
    offers: dict[str, Any] = {name: PerWorld(array) for name, array in memory.items()}
    for name, value in constants.items():
        is_array = isinstance(value, np.ndarray | list)
        offers[name] = Constant(shared(value, np.asarray(value).dtype) if is_array else value)
    clients, rng = Transposed(positions.columns), Random(streams[:, CLIENTS])
    return offers | {"clients": clients, "rng": rng, "action": None}


def _step_offers(
    at_start: Callable[[], dict[str, Any]], frame: Frame, team: Team, readings: np.ndarray
) -> dict[str, Any]:
    offers = at_start() | {"robots": robot_places(frame, team)} | readings_of(readings, "steps")
    del offers["action"]
    return offers


def _reset_model(model: Any, rng: np.random.Generator) -> Any:
    return _required(model.reset(rng))


def _step_model(model: Any, rng: np.random.Generator) -> Any:
    return _required(model.step(rng))


def _required(places: Any) -> Any:
    """An object has no `clients` to change, so its None is no answer."""
    return "None" if places is None else places
