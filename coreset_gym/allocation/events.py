"""The clock, which jumps from event to event: arrivals at stops, releases and failures."""

import numpy as np

from coreset_gym.allocation.choices import has_choice, may_wait
from coreset_gym.allocation.claims import admit
from coreset_gym.allocation.failures import fail_or_return
from coreset_gym.allocation.legs import depart, end_errand, goes_on
from coreset_gym.allocation.parking import renew_spots
from coreset_gym.allocation.scores import settle
from coreset_gym.allocation.state import (
    AT_START,
    BUSY,
    EXTERNAL,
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
from coreset_gym.compiler.interrupts import allow_interrupt
from coreset_gym.compiler.jit import inlined
from coreset_gym.core.streams import COMPRESSOR
from coreset_gym.geometry.places import distance

_EVENTS_PER_INTERRUPT = 256


@inlined
def run_until_choice(world: State) -> None:
    """Let things happen until a robot must choose, or all tasks are done.

    It stops early, with `clock.unclustered` set, where a Python clusterer has to do its part.
    """
    clock, n_events = world.clock, 0
    while clock.n_done < clock.n_tasks:
        n_events += 1
        if n_events % _EVENTS_PER_INTERRUPT == 0:
            allow_interrupt()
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
            if world.rules.wake_on_news and world.rules.arrivals != AT_START and clock.n_open:
                clock.chooser = _soonest_at(world, world.pool[clock.n_open - 1])
            return
    clock.chooser = NOBODY


@inlined
def _look_ahead(world: State) -> tuple[float, int, int]:
    """The time of the next event, the robot that it befalls, and the first that can choose."""
    clock = world.clock
    when, mover, chooser = np.inf, NOBODY, NOBODY
    for index in range(len(world.robots) - 1, -1, -1):
        robot = world.robots[index]
        own = min(robot.arrives if robot.status == BUSY else np.inf, robot.fails_at)
        mover, when = index if own <= when else mover, min(own, when)
        chooser = index if _is_asked(world, index) else chooser
    if world.rules.arrivals == TIMED and clock.n_released < clock.n_tasks:
        release = world.tasks[clock.n_released].release
        mover, when = NOBODY if release < when else mover, min(release, when)
    return when, mover, chooser


@inlined
def _is_asked(world: State, index: int) -> bool:
    return world.robots[index].status == FREE and has_choice(world, world.logistics, index)


@inlined
def _soonest_at(world: State, task: int) -> int:
    """Of the robots that can choose, the one that would reach a task first."""
    best, least = NOBODY, np.inf
    for index in range(len(world.robots)):
        if _is_asked(world, index):
            here = world.places[world.robots[index].goal]
            time = distance(world.table, here, world.places[task]) / world.fleet[index].speed
            if time < least:
                best, least = index, time
    return best


@inlined
def _pass_time(world: State, when: float, mover: int) -> None:
    clock = world.clock
    clock.waited += clock.n_pending * (when - clock.now)
    clock.now = when
    is_news = mover == NOBODY
    if not is_news and world.robots[mover].fails_at <= when:
        is_news = fail_or_return(world, mover)
    elif not is_news:
        _arrive(world, mover)
    if not world.rules.wake_on_news or is_news or not may_wait(world, NOBODY):
        _wake(world.robots)


@inlined
def _wake(robots: np.ndarray) -> None:
    for index in range(len(robots)):
        if robots[index].status == WAITING:
            robots[index].status = FREE


@inlined
def _arrive(world: State, index: int) -> None:
    clock, robot = world.clock, world.robots[index]
    if robot.job == NOTHING:
        end_errand(world, world.logistics, index)
        robot.status = FREE
    elif not goes_on(world, index):
        task, robot.status = world.tasks[robot.job], FREE
        if robot.target == task.exit:  # or else it stays on board
            task.finished, task.robot = clock.now, index
            clock.n_done += 1
            settle(world, world.logistics, index)
        if task.then != NOTHING:
            depart(world, index, task.then)


@inlined
def _next_available(world: State) -> int:
    """A task that a failed robot gave up, or one that is released now, or NOTHING."""
    clock, task = world.clock, world.clock.given_up
    if task != NOTHING:
        clock.given_up = world.tasks[task].then
    elif _release_is_due(world):
        task = clock.n_released
        if world.rules.arrivals != TIMED:
            world.tasks[task].release = clock.now
        clock.waited += clock.now - world.tasks[task].release  # a real team's may have waited
        clock.n_released += 1
        clock.n_pending += 1
        clock.n_news += 1
        renew_spots(world, world.logistics)
        _wake(world.robots)
    return task


@inlined
def _release_is_due(world: State) -> bool:
    clock, rules = world.clock, world.rules
    if clock.n_released == clock.n_tasks:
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
