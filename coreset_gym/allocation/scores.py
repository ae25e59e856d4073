"""The cost of an episode so far, and its rewards."""

from coreset_gym.allocation.legs import speed_to
from coreset_gym.allocation.objectives import Visit
from coreset_gym.allocation.state import FAILED, NOBODY, NOTHING, Logistics, State, home_of
from coreset_gym.compiler.jit import inlined


@inlined
def score(world: State) -> None:
    """Charge what the cost has grown by. It counts a leg from the moment that a robot sets off."""
    clock, readings, rules = world.clock, world.readings, world.rules
    makespan, total = clock.now, 0.0
    for index in range(len(world.robots)):
        robot = world.robots[index]
        total += robot.distance + robot.way_home
        if robot.status != FAILED:
            makespan = max(makespan, gets_home(world, index))
    mean_wait = clock.waited / max(clock.n_tasks, 1)
    cost = rules.makespan_weight * makespan + rules.distance_weight * total
    cost += rules.waiting_weight * mean_wait
    cost += _mean_price(world, world.logistics)
    readings.reward = (clock.charged - cost) / rules.reward_scale
    readings.cost = clock.charged = cost
    readings.makespan, readings.total_distance, readings.mean_wait = makespan, total, mean_wait
    readings.terminated = clock.n_done == clock.n_tasks


@inlined
def gets_home(world: State, index: int) -> float:
    """If it went there straight from its present leg. On open routes, when that leg ends."""
    robot, home = world.robots[index], home_of(world, index)
    return robot.arrives + robot.way_home * (1 / speed_to(world, world.logistics, index, home))


@inlined
def settle(world: State, logistics: Logistics | None, index: int) -> None:
    """A robot has finished its job."""
    if logistics is None:
        return
    clock, robot = world.clock, world.robots[index]
    clock.settled += _price(world, logistics, robot.job)
    robot.may_park = len(logistics.spots) > 0
    while clock.first_undone < clock.n_released and world.tasks[clock.first_undone].robot != NOBODY:
        clock.first_undone += 1


@inlined
def _mean_price(world: State, logistics: Logistics | None) -> float:
    if logistics is None:
        return 0.0
    if not logistics.is_priced:
        return 0.0
    clock, total = world.clock, world.clock.settled
    for task in range(clock.first_undone, clock.n_released):
        if world.tasks[task].robot == NOBODY:
            total += _price(world, logistics, task)
    for index in range(len(world.robots) if world.rules.return_home else 0):
        if world.robots[index].status != FAILED:
            visit = Visit(gets_home(world, index), 0.0, logistics.home_due, 1.0, False, False)
            total += logistics.prices.price(visit)
    return total / max(clock.n_tasks, 1)


@inlined
def _price(world: State, logistics: Logistics, number: int) -> float:
    """Of a task's stops. One that nobody has set off for counts as served at once."""
    task, now = world.tasks[number], world.clock.now
    time, is_carried = now if task.turn == NOTHING else task.reached, task.exit != number
    visit = Visit(time, task.release, task.due, task.priority, True, not is_carried)
    price = logistics.prices.price(visit)
    if is_carried:
        time = max(time, now) if task.drop_turn == NOTHING else task.dropped
        visit = Visit(time, task.release, task.drop_due, task.priority, False, True)
        price += logistics.prices.price(visit)
    return price
