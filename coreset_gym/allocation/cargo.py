"""What a robot carries under a capacity, where a pickup and its drop-off are separate choices."""

from coreset_gym.allocation.legs import head_for_drop_off, leaves_drop_off, travel
from coreset_gym.allocation.state import BUSY, NOBODY, NOTHING, SERVING, Logistics, State, fits
from coreset_gym.compiler.jit import inlined


@inlined
def has_capacity(logistics: Logistics | None) -> bool:
    if logistics is None:
        return False
    return logistics.separate_stops


@inlined
def has_room(world: State, logistics: Logistics | None, index: int, task: int) -> bool:
    if logistics is None:
        return True
    robot = world.robots[index]
    return fits(robot.load + robot.spent + world.tasks[task].load, world.fleet[index].capacity)


@inlined
def take_on(world: State, logistics: Logistics | None, index: int, task: int) -> None:
    """A task takes up room from the moment that it is claimed."""
    if logistics is None:
        return
    robot, record = world.robots[index], world.tasks[task]
    if not logistics.separate_stops:
        return
    if record.exit == task:
        robot.spent += record.load
    else:
        record.carrier, robot.n_carried = index, robot.n_carried + 1
        robot.load += record.load


@inlined
def take_off(world: State, logistics: Logistics | None, index: int, task: int) -> None:
    """The reverse of `take_on`."""
    if logistics is None:
        return
    robot, record = world.robots[index], world.tasks[task]
    if record.carrier == index:
        record.carrier, robot.n_carried = NOBODY, robot.n_carried - 1
        robot.load = max(robot.load - record.load, 0.0) if robot.n_carried else 0.0
    elif record.exit == task:
        robot.spent = max(robot.spent - record.load, 0.0)


@inlined
def delivers(world: State, logistics: Logistics | None, index: int, task: int) -> bool:
    """If the robot carries this task, it sets off for the drop-off."""
    if logistics is None:
        return False
    robot, record = world.robots[index], world.tasks[task]
    if record.carrier != index:
        return False
    take_off(world, logistics, index, task)
    travel(world, index, record.exit, world.clock.now)
    robot.status, robot.job, robot.stage, record.then = BUSY, task, SERVING, NOTHING
    robot.goal, robot.free_at = record.exit, leaves_drop_off(logistics, record, robot.arrives)
    head_for_drop_off(world, logistics, index)
    return True
