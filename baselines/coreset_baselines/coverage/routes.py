"""The way around obstacles: shortest paths on a lattice, pulled straight where the way is clear."""

import math
from typing import Any, NamedTuple

import numpy as np

from coreset_gym.compiler.jit import allocating_kernel, inlined, kernel, scratch
from coreset_gym.compiler.rows import row
from coreset_gym.core.layout import Views
from coreset_gym.coverage.limits.obstacles import Obstacles
from coreset_gym.coverage.limits.walls import find_walls
from coreset_gym.coverage.problem import CoverageProblem
from coreset_gym.geometry.shapes import blocks, is_near, top
from coreset_gym.maps.search import a_star, legal_moves, step_offsets

_CELLS, _MOST_CELLS = 128, 1_000  # along the arena's longer side: without a map, and at most
_STEPS_AHEAD, _CELLS_AHEAD = 3, 6  # how far along its path a robot looks for a waypoint


class Lattice(NamedTuple):
    x: float  # of the first cell's centre
    y: float
    side: float
    width: int
    height: int


class Router(NamedTuple):
    obstacles: Obstacles
    lattice: Lattice
    offsets: np.ndarray  # (8,), from a cell to its neighbours
    moves: np.ndarray  # (cells,) uint8, the legal steps from each
    refuge: np.ndarray  # (cells,) int32, the nearest cell that the team can reach; -1 at first


def new_router(problem: CoverageProblem, n_worlds: int) -> Router | None:
    if Obstacles not in problem.limit_types:
        return None
    (low, high), plan = problem.frame.inward(problem.config.corners()[:, :2]), problem.floor_plan
    side, anchor = float((high - low).max()) / _CELLS, low
    if plan is not None:  # on the map's own cells, or a door of one cell would be missed
        anchor = problem.frame.inward(plan.centres(np.zeros(1, int)))[0]
        side = plan.resolution / problem.frame.scale
        side /= 2 if plan.yaw or 2 * problem.config.robot_radius >= plan.resolution else 1
        side *= math.ceil((high - low).max() / side / _MOST_CELLS)
    first = np.minimum(low + (anchor - low) % side, high)
    width, height = ((high - first) / side + 1).astype(int).tolist()
    return Router(
        obstacles=Obstacles.new(problem, n_worlds),
        lattice=Lattice(float(first[0]), float(first[1]), float(side), width, height),
        offsets=np.tile(step_offsets(width), (n_worlds, 1)),
        moves=np.zeros((n_worlds, width * height), np.uint8),
        refuge=np.full((n_worlds, width * height), -1, np.int32),
    )


def survey(routers: Router, seen: Views, observations: np.ndarray) -> None:
    """Lay the lattice out for each world in which an episode begins."""
    from scipy.ndimage import distance_transform_edt, label

    lattice = routers.lattice

    def nearest(cells: np.ndarray) -> np.ndarray:
        lines, columns = distance_transform_edt(~cells, return_distances=False, return_indices=True)
        return (lines * lattice.width + columns).ravel()

    for world in np.flatnonzero((seen.first > 0) | (routers.refuge[:, 0] < 0)).tolist():
        router, free = row(routers, world), np.ones((lattice.height, lattice.width), bool)
        router.obstacles.read(observations[world])
        _block(router, free)
        free |= not free.any()
        islands = label(free)[0]
        cells = [cell_at(lattice, *place[:2]) for place in seen.robot_position[world].tolist()]
        reachable = np.isin(islands, islands.flat[nearest(free)[cells]])
        router.moves[:], router.refuge[:] = legal_moves(free), nearest(reachable)


@kernel
def _block(router: Router, free: np.ndarray) -> None:
    """No step between free cells crosses an obstacle, however thin."""
    side, clearance = router.lattice.side, router.obstacles.clearance
    _block_near(
        router.lattice, router.obstacles.shapes, max(clearance + side / 10, 0.71 * side), free
    )
    _block_near(router.lattice, router.obstacles.walls.shapes, max(clearance, 0.49 * side), free)


@inlined
def _block_near(lattice: Lattice, shapes: np.ndarray, reach: float, free: np.ndarray) -> None:
    for shape in shapes:
        low = cell_at(lattice, -top(shape, -1.0, 0.0) - reach, -top(shape, 0.0, -1.0) - reach)
        high = cell_at(lattice, top(shape, 1.0, 0.0) + reach, top(shape, 0.0, 1.0) + reach)
        for line in range(low // lattice.width, high // lattice.width + 1):
            for column in range(low % lattice.width, high % lattice.width + 1):
                x, y = centre_of(lattice, line * lattice.width + column)
                free[line, column] &= not is_near(shape, x, y, reach)


@inlined
def cell_at(lattice: Lattice, x: float, y: float) -> int:
    column = int(min(max((x - lattice.x) / lattice.side + 0.5, 0), lattice.width - 1))
    line = int(min(max((y - lattice.y) / lattice.side + 0.5, 0), lattice.height - 1))
    return line * lattice.width + column


@inlined
def centre_of(lattice: Lattice, cell: Any) -> tuple[float, float]:
    line, column = divmod(cell, lattice.width)
    return lattice.x + column * lattice.side, lattice.y + line * lattice.side


@inlined
def eject(router: Any, places: np.ndarray) -> None:
    """Move each place that the team cannot reach to the nearest that it can."""
    if router is not None:
        for place in places:
            cell = cell_at(router.lattice, place[0], place[1])
            if router.refuge[cell] != cell:
                place[0], place[1] = centre_of(router.lattice, router.refuge[cell])


@inlined
def detour(
    router: Any, place: np.ndarray, goal: np.ndarray, speed: float, target: np.ndarray
) -> bool:
    """If something is in the way to the goal, set the ground position to make for, and say so."""
    if router is None:
        return False
    x, y, cell = goal[0], goal[1], cell_at(router.lattice, goal[0], goal[1])
    if router.refuge[cell] != cell:
        x, y = centre_of(router.lattice, router.refuge[cell])
    if _is_clear(router.obstacles, place, x, y):
        return False
    return _follow_path(router, place, np.int64(router.refuge[cell]), speed, target)


@kernel
def _is_clear(obstacles: Obstacles, place: np.ndarray, x: float, y: float) -> bool:
    near, clearance = scratch(len(obstacles.walls.shapes), np.int32), obstacles.clearance
    for shape in obstacles.shapes:
        if blocks(shape, place, x, y, clearance):
            return False
    reach = math.hypot(x - place[0], y - place[1]) / 2 + clearance
    count = find_walls(obstacles.walls, (x + place[0]) / 2, (y + place[1]) / 2, reach, near)
    while count and not blocks(obstacles.walls.shapes[near[count - 1]], place, x, y, clearance):
        count -= 1
    return count == 0


@allocating_kernel
def _follow_path(
    router: Router, place: np.ndarray, end: np.int64, speed: float, target: np.ndarray
) -> bool:
    """Make for the farthest cell in plain view, among the next few of a shortest path."""
    lattice, onward = router.lattice, np.empty(len(router.moves), np.int32)
    cell = entry_of(router, place)
    if a_star(router.moves, router.offsets, int(end), cell, onward) == np.inf:
        return False
    for count in range(int(min(_STEPS_AHEAD * speed / lattice.side, 60)) + _CELLS_AHEAD):
        x, y = centre_of(lattice, cell)
        if count == 0 or _is_clear(router.obstacles, place, x, y):
            target[0], target[1] = x, y
        if cell == end:
            break
        cell = onward[cell]
    return True


@inlined
def entry_of(router: Router, place: np.ndarray) -> int:
    """The nearest free cell on the robot's own side of whatever it is close to."""
    lattice = router.lattice
    best, least = np.int64(router.refuge[cell_at(lattice, place[0], place[1])]), np.inf
    for around in range(25):
        dx, dy = (around + 2) % 5 - 2, (around // 5 + 2) % 5 - 2
        cell = cell_at(lattice, place[0] + dx * lattice.side, place[1] + dy * lattice.side)
        x, y = centre_of(lattice, cell)
        square = (x - place[0]) ** 2 + (y - place[1]) ** 2
        if (
            square < least
            and router.refuge[cell] == cell
            and _is_clear(router.obstacles, place, x, y)
        ):
            best, least = np.int64(cell), square
    return int(best)
