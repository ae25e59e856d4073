"""How a robot sets off for a task, a drop-off or an errand, which settles when it arrives."""

from typing import Any

import numpy as np

from coreset_gym.allocation.state import (
    APPROACHING,
    BUSY,
    FAILED,
    NOTHING,
    RELOADING,
    SERVING,
    UNLOADING,
    Logistics,
    State,
    home_of,
)
from coreset_gym.compiler.jit import inlined
from coreset_gym.core.batch import Record
from coreset_gym.core.streams import scramble
from coreset_gym.geometry.places import distance


@inlined
def depart(world: State, index: int, task: int) -> None:
    """A robot sets off for a task, which settles how long that task waits."""
    clock, robot, record = world.clock, world.robots[index], world.tasks[task]
    travel(world, index, task, clock.now)
    robot.status, robot.job, robot.stage = BUSY, task, APPROACHING
    record.reached, record.turn = _reach(world.logistics, record, robot.arrives), _next_turn(clock)
    clock.waited += record.reached - clock.now
    clock.n_pending -= 1


@inlined
def goes_on(world: State, index: int) -> bool:
    """A robot has arrived with its job. Returns whether that keeps it busy for longer."""
    now, robot = world.clock.now, world.robots[index]
    task, exit = world.tasks[robot.job], exit_of(world, world.logistics, robot.job)
    if robot.stage == APPROACHING and (task.service > 0 or task.reached > now or exit != robot.job):
        robot.stage = SERVING
        travel(world, index, exit, task.reached + task.service)
        head_for_drop_off(world, world.logistics, index)
        return True
    return _unloads(world, world.logistics, index)


@inlined
def head_for_drop_off(world: State, logistics: Logistics | None, index: int) -> None:
    if logistics is None:
        return
    robot = world.robots[index]
    if robot.target != robot.job:
        task = world.tasks[robot.job]
        task.drop_arrived, task.dropped = robot.arrives, max(robot.arrives, task.drop_earliest)
        task.drop_turn = _next_turn(world.clock)


@inlined
def _unloads(world: State, logistics: Logistics | None, index: int) -> bool:
    if logistics is None:
        return False
    robot = world.robots[index]
    task = world.tasks[robot.job]
    leaves = task.dropped + task.drop_service
    if robot.stage != SERVING or robot.target == robot.job or leaves <= world.clock.now:
        return False
    robot.stage = UNLOADING
    travel(world, index, robot.target, leaves)
    return True


@inlined
def begin_errand(world: State, index: int, place: int, stage: int) -> None:
    """A robot sets off to reload or to park."""
    robot = world.robots[index]
    travel(world, index, place, world.clock.now)
    robot.status, robot.job, robot.stage = BUSY, NOTHING, stage
    robot.goal, robot.free_at, robot.errand_turn = place, robot.arrives, _next_turn(world.clock)


@inlined
def end_errand(world: State, logistics: Logistics | None, index: int) -> None:
    if logistics is None:
        return
    clock, robot = world.clock, world.robots[index]
    if robot.stage == SERVING:  # it was busy from the start, and has not moved
        return
    errand = logistics.errands[clock.n_errands]
    errand.arrived, errand.robot, errand.stage = clock.now, index, robot.stage
    errand.place, errand.turn = robot.target, robot.errand_turn
    clock.n_errands += 1
    if robot.stage == RELOADING:
        robot.spent = 0.0


@inlined
def travel(world: State, index: int, place: int, departs: float) -> None:
    places, robot = world.places, world.robots[index]
    length = distance(world.table, places[robot.target], places[place])
    speed = speed_to(world, world.logistics, index, place)
    robot.origin, robot.target = robot.target, place
    robot.departs, robot.arrives = departs, departs + length / speed
    robot.distance += length
    robot.moving += length * slowness(world, world.logistics, speed)
    if world.rules.return_home:
        robot.way_home = distance(world.table, places[place], places[home_of(world, index)])


@inlined
def queue_up(world: State, index: int, path: np.ndarray) -> None:
    """Line up a path that begins with the robot's job, and work out when the robot is free."""
    robot, logistics = world.robots[index], world.logistics
    robot.free_at, robot.goal = world.tasks[path[0]].reached, path[0]
    for i in range(len(path)):
        number: Any = np.int64(path[i])
        task, exit = world.tasks[number], exit_of(world, logistics, number)
        if i:
            arrival = robot.free_at + _travel_time(world, index, robot.goal, number)
            robot.free_at = _reach(logistics, task, arrival)
        robot.free_at += task.service
        if exit != number:
            arrival = robot.free_at + _travel_time(world, index, number, exit)
            robot.free_at = leaves_drop_off(logistics, task, arrival)
        robot.goal, task.then = exit, path[i + 1] if i + 1 < len(path) else NOTHING


@inlined
def _travel_time(world: State, index: int, origin: int, place: int) -> float:
    length = distance(world.table, world.places[origin], world.places[place])
    return length / speed_to(world, world.logistics, index, place)


@inlined
def speed_to(world: State, logistics: Logistics | None, index: int, place: int) -> float:
    """The noise of a leg is keyed by where it ends, so that all policies meet the same delays."""
    if logistics is None:
        return world.rules.speed
    speed = world.fleet[index].speed
    if logistics.travel_noise:
        speed /= 1 + logistics.travel_noise * keyed_share(world.clock.noise_key, place)
    return speed


@inlined
def slowness(world: State, logistics: Logistics | None, speed: float) -> float:
    """How many times longer a way takes at this speed than at the fastest robot's."""
    if logistics is None:
        return 1.0
    return world.rules.speed / speed


@inlined
def keyed_share(key: np.uint64, number: int) -> float:
    """A random number in [0, 1) that depends on nothing but these two."""
    return np.int64(scramble(key ^ scramble(np.uint64(number))) >> np.uint64(11)) * 2.0**-53


@inlined
def exit_of(world: State, logistics: Logistics | None, task: int) -> int:
    """The place at which a robot that has claimed this task is next free."""
    if logistics is None:
        return world.tasks[task].exit
    return task if logistics.separate_stops else world.tasks[task].exit


@inlined
def _reach(logistics: Logistics | None, task: Record, arrival: float) -> float:
    """When the service starts at a task's first stop. A robot that is early waits."""
    if logistics is None:
        return arrival
    task.arrived = arrival
    return max(arrival, task.earliest)


@inlined
def leaves_drop_off(logistics: Logistics | None, task: Record, arrival: float) -> float:
    if logistics is None:
        return arrival
    return max(arrival, task.drop_earliest) + task.drop_service


@inlined
def _next_turn(clock: Record) -> int:
    clock.n_turns += 1
    return clock.n_turns - 1


@inlined
def way_ahead(world: State, index: int) -> float:
    """What is left of a robot's present leg."""
    robot = world.robots[index]
    left = robot.arrives - max(world.clock.now, robot.departs) if robot.status == BUSY else 0.0
    return left * speed_to(world, world.logistics, index, robot.target)


@inlined
def progress(robot: Record, now: float) -> float:
    """The share of its last leg that a robot has covered."""
    until = robot.free_at if robot.status == FAILED else now
    if until >= robot.arrives:
        return 1.0
    if until <= robot.departs:
        return 0.0
    return (until - robot.departs) / (robot.arrives - robot.departs)


@inlined
def position_of(world: State, robot: Record) -> tuple[float, float]:
    """On a map, a travelling robot counts as being at its last stop."""
    origin, target = world.places[robot.origin], world.places[robot.target]
    share = progress(robot, world.clock.now)
    if len(world.table):
        share = 1.0 if share == 1 else 0.0
    return origin.x + share * (target.x - origin.x), origin.y + share * (target.y - origin.y)
