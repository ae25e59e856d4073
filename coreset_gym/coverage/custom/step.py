"""Putting a user's functions into a batch, and calling the batched ones around its step."""

from collections.abc import Callable
from typing import Any

import numpy as np

from coreset_gym.core.worlds import KEEP, STEP
from coreset_gym.coverage.custom.compressor import CustomCompressor, connect_compressor
from coreset_gym.coverage.custom.motion import CustomMotion, connect_motion
from coreset_gym.coverage.custom.objective import CustomObjective, show_worlds
from coreset_gym.coverage.rules import PAUSE, RESUME
from coreset_gym.coverage.state import World


def connected(problem: Any, world: World) -> World:
    """The batch with parts in place of a user's list of motion models, and of a compressor."""
    if isinstance(world.motion, list):
        world = world._replace(motion=connect_motion(problem, world, world.motion))
    if callable(world.compressor):
        world = world._replace(compressor=connect_compressor(problem, world, world.compressor))
    return world


def step_in_pieces(world: World, orders: np.ndarray, play: Callable[[np.ndarray], None]) -> None:
    """Carry out some orders with `play`, so that each batched function is called once.

    Only a motion's `start` waits until the kernel asks for it, as it needs the episode's streams.
    """
    if isinstance(world.motion, CustomMotion):
        world.motion.moving.call.answer_ahead(orders == STEP)
    compresses = isinstance(world.compressor, CustomCompressor) and world.compressor.is_by_seat
    judges = isinstance(world.objective, CustomObjective) and world.objective.plug.call.is_batched
    if not (compresses or judges):
        return play(orders)
    play(orders | PAUSE)
    due = (orders != KEEP) & world.clients.present.any(axis=1)
    if compresses:
        world.compressor.plug.call.answer_ahead(due)
    if judges:
        show_worlds(world)
        world.objective.plug.call.answer_ahead(due)
    play(orders | RESUME)
