"""Robots that fail, give up their tasks, and perhaps return."""

import math

import numpy as np

from coreset_gym.allocation.cargo import take_off
from coreset_gym.allocation.legs import (
    keyed_share,
    position_of,
    progress,
    slowness,
    speed_to,
    way_ahead,
)
from coreset_gym.allocation.state import BUSY, FAILED, FREE, NOTHING, Logistics, State, home_of
from coreset_gym.compiler.jit import inlined
from coreset_gym.geometry.places import distance


@inlined
def fail_or_return(world: State, index: int) -> bool:
    """A robot's `fails_at` has come. Returns whether anything changed."""
    robot = world.robots[index]
    robot.fails_at = np.inf
    if robot.status == FAILED:
        _return(world, world.logistics, index)
    elif _is_spared(world, world.logistics, index):
        _schedule(world, world.logistics, index, True)
        return False
    else:
        _fail(world, index)
        _schedule(world, world.logistics, index, False)
    world.clock.n_news += 1
    return True


@inlined
def _fail(world: State, index: int) -> None:
    """A robot stops where it is, and gives up its claims and its cargo."""
    clock, robot, logistics = world.clock, world.robots[index], world.logistics
    clock.n_failed += 1
    left, speed = way_ahead(world, index), speed_to(world, logistics, index, robot.target)
    robot.distance -= left
    robot.moving -= left * slowness(world, logistics, speed)
    if robot.status == BUSY and robot.job != NOTHING:
        clock.given_up = robot.job
        _wait_again(world, robot.job)
    _unload(world, logistics, index)
    robot.status, robot.free_at, robot.way_home = FAILED, clock.now, 0.0


@inlined
def _wait_again(world: State, task: int) -> None:
    clock = world.clock
    clock.waited += clock.now - world.tasks[task].reached
    clock.n_pending += 1
    world.tasks[task].turn = NOTHING


@inlined
def _unload(world: State, logistics: Logistics | None, index: int) -> None:
    """Free the room that a robot's claims took, and add its cargo to what it gives up."""
    if logistics is None:
        return
    clock, tasks = world.clock, world.tasks
    task = clock.given_up
    while task != NOTHING:
        take_off(world, logistics, index, task)
        tasks[task].drop_turn, tasks[task].was_given_up = NOTHING, True
        task = tasks[task].then
    for task in range(clock.first_undone, clock.n_released):
        if tasks[task].carrier == index:
            take_off(world, logistics, index, task)
            _wait_again(world, task)
            tasks[task].then, tasks[task].was_given_up = clock.given_up, True
            clock.given_up = task


@inlined
def _is_spared(world: State, logistics: Logistics | None, index: int) -> bool:
    """Every task must be served in the end, so the last of the largest robots never fails.

    Where robots return, neither does one with a task that was given up before.
    """
    clock, robots = world.clock, world.robots
    if logistics is None:
        return clock.n_failed == len(robots) - 1
    if logistics.repair_time < np.inf:
        job = robots[index].job if robots[index].status == BUSY else NOTHING
        for task in range(clock.first_undone, clock.n_released):
            record = world.tasks[task]
            if record.was_given_up and (task == job or record.carrier == index):
                return True
    for other in range(len(robots)):
        is_as_large = world.fleet[other].capacity >= world.fleet[index].capacity
        if other != index and robots[other].status != FAILED and is_as_large:
            return False
    return True


@inlined
def _schedule(world: State, logistics: Logistics | None, index: int, spared: bool) -> None:
    """Set a robot's return. One that was spared next fails when it would have anyway."""
    if logistics is None:
        return
    robot = world.robots[index]
    robot.fails_at = world.clock.now + logistics.repair_time
    if spared:
        robot.fails_at += _time_to_failure(world, index)


@inlined
def _time_to_failure(world: State, index: int) -> float:
    robot = world.robots[index]
    robot.n_failures += 1
    share = keyed_share(world.clock.failure_key, robot.n_failures * len(world.robots) + index)
    return -math.log(1 - share) / world.rules.failure_rate


@inlined
def _return(world: State, logistics: Logistics | None, index: int) -> None:
    """A repaired robot goes on from where it stopped."""
    if logistics is None:
        return
    clock, robot, places = world.clock, world.robots[index], world.places
    place = len(places) - len(world.robots) + index
    last = places[robot.target if progress(robot, clock.now) == 1 else robot.origin]
    here = places[place]
    here.x, here.y = position_of(world, robot)
    here.site = last.site
    robot.origin = robot.target = robot.goal = place
    robot.departs = robot.arrives = robot.free_at = clock.now
    if world.rules.return_home:
        robot.way_home = distance(world.table, here, places[home_of(world, index)])
    robot.status, robot.fails_at = FREE, clock.now + _time_to_failure(world, index)
    clock.n_failed -= 1
