"""What happens in a coverage world."""

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel
from coreset_gym.compiler.rows import row
from coreset_gym.core.streams import CLIENTS, COMPRESSOR, MESSAGES, OBSTACLES, STARTS, begin_episode
from coreset_gym.core.worlds import KEEP, RESET, STEP
from coreset_gym.coverage.limits.parts import start_limits
from coreset_gym.coverage.robots import move_robots, place_robots
from coreset_gym.coverage.scores import score
from coreset_gym.coverage.state import World
from coreset_gym.coverage.views.central import observe_coreset, observe_team
from coreset_gym.coverage.views.radio import talk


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
        limits, team, clients, coreset = world.limits, world.team, world.clients, world.coreset
        readings, streams = world.readings, world.streams
        moved = correction = error = 0.0
        if orders[index] == STEP:
            moved, correction = move_robots(limits, world.drive, team, actions[index])
            world.motion.move(clients, streams[CLIENTS])
            error = world.compressor.update(clients, coreset, streams[COMPRESSOR])
            readings.steps += 1
        elif orders[index] == RESET:
            begin_episode(streams)
            start_limits(limits.parts, limits, world.starts.home, streams[OBSTACLES])
            place_robots(limits, world.starts, team, streams[STARTS])
            world.motion.start(clients, streams[CLIENTS])
            error = world.compressor.start(clients, coreset, streams[COMPRESSOR])
            readings.steps = 0
        if orders[index] != KEEP:
            talk(world.radio, team, clients, streams[MESSAGES], readings)
            score(
                world.objective, world.scoring, team, clients, (moved, correction, error), readings
            )
        observe(world, observations[index])


@inlined
def observe(world: World, observation: np.ndarray) -> None:
    first, error = world.readings.steps == 0, world.readings.coreset_error / world.scoring.scale
    observe_team(world.blocks, world.limits, world.team, first, error, observation)
    observe_coreset(world.blocks, world.clients, world.coreset, observation)
