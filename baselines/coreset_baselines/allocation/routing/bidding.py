"""The sequential single-item auction: each round, the lowest bid of all wins one task."""

from typing import NamedTuple

import numpy as np

from coreset_baselines.allocation.routing.backlog import Backlog, Solution, at, is_home, start_of
from coreset_baselines.allocation.routing.insertion import (
    Offer,
    accept,
    flat_tariff,
    no_offer,
    offer_for_carried,
    try_gap,
    try_new_trip,
)
from coreset_baselines.allocation.routing.routes import Routes, routes_from, write_solution
from coreset_gym.allocation.state import NOBODY, NOTHING
from coreset_gym.compiler.interrupts import allow_interrupt
from coreset_gym.compiler.jit import inlined, kernel
from coreset_gym.core.batch import Record, records

MAX_BIDS = 40_000_000  # robots times tasks: about 1 GB
_SHORT = 32  # stops. In a longer route with timing or loads, an old bid is trusted as a bound
# An offer. If it is `stale`, its cost is only a bound from below.
_BID = records(0, cost="f8", gap="i4", drop_gap="i4", reload="?", stale="?").dtype


class _Market(NamedTuple):
    lots: np.ndarray  # (lots,) the tasks on sale, and NOTHING for those that are sold
    bids: np.ndarray  # (robots, lots) records
    favourites: np.ndarray  # (robots,) the lot of each one's lowest bid


def sell(backlog: Backlog, solution: Solution) -> int:
    """Sell the tasks that have no robot, and count them.

    A bid is what the task adds to the cost, with the bidder's own finish as the makespan.
    """
    lots, n_robots = (
        np.flatnonzero(solution.robot[: backlog.n_tasks] == NOBODY),
        len(backlog.robots),
    )
    if n_robots * len(lots) > MAX_BIDS:
        raise ValueError(
            f"An auction of {len(lots):,} tasks among {n_robots:,} robots passes the limit of "
            f"{MAX_BIDS:,} bids. Use the baseline 'planner'."
        )
    market = _Market(lots, np.empty((n_robots, len(lots)), _BID), np.empty(n_robots, np.int64))
    _sell(backlog, routes_from(backlog, solution), market, solution)
    return len(lots)


@kernel
def _sell(backlog: Backlog, routes: Routes, market: _Market, solution: Solution) -> None:
    n_left = len(market.lots)
    for lot, task in enumerate(market.lots):
        if backlog.stops[task].carrier != NOBODY:
            tariff = flat_tariff(backlog.per_makespan)
            accept(backlog, routes, task, offer_for_carried(backlog, routes, tariff, task))
            market.lots[lot], n_left = NOTHING, n_left - 1
    for robot in range(len(backlog.robots)):
        allow_interrupt()
        for lot in range(len(market.lots)):
            market.bids[robot, lot].cost, market.bids[robot, lot].stale = -np.inf, True
        _pick_favourite(backlog, routes, market, robot)
    for _ in range(n_left):
        allow_interrupt()
        winner = _lowest_bidder(backlog, routes, market)
        lot = market.favourites[winner]
        _award(backlog, routes, market, winner, lot)
        for robot in range(len(backlog.robots)):
            if market.favourites[robot] == lot:
                _pick_favourite(backlog, routes, market, robot)
    write_solution(backlog, routes, solution)


@inlined
def _lowest_bidder(backlog: Backlog, routes: Routes, market: _Market) -> int:
    best, least = NOBODY, np.inf
    for robot, lot in enumerate(market.favourites):
        if lot != NOTHING:
            price = (
                market.bids[robot, lot].cost + backlog.per_makespan * routes.totals[robot].finish
            )
            if price < least:
                best, least = robot, price
    return best


@kernel
def _pick_favourite(backlog: Backlog, routes: Routes, market: _Market, robot: int) -> None:
    """Work out a stale bid only if its bound is below the lowest bid so far."""
    bids, best, least = market.bids[robot], NOTHING, np.inf
    for stale in (False, True):
        for lot, task in enumerate(market.lots):
            if bids[lot].cost < least and bids[lot].stale == stale and task != NOTHING:
                if stale:
                    _post(bids[lot], _appraise(backlog, routes, robot, task))
                if bids[lot].cost < least:
                    best, least = lot, bids[lot].cost
    market.favourites[robot] = best


@kernel
def _appraise(backlog: Backlog, routes: Routes, robot: int, task: int) -> Offer:
    tariff, gap, best = flat_tariff(backlog.per_makespan), start_of(backlog, robot), no_offer()
    while not is_home(backlog, gap):
        best = try_gap(backlog, routes, tariff, task, gap, best)
        gap = at(routes.links, gap).after
    return try_new_trip(backlog, routes, tariff, task, robot, best)


@inlined
def _post(bid: Record, offer: Offer) -> None:
    bid.cost, bid.gap, bid.drop_gap, bid.reload = offer
    bid.stale = False


@kernel
def _award(backlog: Backlog, routes: Routes, market: _Market, robot: int, lot: int) -> None:
    """Insert a task. That replaces one leg by two, and the winner's other bids follow."""
    bids, won, tariff = market.bids[robot], market.lots[lot], flat_tariff(backlog.per_makespan)
    bid, market.lots[lot] = bids[lot], NOTHING
    accept(backlog, routes, won, Offer(0.0, np.int64(bid.gap), np.int64(bid.drop_gap), bid.reload))  # type: ignore[arg-type]
    coupled = backlog.timed or backlog.pooled  # then a change in one gap reaches the others
    for other, task in enumerate(market.lots):
        if task == NOTHING:
            continue
        own = bids[other]
        offer = try_gap(backlog, routes, tariff, task, routes.links[won].before, no_offer())
        offer = try_gap(backlog, routes, tariff, task, won, offer)
        own.stale |= own.gap == bid.gap
        if offer.cost <= own.cost:
            _post(own, offer)
        if coupled:
            own.stale = True
            if routes.totals[robot].n_nodes <= _SHORT or own.cost == np.inf:
                own.cost = -np.inf
