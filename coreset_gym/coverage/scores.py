"""The cost of a step, its rewards, and an episode's metrics so far."""

from typing import Any

import numpy as np

from coreset_gym.compiler.jit import inlined, kernel
from coreset_gym.compiler.rows import row
from coreset_gym.core.batch import Record
from coreset_gym.coresets.state import Clients
from coreset_gym.coverage.objectives.parts import Demand, Spare, running_mean
from coreset_gym.coverage.state import Scoring, Team
from coreset_gym.geometry.nearest import cover


@kernel
def score(objective: Any, scoring: Scoring, team: Team, clients: Clients, readings: Record) -> None:
    demand, n_robots, steps = demand_of(clients, scoring), len(team.velocity), readings.steps
    cost = readings.cost = objective.cost(demand, team.nodes, n_robots)
    objective.report(demand, readings)
    readings.reward = -cost / scoring.reward_scale if steps else 0.0
    readings.truncated = steps >= scoring.horizon
    readings.mean_cost = running_mean(readings.mean_cost, cost, steps)
    readings.worst_cost = max(readings.worst_cost, cost) if steps > 1 else readings.mean_cost
    _count_served(scoring.service_range, demand, team.nodes[:n_robots], readings)


@inlined
def count_moves(scoring: Scoring, moved: float, correction: float, readings: Record) -> None:
    steps, readings.correction = readings.steps, correction * scoring.scale
    readings.distance_moved = readings.distance_moved + moved * scoring.scale if steps else 0.0
    readings.total_correction = readings.total_correction + readings.correction if steps else 0.0


@inlined
def demand_of(clients: Clients, scoring: Scoring) -> Demand:
    present = clients.present
    return Demand(
        clients.axes, clients.position, present, present, 1.0, scoring.scale, scoring.room
    )


@inlined
def _count_served(
    reach: float | None, demand: Demand, robots: np.ndarray, readings: Record
) -> None:
    if reach is not None:
        _, served = cover(demand.axes, demand.points, demand.present, robots, reach, demand.room)
        readings.served_share = running_mean(readings.served_share, served, readings.steps)


@kernel
def score_absences(
    objectives: Any, scoring: Scoring, teams: Team, crowds: Clients, spare: Spare, costs: np.ndarray
) -> None:
    """Set each world's cost without each of its two or more robots, (worlds, robots)."""
    for world in range(len(costs)):
        demand, nodes = demand_of(row(crowds, world), scoring), teams.nodes[world]
        row(objectives, world).costs_without(demand, nodes, costs.shape[1], spare, costs[world])
