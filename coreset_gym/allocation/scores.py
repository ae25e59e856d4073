"""The cost of an episode so far, its rewards, and its final metrics."""

import numpy as np

from coreset_gym.allocation.state import FAILED, State
from coreset_gym.compiler.jit import allocating_kernel, inlined


@inlined
def score(world: State) -> None:
    """Charge what the cost has grown by. It counts a leg from the moment that a robot sets off."""
    clock, readings, rules = world.clock, world.readings, world.rules
    makespan, total, pace = clock.now, 0.0, 1 / rules.speed
    for index in range(len(world.robots)):
        robot = world.robots[index]
        total += robot.distance + robot.way_home
        if robot.status != FAILED:
            makespan = max(makespan, robot.arrives + robot.way_home * pace)
    mean_wait = clock.waited / max(len(world.tasks), 1)
    weights = rules.weights
    cost = weights.makespan * makespan + weights.distance * total + weights.waiting * mean_wait
    readings.reward = (clock.charged - cost) / rules.reward_scale
    clock.charged = cost
    if clock.n_done == len(world.tasks):
        readings.terminated, readings.tasks_done = True, clock.n_done
        readings.cost, readings.makespan = cost, makespan
        readings.total_distance, readings.mean_wait = total, mean_wait
        _sum_up(world)


@inlined
def _sum_up(world: State) -> None:
    readings, robots = world.readings, world.robots
    longest = 0.0
    for index in range(len(robots)):
        longest = max(longest, robots[index].distance + robots[index].way_home)
    mean = readings.total_distance / len(robots)
    readings.max_distance = longest
    readings.balance_index = min(mean / longest, 1.0) if longest > 0 else 1.0  # thesis, Eq. 4.1
    busy = mean / world.rules.speed
    for task in range(len(world.tasks)):
        busy += world.tasks[task].service / len(robots)
    readings.utilisation = min(busy / readings.makespan, 1.0) if readings.makespan > 0 else 0.0
    readings.p95_wait = _p95_wait(world.tasks) if len(world.tasks) else 0.0


@allocating_kernel
def _p95_wait(tasks: np.ndarray) -> float:
    """As `numpy.percentile` has it, from a sorted list of the longest waits alone."""
    rank = 0.05 * (len(tasks) - 1)
    above = int(rank)
    longest = np.empty(min(above + 2, len(tasks)))
    for i in range(len(longest)):
        longest[i] = 0.0
    for task in range(len(tasks) - 1, -1, -1):
        wait, i = tasks[task].reached - tasks[task].release, len(longest) - 1
        if wait > longest[i]:
            while i > 0 and longest[i - 1] < wait:
                longest[i] = longest[i - 1]
                i -= 1
            longest[i] = wait
    return longest[above] + (rank - above) * (longest[-1] - longest[above])
