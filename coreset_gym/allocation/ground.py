"""What the settings say about space: the user's tasks and starts, the map, and the arena."""

from typing import NamedTuple

import numpy as np

from coreset_gym.allocation.config import MAX_TASKS, Allocation
from coreset_gym.allocation.source import Box, Source
from coreset_gym.core.batch import shared
from coreset_gym.maps.grid import GridMap
from coreset_gym.maps.loading import load_map
from coreset_gym.maps.places import PLACE, as_places, as_table
from coreset_gym.readers.instances import Instance, read_instance

DEFAULT_RADIUS = 0.2  # metres: a small indoor robot
_NO_POINTS = np.empty((0, 2))


class Ground(NamedTuple):
    source: Source
    table: np.ndarray
    map: GridMap | None
    corners: np.ndarray  # (2, 2): the lowest and highest coordinates of any place
    n_listed: int  # tasks at the start, or in the Poisson stream
    n_tasks: int  # in the whole episode


def survey(config: Allocation) -> Ground:
    grid = _load_map(config)
    tasks, starts = _given_points(config, grid)
    n_listed = config.n_tasks if config.instance is None else len(tasks)
    n_tasks = n_listed
    if config.arrivals in ("frequent", "infrequent"):
        n_tasks += n_listed if config.n_new_tasks is None else config.n_new_tasks
    sites, table = _NO_POINTS, as_table(None)
    if grid is not None and (n_tasks > len(tasks) or not len(starts)):
        sites = _draw_sites(grid, config.n_sites)
    places = [as_places(points) for points in (tasks, starts, sites)]
    if grid is not None:
        table = _tabulate(config, grid, [tasks, starts, sites], places)
    area = next((each for each in (sites, tasks) if len(each)), starts)
    if grid is None and not len(tasks):
        area = np.array([(0, 0), config.arena])
    given_tasks, given_starts, drawn = (shared(each, PLACE) for each in places)
    box = Box(*_corners(area).ravel().tolist())
    source = Source(given_tasks, given_starts, drawn, box, config.n_hot_spots, config.arrival_rate)
    corners = _corners(np.concatenate([area, tasks, starts]))
    return Ground(source, table, grid, corners, n_listed, n_tasks)


def _corners(points: np.ndarray) -> np.ndarray:
    return np.array([points.min(axis=0), points.max(axis=0)], np.float64)


def _load_map(config: Allocation) -> GridMap | None:
    if config.map is None:
        return None
    grid = load_map(config.map, resolution=config.map_resolution)
    usual = DEFAULT_RADIUS if grid.in_metres and grid.walls is None else grid.robot_radius
    return grid.thickened(usual if config.robot_radius is None else config.robot_radius)


def _given_points(config: Allocation, grid: GridMap | None) -> tuple[np.ndarray, np.ndarray]:
    """The user's tasks, and a start for each robot. Either is empty if it is to be drawn."""
    tasks, depots = _instance(config)
    if config.robot_starts == "random":
        starts = _NO_POINTS
    elif config.robot_starts != "depot":
        starts = np.array(config.robot_starts)
    elif len(depots):
        tasks, starts = np.delete(tasks, depots, axis=0), tasks[depots]
    else:
        starts = np.array([config.arena]) / 2 if grid is None else _middle(grid)
    return tasks, np.resize(starts, (config.n_robots if len(starts) else 0, 2))


def _instance(config: Allocation) -> Instance:
    given = config.instance
    if isinstance(given, str):
        instance = read_instance(given)
    else:
        points = _NO_POINTS if given is None else given
        instance = Instance(points, np.arange(min(len(points), 1)))
    count, name = len(instance.points), given if isinstance(given, str) else "The instance"
    if count > MAX_TASKS:
        raise ValueError(f"{name} has {count:,} nodes, and the limit is {MAX_TASKS:,}.")
    usual = type(config).model_fields["n_tasks"].default
    if given is not None and config.n_tasks not in (usual, count, count - len(instance.depots)):
        raise ValueError(f"{name} has {count} nodes, so n_tasks={config.n_tasks} cannot hold.")
    return instance


def _mainland(grid: GridMap) -> np.ndarray:
    return np.flatnonzero(grid.islands == grid.mainland)


def _middle(grid: GridMap) -> np.ndarray:
    floor = grid.centres(_mainland(grid))
    return floor[[np.linalg.norm(floor - floor.mean(axis=0), axis=1).argmin()]]


def _draw_sites(grid: GridMap, count: int) -> np.ndarray:
    """The same cells of the largest island every time, evenly spread."""
    cells = _mainland(grid)
    if len(cells) > count:
        # One from each run of cells. Golden-ratio offsets keep them from lining up.
        edges = np.arange(count + 1) * len(cells) // count
        offsets = np.arange(count) * (5**0.5 - 1) / 2 % 1
        cells = cells[edges[:-1] + (offsets * np.diff(edges)).astype(int)]
    return grid.centres(cells)


def _tabulate(
    config: Allocation, grid: GridMap, points: list[np.ndarray], places: list[np.ndarray]
) -> np.ndarray:
    """Give the tasks, starts and sites their rows in a table of paths, and return it."""
    task = f"task of {config.instance}" if isinstance(config.instance, str) else "task"
    nouns = (task, "robot's start", "site")
    cells = [grid.free_cells(each, noun) for each, noun in zip(points, nouns, strict=True)]
    draws = len(cells[2]) > 0
    island = grid.mainland if draws else grid.islands[cells[1][0]]
    fault = "out of reach of " + ("the largest open area" if draws else "the first robot")
    for own, each, noun in zip(cells, points, nouns, strict=True):
        grid.require(grid.islands[own] == island, each, noun, fault)
    distinct = np.unique(np.concatenate(cells))
    for own, each in zip(cells, places, strict=True):
        each["site"] = np.searchsorted(distinct, own)
    return shared(grid.table(distinct), np.float64)
