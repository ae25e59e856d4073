"""Allocation behind the `Worlds` protocol."""

from collections.abc import Callable

import numpy as np

from coreset_gym.allocation import rules
from coreset_gym.allocation.config import Allocation
from coreset_gym.allocation.external import cluster_externally
from coreset_gym.allocation.generated import place_own_tasks
from coreset_gym.allocation.ground import Ground
from coreset_gym.allocation.problem import AllocationProblem
from coreset_gym.allocation.state import (
    EXTERNAL,
    METRICS,
    NOBODY,
    State,
    new_arrays,
)
from coreset_gym.compiler.jit import bind
from coreset_gym.compiler.rows import row
from coreset_gym.core.worlds import KEEP, RESET, Snapshot, Worlds
from coreset_gym.maps.grid import GridMap
from coreset_gym.maps.places import positions

MAX_ROWS = 30_000_000  # worlds times their tasks, robots and slots: about 3 GB
_bound: dict[Callable[..., None], Callable[..., None]] = {}


class AllocationWorlds(Worlds):
    play = staticmethod(rules.play)
    exposed = (
        "tasks",
        "drop_offs",
        "starts",
        "routes",
        "release_times",
        "visit_times",
        "finish_times",
        "map",
        "reward_scale",
    )
    step_info = ("illegal_actions",)
    final_info = METRICS
    metrics = {name: name for name in (*METRICS, "illegal_actions")}  # noqa: RUF012

    config: Allocation
    state: State
    _offers: tuple[np.ndarray, np.ndarray] | None = None  # kept until the state changes

    def __init__(self, problem: AllocationProblem, n_worlds: int) -> None:
        config, ground = problem.config, problem.ground
        self.grid, self.corners = ground.map, ground.corners
        self.projection, self.n_robots = ground.listing.projection, config.n_robots
        self.task_names, self.log_clock = ground.names, ground.listing.clock
        self.n_slots = problem.n_slots
        if n_worlds * (ground.n_tasks + self.n_robots + self.n_slots) > MAX_ROWS:
            raise ValueError(
                f"{n_worlds:,} worlds of {ground.n_tasks:,} tasks and {self.n_slots:,} slots pass "
                f"the limit of {MAX_ROWS:,} in all. Use fewer worlds."
            )
        state = State(
            **new_arrays(
                n_worlds, ground.n_tasks, self.n_robots, self.n_slots, len(ground.drop_offs)
            ),
            table=ground.table,
            source=ground.source,
            method=problem.method,
            rules=problem.rules,
            frame=problem.frame,
        )
        if ground.listing.release is not None:
            _copy_log(ground, state)
        self._generates = config.generates
        super().__init__(problem, state)

    def advance(self, orders: np.ndarray, actions: np.ndarray) -> np.ndarray:
        self._offers = None
        if self._generates:
            for index in np.flatnonzero(orders == RESET).tolist():
                place_own_tasks(row(self.state, index), self.config)
        observations = super().advance(orders, actions)
        while self.state.method.kind == EXTERNAL and len(paused := self._paused()):
            for index in paused:
                cluster_externally(row(self.state, index), self.config.compressor)
            observations = super().advance(self.orders(KEEP), self.idle_actions)
        return observations

    def _paused(self) -> np.ndarray:
        clock = self.state.clock
        return np.flatnonzero(clock["unclustered"] & (clock["chooser"] != NOBODY))

    def advance_team(self, orders: np.ndarray, actions: np.ndarray) -> np.ndarray:
        _call(rules.choose_together, self.state, orders, actions, *self._team_offers())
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
        return self._team_offers()[1].copy()

    def _team_offers(self) -> tuple[np.ndarray, np.ndarray]:
        """For each robot, the nearest task of each of its slots, and its legal actions."""
        return self._offers or self._team_views()[1:]

    def _team_views(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        self.require_reset()
        team = (self.n_worlds, self.n_robots)
        views = np.empty((*team, self.layout.size), np.float32)
        shown = np.empty((*team, self.n_slots), np.int64)
        masks = np.empty((*team, self.n_slots + 1), bool)
        _call(rules.observe_team, self.state, views, shown, masks)
        self._offers = shown, masks
        return views, shown, masks

    def render(self, index: int) -> np.ndarray:
        from coreset_gym.allocation.render import draw

        return draw(row(self.state, index), self.routes(index), self.corners, self.grid)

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
        """Each robot's tasks, in the order served."""
        tasks = self.state.tasks[index]
        order = np.argsort(tasks["turn"])
        return [order[tasks["robot"][order] == robot].tolist() for robot in range(self.n_robots)]

    def release_times(self, index: int) -> np.ndarray:
        return self._released(index)["release"].copy()

    def visit_times(self, index: int) -> np.ndarray:
        """When a robot reached each task; NaN for one that is not done."""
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
        return self.grid


def _call(function: Callable[..., None], *arguments: object) -> None:
    """Every state has the same type, so a kernel's arguments are checked only the first time."""
    if function not in _bound:
        _bound[function] = bind(function, *arguments)
    _bound[function](*arguments)


def _copy_log(ground: Ground, state: State) -> None:
    """Episodes leave these as they are, so they are written once."""
    listing, first = ground.listing, state.places.shape[1] - len(ground.drop_offs)
    state.tasks["release"], state.tasks["service"] = listing.release, listing.service
    state.tasks["exit"][:, listing.delivered] = first + np.arange(len(ground.drop_offs))
    state.places[:, first:] = ground.drop_offs
