"""How tasks enter the open pool, and how they pass from it to a robot."""

import numpy as np

from coreset_gym.allocation.state import BUSY, NOTHING, SINGLETONS, State
from coreset_gym.clustering.methods import nearest_cluster
from coreset_gym.clustering.metrics import PATH
from coreset_gym.core.jit import inlined
from coreset_gym.geometry.tours import shorten
from coreset_gym.maps.places import distance


@inlined
def claim(world: State, index: int, task: int) -> None:
    """A free robot takes an open task, or the whole of its cluster, and sets off."""
    clock, pool, robot = world.clock, world.pool, world.robots[index]
    if world.rules.whole_cluster:
        _claim_cluster(world, index, world.places[task].cluster)
        return
    seat = 0
    while pool[seat] != task:
        seat += 1
    clock.n_open -= 1
    pool[seat] = pool[clock.n_open]
    depart(world, index, task)
    world.tasks[task].then, robot.goal, robot.free_at = NOTHING, task, robot.arrives


@inlined
def depart(world: State, index: int, task: int) -> None:
    clock, places, robot = world.clock, world.places, world.robots[index]
    length = distance(world.table, places[robot.target], places[task])
    duration = length / world.rules.speed
    robot.status, robot.origin, robot.target = BUSY, robot.target, task
    robot.departs, robot.arrives = clock.now, clock.now + duration
    robot.distance += length
    clock.waited += duration
    clock.n_pending -= 1
    if world.rules.return_home:
        robot.way_home = distance(world.table, places[task], places[len(world.tasks) + index])


@inlined
def _claim_cluster(world: State, index: int, label: int) -> None:
    clock, pool = world.clock, world.pool
    end = clock.n_open
    for seat in range(end - 1, -1, -1):
        if world.places[pool[seat]].cluster == label:
            clock.n_open -= 1
            pool[seat], pool[clock.n_open] = pool[clock.n_open], pool[seat]
    path = pool[clock.n_open : end + 1]
    path[-1], path[0] = path[0], world.robots[index].target
    shorten(world.places, world.table, path, len(path) - 1)
    depart(world, index, np.int64(path[1]))  # type: ignore[arg-type]
    _follow(world, index, path[1:])


@inlined
def _follow(world: State, index: int, path: np.ndarray) -> None:
    """Queue up a path that begins at the robot's target."""
    robot, length = world.robots[index], 0.0
    for i in range(1, len(path)):
        world.tasks[path[i - 1]].then = path[i]
        length += distance(world.table, world.places[path[i - 1]], world.places[path[i]])
    world.tasks[path[-1]].then = NOTHING
    robot.goal, robot.free_at = path[-1], robot.arrives + length / world.rules.speed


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
    n_carriers = len(robots) if world.rules.whole_cluster else 0
    end = clock.n_open
    for index in range(n_carriers):
        end = _list_claimed(world, index, end)
    if end == 0:
        clock.unclustered = True
        return False
    table = world.table[: len(world.table) if world.method.metric == PATH else 0]
    label = places[task].cluster = nearest_cluster(
        places, world.pool[:end], table, places[task], clock.n_labels, world.rules.n_kept > 0
    )
    for index in range(n_carriers):
        if robots[index].status == BUSY and places[robots[index].target].cluster == label:
            path = world.pool[clock.n_open : _list_claimed(world, index, clock.n_open) + 1]
            path[-1] = task
            shorten(places, world.table, path, 1)
            _follow(world, index, path)
            return True
    return False


@inlined
def _list_claimed(world: State, index: int, end: int) -> int:
    """Write a robot's unserved tasks into the pool's spare room from `end`. Returns the new end."""
    robot = world.robots[index]
    task = robot.target if robot.status == BUSY else NOTHING
    while task != NOTHING:
        world.pool[end] = task
        task, end = world.tasks[task].then, end + 1
    return end
