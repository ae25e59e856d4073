"""What a coverage scenario asks of a team."""

import functools
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from coreset_gym.compiler.jit import bind
from coreset_gym.core.batch import shared
from coreset_gym.core.layout import Field
from coreset_gym.core.plugins import resolve
from coreset_gym.core.problem import Problem
from coreset_gym.coverage.config import Coverage
from coreset_gym.coverage.frame import frame_around
from coreset_gym.coverage.layout import Blocks, new_layout
from coreset_gym.coverage.limits.parts import Both
from coreset_gym.coverage.objectives import find_objective
from coreset_gym.coverage.placement import find_home
from coreset_gym.coverage.state import Drive, Starts
from coreset_gym.coverage.views.cropped import cropped_views
from coreset_gym.coverage.views.shifted import shift_views
from coreset_gym.geometry.reach import EVERYWHERE, Limits

_TOLERANCE = 4e-7  # of the arena's shortest side
_NEAR_CENTRE = 0.05  # of the arena's sides
_MANY_EDGES = 32
_NEIGHBOURS = 8  # under `comm_range`, unless `n_neighbours` is set
_ROOM = 16  # constraints per robot, beyond the tethers
_shifts: dict[Any, Callable[..., None]] = {}  # `shift_views`, bound to each kind of row


class CoverageProblem(Problem):
    """Its lengths are in `frame`. Limits and objectives need room to work in, so they are made
    for each batch that uses them."""

    family = Coverage.family

    config: Coverage

    def __init__(self, config: Coverage) -> None:
        self.config, self.axes = config, tuple(range(len(config.arena)))
        self.frame = frame_around(config.corners(), config.extent())
        self.floor_plan, self.diagonal = config.floor_plan(), float(np.linalg.norm(config.arena))
        self.n_robots, self.n_seats = config.n_robots, config.count_seats()
        self.n_links = config.n_robots - (config.base_station is None)
        self.n_slots = self.n_seats if config.compressor == "none" else config.coreset_size

        settings = config.limit_settings()
        self.limit_types = list(map(resolve, dict.fromkeys(settings.values())))
        paced = bool(settings.keys() - {"tethers", "link_range"}) or config.reports_correction
        paced |= config.max_acceleration is not None or config.robot_starts == "random"
        acceleration = np.inf if config.max_acceleration is None else config.max_acceleration
        self.drive = Drive(paced, min(acceleration / self.frame.scale, 2 * EVERYWHERE))

        self.objective_type = find_objective(config.objective)
        self.new_objective(1, 1)  # it raises if the settings do not suit it
        self.reward_scale = self.objective_type.reward_scale(self)

        shown = [kind.shows(config) for kind in self.limit_types]
        fields, tables = ([item for each in shown for item in each[i]] for i in range(2))
        self.layout = new_layout(self.n_robots, self.n_slots, len(self.axes), fields, tables)
        self.blocks = Blocks.of(self.layout)
        self._lay_out_views(fields)
        self.action_space = Box(-1, 1, (self.n_robots * len(self.axes),), np.float32)
        self.robot_action_space = Box(-1, 1, (len(self.axes),), np.float32)
        self.home = find_home(self)

    def _lay_out_views(self, robot_fields: list[Field]) -> None:
        config, hears = self.config, self.config.comm_range is not None
        self.n_neighbours = config.n_neighbours
        if hears and self.n_neighbours is None:
            self.n_neighbours = _NEIGHBOURS
        is_sized = self.n_neighbours is not None or config.view_size is not None
        self.views_are_sensed = hears or config.sensing_range is not None
        self.views_are_partial = self.views_are_sensed or is_sized
        self.view_layout = self.layout
        if self.views_are_partial:  # without the limits' tables, which describe the whole world
            self.view_layout = new_layout(
                self.n_robots if self.n_neighbours is None else 1 + self.n_neighbours,
                config.view_size or self.n_slots,
                len(self.axes),
                robot_fields,
                [Field("log_known", 0, 12)] * (self.views_are_sensed and is_sized),
                has_ages=hears,
            )
        self.view_blocks = Blocks.of(self.view_layout)

    @property
    def starts(self) -> Starts:
        given = self.config.robot_starts
        spread = _NEAR_CENTRE if given is None else 0.5 * (given == "random")
        leaps = given == "random" or not all(kind.is_convex for kind in self.limit_types)
        return Starts(shared(self.home, float), spread, leaps or None)

    def new_limits(self, n_worlds: int, without: Collection[type] = ()) -> Limits:
        config, scale = self.config, self.frame.scale
        box = config.corners()
        box[0, 2:3] += config.min_altitude
        speed = np.broadcast_to(
            np.minimum(np.divide(config.max_speed, scale), EVERYWHERE), self.n_robots
        )
        parts = [kind.new(self, n_worlds) for kind in self.limit_types if kind not in without]
        fineness = min(*config.arena, 250 * float(np.max(config.max_speed)) or np.inf)
        n_edges = len(config.tethers) + self.n_links * (config.link_range is not None)
        return Limits(
            axes=self.axes,
            n_robots=self.n_robots,
            box=shared(self.frame.inward(box), float),
            speed=shared(speed, float),
            max_speed=float(speed.max()),
            parts=functools.reduce(Both, parts) if parts else None,
            room=len(config.tethers) + _ROOM * (self.n_robots + 1),
            is_large=(n_edges >= _MANY_EDGES and len(self.axes) <= 3) or None,
            tolerance=_TOLERANCE * fineness / scale,
        )

    def new_objective(self, n_worlds: int, n_points: int) -> Any:
        return self.objective_type.new(self, n_worlds, n_points)

    def robot_views(self, observations: np.ndarray) -> np.ndarray | None:
        if self.views_are_sensed:
            return None
        if self.views_are_partial:
            return cropped_views(self, observations)
        views = np.empty((len(observations), self.n_robots, self.layout.size), np.float32)
        arguments = self.axes, self.blocks, np.ascontiguousarray(observations, np.float32), views
        kind = len(self.axes), self.blocks.robots.row
        if kind not in _shifts:
            _shifts[kind] = bind(shift_views, *arguments)
        _shifts[kind](*arguments)
        return views

    def is_central(self, observation: np.ndarray) -> bool:
        return not self.layout.split(observation).viewpoint.any()

    def central_from(self, views: np.ndarray, robot: int = 0) -> np.ndarray:
        """The central observations that one robot's views hold, where those hold all."""
        central = views.copy()
        parts = self.layout.split(central)
        parts.robots[:] = np.roll(parts.robots, robot, axis=1)
        parts.robot_position[:] += parts.viewpoint[:, None]
        parts.slot_position[:] += parts.viewpoint[:, None] * parts.slot_present[..., None]
        parts.viewpoint[:] = 0
        return central
