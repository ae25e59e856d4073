"""What it costs to put a task into a gap of a route. A gap is named by the node before it."""

from typing import NamedTuple

import numpy as np

from coreset_baselines.allocation.routing.backlog import (
    Backlog,
    apart,
    at,
    charge,
    home_of,
    is_home,
    start_of,
    way,
)
from coreset_baselines.allocation.routing.routes import Routes, link, refresh, spare_reload
from coreset_gym.allocation.state import NOTHING, fits
from coreset_gym.compiler.jit import inlined, kernel

_MOST_ON_THE_WAY = 48  # stops between a pickup and its drop-off, when it is inserted


class Offer(NamedTuple):
    cost: float
    gap: int
    drop_gap: int  # for an order: the gap of its drop-off, which is the pickup if none lies between
    reload: bool  # whether the robot reloads first


class Tariff(NamedTuple):
    """The price of making a route end later. It stands in for the makespan."""

    per_delay: float
    per_excess: float  # for each unit by which it then ends after `cap`
    cap: float
    per_power: float  # for each unit that it adds to (finish / cap) ** 8


@inlined
def no_offer() -> Offer:
    return Offer(np.inf, NOTHING, NOTHING, False)


@inlined
def flat_tariff(per_delay: float) -> Tariff:
    return Tariff(per_delay, 0.0, np.inf, 0.0)


@inlined
def eighth_power(value: float) -> float:
    square = value * value
    return (square * square) * (square * square)


@kernel
def accept(backlog: Backlog, routes: Routes, task: int, offer: Offer) -> None:
    gap, drop_off = offer.gap, at(backlog.stops, task).drop_off
    if offer.reload:
        gap = spare_reload(routes)
        link(backlog, routes, gap, offer.gap)
    link(backlog, routes, task, gap)
    if drop_off != NOTHING:
        link(backlog, routes, drop_off, offer.drop_gap)
    refresh(backlog, routes, at(routes.links, task).robot)


@inlined
def try_gap(
    backlog: Backlog, routes: Routes, tariff: Tariff, task: int, gap: int, best: Offer
) -> Offer:
    """The better of `best` and making a task's next stop in this gap. Nobody carries it yet."""
    if not has_room(backlog, routes, task, gap):
        return best
    if backlog.timed:
        return _try_in_time(backlog, routes, tariff, task, gap, best)
    own = at(routes.links, gap)
    detour = apart(backlog, gap, task) + way(backlog, task, own.after) - own.leg
    cost = backlog.per_distance * detour
    if backlog.per_makespan:
        delay = detour * at(backlog.robots, own.robot).pace + at(backlog.stops, task).service
        cost += _price_of_ending_later(tariff, at(routes.totals, own.robot).finish, delay)
    return Offer(cost, np.int64(gap), NOTHING, False) if cost < best.cost else best  # type: ignore[arg-type]


@inlined
def has_room(backlog: Backlog, routes: Routes, task: int, gap: int) -> bool:
    if not backlog.pooled:
        return not backlog.timed or at(backlog.stops, gap).drop_off == NOTHING
    stop, visit = at(backlog.stops, task), at(routes.visits, gap)
    load = visit.peak if stop.drop_off == NOTHING else visit.load
    return fits(load + stop.load, at(backlog.robots, at(routes.links, gap).robot).capacity)


@inlined
def _price_of_ending_later(tariff: Tariff, finish: float, delay: float) -> float:
    scale = 1 / tariff.cap
    growth = eighth_power((finish + delay) * scale) - eighth_power(finish * scale)
    excess = max(finish + delay - max(tariff.cap, finish), 0.0)
    return tariff.per_delay * delay + tariff.per_excess * excess + tariff.per_power * growth


class _Walk(NamedTuple):
    """A robot on its way along a changed route."""

    node: int  # where it is
    time: float  # when it leaves there
    cost: float  # what the change has added so far


@inlined
def _go(backlog: Backlog, walk: _Walk, node: int, length: float, pace: float) -> _Walk:
    stop = at(backlog.stops, node)
    start = max(walk.time + length * pace, stop.earliest)
    cost = walk.cost + backlog.per_distance * length + charge(stop, start)
    return _Walk(np.int64(node), start + stop.service, cost)  # type: ignore[arg-type]


@inlined
def _leave(routes: Routes, gap: int) -> _Walk:
    return _Walk(np.int64(gap), at(routes.visits, gap).departs, 0.0)  # type: ignore[arg-type]


@inlined
def _try_in_time(
    backlog: Backlog, routes: Routes, tariff: Tariff, task: int, gap: int, best: Offer
) -> Offer:
    pace = at(backlog.robots, at(routes.links, gap).robot).pace
    walk = _go(backlog, _leave(routes, gap), task, apart(backlog, gap, task), pace)
    if walk.cost - backlog.per_distance * at(routes.links, gap).leg >= best.cost:
        return best
    drop_off = at(backlog.stops, task).drop_off
    if drop_off != NOTHING:
        cost, drop_gap = _carry(backlog, routes, tariff, drop_off, walk, gap, best.cost)
    else:
        cost, drop_gap = _rejoin(backlog, routes, tariff, walk, gap, best.cost), NOTHING
    return Offer(cost, np.int64(gap), drop_gap, False) if cost < best.cost else best  # type: ignore[arg-type]


@kernel
def offer_for_carried(backlog: Backlog, routes: Routes, tariff: Tariff, task: int) -> Offer:
    """The best gap for the drop-off of an order that is on board."""
    start = start_of(backlog, backlog.stops[task].carrier)
    cost, gap = _carry(backlog, routes, tariff, task, _leave(routes, start), start, np.inf)
    return Offer(cost, gap, NOTHING, False)


@kernel
def _carry(
    backlog: Backlog,
    routes: Routes,
    tariff: Tariff,
    drop_off: int,
    walk: _Walk,
    gap: int,
    least: float,
) -> tuple[float, int]:
    """Take an order along the route from within a gap. The least cost below `least`, and where."""
    robot, stop = at(backlog.robots, at(routes.links, gap).robot), at(backlog.stops, drop_off)
    best = NOTHING
    for _ in range(_MOST_ON_THE_WAY):
        own = at(routes.links, gap)
        saved = backlog.per_distance * own.leg
        dropped = _go(backlog, walk, drop_off, apart(backlog, walk.node, drop_off), robot.pace)
        if dropped.cost - saved < least:
            cost = _rejoin(backlog, routes, tariff, dropped, gap, least)
            if cost < least:
                least, best = cost, walk.node
        if not backlog.pooled or is_home(backlog, own.after):
            break
        length = own.leg if walk.node == gap else apart(backlog, walk.node, own.after)
        gap = own.after
        passed, visit = at(backlog.stops, gap), at(routes.visits, gap)
        saved += charge(passed, max(visit.arrives, passed.earliest))
        walk = _go(backlog, _Walk(walk.node, walk.time, walk.cost - saved), gap, length, robot.pace)
        overloaded = not fits(visit.load - stop.load, robot.capacity)
        if overloaded or walk.cost + charge(stop, walk.time) >= least:
            break
    return least, best


@inlined
def _rejoin(
    backlog: Backlog, routes: Routes, tariff: Tariff, walk: _Walk, gap: int, least: float
) -> float:
    """The whole cost, once the robot goes on to the gap's end. Past `least` it is only a bound."""
    own = at(routes.links, gap)
    node, length = own.after, way(backlog, walk.node, own.after)
    visit = at(routes.visits, node)
    delay = max(walk.time + length * at(backlog.robots, own.robot).pace - visit.arrives, 0.0)
    cost = walk.cost + backlog.per_distance * (length - own.leg)
    if backlog.per_makespan:
        finish = at(routes.totals, own.robot).finish
        cost += _price_of_ending_later(tariff, finish, max(delay - visit.idle, 0.0))
    while delay > visit.slack and cost + visit.slope * delay < least:
        stop = at(backlog.stops, node)
        before, after = max(visit.arrives, stop.earliest), max(visit.arrives + delay, stop.earliest)
        cost += charge(stop, after) - charge(stop, before)
        if is_home(backlog, node):
            return cost
        node, delay = at(routes.links, node).after, after - before
        visit = at(routes.visits, node)
    return cost + visit.slope * delay


@kernel
def try_new_trip(
    backlog: Backlog, routes: Routes, tariff: Tariff, task: int, robot: int, best: Offer
) -> Offer:
    """The better of `best` and a reload at the end of a robot's route, followed by the task."""
    home, stop, own = home_of(backlog, robot), backlog.stops[task], backlog.robots[robot]
    gap, total = routes.links[home].before, routes.totals[robot]
    if routes.spares[0] == 0 or routes.visits[gap].load <= 0 or not fits(stop.load, own.capacity):
        return best
    back = apart(backlog, gap, home)
    arrives = total.finish + (back - routes.links[gap].leg) * own.pace
    walk = _Walk(home, arrives, backlog.per_distance * back)
    walk = _go(backlog, walk, task, apart(backlog, home, task), own.pace)
    if stop.drop_off != NOTHING:
        walk = _go(backlog, walk, stop.drop_off, apart(backlog, task, stop.drop_off), own.pace)
    walk = _go(backlog, walk, home, way(backlog, walk.node, home), own.pace)
    cost = walk.cost - backlog.per_distance * routes.links[gap].leg
    cost += _price_of_ending_later(tariff, total.finish, walk.time - total.finish)
    cost -= charge(backlog.stops[home], total.finish)
    # By a hair, so that an idle robot goes before a second trip of the same length.
    return Offer(cost, np.int64(gap), task, True) if cost < best.cost * (1 - 1e-9) else best  # type: ignore[arg-type]
