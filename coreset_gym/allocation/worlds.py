"""Allocation behind the `Worlds` protocol."""

from collections.abc import Callable
from typing import Any

import numpy as np

from coreset_gym.allocation import custom, rules
from coreset_gym.allocation.building import new_state
from coreset_gym.allocation.config import Allocation
from coreset_gym.allocation.demand.tasks import Demand, write_tasks
from coreset_gym.allocation.external import cluster_externally
from coreset_gym.allocation.problem import AllocationProblem
from coreset_gym.allocation.solutions import solution_text
from coreset_gym.allocation.state import EXTERNAL, FREE, NOBODY, State
from coreset_gym.allocation.stops import Row, stop_rows
from coreset_gym.compiler.jit import bind
from coreset_gym.compiler.rows import row
from coreset_gym.core.plugins import generator
from coreset_gym.core.snapshots import Snapshot
from coreset_gym.core.streams import EPISODE, SEED, TASKS, begin_episode
from coreset_gym.core.worlds import KEEP, RESET, Worlds
from coreset_gym.geometry.places import positions
from coreset_gym.maps.grid import GridMap

_bound: dict[tuple[object, str], Callable[..., None]] = {}


class AllocationWorlds(Worlds):
    play = staticmethod(rules.play)
    exposed = (
        "tasks",
        "drop_offs",
        "starts",
        "routes",
        "stops",
        "release_times",
        "visit_times",
        "finish_times",
        "map",
        "reward_scale",
    )
    step_info = ("illegal_actions",)

    config: Allocation
    problem: AllocationProblem
    state: State
    _offers: tuple[np.ndarray, np.ndarray] | None = None  # kept until the state changes
    _team_actions: np.ndarray  # of the last `advance_team`

    def __init__(self, problem: AllocationProblem, n_worlds: int) -> None:
        self.final_info = problem.metrics
        self.metrics = {name: name for name in (*self.final_info, *self.step_info)}
        super().__init__(problem, new_state(problem, n_worlds))
        self._variant = repr(self.state.logistics and self.state.logistics.prices)  # of its type

    def advance(self, orders: np.ndarray, actions: np.ndarray) -> np.ndarray:
        self._offers = None
        if self.problem.demand is not None:
            for index in np.flatnonzero(orders == RESET).tolist():
                self._draw_tasks(index, self.problem.demand)
        observations = super().advance(orders, actions)
        while self.state.method.kind == EXTERNAL and len(paused := self._paused()):
            for index in paused:
                cluster_externally(row(self.state, index), self.config.compressor)
            observations = super().advance(self.orders(KEEP), self.idle_actions)
        return observations

    def _draw_tasks(self, index: int, demand: Demand) -> None:
        """Write the tasks of the episode that a world is about to begin."""
        streams = self.state.streams[index].copy()
        number = streams[SEED].item() + streams[EPISODE].item()
        begin_episode(streams)
        tasks = demand.draw(generator(streams[TASKS]), number)
        write_tasks(self.state, index, tasks)
        self.state.clock["n_tasks"][index] = len(tasks.places)

    def sum_up(self) -> None:
        self._call(rules.sum_up_all)
        super().sum_up()

    def _reward_offers(self) -> dict[str, Any]:
        return super()._reward_offers() | custom.offers(self.state)

    def _robot_actions(self, actions: np.ndarray) -> np.ndarray:
        """Each robot's choice, or NOBODY for those whose turn it is not."""
        if actions[0] == rules.CHOSEN:
            return self._team_actions
        is_chooser = np.arange(self.n_robots) == self.state.clock["chooser"][:, None]
        return np.where(is_chooser, actions[:, None], NOBODY)

    def _paused(self) -> np.ndarray:
        clock = self.state.clock
        return np.flatnonzero(clock["unclustered"] & (clock["chooser"] != NOBODY))

    def advance_team(self, orders: np.ndarray, actions: np.ndarray) -> np.ndarray:
        self._call(rules.choose_together, orders, actions, *self._team_offers())
        self._team_actions = actions
        return self.advance(orders, np.full(self.n_worlds, rules.CHOSEN))

    def restore(self, snapshot: Snapshot) -> None:
        self._offers = None
        super().restore(snapshot)

    def action_masks(self) -> np.ndarray:
        self.require_reset()
        return self.state.mask.copy()

    def chooser(self, index: int) -> int:
        return max(int(self.state.clock["chooser"][index]), 0)

    def times(self) -> np.ndarray:
        return self.state.clock["now"].copy()

    def robot_observations(self, observations: np.ndarray) -> np.ndarray:
        return self._team_views()[0]

    def robot_action_masks(self) -> np.ndarray:
        """If each world's chooser is its only free robot, the others wait, and need no view."""
        self.require_reset()
        is_free = self.state.robots["status"] == FREE
        if self._offers or np.count_nonzero(is_free) != self.n_worlds:
            return self._team_offers()[1].copy()
        masks = np.zeros((*is_free.shape, self.state.mask.shape[1]), bool)
        masks[..., -1], masks[is_free] = True, self.state.mask
        return masks

    def _team_offers(self) -> tuple[np.ndarray, np.ndarray]:
        """For each robot, the nearest task of each of its slots, and its legal actions."""
        return self._offers or self._team_views()[1:]

    def _team_views(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        self.require_reset()
        team = (self.n_worlds, self.n_robots)
        views = np.empty((*team, self.layout.size), np.float32)
        shown = np.empty((*team, self.n_slots), np.int64)
        masks = np.empty((*team, self.state.mask.shape[1]), bool)
        self._call(rules.observe_team, views, shown, masks)
        self._offers = shown, masks
        return views, shown, masks

    def render(self, index: int, time: float | None = None) -> np.ndarray:
        """The present, or an episode that has ended as it stood at an earlier time."""
        from coreset_gym.allocation.render import draw

        return draw(row(self.state, index), self.problem.travel, time)

    def tasks(self, index: int) -> np.ndarray:
        """The positions of the tasks released so far."""
        return positions(self.state.places[index, : self.state.clock["n_released"][index]])

    def starts(self, index: int) -> np.ndarray:
        return positions(self.state.places[index, self.state.tasks.shape[1] :][: self.n_robots])

    def drop_offs(self, index: int) -> np.ndarray:
        """Where each released task is delivered; NaN for one that is not."""
        exits = self._released(index)["exit"]
        delivered = exits != np.arange(len(exits))
        return np.where(delivered[:, None], positions(self.state.places[index, exits]), np.nan)

    def routes(self, index: int) -> list[list[int]]:
        """The tasks that each robot has done, in the order of their first stops."""
        tasks = self.state.tasks[index]
        order = np.argsort(tasks["turn"])
        return [order[tasks["robot"][order] == robot].tolist() for robot in range(self.n_robots)]

    def stops(self, index: int) -> list[Row]:
        """Each robot's stops so far, as `export` writes them."""
        return stop_rows(self.problem, row(self.state, index))

    def solution(self, index: int) -> str:
        """The routes as the text of a VRPLIB solution."""
        return solution_text(self.problem, row(self.state, index))

    def release_times(self, index: int) -> np.ndarray:
        return self._released(index)["release"].copy()

    def visit_times(self, index: int) -> np.ndarray:
        """When the service of each task began; NaN for one that is not done."""
        return self._once_done(index, "reached")

    def finish_times(self, index: int) -> np.ndarray:
        """As `visit_times`, after the service and the delivery."""
        return self._once_done(index, "finished")

    def _once_done(self, index: int, field: str) -> np.ndarray:
        tasks = self._released(index)
        return np.where(tasks["robot"] == NOBODY, np.nan, tasks[field])

    def _released(self, index: int) -> np.ndarray:
        return self.state.tasks[index, : self.state.clock["n_released"][index]]

    def map(self, index: int) -> GridMap | None:
        """The floor plan, with its walls thickened."""
        return self.problem.travel.map

    def _call(self, function: Callable[..., None], *arguments: object) -> None:
        """Run a kernel on the state. Its arguments are checked only the first time."""
        key = function, self._variant
        if key not in _bound:
            _bound[key] = bind(function, self.state, *arguments)
        _bound[key](self.state, *arguments)
