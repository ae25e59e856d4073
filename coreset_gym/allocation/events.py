"""The clock, which jumps from event to event: arrivals at tasks, releases and failures."""

import numpy as np

from coreset_gym.allocation.claims import admit, depart, travel
from coreset_gym.allocation.state import (
    BUSY,
    EXTERNAL,
    FAILED,
    FREE,
    FREQUENT,
    INFREQUENT,
    NOBODY,
    NOTHING,
    TIMED,
    WAITING,
    State,
)
from coreset_gym.clustering.methods import recluster
from coreset_gym.compiler.jit import inlined
from coreset_gym.core.batch import Record
from coreset_gym.core.streams import COMPRESSOR


@inlined
def run_until_choice(world: State) -> None:
    """Let things happen until a robot must choose, or all tasks are done.

    It stops early, with `clock.unclustered` set, where a Python clusterer has to do its part.
    """
    clock = world.clock
    while clock.n_done < len(world.tasks):
        task = _next_available(world)
        if task != NOTHING:
            admit(world, task)
            continue
        when, mover, clock.chooser = _look_ahead(world)
        if clock.chooser == NOBODY or when <= clock.now:
            _pass_time(world, when, mover)
        elif clock.unclustered and world.method.kind != EXTERNAL:
            members, stream = world.pool[: clock.n_open], world.streams[COMPRESSOR]
            count = recluster(world.places, members, world.table, world.method, stream)
            clock.n_labels, clock.unclustered = max(world.rules.n_kept, count), False
        else:
            return
    clock.chooser = NOBODY


@inlined
def may_wait(world: State, index: int) -> bool:
    """Whether the world would go on if this robot waited."""
    goes_on = world.rules.arrivals == TIMED and world.clock.n_released < len(world.tasks)
    for other in range(len(world.robots)):
        status = world.robots[other].status
        goes_on |= (other != index) & ((status == FREE) | (status == BUSY))
    return goes_on


@inlined
def way_ahead(world: State, robot: Record) -> float:
    """What is left of a robot's present leg."""
    left = robot.arrives - max(world.clock.now, robot.departs) if robot.status == BUSY else 0.0
    return left * world.rules.speed


@inlined
def _look_ahead(world: State) -> tuple[float, int, int]:
    """The time of the next event, the robot that it befalls, and the first that can choose."""
    clock = world.clock
    when, mover, chooser = np.inf, NOBODY, NOBODY
    for index in range(len(world.robots) - 1, -1, -1):
        robot = world.robots[index]
        own = min(robot.arrives if robot.status == BUSY else np.inf, robot.fails_at)
        mover, when = index if own <= when else mover, min(own, when)
        chooser = index if robot.status == FREE else chooser
    if world.rules.arrivals == TIMED and clock.n_released < len(world.tasks):
        release = world.tasks[clock.n_released].release
        mover, when = NOBODY if release < when else mover, min(release, when)
    return when, mover, chooser if clock.n_open else NOBODY


@inlined
def _pass_time(world: State, when: float, mover: int) -> None:
    clock = world.clock
    clock.waited += clock.n_pending * (when - clock.now)
    clock.now = when
    _wake(world.robots)
    if mover == NOBODY:
        return
    if world.robots[mover].fails_at <= when:
        _fail(world, mover)
    else:
        _arrive(world, mover)


@inlined
def _wake(robots: np.ndarray) -> None:
    for index in range(len(robots)):
        if robots[index].status == WAITING:
            robots[index].status = FREE


@inlined
def _arrive(world: State, index: int) -> None:
    clock, robot = world.clock, world.robots[index]
    task = world.tasks[robot.job]
    if not robot.serving and (task.service > 0 or task.exit != robot.job):
        robot.serving = True
        travel(world, index, task.exit, clock.now + task.service)
        return
    task.finished, task.robot, task.turn = clock.now, index, clock.n_done
    clock.n_done += 1
    robot.status = FREE
    if task.then != NOTHING:
        depart(world, index, task.then)


@inlined
def _fail(world: State, index: int) -> None:
    """A robot stops for good where it is, and gives up its claims. The last one never does."""
    clock, robot = world.clock, world.robots[index]
    robot.fails_at = np.inf
    if clock.n_failed == len(world.robots) - 1:
        return
    clock.n_failed += 1
    if robot.status == BUSY:
        clock.given_up = robot.job
        robot.distance -= way_ahead(world, robot)
        clock.waited += clock.now - world.tasks[robot.job].reached
        clock.n_pending += 1
    robot.status, robot.free_at, robot.way_home = FAILED, clock.now, 0.0


@inlined
def _next_available(world: State) -> int:
    """A task that a failed robot gave up, or one that is released now, or NOTHING."""
    clock, task = world.clock, world.clock.given_up
    if task != NOTHING:
        clock.given_up = world.tasks[task].then
    elif _release_is_due(world):
        task = clock.n_released
        world.tasks[task].release = clock.now
        clock.n_released += 1
        clock.n_pending += 1
        _wake(world.robots)
    return task


@inlined
def _release_is_due(world: State) -> bool:
    clock, rules = world.clock, world.rules
    if clock.n_released == len(world.tasks):
        return False
    if rules.arrivals == TIMED:
        return world.tasks[clock.n_released].release <= clock.now
    if rules.arrivals == FREQUENT:
        return clock.n_released < max(rules.n_first, 1) + clock.n_done
    if rules.arrivals == INFREQUENT and clock.n_released == rules.n_first:
        return _first_batch_is_nearly_claimed(world)
    return True


@inlined
def _first_batch_is_nearly_claimed(world: State) -> bool:
    """No more open tasks than robots or, as the thesis has it, no more open clusters."""
    clock = world.clock
    if not world.rules.burst_on_clusters:
        return clock.n_open <= len(world.robots)
    if clock.unclustered:
        return False
    for label in range(clock.n_labels):
        world.groups[label].n_tasks = 0
    n_clusters = 0
    for task in world.pool[: clock.n_open]:
        group = world.groups[world.places[task].cluster]
        n_clusters += group.n_tasks == 0
        group.n_tasks = 1
    return n_clusters <= len(world.robots)
