"""What happens in a coverage world."""

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel
from coreset_gym.compiler.rows import row
from coreset_gym.core.streams import CLIENTS, COMPRESSOR, MESSAGES, OBSTACLES, STARTS, begin_episode
from coreset_gym.core.worlds import KEEP, STEP
from coreset_gym.coverage.limits.parts import start_limits
from coreset_gym.coverage.robots import move_robots, place_robots
from coreset_gym.coverage.scores import count_moves, score
from coreset_gym.coverage.state import World
from coreset_gym.coverage.views.central import observe_coreset, observe_team
from coreset_gym.coverage.views.radio import talk

# Added to an order, these cut a step in two after the moves, for a user's batched functions.
PAUSE, RESUME = 4, 8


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
        world, order = row(worlds, index), orders[index] & ~(PAUSE | RESUME)
        if order != KEEP and not orders[index] & RESUME:
            _move(world, order, actions[index])
        if orders[index] & PAUSE:
            continue
        if order != KEEP:
            perceive(world, order)
            score(world.objective, world.scoring, world.team, world.clients, world.readings)
        observe(world, observations[index])


@inlined
def _move(world: World, order: int, action: np.ndarray) -> None:
    limits, team, streams = world.limits, world.team, world.streams
    moved = correction = 0.0
    if order == STEP:
        world.motion.move(world.clients, streams[CLIENTS])
        moved, correction = move_robots(limits, world.drive, team, action)
        world.readings.steps += 1
    else:
        begin_episode(streams)
        start_limits(limits.parts, limits, world.starts.home, streams[OBSTACLES])
        place_robots(limits, world.starts, team, streams[STARTS])
        world.motion.start(world.clients, streams[CLIENTS])
        world.readings.steps = 0
    count_moves(world.scoring, moved, correction, world.readings)


@inlined
def perceive(world: World, order: int) -> None:
    """Bring the coreset up to date, and let the robots tell each other what they sense."""
    clients, stream = world.clients, world.streams[COMPRESSOR]
    if order == STEP:
        error = world.compressor.update(clients, world.coreset, stream)
    else:
        error = world.compressor.start(clients, world.coreset, stream)
    world.readings.coreset_error = error * world.scoring.scale
    talk(world.radio, world.team, clients, world.streams[MESSAGES], world.readings)


@inlined
def observe(world: World, observation: np.ndarray) -> None:
    first, error = world.readings.steps == 0, world.readings.coreset_error / world.scoring.scale
    observe_team(world.blocks, world.limits, world.team, first, error, observation)
    observe_coreset(world.blocks, world.clients, world.coreset, observation)
