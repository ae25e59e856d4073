"""Baselines that plan every robot's route, follow the routes, and plan again on news."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from coreset_baselines.allocation.drafts import Draft, Drafts, episode_of
from coreset_baselines.allocation.following import ORDER, choose_actions
from coreset_baselines.allocation.posing import Posed, pose
from coreset_baselines.allocation.routing.backlog import Backlog, Solution, new_solution
from coreset_baselines.allocation.routing.bidding import sell
from coreset_baselines.allocation.routing.routes import overloaded
from coreset_baselines.baseline import STATE, Baseline
from coreset_gym.allocation.state import NOBODY, State
from coreset_gym.compiler.jit import bind, kernel
from coreset_gym.compiler.rows import row
from coreset_gym.core.batch import records
from coreset_gym.core.streams import EPISODE, POLICY, SEED, scramble

# Planning many tasks afresh for each new one would take time with the cube of their number. So
# above this size new tasks are only inserted, until they make up this share.
_LARGE, _PATCHED_SHARE = 100, 1 / 8


class Planned(Baseline):
    """News is a release, a failure or a repair. A leg that a robot has begun is never changed."""

    needs: ClassVar[dict[str, Any]] = {"compressor": "none", "n_slots": "all", "commit": "task"}
    prefers: ClassVar[dict[str, Any]] = {"wake": "news", "show_slots": "few"}
    sees = STATE
    talks: ClassVar[bool] = False  # whether it counts messages
    parks = False  # whether it sends idle robots to the parking spots
    patches: ClassVar[bool] = True  # whether a few new tasks among many are only inserted

    def __init__(self, problem: Any, n_worlds: int, options: Any, seed: int) -> None:
        super().__init__(problem, n_worlds, options, seed)
        self._orders = np.zeros((n_worlds, 2 * problem.n_tasks + problem.n_robots), ORDER)
        self._orders["robot"] = NOBODY
        self._marks = records(n_worlds, seed="u8", episode="u8", steps="i8", n_news="i8")
        self._current: list[Draft | None] = [None] * n_worlds
        self._messages = np.zeros(n_worlds, np.int64)
        self._drafts = Drafts()
        self._choose: Any = None  # bound once, since checking the state's type takes long
        self.parks &= "distance" not in problem.weights  # or the way there would have a price

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_choose": None}

    @abstractmethod
    def solve(self, backlog: Backlog, solution: Solution, n_new: int, stream: np.ndarray) -> int:
        """Rewrite what is left of the last solution, and return the number of messages that took.

        `n_new` tasks have come since the last call. Tasks that stay with nobody are offered again
        once some robot runs out of work.
        """

    def patch(self, backlog: Backlog, solution: Solution) -> int:
        """Insert the new tasks, and change nothing else. Each robot hears of each, and bids."""
        return len(backlog.robots) * (1 + 2 * sell(backlog, solution))

    def watch(self, state: State) -> None:
        self.state = state

    def act(self, observations: np.ndarray) -> np.ndarray:
        return _as_actions(self.choices(self.choosers()))

    def act_together(self, views: np.ndarray) -> np.ndarray:
        everyone = np.tile(np.arange(self.problem.n_robots), (self.n_worlds, 1))
        return _as_actions(self.choices(everyone))

    def counters(self) -> dict[str, np.ndarray]:
        return {"messages": self._messages.copy()} if self.talks else {}

    def choosers(self) -> np.ndarray:
        return np.maximum(self.state.clock["chooser"], 0)[:, None]

    def choices(self, robots: np.ndarray) -> np.ndarray:
        """For some robots of each world: a task's number, or `~action` for any other action."""
        self.catch_up()
        choices, lost = np.empty_like(robots), np.empty(self.n_worlds, bool)
        arguments = (self.state, self._orders, self.problem.actions, self.parks, robots)
        self._choose = self._choose or bind(choose_actions, *arguments, choices, lost)
        if self._choose(*arguments, choices, lost):
            for index in np.flatnonzero(lost).tolist():
                self.replan(index, whole=True)
            self._choose(*arguments, choices, lost)
        return choices

    def catch_up(self) -> None:
        """Plan again after news."""
        for index in self.rewind():
            draft = self._current[index]
            if draft is None or draft.n_news != self.state.clock["n_news"][index]:
                self.replan(index)

    def rewind(self) -> list[int]:
        """After a jump in time, take up the draft of that moment. Lists the worlds with news."""
        state, jumped, changed = self.state, *np.empty((2, self.n_worlds), bool)
        if not _notice(state.streams, state.readings, state.clock, self._marks, jumped, changed):
            return []
        for index in np.flatnonzero(jumped).tolist():
            world = row(state, index)
            self._adopt(index, self._drafts.recall(world) if world.readings.steps else None)
        return np.flatnonzero(changed).tolist()

    def replan(self, index: int, whole: bool = False) -> None:
        """Draft new routes for one world. With `whole`, never by merely inserting tasks."""
        world, last = row(self.state, index), self._current[index]
        posed = pose(self.problem, world)
        backlog, solution = posed.backlog, self._left_over(index, posed)
        n_patched, messages = (last.n_patched, last.messages) if last else (0, 0)
        n_patched += int(np.count_nonzero(solution.robot[: backlog.n_tasks] == NOBODY))
        large = self.patches and backlog.n_tasks > _LARGE and not whole
        if large and n_patched < _PATCHED_SHARE * backlog.n_tasks:
            messages += self.patch(backlog, solution)
        elif backlog.n_tasks:
            seed, stream = self.streams[index, SEED], self.streams[index, POLICY]
            _key_stream(seed, world.streams[EPISODE], world.clock.n_news, stream)
            messages += self.solve(backlog, solution, min(n_patched, backlog.n_tasks), stream)
            n_patched = 0
        solution.robot[:] = np.append(posed.robots, NOBODY)[solution.robot]
        moment = episode_of(world), int(world.readings.steps), int(world.clock.n_news)
        goals = world.robots["goal"].copy()
        draft = Draft(*moment, goals, posed.places, solution, n_patched, messages)
        self._drafts.add(draft)
        self._adopt(index, draft)

    def _left_over(self, index: int, posed: Posed) -> Solution:
        """What still holds of the last routes. The robots may have been sent elsewhere since."""
        backlog, orders = posed.backlog, self._orders[index, posed.places]
        numbers = np.full(self.problem.n_robots + 1, NOBODY, np.int32)  # NOBODY indexes the last
        numbers[posed.robots] = np.arange(len(posed.robots))
        solution, stops = new_solution(backlog.n_stops), backlog.stops[: backlog.n_stops]
        solution.robot[:] = numbers[orders["robot"][stops["task"]]]
        solution.rank[:], solution.reload[:] = orders["rank"], orders["reload"]
        if backlog.pooled:
            solution.reload[backlog.n_tasks :] = False  # there are spare reloads for pickups alone
            solution.reload[stops["carrier"] != NOBODY] = False
            astray = (stops["carrier"] != NOBODY) & (stops["carrier"] != solution.robot)
            solution.robot[astray] = NOBODY
            if len(heavy := overloaded(backlog, solution)):
                solution.robot[np.isin(solution.robot, heavy)] = NOBODY
        return solution

    def _adopt(self, index: int, draft: Draft | None) -> None:
        orders, last = self._orders[index], self._current[index]
        if last is not None:
            orders["robot"][last.places] = NOBODY
        if draft is not None:
            for name, values in draft.solution._asdict().items():
                orders[name][draft.places] = values
        self._current[index], self._messages[index] = draft, draft.messages if draft else 0


def _as_actions(choices: np.ndarray) -> np.ndarray:
    return np.maximum(choices, ~choices).ravel()


def refuse_capacity(problem: Any, name: str) -> None:
    if problem.separate_stops:
        raise ValueError(
            f"The baseline {name!r} cannot serve robots with a capacity. "
            "'first_come', 'auction' and 'planner' can."
        )


@kernel
def _notice(
    streams: np.ndarray,
    readings: np.ndarray,
    clocks: np.ndarray,
    marks: np.ndarray,
    jumped: np.ndarray,
    changed: np.ndarray,
) -> bool:
    """Flag the worlds that are not one step on from their marks, and those and any with news."""
    found = False
    for index in range(len(marks)):
        mark, steps, n_news = marks[index], readings[index].steps, clocks[index].n_news
        seed, episode = streams[index, SEED, 0], streams[index, EPISODE, 0]
        goes_on = mark.seed == seed and mark.episode == episode and 0 <= steps - mark.steps <= 1
        jumped[index] = not goes_on or n_news < mark.n_news
        changed[index] = jumped[index] or n_news != mark.n_news
        mark.seed, mark.episode, mark.steps, mark.n_news = seed, episode, steps, n_news
        found |= changed[index]
    return found


@kernel
def _key_stream(seed: np.ndarray, episode: np.ndarray, n_news: int, stream: np.ndarray) -> None:
    """By the moment alone, so that the same moment is always planned in the same way."""
    stream[0] = scramble(scramble(scramble(seed[0]) + episode[0]) + np.uint64(n_news))
