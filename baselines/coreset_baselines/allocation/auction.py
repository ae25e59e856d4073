"""The sequential single-item auction: each round, the lowest bid of all wins one task."""

from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from coreset_baselines.allocation.planned import Planned
from coreset_baselines.allocation.problem import Plan, Problem, home_of, leg, start_of
from coreset_gym.allocation.state import NOBODY
from coreset_gym.compiler.jit import inlined, kernel
from coreset_gym.core.settings import Settings

_UNKNOWN = -1


class Market(NamedTuple):
    after: np.ndarray  # (nodes,) the routes, as linked lists from start to home
    finish: np.ndarray  # (robots,) when each would be done
    detour: np.ndarray  # (robots, tasks) the least that a task adds to a route
    behind: np.ndarray  # (robots, tasks) after which node. If unknown, `detour` is a bound


class Auction(Planned):
    """Robots bid for one task a round, at the cheapest place in their routes."""

    talks = True

    class Options(Settings):
        rule: Literal["sum", "max"] | None = Field(
            None,
            description="bid the added distance, or the new finishing time; by default 'sum' "
            "where distance weighs most in the objective",
        )
        resell: bool = Field(
            True, description="whether news puts all open tasks on sale, or only the unowned"
        )

    def solve(self, problem: Problem, plan: Plan, stream: np.ndarray) -> int:
        if self.options.resell:
            plan.robot[:] = NOBODY
        n_rounds, n_robots = int((plan.robot == NOBODY).sum()), len(problem.ready)
        weights, shape = problem.weights, (n_robots, problem.n_tasks)
        rule = self.options.rule or ("sum" if weights.distance == max(weights) else "max")
        after = np.empty(len(problem.places), np.int64)
        market = Market(after, problem.ready.copy(), np.zeros(shape), np.full(shape, _UNKNOWN))
        _sell(problem, market, plan, np.argsort(-plan.rank), n_rounds, rule == "max")
        # Each robot hears what is on sale. In each round it bids once, and hears who won.
        return n_robots * (1 + 2 * n_rounds)


@kernel
def _sell(
    problem: Problem,
    market: Market,
    plan: Plan,
    last_first: np.ndarray,
    n_rounds: int,
    by_finish: bool,
) -> None:
    for robot in range(len(problem.ready)):
        market.after[start_of(problem, robot)] = home_of(problem, robot)
        market.finish[robot] += leg(problem, start_of(problem, robot), home_of(problem, robot))
    for task in last_first:
        if plan.robot[task] != NOBODY:
            _link(problem, market, plan.robot[task], start_of(problem, plan.robot[task]), task)
    for robot in range(len(problem.ready)):
        for task in range(problem.n_tasks):
            if plan.robot[task] == NOBODY:
                _appraise(problem, market, robot, task)
    for _ in range(n_rounds):
        robot, task = _lowest_bid(problem, market, plan.robot, by_finish)
        plan.robot[task] = robot
        _award(problem, market, plan.robot, robot, task)
    for robot in range(len(problem.ready)):
        task, rank = market.after[start_of(problem, robot)], 0
        while task < problem.n_tasks:
            plan.rank[task] = rank
            task, rank = market.after[task], rank + 1


@inlined
def _detour(problem: Problem, market: Market, node: int, task: int) -> float:
    following = market.after[node]
    return leg(problem, node, task) + leg(problem, task, following) - leg(problem, node, following)


@kernel
def _link(problem: Problem, market: Market, robot: int, node: int, task: int) -> None:
    market.finish[robot] += _detour(problem, market, node, task)
    market.after[task], market.after[node] = market.after[node], task


@kernel
def _appraise(problem: Problem, market: Market, robot: int, task: int) -> None:
    node, market.detour[robot, task] = start_of(problem, robot), np.inf
    while node != home_of(problem, robot):
        detour = _detour(problem, market, node, task)
        if detour < market.detour[robot, task]:
            market.detour[robot, task], market.behind[robot, task] = detour, node
        node = market.after[node]


@kernel
def _lowest_bid(
    problem: Problem, market: Market, owners: np.ndarray, by_finish: bool
) -> tuple[int, int]:
    best, least = (0, 0), np.inf
    for robot in range(len(problem.ready)):
        base = market.finish[robot] if by_finish else 0.0
        for task in range(problem.n_tasks):
            if base + market.detour[robot, task] < least and owners[task] == NOBODY:
                if market.behind[robot, task] == _UNKNOWN:
                    _appraise(problem, market, robot, task)
                if base + market.detour[robot, task] < least:
                    best, least = (robot, task), base + market.detour[robot, task]
    return best


@kernel
def _award(problem: Problem, market: Market, owners: np.ndarray, robot: int, won: int) -> None:
    """Insert a task. That replaces one leg by two, and the winner's other bids follow."""
    node = market.behind[robot, won]
    _link(problem, market, robot, node, won)
    for task in range(problem.n_tasks):
        if owners[task] != NOBODY:
            continue
        if market.behind[robot, task] == node:
            market.behind[robot, task] = _UNKNOWN
        for each in (node, won):
            detour = _detour(problem, market, each, task)
            if detour <= market.detour[robot, task]:
                market.detour[robot, task], market.behind[robot, task] = detour, each
