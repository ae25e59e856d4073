"""Baselines that plan every robot's route, follow the plan, and plan again on news."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from coreset_baselines.allocation.problem import Plan, Problem, pose
from coreset_baselines.baseline import Baseline
from coreset_gym.allocation.state import FAILED, FREE, NOBODY
from coreset_gym.compiler.jit import kernel
from coreset_gym.compiler.rows import row
from coreset_gym.core.streams import POLICY, begin_episode


class Planned(Baseline):
    """News is a release or a failure. A leg that a robot has begun is never planned again."""

    needs: ClassVar[dict[str, Any]] = {"compressor": "none", "n_slots": "all", "commit": "task"}
    sees = "state"
    talks: ClassVar[bool] = False  # whether it counts messages

    def __init__(self, problem: Any, n_worlds: int, options: Any, seed: int) -> None:
        super().__init__(problem, n_worlds, options, seed)
        shape = n_worlds, problem.n_tasks
        self._plan = Plan(np.full(shape, NOBODY, np.int32), np.zeros(shape, np.int32))
        self._news = np.full(n_worlds, -1)
        self._messages = np.zeros(n_worlds, np.int64)

    def watch(self, state: Any) -> None:
        self.state = state

    @abstractmethod
    def solve(self, problem: Problem, plan: Plan, stream: np.ndarray) -> int:
        """Rewrite what is left of the last plan, and return the number of messages that took.

        Tasks that stay with nobody are offered again once some robot runs out of work.
        """

    def act(self, observations: np.ndarray) -> np.ndarray:
        return self._as_actions(self.next_tasks(observations))

    def next_tasks(self, observations: np.ndarray) -> np.ndarray:
        """Each chooser's next task, or -1 if it has none."""
        self._take_news(observations[:, 0] > 0)
        choosers = np.maximum(self.state.clock["chooser"], 0).astype(np.int64)
        return self._follow(np.arange(self.n_worlds), choosers)

    def act_together(self, views: np.ndarray) -> np.ndarray:
        worlds, robots = np.divmod(np.arange(len(views)), self.problem.n_robots)
        self._take_news(views[robots == 0, 0] > 0)
        return self._as_actions(self._follow(worlds, robots))

    def counters(self) -> dict[str, np.ndarray]:
        return {"messages": self._messages.copy()} if self.talks else {}

    def _take_news(self, first: np.ndarray) -> None:
        for index in np.flatnonzero(first).tolist():
            begin_episode(self.streams[index])
            self._plan.robot[index], self._news[index], self._messages[index] = NOBODY, -1, 0
        clock = self.state.clock
        news = clock["n_released"] + clock["n_failed"]
        for index in np.flatnonzero((news != self._news) & (clock["n_open"] > 0)).tolist():
            self._replan(index)
        self._news[:] = news

    def _follow(self, worlds: np.ndarray, robots: np.ndarray) -> np.ndarray:
        state = self.state
        actions, starved = np.empty(len(worlds), np.int64), np.empty(len(worlds), bool)
        arguments = (state.clock, state.pool, state.robots, *self._plan, worlds, robots)
        _next_tasks(*arguments, actions, starved)
        if starved.any():
            for index in np.unique(worlds[starved]).tolist():
                self._replan(index)
            _next_tasks(*arguments, actions, starved)
        return actions

    def _as_actions(self, tasks: np.ndarray) -> np.ndarray:
        return np.where(tasks < 0, self.state.shown.shape[1], tasks)

    def _replan(self, index: int) -> None:
        world, whole = row(self.state, index), row(self._plan, index)
        tasks = np.sort(world.pool[: world.clock.n_open])
        robots = np.flatnonzero(world.robots["status"] != FAILED)
        numbers = np.full(len(world.robots) + 1, NOBODY, np.int32)  # NOBODY indexes the last
        numbers[robots] = np.arange(len(robots))
        plan = Plan(numbers[whole.robot[tasks]], whole.rank[tasks])
        stream = self.streams[index, POLICY]
        self._messages[index] += self.solve(pose(world, tasks, robots), plan, stream)
        whole.robot[tasks], whole.rank[tasks] = np.append(robots, NOBODY)[plan.robot], plan.rank


@kernel
def _next_tasks(
    clocks: np.ndarray,
    pools: np.ndarray,
    teams: np.ndarray,
    owners: np.ndarray,
    ranks: np.ndarray,
    worlds: np.ndarray,
    robots: np.ndarray,
    tasks: np.ndarray,
    starved: np.ndarray,
) -> None:
    """Each free robot's next task or -1, and whether it has none while some task has no robot."""
    for i, index in enumerate(worlds):
        best, unplanned = -1, False
        if teams[index, robots[i]].status == FREE:
            for task in pools[index, : clocks[index].n_open]:
                unplanned |= owners[index, task] == NOBODY
                if owners[index, task] == robots[i] and (
                    best < 0 or ranks[index, task] < ranks[index, best]
                ):
                    best = task
        tasks[i], starved[i] = best, unplanned and best < 0
