"""Obstacles of full height. A robot stays behind the tangent at each one's nearest point."""

from typing import Any, NamedTuple

import numpy as np

from coreset_gym.compiler.blocks import Block, rows
from coreset_gym.compiler.jit import inlined, kernel, scratch
from coreset_gym.core.batch import Record
from coreset_gym.core.layout import Field, Table
from coreset_gym.core.streams import between
from coreset_gym.coverage.limits.parts import limit
from coreset_gym.coverage.limits.walls import Walls, find_walls, new_walls
from coreset_gym.geometry.constraints import NOBODY, Constraints, require_side, stride
from coreset_gym.geometry.reach import Limits
from coreset_gym.geometry.shapes import as_shapes, is_near, top, way_out

N_NEAREST = 4  # obstacles in a robot's row
SIGHT_STEPS = 8  # a robot's row shows those within so many steps of its body
_RADII = 0.03, 0.08  # of drawn discs by default, as shares of the arena's shorter side
_AWAY = -2.0  # where a disc waits that has no place
_TRIES = 200
_FAR = 100.0  # the table clips its lengths here


@limit
class Obstacles(NamedTuple):
    shapes: np.ndarray  # (obstacles,) SHAPE: the given ones, then the drawn ones
    n_given: int
    radii: tuple[float, float]  # of the drawn ones
    walls: Walls
    clearance: float  # the robots' radius
    sight: float
    table: Block

    @staticmethod
    def new(problem: Any, n_worlds: int) -> Obstacles:
        config, frame = problem.config, problem.frame
        given = [each if len(each) == 4 else each[:2] * 2 for each in config.obstacles]
        corners = frame.inward(np.reshape(given, (-1, 2, 2)))
        corners = np.r_[corners, np.full((config.n_obstacles, 2, 2), _AWAY)]
        shapes = as_shapes(corners.min(axis=1), corners.max(axis=1))
        given_radii = [each[2] if len(each) == 3 else 0 for each in config.obstacles]
        shapes["radius"][: len(given)] = np.divide(given_radii, frame.scale)
        radii = config.obstacle_radius or np.multiply(_RADII, min(config.arena[:2]))
        sight = config.robot_radius + SIGHT_STEPS * np.max(config.max_speed)
        sight = min(sight or np.inf, config.sensing_range or np.inf, frame.scale)
        return Obstacles(
            shapes=np.tile(shapes, (n_worlds, 1)),
            n_given=len(given),
            radii=(float(min(radii) / frame.scale), float(max(radii) / frame.scale)),
            walls=new_walls(problem.floor_plan, frame, not isinstance(config.robot_starts, tuple)),
            clearance=config.robot_radius / frame.scale,
            sight=float(sight / frame.scale),
            table=problem.layout.block("obstacles"),
        )

    @staticmethod
    def shows(config: Any) -> tuple[list[Field], list[Table]]:
        nearest = [
            Field("obstacle_nearness", 0, 1, N_NEAREST),
            Field("obstacle_x", -1, 1, N_NEAREST),
            Field("obstacle_y", -1, 1, N_NEAREST),
        ]
        shape = [
            Field("position", -_FAR, _FAR, 2),
            Field("size", 0, _FAR, 2),
            Field("radius", 0, _FAR),
        ]
        return nearest, [Table("obstacles", len(config.obstacles) + config.n_obstacles, shape)]

    @kernel
    def start(self, limits: Limits, home: np.ndarray, stream: np.ndarray) -> None:
        box, margin = limits.box, self.clearance + 4 * limits.tolerance
        for disc in self.shapes[self.n_given :]:
            disc.radius, is_free = between(stream, self.radii[0], self.radii[1]), False
            for _ in range(_TRIES):
                disc.x = between(stream, box[0, 0], box[1, 0])
                disc.y = between(stream, box[0, 1], box[1, 1])
                is_free = True
                for place in home[: limits.n_robots]:
                    is_free &= not is_near(disc, place[0], place[1], margin)
                if is_free:
                    break
            if not is_free:
                disc.x, disc.y, disc.radius = _AWAY, _AWAY, 0.0

    @kernel
    def constrain(self, constraints: Constraints) -> None:
        walls, normal = self.walls, scratch(len(constraints.axes), np.float64)
        near = scratch(len(walls.shapes), np.int32)
        normal[:] = 0
        for robot in range(constraints.n_robots):
            x, y = constraints.nodes[robot, 0], constraints.nodes[robot, 1]
            reach = self.clearance + stride(constraints, robot)
            for shape in self.shapes:
                if is_near(shape, x, y, reach):
                    _keep_off(self, shape, constraints, robot, normal)
            count = find_walls(walls, x, y, reach, near) if len(near) else 0
            if count:
                _keep_off_walls(self, near[:count], constraints, robot, normal)

    @kernel
    def observe(
        self, limits: Limits, nodes: np.ndarray, robots: np.ndarray, observation: np.ndarray
    ) -> None:
        near = scratch(len(self.walls.shapes), np.int32)
        for robot in range(limits.n_robots):
            own, x, y = robots[robot], nodes[robot, 0], nodes[robot, 1]
            for rank in range(N_NEAREST):
                own.obstacle_nearness[rank] = own.obstacle_x[rank] = own.obstacle_y[rank] = 0
            for shape in self.shapes:
                if is_near(shape, x, y, self.sight):
                    _rank(shape, x, y, self.sight, own)
            for wall in near[: find_walls(self.walls, x, y, self.sight, near) if len(near) else 0]:
                _rank(self.walls.shapes[wall], x, y, self.sight, own)
        table = rows(observation, self.table)
        for index in range(len(table)):
            shape, row = self.shapes[index], table[index]
            row.position[0], row.position[1] = _shown(shape.x), _shown(shape.y)
            row.size[0], row.size[1] = _shown(shape.half_x), _shown(shape.half_y)
            row.radius = _shown(shape.radius)

    @kernel
    def read(self, observation: np.ndarray) -> None:
        table = rows(observation, self.table)
        for index in range(self.n_given, len(table)):
            disc, row = self.shapes[index], table[index]
            disc.x, disc.y, disc.radius = row.position[0], row.position[1], row.radius


@inlined
def _shown(length: float) -> float:
    return min(max(length, -_FAR), _FAR)


@kernel
def _keep_off(
    self: Obstacles, shape: Record, constraints: Constraints, robot: int, normal: np.ndarray
) -> None:
    _, normal[0], normal[1] = way_out(
        shape, constraints.nodes[robot, 0], constraints.nodes[robot, 1]
    )
    bound = top(shape, normal[0], normal[1]) + self.clearance
    require_side(constraints, robot, NOBODY, normal, bound)


@inlined
def _keep_off_walls(
    self: Obstacles, near: np.ndarray, constraints: Constraints, robot: int, normal: np.ndarray
) -> None:
    """A box behind the nearest one's tangent is left out: its corner would be a bump in a wall."""
    shapes, x, y = self.walls.shapes, constraints.nodes[robot, 0], constraints.nodes[robot, 1]
    nearest, least, along_x, along_y = near[0], np.inf, 0.0, 0.0
    for wall in near:
        distance, out_x, out_y = way_out(shapes[wall], x, y)
        if distance < least:
            nearest, least, along_x, along_y = wall, distance, out_x, out_y
    face = top(shapes[nearest], along_x, along_y) + 1e-3 * constraints.tolerance
    for wall in near:
        if wall == nearest or top(shapes[wall], along_x, along_y) > face:
            _keep_off(self, shapes[wall], constraints, robot, normal)


@kernel
def _rank(shape: Record, x: float, y: float, sight: float, own: Record) -> None:
    """Enter an obstacle among the nearest in a robot's row, with the way to its nearest point."""
    distance, out_x, out_y = way_out(shape, x, y)
    distance = min(max(distance, 0.0), sight)
    nearness, rank = 1 - distance / sight, N_NEAREST - 1
    if nearness > own.obstacle_nearness[rank]:
        while rank > 0 and nearness > own.obstacle_nearness[rank - 1]:
            own.obstacle_nearness[rank] = own.obstacle_nearness[rank - 1]
            own.obstacle_x[rank] = own.obstacle_x[rank - 1]
            own.obstacle_y[rank] = own.obstacle_y[rank - 1]
            rank -= 1
        own.obstacle_nearness[rank] = nearness
        own.obstacle_x[rank], own.obstacle_y[rank] = -distance * out_x, -distance * out_y
