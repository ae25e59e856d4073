"""A picture of one world: walls, the clusters of open tasks, and each robot's route."""

import functools
import itertools

import numpy as np

from coreset_gym.allocation.observation import progress
from coreset_gym.allocation.state import BUSY, FAILED, NOBODY, NOTHING, SINGLETONS, TIMED, State
from coreset_gym.core.canvas import GREY, INK, PALETTE, Canvas
from coreset_gym.maps.grid import GridMap
from coreset_gym.maps.places import positions

_WHITE, _WALL, _MARGIN = (255, 255, 255), (78, 88, 104), (214, 220, 229)
_TRAIL = 6  # tasks behind a robot that show in a timed stream


def draw(
    world: State, routes: list[list[int]], corners: np.ndarray, grid: GridMap | None
) -> np.ndarray:
    canvas = _plain_canvas(corners) if grid is None else _map_canvas(grid)
    points = positions(world.places)
    scene = _Scene(canvas, points, grid)
    _draw_open_tasks(scene, world)
    robots = [_draw_route(scene, world, index, route) for index, route in enumerate(routes)]
    for index, position in enumerate(robots):
        colour = GREY if world.robots[index].status == FAILED else PALETTE[index % len(PALETTE)]
        canvas.dots(position, 6, colour, _WHITE)
    clock = world.clock
    return canvas.finish(
        f"time {clock.now:,.1f}    done {clock.n_done:,} of {len(world.tasks):,}"
        f"    waiting {clock.n_released - clock.n_done:,}"
    )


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


def _draw_open_tasks(scene: _Scene, world: State) -> None:
    """A cluster is a star of thin lines from its mean."""
    tasks = world.pool[: world.clock.n_open]
    labels, spots = world.places["cluster"][tasks], scene.spots[tasks]
    if world.method.kind != SINGLETONS and not world.clock.unclustered:
        for label in np.unique(labels):
            members = spots[labels == label]
            centre = np.broadcast_to(members.mean(axis=0), members.shape)
            scene.canvas.path(np.stack([centre, members], axis=1).reshape(-1, 2), GREY, 1)
    scene.canvas.dots(spots, 2.5 if len(world.tasks) <= 500 else 1.5, INK)


def _draw_route(scene: _Scene, world: State, index: int, route: list[int]) -> np.ndarray:
    """Draw the way that a robot has come, and faintly what it has claimed. Returns where it is."""
    canvas, robot, colour = scene.canvas, world.robots[index], PALETTE[index % len(PALETTE)]
    home = len(world.tasks) + index
    stops, ahead = [home, *_with_exits(world, route)], []
    if world.rules.arrivals == TIMED and len(route) > _TRAIL:  # the whole day would be a tangle
        stops, route = stops[-2 * _TRAIL :], route[-_TRAIL:]
    under_way = robot.target != home and world.tasks[robot.job].robot != index
    passed = scene.way(stops + [robot.job] * bool(under_way and robot.serving))
    if under_way:
        leg = scene.way([robot.origin, robot.target])
        behind, rest = _cut(leg, progress(robot, world.clock.now))
        passed = np.concatenate([passed, behind])
        task = robot.job if robot.status == BUSY else NOTHING
        while task != NOTHING:
            ahead.append(task)
            task = world.tasks[task].then
        if ahead:
            canvas.path(
                np.concatenate([rest, scene.way(_with_exits(world, ahead)[int(robot.serving) :])]),
                (*colour, 90),
            )
    elif world.rules.return_home and world.clock.chooser == NOBODY and robot.status != FAILED:
        passed = np.concatenate([passed, scene.way([robot.target, home])])
    canvas.path(passed, colour)
    canvas.squares(scene.spots[home], 5, colour)
    canvas.dots(scene.spots[route], 2, colour)
    canvas.dots(scene.spots[ahead], 3, _WHITE, colour)
    return passed[-1]


def _with_exits(world: State, tasks: list[int]) -> list[int]:
    return [place for task in tasks for place in (task, world.tasks[task].exit)]


def _cut(corners: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray]:
    """The two parts of a line that is cut at a share of its length."""
    along = np.append(0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum())
    at = share * along[-1]
    point = [[np.interp(at, along, axis) for axis in corners.T]]
    return np.vstack([corners[along < at], point]), np.vstack([point, corners[along > at]])
