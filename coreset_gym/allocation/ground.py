"""What the settings say about space: the user's tasks and starts, the map, and the arena."""

from typing import NamedTuple

import numpy as np

from coreset_gym.allocation.config import MAX_TASKS, Allocation
from coreset_gym.allocation.listing import NO_POINTS, Listing
from coreset_gym.allocation.source import Box, Source
from coreset_gym.core.batch import shared
from coreset_gym.maps.grid import GridMap
from coreset_gym.maps.loading import load_map
from coreset_gym.maps.places import PLACE, as_places, as_table

DEFAULT_RADIUS = 0.2  # metres: a small indoor robot


class Ground(NamedTuple):
    source: Source
    table: np.ndarray
    map: GridMap | None
    corners: np.ndarray  # (2, 2): the lowest and highest coordinates of any place
    listing: Listing
    names: dict[str, np.ndarray]  # the listing's, without those of depots where robots start
    drop_offs: np.ndarray  # PLACE, of the tasks that have one
    n_listed: int  # tasks at the start, or in the timed stream
    n_tasks: int  # in the whole episode


def survey(config: Allocation) -> Ground:
    grid = _load_map(config)
    listing = config.list_tasks(grid)
    if grid is not None and listing.projection is not None:
        raise ValueError(f"The tasks are in degrees, and {grid.name} is not: give them as x and y.")
    served, starts = _given_points(config, listing, grid)
    tasks = listing.points[served]
    n_listed = config.n_tasks if config.instance is None else len(tasks)
    n_tasks = n_listed
    if config.arrivals in ("frequent", "infrequent"):
        n_tasks += n_listed if config.n_new_tasks is None else config.n_new_tasks
    sites, table = NO_POINTS, as_table(None)
    if grid is not None and (n_tasks > len(tasks) or not len(starts)):
        sites = _draw_sites(grid, config.n_sites)
    points = [tasks, starts, sites, listing.drop_offs[listing.delivered]]
    places = [as_places(each) for each in points]
    if grid is not None:
        table = _tabulate(config, grid, points, places)
    area = next((each for each in (sites, tasks) if len(each)), starts)
    if grid is None and not len(tasks):
        area = np.array([(0, 0), config.arena])
    source = Source(
        tasks=shared(places[0], PLACE),
        starts=shared(places[1], PLACE),
        sites=shared(places[2], PLACE),
        box=Box(*_corners(area).ravel().tolist()),
        n_given=n_tasks if config.generates else len(tasks),
        n_hot_spots=config.n_hot_spots,
        rate=config.arrival_rate * (config.arrivals == "poisson"),
    )
    corners = _corners(np.concatenate([area, *points]))
    names = {key: each[served] for key, each in listing.names.items()}
    return Ground(source, table, grid, corners, listing, names, places[3], n_listed, n_tasks)


def _corners(points: np.ndarray) -> np.ndarray:
    return np.array([points.min(axis=0), points.max(axis=0)], np.float64)


def _load_map(config: Allocation) -> GridMap | None:
    if config.map is None:
        return None
    grid = load_map(config.map, resolution=config.map_resolution)
    usual = DEFAULT_RADIUS if grid.in_metres and grid.walls is None else grid.robot_radius
    return grid.thickened(usual if config.robot_radius is None else config.robot_radius)


def _given_points(
    config: Allocation, listing: Listing, grid: GridMap | None
) -> tuple[np.ndarray, np.ndarray]:
    """The listing's rows that are tasks, and each robot's start. Either is empty if it is drawn."""
    points, depots, served = listing.points, listing.depots, np.arange(len(listing.points))
    if config.robot_starts == "random":
        starts = NO_POINTS
    elif config.robot_starts != "depot":
        starts = np.array(config.robot_starts)
        if listing.projection is not None:
            starts = listing.projection.to_metres(starts)
    elif len(depots):
        served, starts = np.delete(served, depots), points[depots]
    elif grid is not None:
        starts = _middle(grid.floor)
    else:
        starts = _middle(points) if len(points) else np.array([config.arena]) / 2
    _check_count(config, len(points), len(served))
    return served, np.resize(starts, (config.n_robots if len(starts) else 0, 2))


def _check_count(config: Allocation, n_nodes: int, n_tasks: int) -> None:
    name = config.instance if isinstance(config.instance, str) else "The instance"
    if n_nodes > MAX_TASKS:
        raise ValueError(f"{name} has {n_nodes:,} tasks, and the limit is {MAX_TASKS:,}.")
    usual = type(config).model_fields["n_tasks"].default
    if config.instance is not None and config.n_tasks not in (usual, n_nodes, n_tasks):
        raise ValueError(f"{name} has {n_tasks} tasks, so n_tasks={config.n_tasks} cannot hold.")


def _middle(points: np.ndarray) -> np.ndarray:
    return points[[np.linalg.norm(points - points.mean(axis=0), axis=1).argmin()]]


def _draw_sites(grid: GridMap, count: int) -> np.ndarray:
    """The same cells of the largest island every time, evenly spread."""
    if len(grid.floor) <= count:
        return grid.floor
    # One from each run of cells. Golden-ratio offsets keep them from lining up.
    edges = np.arange(count + 1) * len(grid.floor) // count
    offsets = np.arange(count) * (5**0.5 - 1) / 2 % 1
    return grid.floor[edges[:-1] + (offsets * np.diff(edges)).astype(int)]


def _tabulate(
    config: Allocation, grid: GridMap, points: list[np.ndarray], places: list[np.ndarray]
) -> np.ndarray:
    """Give the tasks, starts, sites and drop-offs their rows in a table of paths, and return it."""
    of_file = f" of {config.instance}" if isinstance(config.instance, str) else ""
    nouns = (f"task{of_file}", "robot's start", "site", f"drop-off{of_file}")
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
