"""A decentralised baseline for robots that see little, and may hear from each other."""

import math
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from coreset_baselines.baseline import VIEW, Baseline
from coreset_baselines.coverage.scout.belief import (
    N_TRACKS,
    SIGHTING,
    WINDOW,
    Belief,
    forget,
    note_looks,
    note_sightings,
)
from coreset_baselines.coverage.scout.goals import Prospects, choose_goal
from coreset_gym.compiler.blocks import Block, rows
from coreset_gym.compiler.jit import allocating_kernel, inlined, kernel
from coreset_gym.compiler.rows import row
from coreset_gym.core.batch import Record
from coreset_gym.core.settings import Settings
from coreset_gym.coverage.layout import AGE_UNIT, Blocks, bounded, known_block
from coreset_gym.coverage.problem import CoverageProblem
from coreset_gym.geometry.reach import EVERYWHERE

_WIDEST_CELL = 0.25
_ASIDE = 6  # steps along whatever blocks the way


class Outlook(NamedTuple):
    """What every robot knows beforehand."""

    blocks: Blocks
    log_known: Block
    has_ages: bool | None
    speed: np.ndarray  # (robots,)
    max_acceleration: float
    descends: bool
    reach: float
    earshot: float  # within which a team-mate that is sensed also reports; negative if none does
    per_view: float  # clients that are assumed where a view does not count them
    prospects: Prospects


class Scout(Baseline):
    """Each robot covers what it knows of, explores when that is little, and uses what it hears."""

    sees = VIEW

    class Options(Settings):
        curiosity: float = Field(2, ge=0, description="the worth of unseen ground")
        patience: float = Field(30, gt=0, description="steps of travel that halve a goal's worth")
        memory: float = Field(80, gt=0, description="steps after which a look says nothing")
        spacing: float = Field(
            0.4, gt=0, le=10, description="how far off unheard robots are, of an even spacing"
        )

    def __init__(self, problem: CoverageProblem, n_worlds: int, options: Any, seed: int) -> None:
        super().__init__(problem, n_worlds, options, seed)
        self._outlook = _new_outlook(problem, options)
        self._beliefs = Belief.new(n_worlds * problem.n_robots, problem.view_blocks.slots.n_rows)

    def act_together(self, views: np.ndarray) -> np.ndarray:
        return _decide(self._outlook, self._beliefs, 0, views)

    def act_alone(self, robot: int, view: np.ndarray) -> np.ndarray:
        return _decide(self._outlook, self._beliefs, robot, view[None])[0]


def _new_outlook(problem: CoverageProblem, options: Any) -> Outlook:
    config, scale, limits = problem.config, problem.frame.scale, problem.new_limits(1)
    reach = min((config.sensing_range or np.inf) / scale, EVERYWHERE)
    side = min(max(reach, 1e-6), _WIDEST_CELL)
    per_cell = problem.n_seats * (side * scale) ** 2 / math.prod(config.arena[:2])
    earshot = config.comm_range if config.comm_loss < 1 and config.message_size else None
    return Outlook(
        blocks=problem.view_blocks,
        log_known=known_block(problem.view_layout),
        has_ages=config.comm_range is not None or None,
        speed=limits.speed,
        max_acceleration=problem.drive.max_acceleration,
        descends=config.objective != "delay",
        reach=reach,
        earshot=earshot / scale if earshot else -1.0,
        per_view=problem.n_seats / (problem.n_robots if config.sensing_range else 1),
        prospects=Prospects(limits.box, problem.n_robots, side, per_cell, **options.model_dump()),
    )


@allocating_kernel
def _decide(outlook: Outlook, beliefs: Belief, first: int, views: np.ndarray) -> np.ndarray:
    """The views are those of the robots from `first` on."""
    blocks, prospects, n_slots = outlook.blocks, outlook.prospects, beliefs.shown.shape[1]
    actions = np.zeros((len(views), prospects.box.shape[1]), np.float32)
    lookers, shown = np.empty(blocks.robots.n_rows, SIGHTING), np.empty(n_slots, SIGHTING)
    demand = np.empty((4, n_slots + N_TRACKS + WINDOW**2), np.float32)
    for index in range(len(views)):
        belief, view = row(beliefs, first + index), views[index]
        speed = outlook.speed[(first + index) % len(outlook.speed)]
        if rows(view, blocks.header)[0].first or belief.clock.step == 0:
            forget(belief)
        belief.clock.step += 1
        robots = lookers[: _read(outlook, view, belief.clock.step, lookers, shown)]
        note_sightings(belief, shown, robots, outlook.reach, prospects.side)
        note_looks(belief, robots, outlook.reach, prospects.side)
        if speed > 0:
            goal = choose_goal(prospects, belief, robots, speed, demand)
            _steer(outlook, belief.clock, robots[0], goal, speed, actions[index])
    return actions


@kernel
def _read(
    outlook: Outlook, view: np.ndarray, step: float, lookers: np.ndarray, shown: np.ndarray
) -> int:
    """A view's rows as sightings. Counts the robots, whose weight is 1 if they report."""
    header, count = rows(view, outlook.blocks.header)[0], 0
    known = rows(view, outlook.log_known)
    n_known = 10 ** min(known[0], 12.0) - 1 if len(known) else outlook.per_view
    for rank, robot in enumerate(rows(view, outlook.blocks.robots)):
        if rank == 0 or robot.present > 0:
            own = lookers[count]
            _sight(outlook.has_ages, header, robot, step, own)
            way = math.hypot(robot.position[0], robot.position[1])
            own.weight = rank == 0 or outlook.earshot >= (way if own.step == step else 0)
            count += 1
    for index, slot in enumerate(rows(view, outlook.blocks.slots)):
        _sight(outlook.has_ages, header, slot, step, shown[index])
        shown[index].weight = n_known * min(slot.share, 1) if slot.present > 0 else 0
    return count


@inlined
def _sight(has_ages: bool | None, header: Record, entry: Record, step: float, out: Record) -> None:
    out.x = bounded(header.viewpoint[0] + entry.position[0])
    out.y = bounded(header.viewpoint[1] + entry.position[1])
    out.dx, out.dy, out.step = bounded(entry.velocity[0]), bounded(entry.velocity[1]), step
    if has_ages is not None:
        out.step -= np.rint(min(max(entry.age, 0), 1) * AGE_UNIT)


@kernel
def _steer(
    outlook: Outlook,
    clock: Record,
    own: Record,
    goal: tuple[float, float],
    speed: float,
    action: np.ndarray,
) -> None:
    """Straight for the goal, and to the left for a while where the last move came to nothing."""
    box = outlook.prospects.box
    dx = min(max(goal[0], box[0, 0]), box[1, 0]) - own.x
    dy = min(max(goal[1], box[0, 1]), box[1, 1]) - own.y
    way = max(math.hypot(dx, dy), 1e-30)
    pace = min(way, speed, math.sqrt(outlook.max_acceleration * way))
    is_blocked = math.hypot(own.dx, own.dy) < 0.2 * clock.asked and way > 2 * speed
    clock.aside = _ASIDE if is_blocked and clock.aside == 0 else max(clock.aside - 1, 0)
    clock.asked = min(pace, outlook.max_acceleration)
    dx, dy = (-dy, dx) if clock.aside else (dx, dy)
    action[0], action[1] = dx / way * pace / speed, dy / way * pace / speed
    for axis in range(2, len(action) if outlook.descends else 0):
        action[axis] = -math.sqrt(max(1 - (pace / speed) ** 2, 0.04))
