"""A coverage world from above."""

import numpy as np

from coreset_gym.core.canvas import GREY, INK, PALETTE, Canvas
from coreset_gym.coresets.state import EMPTY
from coreset_gym.coverage.limits.obstacles import Obstacles
from coreset_gym.coverage.limits.parts import find_part
from coreset_gym.coverage.limits.tethers import Tethers
from coreset_gym.coverage.objectives.cover import Cover
from coreset_gym.coverage.objectives.parts import Nearest
from coreset_gym.coverage.problem import CoverageProblem
from coreset_gym.coverage.state import World
from coreset_gym.coverage.views.mates import NOBODY
from coreset_gym.geometry.nearest import find_nearest
from coreset_gym.geometry.trees import spanning_tree

_ROBOT, _CORESET, _LINK, _, _TETHER = PALETTE[:5]
_WHITE, _OBSTACLE, _WALL = (255, 255, 255), (120, 130, 146, 150), (78, 88, 104)
_SENSED, _HEARD = (240, 200, 70, 40), (*INK, 90)
_MAX_DOTS = 20_000  # beyond this, clients are thinned evenly; the coreset shows the outliers
_FEW = 24  # robots, up to which each is drawn large, with its height and its reach


def draw(problem: CoverageProblem, world: World) -> np.ndarray:
    config, frame = problem.config, problem.frame
    arena, nodes = config.corners(), frame.outward(world.team.nodes)
    robots, fixed = nodes[: problem.n_robots], nodes[problem.n_robots :]
    shown = [part[:, :2] for part in (arena, fixed, config.extent()) if part is not None]
    canvas = Canvas(np.concatenate(shown).min(axis=0), np.concatenate(shown).max(axis=0))
    canvas.box(*arena)

    owners, radius = _service(problem, world)
    by_owner = problem.objective_type is not Cover  # there only the worst client counts
    for robot in robots if radius and len(robots) <= _FEW else ():
        height = robot[2:] - arena[0, 2:]
        footprint = max(radius**2 - height @ height, 0) ** 0.5
        canvas.discs(robot, footprint, (*_ROBOT, 22), (*_ROBOT, 90))
    _draw_senses(canvas, problem, world, robots)
    if obstacles := find_part(world.limits.parts, Obstacles):
        _draw_shapes(canvas, problem, obstacles.shapes, _OBSTACLE)
        _draw_shapes(canvas, problem, obstacles.walls.shapes, _WALL)
    canvas.trim()
    _draw_clients(canvas, problem, world, owners if by_owner else None)
    _draw_ties(canvas, problem, world, nodes)
    canvas.squares(fixed, 7, INK)
    _draw_robots(canvas, problem, robots, by_owner)
    readings = world.readings
    return canvas.finish(
        f"step {readings.steps}    cost {readings.cost:.3g}    "
        f"coreset error {readings.coreset_error:.3g}"
    )


def _service(problem: CoverageProblem, world: World) -> tuple[np.ndarray, float]:
    """Who serves each seat, and the distance within which the objective wants clients, or 0."""
    clients, robots = world.clients, world.team.nodes[: problem.n_robots]
    owners, squares = (each[0] for each in Nearest.new(1, len(clients.present)))
    find_nearest(
        clients.axes,
        clients.position,
        clients.present,
        robots,
        world.scoring.room,
        owners,
        squares,
        None,
    )
    radius = problem.config.service_range or 0.0
    if problem.objective_type is Cover:
        radius = float(squares.max()) ** 0.5 * problem.frame.scale
    return getattr(world.objective, "owners", owners), radius


def _draw_senses(
    canvas: Canvas, problem: CoverageProblem, world: World, robots: np.ndarray
) -> None:
    """The ground that each robot senses, and a line between two if one has heard the other."""
    config, is_few = problem.config, len(robots) <= _FEW
    if config.sensing_range is not None and config.sensing_range < problem.diagonal:
        heights = robots[:, 2:] - config.corners()[0, 2:]
        squares = config.sensing_range**2 - (heights**2).sum(axis=1)
        for square in np.unique(squares[squares > 0]):
            canvas.discs(robots[squares == square], square**0.5, _SENSED, GREY if is_few else None)
    if world.radio is not None:
        listeners, ranks = np.nonzero(world.radio.heard != NOBODY)
        pairs = np.unique(np.sort(np.c_[listeners, world.radio.heard[listeners, ranks]]), axis=0)
        canvas.lines(robots[pairs[:, 0]], robots[pairs[:, 1]], _HEARD, 1.5 if is_few else 0.5)


def _draw_shapes(
    canvas: Canvas, problem: CoverageProblem, shapes: np.ndarray, colour: tuple
) -> None:
    centre, scale = problem.frame.centre[:2], problem.frame.scale
    for x, y, half_x, half_y, radius, cos, sin in shapes.tolist():
        middle = centre + scale * np.array([x, y])
        if half_x or half_y:
            corners = np.array([(1, 1), (1, -1), (-1, -1), (-1, 1)]) * (half_x, half_y)
            canvas.polygon(middle + scale * corners @ [[cos, sin], [-sin, cos]], colour)
        else:
            canvas.discs(middle, radius * scale, colour)


def _draw_clients(
    canvas: Canvas, problem: CoverageProblem, world: World, owners: np.ndarray | None
) -> None:
    seats, coreset = np.flatnonzero(world.clients.present), world.coreset
    dot = 3 if len(seats) < 100 else 1.3
    seats = seats[:: len(seats) // _MAX_DOTS + 1]
    clients = problem.frame.outward(world.clients.position.T[seats])
    if owners is None:
        canvas.dots(clients, dot, (*INK, 255) if dot == 3 else GREY)
    for index, colour in enumerate(PALETTE if owners is not None else ()):
        assert owners is not None
        canvas.dots(clients[owners[seats] % len(PALETTE) == index], dot, (*colour, 130))
    if problem.config.compressor != "none" and problem.n_slots <= 256:
        points = problem.frame.outward(coreset.position.T[coreset.client != EMPTY])
        canvas.dots(points, dot + 2.7, None, _CORESET if owners is None else (*INK, 110))


def _draw_ties(canvas: Canvas, problem: CoverageProblem, world: World, nodes: np.ndarray) -> None:
    config = problem.config
    if config.link_range is not None or config.objective == "connected":
        parent = np.zeros(problem.n_links, np.int64)
        spanning_tree(problem.axes, world.team.nodes, parent)
        canvas.lines(nodes[: len(parent)], nodes[parent], _LINK, 4 if config.tethers else 2)
    if tethers := find_part(world.limits.parts, Tethers):
        canvas.lines(nodes[tethers.edges["robot"]], nodes[tethers.edges["other"]], _TETHER, 2)


def _draw_robots(
    canvas: Canvas, problem: CoverageProblem, robots: np.ndarray, by_owner: bool
) -> None:
    config, colours = problem.config, PALETTE if by_owner else (_ROBOT,)
    for index, colour in enumerate(colours):
        own = robots[index :: len(colours)]
        if config.robot_radius:
            canvas.discs(own, config.robot_radius, (*colour, 90))
        canvas.dots(own, 6 if len(robots) <= _FEW else 2.5, colour, INK if by_owner else _WHITE)
    if len(problem.axes) > 2 and len(robots) <= _FEW:
        heights = robots[:, 2] - config.corners()[0, 2]
        canvas.labels(robots, [f"{height:.3g}" for height in heights], INK)
