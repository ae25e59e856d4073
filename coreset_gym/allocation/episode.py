"""The beginning of an episode."""

from coreset_gym.allocation.source import draw_delay, draw_starts, draw_tasks
from coreset_gym.allocation.state import (
    BUSY,
    FREE,
    NOBODY,
    NOTHING,
    SERVING,
    SINGLETONS,
    Logistics,
    State,
    home_of,
)
from coreset_gym.compiler.jit import inlined
from coreset_gym.core.streams import FAILURES, STARTS, TASKS, begin_episode, random_bits


@inlined
def begin(world: State) -> None:
    clock, readings, streams = world.clock, world.readings, world.streams
    n_rows = len(world.tasks)
    begin_episode(streams)
    draw_tasks(world.source, world.places[:n_rows], world.rules.n_first, streams[TASKS])
    draw_starts(world.source, world.places[n_rows : n_rows + len(world.robots)], streams[STARTS])
    release = 0.0
    for number in range(n_rows):
        task = world.tasks[number]
        task.robot, task.carrier, task.turn = NOBODY, NOBODY, NOTHING
        if world.source.rate:
            release += draw_delay(world.source.rate, streams[TASKS])
            task.release = release
    for index in range(len(world.robots)):
        _place_robot(world, index, draw_delay(world.rules.failure_rate, streams[FAILURES]))
    clock.now = clock.waited = clock.charged = 0.0
    clock.given_up = NOTHING
    clock.n_released = clock.n_open = clock.n_pending = clock.n_done = 0
    clock.n_failed = clock.n_news = clock.n_turns = 0
    clock.n_labels, clock.unclustered = n_rows if world.method.kind == SINGLETONS else 0, False
    readings.reward = readings.cost = readings.makespan = 0.0
    readings.total_distance = readings.mean_wait = 0.0
    readings.steps, readings.illegal_actions, readings.terminated = 0, 0, False
    _begin_logistics(world, world.logistics)


@inlined
def _place_robot(world: State, index: int, fails_at: float) -> None:
    robot, free_at = world.robots[index], world.fleet[index].free_at
    robot.departs = robot.arrives = robot.free_at = free_at
    robot.distance = robot.moving = robot.way_home = robot.load = robot.spent = 0.0
    robot.origin = robot.target = robot.goal = home_of(world, index)
    robot.status, robot.job, robot.stage = BUSY if free_at > 0 else FREE, NOTHING, SERVING
    robot.fails_at, robot.n_carried = fails_at, 0


@inlined
def _begin_logistics(world: State, logistics: Logistics | None) -> None:
    if logistics is None:
        return
    clock, stream = world.clock, world.streams[FAILURES]
    clock.noise_key, clock.failure_key = random_bits(world.streams[TASKS]), random_bits(stream)
    clock.settled, clock.first_undone, clock.n_errands, clock.next_spots = 0.0, 0, 0, 0
    for number in range(len(world.tasks)):
        world.tasks[number].drop_turn, world.tasks[number].was_given_up = NOTHING, False
    for index in range(len(world.robots)):
        world.robots[index].n_failures = 0
        world.robots[index].may_park = len(logistics.spots) > 0
    for spot in range(len(logistics.spots)):
        logistics.spots[spot].place = NOTHING
