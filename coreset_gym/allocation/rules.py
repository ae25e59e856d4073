"""The step: a free robot chooses, time runs on to the next choice, the cost is charged."""

import numpy as np

from coreset_gym.allocation.claims import claim
from coreset_gym.allocation.events import may_wait, run_until_choice
from coreset_gym.allocation.observation import observe
from coreset_gym.allocation.scores import score
from coreset_gym.allocation.source import draw_delay, draw_starts, draw_tasks
from coreset_gym.allocation.state import (
    FREE,
    NOBODY,
    NOTHING,
    SINGLETONS,
    WAITING,
    State,
)
from coreset_gym.compiler.jit import inlined, kernel
from coreset_gym.compiler.rows import row
from coreset_gym.core.streams import FAILURES, STARTS, TASKS, begin_episode
from coreset_gym.core.worlds import RESET, STEP
from coreset_gym.maps.places import distance

CHOSEN = -1  # the action of a step whose choices `choose_together` has made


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
            _begin(world)
        elif steps and actions[index] != CHOSEN:
            chooser, action = world.clock.chooser, _made_legal(world, world.mask, actions[index])
            if action < len(world.shown):
                claim(world, chooser, world.shown[action])
            elif chooser != NOBODY:
                world.robots[chooser].status = WAITING
        run_until_choice(world)
        if steps:
            world.readings.steps += 1
            score(world)
        elif order == STEP:
            world.readings.reward = 0.0
        observe(world, max(world.clock.chooser, 0), observations[index], world.shown, world.mask)


@inlined
def _begin(world: State) -> None:
    clock, readings, streams = world.clock, world.readings, world.streams
    n_tasks = len(world.tasks)
    begin_episode(streams)
    draw_tasks(world.source, world.places[:n_tasks], world.rules.n_first, streams[TASKS])
    draw_starts(world.source, world.places[n_tasks : n_tasks + len(world.robots)], streams[STARTS])
    release = 0.0
    for task in range(n_tasks):
        world.tasks[task].robot = NOBODY
        if world.source.rate:
            release += draw_delay(world.source.rate, streams[TASKS])
            world.tasks[task].release = release
    for index in range(len(world.robots)):
        robot = world.robots[index]
        robot.departs = robot.arrives = robot.free_at = robot.distance = robot.way_home = 0.0
        robot.origin = robot.target = robot.goal = n_tasks + index
        robot.status, robot.fails_at = FREE, draw_delay(world.rules.failure_rate, streams[FAILURES])
    clock.now = clock.waited = clock.charged = 0.0
    clock.given_up = NOTHING
    clock.n_released = clock.n_open = clock.n_pending = clock.n_done = clock.n_failed = 0
    clock.n_labels, clock.unclustered = n_tasks if world.method.kind == SINGLETONS else 0, False
    readings.reward, readings.terminated = 0.0, False
    readings.steps = readings.illegal_actions = 0


@inlined
def _made_legal(world: State, mask: np.ndarray, action: int) -> int:
    if not mask[action]:
        world.readings.illegal_actions += 1
        action = 0
        while not mask[action]:
            action += 1
    return action


@kernel
def observe_team(state: State, views: np.ndarray, shown: np.ndarray, masks: np.ndarray) -> None:
    for index in range(len(views)):
        world = row(state, index)
        for robot in range(len(world.robots)):
            observe(world, robot, views[index, robot], shown[index, robot], masks[index, robot])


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
                task = _nearest_open(
                    world, robot, world.places[shown[index, robot, action]].cluster
                )
                if task != NOTHING:
                    claim(world, robot, task)
            elif world.robots[robot].status == FREE and may_wait(world, robot):
                world.robots[robot].status = WAITING


@inlined
def _nearest_open(world: State, robot: int, label: int) -> int:
    here, best, least = world.places[world.robots[robot].goal], NOTHING, np.inf
    for task in world.pool[: world.clock.n_open]:
        gap = distance(world.table, here, world.places[task])
        if world.places[task].cluster == label and gap < least:
            best, least = task, gap
    return best
