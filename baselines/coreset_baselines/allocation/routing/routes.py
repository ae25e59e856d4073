"""Routes as linked lists, so that a change costs the same however many stops there are."""

from typing import NamedTuple

import numpy as np

from coreset_baselines.allocation.routing.backlog import (
    Backlog,
    Solution,
    at,
    charge,
    home_of,
    is_home,
    is_reload,
    start_of,
    way,
)
from coreset_gym.allocation.state import NOBODY, NOTHING, fits
from coreset_gym.compiler.jit import inlined, kernel
from coreset_gym.core.batch import Record, records

_LINK = records(0, leg="f8", after="i4", before="i4", robot="i4").dtype  # `leg` leads to `after`
_VISIT = records(
    0,
    arrives="f8",
    departs="f8",
    slope="f8",  # what each unit of delay on arrival costs, here and at all later stops
    slack="f8",  # the delay up to which `slope` holds. Beyond it, delay costs more
    idle="f8",  # the waiting from here on, which absorbs a delay before the route ends later
    load="f8",  # on leaving
    peak="f8",  # the greatest load from here to the next reload
).dtype
_TOTAL = records(
    0,
    length="f8",
    finish="f8",
    charges="f8",  # of its stops
    carried="f8",  # the load of the orders that are on board from the start
    n_nodes="i4",  # between start and home
    stale="?",  # its visits are out of date
).dtype


class Routes(NamedTuple):
    links: np.ndarray  # (nodes,) records. A node that is in no route has the robot NOBODY
    visits: np.ndarray  # (nodes,) records, kept only for a backlog that is timed or pooled
    totals: np.ndarray  # (robots,) records
    spares: np.ndarray  # (1 + reloads,) the number of unused reload nodes, and a stack of them


def routes_from(backlog: Backlog, solution: Solution) -> Routes:
    """The routes of a solution. Stops that have no robot are left out."""
    n_nodes, n_robots = len(backlog.places), len(backlog.robots)
    spares = np.arange(backlog.n_stops - 1, n_nodes - 2 * n_robots)
    spares[0] = len(spares) - 1
    links, visits = np.zeros(n_nodes, _LINK), np.zeros(n_nodes, _VISIT)
    routes = Routes(links, visits, np.zeros(n_robots, _TOTAL), spares)
    _lay_out(backlog, routes, solution, np.argsort(solution.rank, kind="stable"))
    return routes


@kernel
def _lay_out(backlog: Backlog, routes: Routes, solution: Solution, order: np.ndarray) -> None:
    for node in range(len(routes.links)):
        routes.links[node].robot = NOBODY
    for robot in range(len(backlog.robots)):
        start, home = start_of(backlog, robot), home_of(backlog, robot)
        first, last, total = routes.links[start], routes.links[home], routes.totals[robot]
        first.robot, first.after, first.before = robot, home, NOTHING
        last.robot, last.after, last.before = robot, NOTHING, start
        total.length = first.leg = way(backlog, start, home)
        total.finish = backlog.robots[robot].ready + first.leg * backlog.robots[robot].pace
        total.stale = backlog.timed or backlog.pooled
    for stop in order:
        if solution.robot[stop] != NOBODY:
            end = routes.links[home_of(backlog, solution.robot[stop])]
            if solution.reload[stop]:
                link(backlog, routes, spare_reload(routes), end.before)
            link(backlog, routes, stop, end.before)
    refresh_all(backlog, routes)


@kernel
def write_solution(backlog: Backlog, routes: Routes, solution: Solution) -> None:
    for robot in range(len(backlog.robots)):
        node, rank = routes.links[start_of(backlog, robot)].after, 0
        while not is_home(backlog, node):
            own = at(routes.links, node)
            if node < backlog.n_stops:
                solution.robot[node], solution.rank[node] = robot, rank
                solution.reload[node] = is_reload(backlog, own.before)
            node, rank = own.after, rank + 1


@inlined
def spare_reload(routes: Routes) -> int:
    """The reload node to `link` next."""
    return routes.spares[routes.spares[0]]


@kernel
def link(backlog: Backlog, routes: Routes, node: int, before: int) -> None:
    """Put a node into a route, right behind `before`."""
    own, previous = at(routes.links, node), at(routes.links, before)
    if is_reload(backlog, node):
        routes.spares[0] -= 1
        backlog.places[node] = backlog.places[home_of(backlog, previous.robot)]
    own.robot, own.before, own.after = previous.robot, before, previous.after
    at(routes.links, own.after).before = previous.after = node
    direct = previous.leg
    previous.leg, own.leg = way(backlog, before, node), way(backlog, node, own.after)
    _count(backlog, routes, node, previous.leg + own.leg - direct, 1)


@kernel
def unlink(backlog: Backlog, routes: Routes, node: int) -> None:
    own = at(routes.links, node)
    previous = at(routes.links, own.before)
    if is_reload(backlog, node):
        routes.spares[0] += 1
        routes.spares[routes.spares[0]] = node
    previous.after, at(routes.links, own.after).before = own.after, own.before
    direct = way(backlog, own.before, own.after)
    _count(backlog, routes, node, previous.leg + own.leg - direct, -1)
    previous.leg, own.robot = direct, NOBODY


@inlined
def _count(backlog: Backlog, routes: Routes, node: int, detour: float, sign: int) -> None:
    robot, stop = at(routes.links, node).robot, at(backlog.stops, node)
    total = at(routes.totals, robot)
    total.length += sign * detour
    total.finish += sign * (detour * at(backlog.robots, robot).pace + stop.service)
    total.n_nodes += sign
    total.stale = backlog.timed or backlog.pooled
    if stop.carrier != NOBODY:
        total.carried -= sign * stop.load


@kernel
def refresh_all(backlog: Backlog, routes: Routes) -> None:
    if backlog.timed or backlog.pooled:
        for robot in range(len(backlog.robots)):
            refresh(backlog, routes, robot)


@inlined
def refresh(backlog: Backlog, routes: Routes, robot: int) -> None:
    """Bring a route's visits up to date. This alone takes time in proportion to its stops."""
    if at(routes.totals, robot).stale:
        at(routes.totals, robot).stale = False
        if backlog.timed:
            _schedule(backlog, routes, robot)
        if backlog.pooled:
            _weigh(backlog, routes, robot)


@kernel
def _schedule(backlog: Backlog, routes: Routes, robot: int) -> None:
    first, last = start_of(backlog, robot), home_of(backlog, robot)
    time, pace = backlog.robots[robot].ready, backlog.robots[robot].pace
    node, charges, routes.visits[first].departs = first, 0.0, time
    while node != last:
        own = at(routes.links, node)
        node, time = own.after, time + own.leg * pace
        stop, visit = at(backlog.stops, node), at(routes.visits, node)
        visit.arrives, time = time, max(time, stop.earliest)
        charges += charge(stop, time)
        visit.departs = time = time + stop.service
    routes.totals[robot].finish, routes.totals[robot].charges = time, charges
    slope, slack, idle = 0.0, np.inf, 0.0
    while node != first:
        stop, visit = at(backlog.stops, node), at(routes.visits, node)
        early, spare = stop.earliest - visit.arrives, stop.due - visit.arrives
        if early > 0:
            slope, slack, idle = 0.0, early + _grace(stop, slope, slack), idle + early
        elif spare > 0 and stop.penalty > 0:
            slope, slack = slope + stop.rate, min(slack, spare)
        else:
            slope += stop.rate + stop.penalty
        visit.slope, visit.slack, visit.idle = slope, slack, idle
        node = at(routes.links, node).before


@inlined
def _grace(stop: Record, slope: float, slack: float) -> float:
    """How long past `earliest` a robot that would have waited may come, at no cost."""
    if slope + stop.rate > 0:
        return 0.0
    return min(slack, max(stop.due - stop.earliest, 0.0)) if stop.penalty > 0 else slack


@kernel
def _weigh(backlog: Backlog, routes: Routes, robot: int) -> None:
    node, used = start_of(backlog, robot), backlog.robots[robot].used
    load = routes.visits[node].load = used + routes.totals[robot].carried
    while not is_home(backlog, at(routes.links, node).after):
        node = at(routes.links, node).after
        stop = at(backlog.stops, node)
        if is_reload(backlog, node):
            load, used = load - used, 0.0
        elif stop.drop_off == NOTHING:
            used += max(stop.load, 0.0)
        at(routes.visits, node).load = load = load + stop.load
    peak = 0.0
    while node != NOTHING:
        visit = at(routes.visits, node)
        visit.peak = peak = max(peak, visit.load)
        peak *= not is_reload(backlog, node)
        node = at(routes.links, node).before


def overloaded(backlog: Backlog, solution: Solution) -> np.ndarray:
    """The robots that a solution takes past their capacity."""
    routes = routes_from(backlog, solution)
    robots = routes.links["robot"]
    fitting = fits(routes.visits["load"], backlog.robots["capacity"][robots])  # type: ignore[arg-type]
    return robots[~fitting & (robots != NOBODY)]


@kernel
def cost_of(backlog: Backlog, routes: Routes) -> float:
    makespan, rest = 0.0, 0.0
    for robot in range(len(routes.totals)):
        total = routes.totals[robot]
        makespan = max(makespan, total.finish)
        rest += backlog.per_distance * total.length + total.charges
    return backlog.per_makespan * makespan + rest
