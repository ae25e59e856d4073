"""The present of a real team, as a problem that any policy can play to its end."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from coreset_gym.allocation.config import Allocation
from coreset_gym.allocation.demand.listing import Listing, list_log, onto_floor
from coreset_gym.allocation.demand.tasks import TIMES
from coreset_gym.allocation.problem import AllocationProblem
from coreset_gym.allocation.travel import load_floor
from coreset_gym.core.checks import MAX_COORDINATE
from coreset_gym.geometry.places import planar_points

if TYPE_CHECKING:
    from coreset_gym.readers.task_logs import TaskTable

_CERTAIN = {  # a plan assumes that nothing comes but the listed tasks, and that nothing goes wrong
    "instance": None,
    "arrivals": "none",
    "n_new_tasks": None,
    "failure_rate": 0.0,
    "repair_time": None,
    "travel_noise": 0.0,
    "demand": "replay",
    "demand_scale": 1.0,
}


def present_problem(
    config: Allocation,
    tasks: TaskTable | ArrayLike,
    free_at: ArrayLike | None = None,
    now: float = 0.0,
) -> AllocationProblem:
    """The problem of serving some tasks with the robots at `config.robot_starts`.

    `tasks` is an array of positions, or a table whose times are on the clock of `now`. Each robot
    is busy until its `free_at`. Inside the problem, `now` is time 0.
    """
    now, grid = float(_times(now, (), "now")), load_floor(config)
    waits = 0.0 if free_at is None else _times(free_at, (config.n_robots,), "free_at") - now
    reach = getattr(config, "snap_distance", None)
    if hasattr(tasks, "release"):
        listing = list_log(tasks, grid, reach)  # type: ignore[arg-type]
    else:
        points = planar_points(tasks, "tasks")
        listing = Listing(
            points if grid is None else onto_floor(points, grid, reach),
            columns={"release": np.full(len(points), now)},
            names={"row": np.arange(1, len(points) + 1)},
        )
    columns = {name: each - now * (name in TIMES) for name, each in listing.columns.items()}
    changes: dict[str, Any] = {name: _CERTAIN[name] for name in _CERTAIN.keys() & vars(config)}
    if grid is not None and not isinstance(config.robot_starts, str):
        starts = onto_floor(np.array(config.robot_starts), grid, reach)
        changes["robot_starts"] = tuple(map(tuple, starts.tolist()))
    listing = listing._replace(columns=columns, epoch=now)
    problem = AllocationProblem(config.model_copy(update=changes), listing, grid, waits)
    if config.instance is None and grid is None:
        _keep_arena(problem, np.array([(0, 0), config.arena]))
    return problem


def _keep_arena(problem: AllocationProblem, arena: np.ndarray) -> None:
    """If the scenario's arena holds all places, a trained policy sees them at its usual scale."""
    corners = problem.travel.corners
    if (corners >= arena[0]).all() and (corners <= arena[1]).all():
        problem.travel = problem.travel._replace(corners=arena)


def _times(values: ArrayLike, shape: tuple[int, ...], name: str) -> np.ndarray:
    try:
        times = np.asarray(values, float)
    except TypeError, ValueError:
        times = np.array(np.nan)
    if times.shape != shape or not (abs(times) < MAX_COORDINATE).all():
        expected = f"a finite number for each of {shape[0]} robots" if shape else "a finite number"
        raise ValueError(f"{name} must be {expected}, not {values!r:.60}.")
    return times
