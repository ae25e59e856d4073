"""The routes that a baseline has planned, kept so that it can go on after a `restore`."""

from collections import deque
from typing import NamedTuple

import numpy as np

from coreset_baselines.allocation.routing.backlog import Solution
from coreset_gym.allocation.state import NOBODY, State
from coreset_gym.core.streams import EPISODE, SEED

_ROOM, _OVERHEAD = 1_500_000, 100  # in stops, for all drafts and for one: about 25 MB


class Draft(NamedTuple):
    """One world's routes, as planned at one moment."""

    episode: tuple[int, int]
    steps: int
    n_news: int
    goals: np.ndarray  # (robots,) where each robot was going to be free
    places: np.ndarray  # (stops,) in the world
    solution: Solution  # with the world's numbers for robots
    n_patched: int  # tasks that were added since the routes were last planned as a whole
    messages: int  # in the episode so far


def episode_of(world: State) -> tuple[int, int]:
    return int(world.streams[SEED, 0]), int(world.streams[EPISODE, 0])


class Drafts:
    """The latest drafts of a batch of worlds, as many as fit into a fixed room."""

    def __init__(self) -> None:
        self._drafts: deque[Draft] = deque()
        self._size = 0

    def add(self, draft: Draft) -> None:
        self._drafts.append(draft)
        self._size += _OVERHEAD + len(draft.places)
        while self._size > _ROOM:
            self._size -= _OVERHEAD + len(self._drafts.popleft().places)

    def recall(self, world: State) -> Draft | None:
        """The last draft before this moment of its episode, if the robots have kept to it."""
        episode, steps = episode_of(world), world.readings.steps
        earlier = [each for each in self._drafts if each.episode == episode and each.steps <= steps]
        draft = max(reversed(earlier), key=lambda each: each.steps, default=None)
        return draft if draft is not None and _was_followed(draft, world) else None


def _was_followed(draft: Draft, world: State) -> bool:
    """Whether each robot with stops left has made all the earlier ones, and comes from the last."""
    tasks, pool = world.tasks[: world.clock.n_released], world.pool[: world.clock.n_open]
    pending = np.r_[pool, tasks["exit"][pool], tasks["exit"][tasks["carrier"] != NOBODY]]
    order = np.lexsort((draft.solution.rank, draft.solution.robot))
    order = order[draft.solution.robot[order] != NOBODY]
    places, robots = draft.places[order], draft.solution.robot[order]
    left, leads = np.isin(places, pending), np.diff(robots, prepend=NOBODY) != 0
    behind_left = np.roll(left, 1) & ~leads
    goals, origins = world.robots["goal"][robots], np.roll(places, 1)
    on_course = goals == np.where(leads, draft.goals[robots], origins)
    on_course |= draft.solution.reload[order] & (goals == len(world.tasks) + robots)
    return bool(np.where(behind_left, left, on_course | ~left).all())
