"""A picture of one world: walls, the clusters of open tasks, and each robot's route."""

import functools
import itertools
from typing import NamedTuple

import numpy as np

from coreset_gym.allocation.legs import progress
from coreset_gym.allocation.state import (
    BUSY,
    FAILED,
    NOTHING,
    SINGLETONS,
    TIMED,
    State,
    parking_of,
)
from coreset_gym.allocation.stops import DROP_OFF, HOME, TASK, list_stops
from coreset_gym.allocation.travel import Travel
from coreset_gym.core.canvas import GREY, INK, PALETTE, Canvas
from coreset_gym.geometry.places import distance, positions
from coreset_gym.maps.grid import GridMap

_WHITE, _WALL, _MARGIN, _LATE = (255, 255, 255), (78, 88, 104), (214, 220, 229), (220, 38, 38)
_TRAIL = 4  # stops behind a robot that show in a timed stream: the whole day would be a tangle


class _Route(NamedTuple):
    """A robot at one moment. All but the last two are places."""

    passed: list[int]  # the last is where its present leg began
    ahead: list[int]  # the first is where that leg ends
    drop_offs: list[int]  # of what it carries, if it has yet to choose their order
    share: float  # of the leg, that it has covered
    has_failed: bool = False


def draw(world: State, travel: Travel, time: float | None = None) -> np.ndarray:
    """The present, or an episode that has ended as it stood at an earlier `time`."""
    grid, clock, stops = travel.map, world.clock, list_stops(world)
    canvas = _plain_canvas(travel.corners) if grid is None else _map_canvas(grid)
    scene = _Scene(canvas, positions(world.places), grid)
    each = np.split(stops, np.flatnonzero(np.diff(stops["robot"])) + 1)
    tasks = world.tasks[: clock.n_released]
    if time is None:
        time, n_done, n_released = clock.now, clock.n_done, clock.n_released
        routes = [_present_route(world, index, own) for index, own in enumerate(each)]
        open_tasks = world.pool[: clock.n_open]
        _draw_clusters(scene, world, open_tasks)
        spots = parking_of(world)
        canvas.dots(scene.spots[spots[spots != NOTHING]], 8, None, GREY)
    else:
        n_done, n_released = ((tasks[name] <= time).sum() for name in ("finished", "release"))
        routes = [_past_route(world, own, time) for own in each]
        open_tasks = np.flatnonzero((tasks["release"] <= time) & (time < tasks["reached"]))
    _draw_open_tasks(scene, world, open_tasks, time)
    robots = [_draw_route(scene, world, index, route) for index, route in enumerate(routes)]
    for index, position in enumerate(robots):
        canvas.dots(position, 6, GREY if routes[index].has_failed else _colour(index), _WHITE)
    return canvas.finish(
        f"time {time:,.1f}    done {n_done:,} of {clock.n_tasks:,}"
        f"    waiting {n_released - n_done:,}"
    )


def _present_route(world: State, index: int, stops: np.ndarray) -> _Route:
    robot, now = world.robots[index], world.clock.now
    passed = stops["place"][(stops["arrived"] <= now) | (stops["kind"] == HOME)].tolist()
    carried = world.tasks["exit"][world.tasks["carrier"] == index].tolist()
    share, has_failed = progress(robot, now), robot.status == FAILED
    if stops["kind"][-1] == HOME:
        return _Route(passed, [], [], 0.0)
    if robot.status not in (BUSY, FAILED):
        return _Route([*passed, robot.target], [], carried, 0.0)
    ahead, task = [robot.target], robot.job if robot.status == BUSY else NOTHING
    while task != NOTHING:
        own = world.tasks[task]
        ahead += [task] * int(task != robot.job) + [own.exit] * int(own.carrier != index)
        task = own.then
    return _Route([*passed, robot.origin], ahead, carried, share, has_failed)


def _past_route(world: State, stops: np.ndarray, time: float) -> _Route:
    count = max(int((stops["arrived"] <= time).sum()), 1)
    passed, later = stops[:count], stops[count:]
    picked_up = passed["task"][passed["kind"] == TASK]
    carried = later["place"][(later["kind"] == DROP_OFF) & np.isin(later["task"], picked_up)]
    share, ahead = 0.0, later["place"][:1].tolist()
    if ahead:
        length = distance(world.table, *world.places[[passed["place"][-1], *ahead]])
        longest = length / world.fleet["speed"][stops["robot"][0]]
        if world.logistics is not None:
            longest *= 1 + world.logistics.travel_noise
        arrives = later["arrived"][0]
        share = np.interp(time, [max(passed["left"][-1], arrives - longest), arrives], [0, 1])
    return _Route(passed["place"].tolist(), ahead if share else [], carried.tolist(), share)


class _Scene:
    """A canvas, and where places lie on it. On a map it is in cells, so that walls are upright."""

    def __init__(self, canvas: Canvas, points: np.ndarray, grid: GridMap | None) -> None:
        self.canvas, self._points, self._grid = canvas, points, grid
        self.spots = points if grid is None else grid.to_grid(points)

    def way(self, places: list[int]) -> np.ndarray:
        """The corners of the way through some places."""
        if self._grid is None or len(places) < 2:
            return self.spots[places]
        stops = map(tuple, self._points[places].tolist())
        return np.concatenate([_leg(self._grid, *ends) for ends in itertools.pairwise(stops)])


@functools.lru_cache(maxsize=4096)
def _leg(grid: GridMap, start: tuple[float, float], goal: tuple[float, float]) -> np.ndarray:
    return grid.to_grid(grid.path(start, goal))


def _colour(index: int) -> tuple[int, ...]:
    return PALETTE[index % len(PALETTE)]


def _plain_canvas(corners: np.ndarray) -> Canvas:
    sides = np.ptp(corners, axis=0)
    longest = sides.max() or 1.0
    half = np.maximum(sides, longest / 4) / 2 + longest / 50
    low, high = corners.mean(axis=0) - half, corners.mean(axis=0) + half
    canvas = Canvas(low, high)
    canvas.box(low, high)
    return canvas


def _map_canvas(grid: GridMap) -> Canvas:
    """Cropped to the floor, since robots' maps have wide unmapped borders."""
    walls = ~grid.free if grid.walls is None else grid.walls
    floor = np.argwhere(~walls)
    low, high = np.maximum(floor.min(axis=0) - 2, 0), np.minimum(floor.max(axis=0) + 3, walls.shape)
    canvas = Canvas(low[::-1], high[::-1], y_down=grid.y_down)
    canvas.box(low[::-1], high[::-1])
    for blocked, colour in ((~grid.free, _MARGIN), (walls, _WALL)):
        shown = blocked[low[0] : high[0], low[1] : high[1]]
        canvas.stencil(shown if grid.y_down else shown[::-1], colour)
    return canvas


def _draw_clusters(scene: _Scene, world: State, tasks: np.ndarray) -> None:
    """A cluster is a star of thin lines from its mean."""
    labels, spots = world.places["cluster"][tasks], scene.spots[tasks]
    if world.method.kind != SINGLETONS and not world.clock.unclustered:
        for label in np.unique(labels):
            members = spots[labels == label]
            centre = np.broadcast_to(members.mean(axis=0), members.shape)
            scene.canvas.path(np.stack([centre, members], axis=1).reshape(-1, 2), GREY, 1)


def _draw_open_tasks(scene: _Scene, world: State, tasks: np.ndarray, time: float) -> None:
    """Those that are past a deadline are red."""
    radius = 2.5 if world.clock.n_tasks <= 500 else 1.5
    scene.canvas.dots(scene.spots[tasks], radius, INK)
    if world.logistics is not None:
        due = np.minimum(world.tasks["due"][tasks], world.tasks["drop_due"][tasks])
        scene.canvas.dots(scene.spots[tasks[due < time]], radius + 0.5, _LATE)


def _draw_route(scene: _Scene, world: State, index: int, route: _Route) -> np.ndarray:
    """Draw the way that a robot has come, and faintly what it has claimed. Returns where it is."""
    canvas, colour = scene.canvas, _colour(index)
    places = route.passed[-_TRAIL:] if world.rules.arrivals == TIMED else route.passed
    passed, ahead = scene.way(places), route.ahead * (not route.has_failed)
    if route.ahead:
        behind, rest = _cut(scene.way([places[-1], route.ahead[0]]), route.share)
        passed = np.concatenate([passed, behind])
        if ahead:
            canvas.path(np.concatenate([rest, scene.way(ahead)]), (*colour, 90))
    canvas.path(passed, colour)
    canvas.squares(scene.spots[len(world.tasks) + index], 5, colour)
    canvas.dots(scene.spots[places], 2, colour)
    canvas.dots(scene.spots[ahead + route.drop_offs], 3, _WHITE, colour)
    return passed[-1]


def _cut(corners: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray]:
    """The two parts of a line that is cut at a share of its length."""
    along = np.append(0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum())
    at = share * along[-1]
    point = [[np.interp(at, along, axis) for axis in corners.T]]
    return np.vstack([corners[along < at], point]), np.vstack([point, corners[along > at]])
