"""The step: a free robot chooses, time runs on to the next choice, the cost is charged."""

import numpy as np

from coreset_gym.allocation.choices import choose_errand, has_choice, has_work, may_wait
from coreset_gym.allocation.claims import claim, nearest_open
from coreset_gym.allocation.episode import begin
from coreset_gym.allocation.events import run_until_choice
from coreset_gym.allocation.metrics import sum_up
from coreset_gym.allocation.scores import score
from coreset_gym.allocation.state import FREE, NOBODY, NOTHING, WAITING, State
from coreset_gym.allocation.views.view import observe
from coreset_gym.compiler.interrupts import allow_interrupt
from coreset_gym.compiler.jit import inlined, kernel
from coreset_gym.compiler.rows import row
from coreset_gym.core.worlds import RESET, STEP

CHOSEN = -1  # the action of a step whose choices `choose_together` has made
_WORLDS_PER_INTERRUPT = 256
_LARGE = 20_000  # tasks, plus robots times slots: a view of more takes long enough for a Ctrl-C


@kernel
def play(
    state: State,
    orders: np.ndarray,
    actions: np.ndarray,
    observations: np.ndarray,
    start: int,
    stop: int,
) -> None:
    for index in range(start, stop):
        world, order = row(state, index), orders[index]
        steps = order == STEP and not world.readings.terminated
        if order == RESET:
            begin(world)
        elif steps and actions[index] != CHOSEN:
            _choose(world, world.clock.chooser, _made_legal(world, world.mask, actions[index]))
        run_until_choice(world)
        if steps:
            world.readings.steps += 1
            score(world)
            if world.readings.terminated:
                sum_up(world)
        elif order == STEP:
            world.readings.reward = 0.0
        observe(world, max(world.clock.chooser, 0), observations[index], world.shown, world.mask)
        if (index + 1 - start) % _WORLDS_PER_INTERRUPT == 0:
            allow_interrupt()


@inlined
def _choose(world: State, chooser: int, action: int) -> None:
    if action < len(world.shown):
        claim(world, chooser, _task_of(world, world.shown, action))
    elif action < len(world.mask) - 1:
        choose_errand(world, world.logistics, chooser, action)
    elif chooser != NOBODY:
        world.robots[chooser].status = WAITING


@inlined
def _task_of(world: State, shown: np.ndarray, slot: int) -> int:
    return shown[slot] if world.blocks.slots.n_rows else slot


@inlined
def _made_legal(world: State, mask: np.ndarray, action: int) -> int:
    if not mask[action]:
        world.readings.illegal_actions += 1
        action = 0
        while not mask[action]:
            action += 1
    return action


@kernel
def sum_up_all(state: State) -> None:
    for index in range(len(state.clock)):
        sum_up(row(state, index))


@kernel
def observe_team(state: State, views: np.ndarray, shown: np.ndarray, masks: np.ndarray) -> None:
    for index in range(len(views)):
        world = row(state, index)
        for robot in range(len(world.robots)):
            observe(world, robot, views[index, robot], shown[index, robot], masks[index, robot])
            if len(world.tasks) + len(world.robots) * len(world.shown) > _LARGE:
                allow_interrupt()


@kernel
def choose_together(
    state: State, orders: np.ndarray, actions: np.ndarray, shown: np.ndarray, masks: np.ndarray
) -> None:
    """Apply each robot's choice in turn, against the slots that `observe_team` showed it.

    A robot whose legal choice the earlier ones have made impossible stays free, and chooses again.
    """
    for index in range(len(orders)):
        world = row(state, index)
        if orders[index] != STEP or world.readings.terminated:
            continue
        for robot in range(len(world.robots)):
            action = _made_legal(world, masks[index, robot], actions[index, robot])
            if action < len(world.shown):
                task = _task_of(world, shown[index, robot], action)
                if world.tasks[task].carrier != robot:
                    task = nearest_open(world, robot, world.places[task].cluster)
                if task != NOTHING:
                    claim(world, robot, task)
            elif action < len(world.mask) - 1:
                choose_errand(world, world.logistics, robot, action)
            elif world.robots[robot].status == FREE and _may_rest(world, robot):
                world.robots[robot].status = WAITING


@inlined
def _may_rest(world: State, robot: int) -> bool:
    logistics = world.logistics
    only_errands = has_choice(world, logistics, robot) and not has_work(world, logistics, robot)
    return only_errands or may_wait(world, robot)
