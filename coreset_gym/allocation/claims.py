"""How tasks enter the open pool, and how they pass from it to a robot."""

import numpy as np

from coreset_gym.allocation.state import BUSY, NOTHING, SINGLETONS, State
from coreset_gym.clustering.methods import nearest_cluster
from coreset_gym.clustering.metrics import PATH
from coreset_gym.compiler.jit import inlined
from coreset_gym.geometry.tours import shorten
from coreset_gym.maps.places import distance


@inlined
def claim(world: State, index: int, task: int) -> None:
    """A free robot takes an open task, or the whole of its cluster, and sets off."""
    clock, pool, end = world.clock, world.pool, world.clock.n_open
    if world.rules.whole_cluster:
        _withdraw_cluster(world, world.places[task].cluster)
    else:
        seat = 0
        while pool[seat] != task:
            seat += 1
        clock.n_open -= 1
        pool[seat], pool[clock.n_open] = pool[clock.n_open], task
    path = pool[clock.n_open : end + 1]
    path[-1], path[0] = path[0], world.robots[index].target
    if len(path) > 2:
        shorten(world.places, world.table, path, len(path) - 1)
    depart(world, index, np.int64(path[1]))  # type: ignore[arg-type]
    _follow(world, index, path[1:])


@inlined
def _withdraw_cluster(world: State, label: int) -> None:
    """Move a cluster's tasks to just past the open ones."""
    clock, pool = world.clock, world.pool
    for seat in range(clock.n_open - 1, -1, -1):
        if world.places[pool[seat]].cluster == label:
            clock.n_open -= 1
            pool[seat], pool[clock.n_open] = pool[clock.n_open], pool[seat]


@inlined
def depart(world: State, index: int, task: int) -> None:
    """A robot sets off for a task, which settles how long that task waits."""
    clock, robot = world.clock, world.robots[index]
    travel(world, index, task, clock.now)
    robot.status, robot.job, robot.serving = BUSY, task, False
    world.tasks[task].reached = robot.arrives
    clock.waited += robot.arrives - clock.now
    clock.n_pending -= 1


@inlined
def travel(world: State, index: int, place: int, departs: float) -> None:
    places, robot = world.places, world.robots[index]
    length = distance(world.table, places[robot.target], places[place])
    robot.origin, robot.target = robot.target, place
    robot.departs, robot.arrives = departs, departs + length / world.rules.speed
    robot.distance += length
    if world.rules.return_home:
        robot.way_home = distance(world.table, places[place], places[len(world.tasks) + index])


@inlined
def _follow(world: State, index: int, path: np.ndarray) -> None:
    """Queue up a path that begins with the robot's job."""
    robot, places, speed = world.robots[index], world.places, world.rules.speed
    robot.free_at, robot.goal = world.tasks[path[0]].reached, path[0]
    for i in range(len(path)):
        task, place = world.tasks[path[i]], places[path[i]]
        if i:
            robot.free_at += distance(world.table, places[robot.goal], place) / speed
        robot.free_at += task.service
        if task.exit != path[i]:
            robot.free_at += distance(world.table, place, places[task.exit]) / speed
        robot.goal, task.then = task.exit, path[i + 1] if i + 1 < len(path) else NOTHING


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
        if robots[index].status == BUSY and places[robots[index].job].cluster == label:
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
    task = robot.job if robot.status == BUSY else NOTHING
    while task != NOTHING:
        world.pool[end] = task
        task, end = world.tasks[task].then, end + 1
    return end
