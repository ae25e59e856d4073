"""Tasks from a scenario's method `draw_tasks(rng, count)`. On a map each goes to the nearest site.

It returns `count` positions, or those and their release times, or a dict of `position` and the
scenario's `drawn_columns`.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from coreset_gym.allocation.demand.tasks import TaskSet
from coreset_gym.allocation.state import TERMS, fits
from coreset_gym.geometry.places import as_places, planar_points, positions

COLUMNS = ("release", "drop_off", "service", *TERMS)
_WINDOWS = (("earliest", "due"), ("drop_earliest", "drop_due"))


class Generated(NamedTuple):
    config: Any
    n_tasks: int
    sites: np.ndarray  # PLACE; none on the open plane
    largest_capacity: float

    def draw(self, rng: np.random.Generator, number: int) -> TaskSet:
        columns = self._as_columns(self.config.draw_tasks(rng, self.n_tasks))
        places = self._places(columns.pop("position"))
        is_carried = np.full(self.n_tasks, "drop_off" in columns)
        drop_offs = self._places(columns.pop("drop_off")) if "drop_off" in columns else places
        columns = {name: self._numbers(name, each) for name, each in columns.items()}
        self._check_terms(columns)
        rows = np.arange(self.n_tasks)
        columns = {"release": np.zeros(self.n_tasks), "listed": rows} | columns
        return TaskSet(places, drop_offs, is_carried, columns).take(rows)

    @property
    def _name(self) -> str:
        return f"{type(self.config).__name__}.draw_tasks"

    def _as_columns(self, drawn: Any) -> dict[str, Any]:
        if isinstance(drawn, Mapping):
            expected = {"position", *self.config.drawn_columns}
            if drawn.keys() != expected or not expected <= {"position", *COLUMNS}:
                raise ValueError(
                    f"{self._name} returned {sorted(drawn)}. It must return 'position' and the "
                    f"class's drawn_columns, {self.config.drawn_columns}, out of {COLUMNS}."
                )
            columns = dict(drawn)
        elif isinstance(drawn, tuple) and len(drawn) == 2 and np.ndim(drawn[0]) == 2:
            columns = {"position": drawn[0], "release": drawn[1]}
        else:
            columns = {"position": drawn}
        if "release" in columns and self.config.arrivals != "none":
            raise ValueError(f"{self._name} gives release times, so arrivals must be 'none'.")
        return columns

    def _places(self, drawn: Any) -> np.ndarray:
        points, arena = planar_points(drawn, f"The positions from {self._name}"), self.config.arena
        if len(points) != self.n_tasks:
            raise ValueError(
                f"{self._name} must return {self.n_tasks} positions, not {len(points)}."
            )
        if len(self.sites):
            from scipy.spatial import KDTree

            floor = positions(self.sites)
            if self.config.spreads_over_map:
                points = floor.min(axis=0) + points / arena * np.ptp(floor, axis=0)
            return self.sites[KDTree(floor).query(points)[1]]
        if len(points) and (points.min() < 0 or (points.max(axis=0) > arena).any()):
            point = tuple(points[((points < 0) | (points > arena)).any(axis=1)][0].tolist())
            raise ValueError(f"{self._name} put a task at {point}, outside the arena {arena}.")
        return as_places(points)

    def _numbers(self, name: str, drawn: Any) -> np.ndarray:
        values = np.asarray(drawn, float)
        values = np.full(self.n_tasks, values) if values.ndim == 0 else values
        in_range = (values >= 0) & ((values < 1e15) | name.endswith("due"))
        if values.shape != (self.n_tasks,) or not in_range.all():
            noun = "release times" if name == "release" else f"values of {name}"
            raise ValueError(
                f"{self._name} must return {self.n_tasks} finite {noun} of at least 0."
            )
        return values

    def _check_terms(self, columns: dict[str, np.ndarray]) -> None:
        terms: dict[str, Any] = TERMS | columns
        is_light = fits(terms["load"], self.largest_capacity)
        faults = {"is heavier than every robot": np.logical_not(is_light)}
        for opens, closes in _WINDOWS:
            faults[f"has its {closes} before its {opens}"] = np.less(terms[closes], terms[opens])
        for fault, at in faults.items():
            if self.n_tasks and at.any():
                raise ValueError(
                    f"{self._name} returned a task that {fault}, in row {at.argmax()}."
                )
