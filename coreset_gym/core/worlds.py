"""A batch of worlds: all that the adapters know of a family."""

import functools
import itertools
import os
import secrets
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, ClassVar, Self

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box
from numpy.typing import DTypeLike

from coreset_gym.compiler.jit import bind
from coreset_gym.compiler.rows import is_per_world
from coreset_gym.core import snapshots
from coreset_gym.core.batch import leaves, records
from coreset_gym.core.custom.arguments import Constant, readings_of
from coreset_gym.core.custom.parts import CustomParts, reported_keys, roles_in, widened
from coreset_gym.core.custom.world_view import WorldViews
from coreset_gym.core.plugins import resolve
from coreset_gym.core.problem import Problem
from coreset_gym.core.snapshots import Snapshot
from coreset_gym.core.streams import EPISODE, SEED, seed_streams

KEEP, STEP, RESET = range(3)  # what `advance` can order a world to do
_NOT_BEGUN = "no episode has begun"


def new_readings(n_worlds: int, **info: DTypeLike) -> np.ndarray:
    """Per world, the results of its last step: four that every family has, then its own."""
    return records(n_worlds, reward=float, terminated=bool, truncated=bool, steps=np.int64, **info)


class Worlds(ABC):
    """Worlds of one scenario, advanced together by one kernel.

    `state` is a batch (see `core.batch`) with the fields `streams` and `readings`.
    `play(state, orders, actions, observations, start, stop)` carries out the orders of worlds
    `start` to `stop` and writes their observations.
    """

    play: ClassVar[Callable[..., None]]

    exposed: tuple[str, ...]  # methods of a row that an environment shows as attributes
    step_info: tuple[str, ...]  # readings in every `info`
    final_info: tuple[str, ...]  # readings in an episode's last `info`
    metrics: Mapping[str, str]  # an episode's metrics, `cost` first, and the reading of each

    def __new__(cls, origin: Problem | str | None = None, *_: Any) -> Self:
        """A pickle gives its release in place of a problem, and is refused before it is read."""
        if not isinstance(origin, Problem):
            snapshots.require_release(origin, "pickle")
        return super().__new__(cls)

    def __init__(self, problem: Problem, state: Any) -> None:
        self.problem, self.config, self.family = problem, problem.config, problem.family
        self.n_robots, self.n_slots = problem.n_robots, problem.n_slots
        self.layout, self.view_layout = problem.layout, problem.view_layout
        self.takes_turns = problem.takes_turns
        self.action_space = problem.action_space
        self.robot_action_space = problem.robot_action_space
        self.state = state
        keys = reported_keys(state, resolve(self.config.reward))
        self.readings = widened(state.readings, keys)
        means = tuple(f"mean_{key}" for key in keys)
        self.step_info, self.final_info = self.step_info + keys, self.final_info + means
        self.metrics = {**self.metrics, **{name: name for name in means}}
        self.n_worlds = len(self.readings)
        self.threads = 1
        self.lock = threading.RLock()  # kernels release the GIL, so adapters hold this around them
        self._unready: str | None = _NOT_BEGUN  # why the worlds need a reset
        self._connect_custom()
        self.state.streams[:, SEED, 0] = np.arange(self.n_worlds) + secrets.randbits(62)

    def _connect_custom(self) -> None:
        """Find the user's functions, whenever the state is new."""
        reward = resolve(self.config.reward)
        self._custom = None
        if reward is not None or roles_in(self.state):
            self._custom = CustomParts(self.state, self.readings)
            if reward is not None:
                action = self._robot_actions(self.idle_actions).copy()
                self._custom.add_reward(reward, self.config, action, self._reward_offers)

    def _reward_offers(self) -> dict[str, Any]:
        """What a user's reward can ask for: see `core.custom.arguments`."""
        keys = "reward", "terminated", "truncated", "steps", *self.step_info, *self.final_info
        scale = Constant(self.reward_scale(0))
        return readings_of(self.readings, *keys) | {
            "reward_scale": scale,
            "world": WorldViews(self),
        }

    def _robot_actions(self, actions: np.ndarray) -> np.ndarray:
        """A step's actions as a user's function sees them: (worlds, robots, ...)."""
        return actions.reshape(self.n_worlds, self.n_robots, -1)

    def seed(self, index: int, seed: int) -> None:
        """Make the next episode of one world the first episode of `seed`."""
        seed_streams(self.state.streams, index, seed)

    def orders(self, order: int) -> np.ndarray:
        """The same order for every world."""
        orders = np.empty(self.n_worlds, np.int8)
        orders.fill(order)  # several times quicker than `np.full`
        return orders

    def reset(self, rows: np.ndarray | None = None) -> np.ndarray:
        """Start an episode where the mask `rows` is set, or everywhere. Observes all worlds."""
        if rows is None or rows.all():
            self._unready = None
            return self.advance(self.orders(RESET), self.idle_actions)
        return self.advance(np.where(rows, RESET, KEEP).astype(np.int8), self.idle_actions)

    def observe(self) -> np.ndarray:
        with self.lock:
            return self.advance(self.orders(KEEP), self.idle_actions)

    def advance(self, orders: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """Carry out an int8 order per world, with `checked_actions`. Returns fresh observations."""
        if self._unready:
            self.require_reset()
        observations = np.empty((self.n_worlds, self.layout.size), np.float32)
        if self._custom is not None:
            stepping, starting = orders == STEP, orders == RESET
            self._custom.prepare(starting, functools.partial(self._robot_actions, actions))
            self._carry_out(orders, actions, observations)
            self._custom.finish(stepping, starting, self._in_threads)
        elif self.threads == 1:
            self._play(self.state, orders, actions, observations, 0, self.n_worlds)
        else:
            self._carry_out(orders, actions, observations)
        return observations

    def _carry_out(self, orders: np.ndarray, actions: np.ndarray, observations: np.ndarray) -> None:
        """Run the kernel. A family may call a user's batched functions around it."""
        self._in_threads(functools.partial(self._play, self.state, orders, actions, observations))

    def _in_threads(self, play: Callable[[int, int], None]) -> None:
        if self.threads == 1:
            return play(0, self.n_worlds)
        cuts = [self.n_worlds * i // self.threads for i in range(self.threads + 1)]
        own, *others = itertools.pairwise(cuts)
        pool = _thread_pool(self.threads - 1, os.getpid())
        jobs = [pool.submit(play, *rows) for rows in others]
        try:
            play(*own)
            for job in jobs:
                job.result()
        except BaseException:
            wait(jobs)  # or they would write into the worlds' next episodes
            raise

    def require_reset(self) -> None:
        if self._unready:
            raise ResetNeeded(f"Reset the environment first: {self._unready}.")

    def abandon(self, cause: BaseException) -> None:
        """A change was cut short, so nothing may use the worlds before a full reset or restore."""
        self._unready = f"a {type(cause).__name__} left it halfway through a step"

    def sum_up(self) -> None:
        """Bring the readings of `final_info` up to date, if a step does so only at the end."""
        if self._custom is not None:
            self._custom.publish()

    @functools.cached_property
    def idle_actions(self) -> np.ndarray:
        dtype = np.float64 if isinstance(self.action_space, Box) else np.int64
        return np.zeros((self.n_worlds, *(self.action_space.shape or ())), dtype)

    @functools.cached_property
    def _play(self) -> Callable[..., None]:
        observations = np.empty((1, 1), np.float32)
        return bind(
            type(self).play, self.state, self.orders(KEEP), self.idle_actions, observations, 0, 0
        )

    def action_masks(self) -> np.ndarray:
        """The legal actions, (worlds, actions) bool, as a fresh array."""
        raise TypeError(f"Actions in {self.family} are continuous, so there is no mask.")

    def chooser(self, index: int) -> int:
        """The robot whose turn it is, in a family that takes turns."""
        raise NotImplementedError

    @abstractmethod
    def robot_observations(self, observations: np.ndarray) -> np.ndarray:
        """Each robot's view, (worlds, robots, features), given the present central ones."""

    def robot_rewards(self) -> np.ndarray | None:
        """The last step's rewards, (worlds, robots), as a fresh array; None if robots share one.

        As with the shared reward, a world that was just reset has zeros.
        """
        return None

    def neighbours(self) -> np.ndarray:
        """Whom each robot can hear now, (worlds, robots, neighbours), padded with -1."""
        raise TypeError(f"Robots in {self.family} send no messages, so they have no neighbours.")

    def robot_action_masks(self) -> np.ndarray:
        """Each robot's legal actions, (worlds, robots, actions), in a family that takes turns."""
        raise NotImplementedError

    def advance_team(self, orders: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """As `advance`, with an action per robot: (worlds, robots, ...)."""
        return self.advance(orders, actions.reshape(self.idle_actions.shape))

    def times(self) -> np.ndarray:
        """Each world's simulated time, as a fresh array."""
        return self.readings["steps"].astype(float)

    def reward_scale(self, index: int) -> float:
        """The cost that a reward of -1 stands for."""
        return self.problem.reward_scale

    @abstractmethod
    def render(self, index: int) -> np.ndarray:
        """A picture of one world, (height, width, 3) uint8."""

    def snapshot(self) -> Snapshot:
        if self._unready != _NOT_BEGUN:
            self.require_reset()
        arrays = tuple(map(snapshots.copied, self._arrays()))
        return Snapshot(snapshots.release(), self._fingerprint, arrays)

    def require_fit(self, snapshot: Snapshot) -> None:
        if not isinstance(snapshot, Snapshot):
            raise ValueError(
                f"restore takes what this release's snapshot returned, not {snapshot!r:.60}."
            )
        snapshots.require_release(snapshot.release, "snapshot")
        if snapshot.fingerprint != self._fingerprint:
            raise ValueError("The snapshot is of another scenario, or of other settings.")
        if (count := len(snapshot.arrays[0])) not in (1, self.n_worlds):
            raise ValueError(f"The snapshot is of {count} worlds, and here are {self.n_worlds}.")

    def restore(self, snapshot: Snapshot) -> None:
        self.require_fit(snapshot)
        for array, saved in zip(self._arrays(), snapshot.arrays, strict=True):
            snapshots.copy_into(array, saved)
        self._unready = None if self.state.streams[:, EPISODE].all() else _NOT_BEGUN

    def bytes_per_world(self) -> int:
        return sum(array.nbytes for array in self._arrays()) // self.n_worlds

    def _arrays(self) -> list[np.ndarray]:
        arrays = [leaf for leaf in leaves(self.state) if is_per_world(leaf)]
        arrays += [] if self._custom is None else self._custom.arrays()
        return list({id(array): array for array in arrays}.values())

    @functools.cached_property
    def _fingerprint(self) -> str:
        return snapshots.fingerprint(
            self.state, () if self._custom is None else self._custom.arrays()
        )

    def __getnewargs__(self) -> tuple[str]:
        return (snapshots.release(),)

    def __getstate__(self) -> tuple[dict[str, Any], list[bool]]:
        rebuilt = "_play", "_custom", "lock"
        members = {key: value for key, value in vars(self).items() if key not in rebuilt}
        return members, [is_per_world(leaf) for leaf in leaves(self.state)]

    def __setstate__(self, saved: tuple[dict[str, Any], list[bool]]) -> None:
        members, per_world = saved
        vars(self).update(members, lock=threading.RLock())
        # Copying forgets which arrays were read-only, and that is what marks them as shared.
        for leaf, writable in zip(leaves(self.state), per_world, strict=True):
            if is_per_world(leaf) and not writable:
                leaf.flags.writeable = False
        self._connect_custom()


@functools.cache
def _thread_pool(size: int, process: int) -> ThreadPoolExecutor:
    """One pool per process, since threads do not survive a fork."""
    return ThreadPoolExecutor(size, thread_name_prefix="coreset-gym")
