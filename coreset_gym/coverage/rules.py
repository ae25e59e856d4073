"""What happens in a coverage world."""

import math

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel, scratch
from coreset_gym.compiler.rows import row
from coreset_gym.core.batch import Record
from coreset_gym.core.streams import CLIENTS, COMPRESSOR, STARTS, begin_episode, between
from coreset_gym.core.worlds import KEEP, RESET, STEP
from coreset_gym.coresets.state import Clients
from coreset_gym.coverage.limits import EVERYWHERE
from coreset_gym.coverage.observation import observe
from coreset_gym.coverage.state import Scoring, Team, World
from coreset_gym.geometry.distances import copy_rows, cover, row_square
from coreset_gym.geometry.projection import Limits, project
from coreset_gym.geometry.trees import spanning_tree


@kernel
def play(
    worlds: World,
    orders: np.ndarray,
    actions: np.ndarray,
    observations: np.ndarray,
    start: int,
    stop: int,
) -> None:
    for index in range(start, stop):
        world = row(worlds, index)
        clients, coreset, readings = world.clients, world.coreset, world.readings
        moved = error = 0.0
        if orders[index] == STEP:
            moved = move_robots(world.limits, world.team, actions[index])
            world.motion.move(clients, world.streams[CLIENTS])
            error = world.compressor.update(clients, coreset, world.streams[COMPRESSOR])
        elif orders[index] == RESET:
            begin_episode(world.streams)
            place_robots(world.limits, world.team, world.streams[STARTS])
            world.motion.start(clients, world.streams[CLIENTS])
            error = world.compressor.start(clients, coreset, world.streams[COMPRESSOR])
            clear_tally(readings)
        if orders[index] != KEEP:
            served = score(world.scoring, world.limits, world.team, clients, error, readings)
            if orders[index] == STEP:
                tally(world.scoring, moved, served, readings)
        first, error = readings.steps == 0, readings.coreset_error / world.scoring.scale
        observe(world.limits, world.team, clients, coreset, first, error, observations[index])


@kernel
def place_robots(limits: Limits, team: Team, stream: np.ndarray) -> None:
    copy_rows(limits.axes, team.home, team.nodes)
    team.velocity[:] = 0
    if team.start_spread == 0:
        return
    request = scratch(team.velocity.shape, np.float64)
    for robot in range(limits.n_robots):
        for axis in range(len(limits.axes)):
            low, high = limits.box[0, axis], limits.box[1, axis]
            share = between(stream, 0.5 - team.start_spread, 0.5 + team.start_spread)
            request[robot, axis] = low + share * (high - low)
    spanning_tree(limits.axes, team.nodes, team.parent)
    project(limits, team.nodes, team.parent, request, EVERYWHERE)


@kernel
def move_robots(limits: Limits, team: Team, action: np.ndarray) -> float:
    """Move as near to the request as the limits allow. Returns the distance that all have moved."""
    axes, nodes = limits.axes, team.nodes
    before = scratch(team.velocity.shape, np.float64)
    request = scratch(team.velocity.shape, np.float64)
    for robot in range(limits.n_robots):
        for axis in range(len(axes)):
            share = min(max(action[robot * len(axes) + axis], -1.0), 1.0)
            before[robot, axis] = nodes[robot, axis]
            request[robot, axis] = nodes[robot, axis] + share * limits.max_speed
    project(limits, nodes, team.parent, request, limits.max_speed)
    moved = 0.0
    for robot in range(limits.n_robots):
        for axis in range(len(axes)):
            team.velocity[robot, axis] = nodes[robot, axis] - before[robot, axis]
        moved += math.sqrt(row_square(axes, nodes, robot, before, robot))
    return moved


@kernel
def score(
    scoring: Scoring, limits: Limits, team: Team, clients: Clients, error: float, readings: Record
) -> float:
    """Rewire the network and score all clients. Returns the share of them that is served."""
    robots = team.nodes[: limits.n_robots]
    cost, served = cover(
        clients.axes, clients.position, clients.present, robots, scoring.service_range
    )
    if scoring.connected or limits.link_range < np.inf:
        longest_link = spanning_tree(limits.axes, team.nodes, team.parent)
        cost = max(cost, longest_link) if scoring.connected else cost
    readings.cost = cost * scoring.scale
    readings.coreset_error = error * scoring.scale
    return served


@inlined
def tally(scoring: Scoring, moved: float, served: float, readings: Record) -> None:
    readings.steps += 1
    readings.reward = -readings.cost / scoring.diagonal
    readings.truncated = readings.steps >= scoring.horizon
    readings.mean_cost += (readings.cost - readings.mean_cost) / readings.steps
    readings.worst_cost = max(readings.worst_cost, readings.cost)
    readings.distance_moved += moved * scoring.scale
    readings.served_share += (served - readings.served_share) / readings.steps


@inlined
def clear_tally(readings: Record) -> None:
    readings.steps, readings.reward, readings.truncated = 0, 0.0, False
    readings.mean_cost = readings.worst_cost = 0.0
    readings.distance_moved = readings.served_share = 0.0
