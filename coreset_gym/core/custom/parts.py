"""All of the user's functions in one batch of worlds: their memory, their reward and their info."""

import functools
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from coreset_gym.compiler.jit import kernel, nan_aware
from coreset_gym.compiler.rows import row
from coreset_gym.core.batch import leaves
from coreset_gym.core.custom.answers import Number, ask_number
from coreset_gym.core.custom.calls import Call, Handle, Plug, Role
from coreset_gym.core.marks import info_keys
from coreset_gym.core.settings import Scenario

_WORD = 8  # bytes
_OURS = {"action_mask", "episode", "final_info", "final_obs", "final_state", "return"}


def roles_in(state: Any) -> list[Role]:
    handles = [leaf for leaf in leaves(state) if isinstance(leaf, Handle)]
    return list(dict.fromkeys(handle.call.role for handle in handles))


def reported_keys(state: Any, reward: Any) -> tuple[str, ...]:
    return *(key for role in roles_in(state) for key in role.keys), *info_keys(reward)


def widened(readings: np.ndarray, keys: tuple[str, ...]) -> np.ndarray:
    """Readings with a user's keys and their means at the end. Kernels keep to the narrow ones."""
    fields = dict(readings.dtype.fields or {})
    added = [name for key in keys for name in (key, f"mean_{key}")]
    for number, name in enumerate(added):
        if name in fields or name in _OURS:
            raise ValueError(f"info has a key {name!r} already, so @reports needs another name.")
        fields[name] = np.dtype(float), readings.itemsize + _WORD * number
    return np.zeros(len(readings), (np.record, fields)) if added else readings


class CustomParts:
    """What surrounds a step that calls a user's functions.

    Args:
        state: The batch, with the plugs of those that its kernel calls.
        readings: The batch's, or `widened` ones.
    """

    def __init__(self, state: Any, readings: np.ndarray) -> None:
        self._inner, self._readings = state.readings, readings
        self._roles = self._in_step = roles_in(state)
        self._reward: tuple[Plug, Number] | None = None

    def add_reward(
        self,
        function: Any,
        config: Scenario,
        action: np.ndarray,
        offers: Callable[[], Mapping[str, Any]],
    ) -> None:
        role = Role("reward", [function], config, action)
        answer = Number(np.zeros((role.n_worlds, 1)))
        self._reward = Call(role, function, offers, answer, ("world",)).plug(), answer
        self._roles = [*self._in_step, role]

    def arrays(self) -> list[np.ndarray]:
        """What a snapshot must hold beside the state."""
        memory = [array for role in self._roles for array, _ in role.memory]
        return memory + [self._readings] * (self._readings is not self._inner)

    def prepare(self, starting: np.ndarray, actions: Callable[[], np.ndarray]) -> None:
        """Before the kernel, in which the worlds of a mask start an episode."""
        any_start = np.count_nonzero(starting)
        for role in self._roles:
            if role.keys:
                _words(role.info).fill(0)
            if role.sees_action:
                role.action[:] = actions()
            if any_start:
                role.action[starting] = 0
                for array, initial in role.memory:
                    if initial is not None:
                        array[starting] = initial

    def finish(
        self,
        stepped: np.ndarray,
        started: np.ndarray,
        spread: Callable[[Callable[[int, int], None]], None],
    ) -> None:
        """After the kernel. `spread` shares a function of a run of worlds among the threads."""
        self._enter(self._in_step, stepped, started)
        if self._reward is not None:
            plug, answer = self._reward
            plug.call.answer_ahead(stepped)
            spread(functools.partial(_reward, plug, answer, stepped, self._inner["reward"]))
            self._enter(self._roles[-1:], stepped, started)

    def publish(self) -> None:
        """Bring widened readings up to date with the kernels' own."""
        if self._readings is not self._inner:
            inner = _words(self._inner).view(np.int64)
            _words(self._readings).view(np.int64)[:, : inner.shape[1]] = inner

    def _enter(self, roles: list[Role], stepped: np.ndarray, started: np.ndarray) -> None:
        self.publish()
        for role in roles:
            if role.keys:
                fields: Any = self._readings.dtype.fields
                column = fields[role.keys[0]][1] // _WORD
                values, table = _words(role.info), _words(self._readings)
                bad = _tally(values, stepped | started, self._inner["steps"].copy(), table, column)
                if bad >= 0:
                    key = role.keys[bad % len(role.keys)]
                    raise ValueError(
                        f"The {role.name} must report finite numbers, and set info.{key} to "
                        f"{values.flat[bad]}."
                    )


def _words(records: np.ndarray) -> np.ndarray:
    return records.view(float).reshape(len(records), -1)


@kernel
def _reward(
    plug: Plug, answer: Number, stepped: np.ndarray, rewards: np.ndarray, start: int, stop: int
) -> None:
    for index in range(start, stop):
        if stepped[index]:
            rewards[index] = ask_number(row(plug, index), row(answer, index))


@nan_aware
def _tally(
    values: np.ndarray, due: np.ndarray, steps: np.ndarray, table: np.ndarray, first: int
) -> int:
    """Enter each key's value and its mean so far. Returns where a value is not finite, or -1."""
    for world in range(len(values)):
        for key in range(values.shape[1] if due[world] else 0):
            value, column = values[world, key], first + 2 * key
            if not abs(value) < math.inf:
                return world * values.shape[1] + key
            mean = table[world, column + 1]
            table[world, column] = value
            table[world, column + 1] = mean + (value - mean) / steps[world] if steps[world] else 0.0
    return -1
