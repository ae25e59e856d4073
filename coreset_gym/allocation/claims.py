"""How tasks enter the open pool, and how they pass from it to a robot."""

from typing import Any

import numpy as np

from coreset_gym.allocation.cargo import delivers, has_capacity, has_room, take_on
from coreset_gym.allocation.legs import depart, queue_up
from coreset_gym.allocation.state import BUSY, NOTHING, SINGLETONS, State
from coreset_gym.clustering.methods import nearest_cluster
from coreset_gym.clustering.metrics import PATH
from coreset_gym.compiler.jit import inlined
from coreset_gym.geometry.places import distance
from coreset_gym.geometry.tours import shorten


@inlined
def claim(world: State, index: int, task: int) -> None:
    """A free robot sets off for an open task, perhaps with its cluster, or for a drop-off."""
    clock, pool, end = world.clock, world.pool, world.clock.n_open
    if delivers(world, world.logistics, index, task):
        return
    label, is_limited = world.places[task].cluster, has_capacity(world.logistics)
    if world.rules.whole_cluster and not is_limited:
        _withdraw_cluster(world, label)
    else:
        while task != NOTHING:
            _withdraw(world, task)
            take_on(world, world.logistics, index, task)
            takes_more = is_limited and world.rules.whole_cluster
            task = nearest_open(world, index, label) if takes_more else NOTHING
    path = pool[clock.n_open : end + 1]
    path[-1], path[0] = path[0], world.robots[index].target
    if len(path) > 2:
        shorten(world.places, world.table, path, len(path) - 1)
    depart(world, index, np.int64(path[1]))  # type: ignore[arg-type]
    queue_up(world, index, path[1:])


@inlined
def nearest_open(world: State, index: int, label: int) -> int:
    """The nearest task of a cluster for which a robot has room, or NOTHING."""
    here, best, least = world.places[world.robots[index].goal], NOTHING, np.inf
    for member in world.pool[: world.clock.n_open]:
        task: Any = np.int64(member)
        if world.places[task].cluster == label and has_room(world, world.logistics, index, task):
            way = distance(world.table, here, world.places[task])
            if way < least:
                best, least = task, way
    return best


@inlined
def _withdraw(world: State, task: int) -> None:
    """Move a task to just past the open ones."""
    clock, pool, at = world.clock, world.pool, 0
    while pool[at] != task:
        at += 1
    clock.n_open -= 1
    pool[at], pool[clock.n_open] = pool[clock.n_open], task


@inlined
def _withdraw_cluster(world: State, label: int) -> None:
    clock, pool = world.clock, world.pool
    for at in range(clock.n_open - 1, -1, -1):
        if world.places[pool[at]].cluster == label:
            clock.n_open -= 1
            pool[at], pool[clock.n_open] = pool[clock.n_open], pool[at]


@inlined
def admit(world: State, task: int) -> None:
    """A task becomes available: it joins a cluster, or has all open tasks clustered afresh."""
    clock = world.clock
    if world.method.kind == SINGLETONS:
        world.places[task].cluster = task
    elif clock.unclustered or not world.rules.greedy:
        clock.unclustered = True
    elif _join_cluster(world, task):
        return
    world.pool[clock.n_open] = task
    clock.n_open += 1


@inlined
def _join_cluster(world: State, task: int) -> bool:
    """Add a task to the nearest cluster. Returns whether that is one that a robot is serving."""
    clock, places, robots = world.clock, world.places, world.robots
    n_takers = len(robots) if world.rules.whole_cluster and not has_capacity(world.logistics) else 0
    end = clock.n_open
    for index in range(n_takers):
        end = _list_claimed(world, index, end)
    if end == 0:
        clock.unclustered = True
        return False
    table = world.table[: len(world.table) if world.method.metric == PATH else 0]
    label = places[task].cluster = nearest_cluster(
        places, world.pool[:end], table, places[task], clock.n_labels, world.rules.n_kept > 0
    )
    for index in range(n_takers):
        job = robots[index].job
        if robots[index].status == BUSY and job != NOTHING and places[job].cluster == label:
            path = world.pool[clock.n_open : _list_claimed(world, index, clock.n_open) + 1]
            path[-1] = task
            shorten(places, world.table, path, 1)
            queue_up(world, index, path)
            return True
    return False


@inlined
def _list_claimed(world: State, index: int, end: int) -> int:
    """Write a robot's unserved tasks into the pool's spare room from `end`. Returns the new end."""
    robot = world.robots[index]
    task = robot.job if robot.status == BUSY else NOTHING
    while task != NOTHING:
        world.pool[end] = task
        task, end = world.tasks[task].then, end + 1
    return end
