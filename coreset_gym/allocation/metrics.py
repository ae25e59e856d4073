"""The metrics of an episode that no reward needs. Before its end, they count the tasks done."""

import numpy as np

from coreset_gym.allocation.scores import gets_home
from coreset_gym.allocation.state import FAILED, NOBODY, Logistics, State
from coreset_gym.compiler.jit import allocating_kernel, inlined

_ROUNDING = 1e-9  # a stop that is late by this share of the time is on time


@inlined
def sum_up(world: State) -> None:
    clock, readings, robots = world.clock, world.readings, world.robots
    longest, moving = 0.0, 0.0
    for index in range(len(robots)):
        robot = robots[index]
        longest = max(longest, robot.distance + robot.way_home)
        moving += robot.moving + _moving_home(world, world.logistics, index)
    mean = readings.total_distance / len(robots)
    readings.max_distance, readings.tasks_done = longest, clock.n_done
    readings.balance_index = min(mean / longest, 1.0) if longest > 0 else 1.0  # thesis, Eq. 4.1
    busy, delivery = moving / len(robots) / world.rules.speed, 0.0
    for task in range(clock.n_released):
        if world.tasks[task].robot != NOBODY:
            busy += _service(world, world.logistics, task) / len(robots)
            delivery += _delay(world, task, True)
    readings.utilisation = min(busy / readings.makespan, 1.0) if readings.makespan > 0 else 0.0
    readings.mean_delivery = delivery / max(clock.n_done, 1)
    readings.p95_wait = _p95(world, False)
    has_drop_offs = len(world.places) > len(world.tasks) + len(robots)
    readings.p95_delivery = _p95(world, True) if has_drop_offs else readings.p95_wait
    _count_lateness(world, world.logistics)


@inlined
def _moving_home(world: State, logistics: Logistics | None, index: int) -> float:
    robot = world.robots[index]
    if logistics is None:
        return robot.way_home
    return (gets_home(world, index) - robot.arrives) * world.rules.speed


@inlined
def _service(world: State, logistics: Logistics | None, number: int) -> float:
    task = world.tasks[number]
    if logistics is None:
        return task.service
    return task.service + task.drop_service * (task.exit != number)


@inlined
def _delay(world: State, number: int, to_last_stop: bool) -> float:
    task = world.tasks[number]
    if to_last_stop and task.exit != number:
        return _dropped(world, world.logistics, number) - task.release
    return task.reached - task.release


@inlined
def _dropped(world: State, logistics: Logistics | None, number: int) -> float:
    if logistics is None:
        return world.tasks[number].finished
    return world.tasks[number].dropped


@inlined
def _count_lateness(world: State, logistics: Logistics | None) -> None:
    if logistics is None:
        return
    clock, total, n_on_time = world.clock, 0.0, 0
    for number in range(clock.n_released):
        task = world.tasks[number]
        if task.robot != NOBODY:
            late = _past(task.reached, task.due)
            late += _past(task.dropped, task.drop_due) if task.exit != number else 0.0
            total, n_on_time = total + task.priority * late, n_on_time + (late == 0)
    for index in range(len(world.robots) if world.rules.return_home else 0):
        if world.robots[index].status != FAILED:
            total += _past(gets_home(world, index), logistics.home_due)
    world.readings.lateness = total / max(clock.n_done, 1)
    world.readings.on_time_share = n_on_time / clock.n_done if clock.n_done else 1.0


@inlined
def _past(time: float, due: float) -> float:
    return time - due if time - due > _ROUNDING * abs(time) else 0.0


@allocating_kernel
def _p95(world: State, to_last_stop: bool) -> float:
    """As `numpy.percentile` has it, from a heap of the longest delays alone."""
    n_done = world.clock.n_done
    if n_done == 0:
        return 0.0
    rank = 0.05 * (n_done - 1)
    heap = np.empty(min(int(rank) + 2, n_done))
    for i in range(len(heap)):
        heap[i] = 0.0
    for task in range(world.clock.n_released - 1, -1, -1):
        if world.tasks[task].robot != NOBODY:
            _keep_longest(heap, _delay(world, task, to_last_stop))
    below = heap[0]
    above = min(heap[min(1, len(heap) - 1)], heap[min(2, len(heap) - 1)])
    return above + (rank - int(rank)) * (below - above)


@inlined
def _keep_longest(heap: np.ndarray, value: float) -> None:
    """Let a value take the place of the heap's least, if it is greater."""
    if value <= heap[0]:
        return
    at, child = 0, 1
    while child < len(heap):
        child += child + 1 < len(heap) and heap[child + 1] < heap[child]
        if heap[child] >= value:
            break
        heap[at], at, child = heap[child], child, 2 * child + 1
    heap[at] = value
