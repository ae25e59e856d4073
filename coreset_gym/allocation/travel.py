"""The space that robots travel in: the map, the places on it, and the ways between them."""

from typing import NamedTuple

import numpy as np

from coreset_gym.allocation.config import Allocation
from coreset_gym.allocation.demand.listing import NO_POINTS, Listing
from coreset_gym.core.batch import shared
from coreset_gym.geometry.places import as_places, as_table
from coreset_gym.maps.grid import GridMap
from coreset_gym.maps.loading import load_map

DEFAULT_RADIUS = 0.2  # metres: a small indoor robot


class Travel(NamedTuple):
    map: GridMap | None
    table: np.ndarray  # (sites, sites) path lengths; empty on the open plane
    area: np.ndarray  # (2, 2): the lowest and highest coordinates at which places are drawn
    corners: np.ndarray  # (2, 2): and those of any place
    noise: float  # the greatest share by which a leg takes longer

    @property
    def diagonal(self) -> float:
        return float(np.linalg.norm(np.ptp(self.corners, axis=0))) or 1.0


class Places(NamedTuple):
    """PLACE arrays. The starts are empty where they are drawn, and the sites on the open plane."""

    tasks: np.ndarray
    starts: np.ndarray
    sites: np.ndarray
    drop_offs: np.ndarray  # of the tasks that have one


def load_floor(config: Allocation) -> GridMap | None:
    if config.map is None:
        return None
    grid = load_map(config.map, resolution=config.map_resolution)
    usual = DEFAULT_RADIUS if grid.in_metres and grid.walls is None else grid.robot_radius
    return grid.thickened(usual if config.robot_radius is None else config.robot_radius)


def survey(
    config: Allocation, grid: GridMap | None, listing: Listing, draws_tasks: bool
) -> tuple[Travel, Places]:
    if grid is not None and listing.projection is not None:
        raise ValueError(f"The tasks are in degrees, and {grid.name} is not: give them as x and y.")
    tasks, starts, sites = listing.points, _starts(config, listing, grid), NO_POINTS
    if grid is not None and (draws_tasks or not len(starts)):
        sites = _draw_sites(grid, config.n_sites)
    points = [tasks, starts, sites, listing.drop_offs[listing.delivered]]
    places = Places._make(map(as_places, points))
    table = as_table(None) if grid is None else _tabulate(config, grid, points, places)
    area = next((each for each in (sites, tasks) if len(each)), starts)
    if grid is None and not len(tasks):
        area = np.array([(0, 0), config.arena])
    corners = corners_of(np.concatenate([area, *points]))
    return Travel(grid, table, corners_of(area), corners, config.travel_noise), places


def corners_of(points: np.ndarray) -> np.ndarray:
    return np.array([points.min(axis=0), points.max(axis=0)], np.float64)


def _starts(config: Allocation, listing: Listing, grid: GridMap | None) -> np.ndarray:
    if config.robot_starts == "random":
        return NO_POINTS
    if config.robot_starts != "depot":
        starts = np.array(config.robot_starts)
        if listing.projection is not None:
            starts = listing.projection.to_metres(starts)
    elif len(listing.depots):
        starts = listing.depots
    elif grid is not None:
        starts = _middle(grid.floor)
    else:
        starts = _middle(listing.points) if len(listing.points) else np.array([config.arena]) / 2
    return np.resize(starts, (config.n_robots, 2))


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
    config: Allocation, grid: GridMap, points: list[np.ndarray], places: Places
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
