"""Ruin and recreate, after Christiaens and Vanden Berghe's slack induction by string removals."""

from typing import NamedTuple

import numpy as np

from coreset_baselines.allocation.routing.backlog import (
    Backlog,
    apart,
    at,
    home_of,
    is_home,
    is_reload,
    start_of,
)
from coreset_baselines.allocation.routing.insertion import (
    Offer,
    Tariff,
    accept,
    has_room,
    no_offer,
    offer_for_carried,
    try_gap,
    try_new_trip,
)
from coreset_baselines.allocation.routing.neighbours import sort_by
from coreset_baselines.allocation.routing.routes import Routes, link, refresh_all, unlink
from coreset_gym.allocation.state import NOBODY, NOTHING
from coreset_gym.compiler.jit import inlined, kernel, scratch
from coreset_gym.core.streams import below, uniform

_MOST_RUINED = 20
_LONGEST_STRING = 15
_BLINK = 0.01  # the chance of overlooking a gap
_MOST_TRIED = 10  # neighbours with room, beside which a task is tried; twice that if timed
_MOST_ENDS = 32  # robots whose first and last gap are tried, wherever the task is


class Ruins(NamedTuple):
    """What one iteration took out, so that it can be put back."""

    tasks: np.ndarray  # (_MOST_RUINED,)
    reloads: np.ndarray  # (_MOST_RUINED,) whether each task came back with a new reload
    log: np.ndarray  # (4 * _MOST_RUINED, 2): each node that was unlinked, and the one before it
    counts: np.ndarray  # (2,) of tasks, and of the log's rows


def new_ruins() -> Ruins:
    tasks, log = np.empty(_MOST_RUINED, np.int64), np.empty((4 * _MOST_RUINED, 2), np.int64)
    return Ruins(tasks, np.empty(_MOST_RUINED, bool), log, np.zeros(2, np.int64))


@kernel
def ruin(
    backlog: Backlog, routes: Routes, nearby: np.ndarray, ruins: Ruins, stream: np.ndarray
) -> None:
    """Take out strings of consecutive stops, through the nearby ones in turn."""
    wanted = 1 + below(stream, min(_MOST_RUINED, backlog.n_tasks))
    longest = 1 if uniform(stream) < 0.2 else min(wanted, _LONGEST_STRING)
    ruins.counts[0] = ruins.counts[1] = 0
    last = NOBODY
    for node in nearby:
        if node >= backlog.n_stops or at(routes.links, node).robot == NOBODY:
            continue
        if longest > 1 and at(routes.links, node).robot == last and uniform(stream) < 0.7:
            continue  # strings of different routes, side by side, are what lets stops change hands
        last = at(routes.links, node).robot
        left = min(1 + below(stream, longest), wanted - ruins.counts[0])
        for _ in range(below(stream, left)):
            before = at(routes.links, node).before
            node = before if before < backlog.n_stops else node
        while left and node < backlog.n_stops:
            node, left = _take_out(backlog, routes, node, ruins), left - 1
        if ruins.counts[0] == wanted:
            break
    refresh_all(backlog, routes)


@inlined
def _take_out(backlog: Backlog, routes: Routes, node: int, ruins: Ruins) -> int:
    """Unlink the stops of a node's task. Returns the node that now stands in its place."""
    task, following = at(backlog.stops, node).task, at(routes.links, node).after
    drop_off = at(backlog.stops, task).drop_off
    if following == drop_off:
        following = at(routes.links, drop_off).after
    ruins.tasks[ruins.counts[0]] = task
    ruins.counts[0] += 1
    if drop_off != NOTHING:
        _unlink_logged(backlog, routes, drop_off, ruins)
    _unlink_logged(backlog, routes, task, ruins)
    return following


@kernel
def _unlink_logged(backlog: Backlog, routes: Routes, node: int, ruins: Ruins) -> None:
    """Unlink a node, and any reload that this leaves with nothing to do."""
    while node != NOTHING:
        before, after = at(routes.links, node).before, at(routes.links, node).after
        ruins.log[ruins.counts[1], 0], ruins.log[ruins.counts[1], 1] = node, before
        ruins.counts[1] += 1
        unlink(backlog, routes, node)
        node = _needless_reload(backlog, routes, before, after) if backlog.pooled else NOTHING


@inlined
def _needless_reload(backlog: Backlog, routes: Routes, before: int, after: int) -> int:
    if is_reload(backlog, before) and after >= backlog.n_stops:
        return before
    robot = at(routes.links, before).robot
    fresh = before == start_of(backlog, robot) and at(backlog.robots, robot).used == 0
    return after if fresh and is_reload(backlog, after) else NOTHING


@kernel
def recreate(
    backlog: Backlog,
    routes: Routes,
    tariff: Tariff,
    neighbours: np.ndarray,
    ruins: Ruins,
    stream: np.ndarray,
) -> None:
    """Put the tasks back: in random order, or the heaviest first, or the farthest from home."""
    tasks, keys = ruins.tasks[: ruins.counts[0]], scratch(_MOST_RUINED, np.float64)
    draw = uniform(stream)
    for i, task in enumerate(tasks):
        keys[i] = uniform(stream)
        if draw < 0.2:
            keys[i] = -apart(backlog, task, home_of(backlog, 0))
        elif draw > 0.6 and backlog.pooled:
            keys[i] = -backlog.stops[task].load * (1 + 1e-6 * keys[i])
    sort_by(keys, tasks)
    for i, task in enumerate(tasks):
        offer = cheapest_offer(backlog, routes, tariff, task, neighbours[task], stream)
        accept(backlog, routes, task, offer)
        ruins.reloads[i] = offer.reload


@kernel
def undo(backlog: Backlog, routes: Routes, ruins: Ruins) -> None:
    """Return to the routes from before `ruin` and `recreate`. Their visits are left stale."""
    for i in range(ruins.counts[0] - 1, -1, -1):
        task = ruins.tasks[i]
        before, drop_off = at(routes.links, task).before, at(backlog.stops, task).drop_off
        if drop_off != NOTHING:
            unlink(backlog, routes, drop_off)
        unlink(backlog, routes, task)
        if ruins.reloads[i]:
            unlink(backlog, routes, before)
    for i in range(ruins.counts[1] - 1, -1, -1):
        link(backlog, routes, ruins.log[i, 0], ruins.log[i, 1])


@kernel
def cheapest_offer(
    backlog: Backlog,
    routes: Routes,
    tariff: Tariff,
    task: int,
    nearby: np.ndarray,
    stream: np.ndarray,
) -> Offer:
    """The best of the gaps beside nearby stops, and of those at the ends of routes."""
    if at(backlog.stops, task).carrier != NOBODY:
        return offer_for_carried(backlog, routes, tariff, task)
    best, n_tried = no_offer(), 0
    for node in nearby:
        own = at(routes.links, node)
        if own.robot == NOBODY or is_home(backlog, node):
            continue
        n_tried += has_room(backlog, routes, task, node)
        for gap in (node, own.before):
            if gap != NOTHING:
                offer = try_gap(backlog, routes, tariff, task, gap, best)
                if offer.cost < best.cost and uniform(stream) > _BLINK:
                    best = offer
        if n_tried == _MOST_TRIED * (1 + backlog.timed):
            break
    n_robots = len(backlog.robots)
    stride = 1 + (n_robots - 1) // _MOST_ENDS
    best = _try_ends(backlog, routes, tariff, task, below(stream, stride), stride, best)
    return best if best.gap != NOTHING else _try_ends(backlog, routes, tariff, task, 0, 1, best)


@kernel
def _try_ends(
    backlog: Backlog,
    routes: Routes,
    tariff: Tariff,
    task: int,
    first: int,
    stride: int,
    best: Offer,
) -> Offer:
    for robot in range(first, len(backlog.robots), stride):
        start, last = start_of(backlog, robot), at(routes.links, home_of(backlog, robot)).before
        best = try_gap(backlog, routes, tariff, task, start, best)
        if last != start:
            best = try_gap(backlog, routes, tariff, task, last, best)
    if len(routes.spares) > 1:
        for robot in range(first, len(backlog.robots), stride):
            best = try_new_trip(backlog, routes, tariff, task, robot, best)
    return best
