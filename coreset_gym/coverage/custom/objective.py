"""A cost that a user's function gives. The step and the planners ask it alike."""

import functools
from typing import Any, NamedTuple

import numpy as np

from coreset_gym.compiler.jit import kernel, stage
from coreset_gym.compiler.rows import row
from coreset_gym.core.custom.answers import Number, ask_number
from coreset_gym.core.custom.arguments import Leading
from coreset_gym.core.custom.calls import Call, Plug
from coreset_gym.core.plugins import resolve
from coreset_gym.coresets.state import Clients
from coreset_gym.coverage.custom.arguments import new_role
from coreset_gym.coverage.objectives.parts import Demand, objective
from coreset_gym.coverage.scores import demand_of
from coreset_gym.coverage.state import Scoring, Team, World


class Placement(NamedTuple):
    """What the function is to judge, in the user's units."""

    centre: np.ndarray  # shared: of the frame
    clients: np.ndarray  # (points, axes): the present ones, then the first again
    weights: np.ndarray  # (points,): the clients that each stands for, then zeros
    robots: np.ndarray  # (robots, axes)
    counts: np.ndarray  # (2,): of the clients, and of the robots

    def offers(self) -> dict[str, Any]:
        n_clients, n_robots = self.counts.T
        return {
            "clients": Leading(self.clients, n_clients, None),
            "weights": Leading(self.weights, n_clients, None),
            "robots": Leading(self.robots, n_robots, None),
        }


@objective
class CustomObjective(NamedTuple):
    plug: Plug
    placement: Placement
    answer: Number

    @staticmethod
    def new(problem: Any, n_worlds: int, n_points: int) -> CustomObjective:
        function, n_axes = resolve(problem.config.objective), len(problem.axes)
        placement = Placement(
            centre=problem.frame.centre,
            clients=np.zeros((n_worlds, n_points, n_axes)),
            weights=np.zeros((n_worlds, n_points)),
            robots=np.zeros((n_worlds, problem.n_robots, n_axes)),
            counts=np.zeros((n_worlds, 2), np.int64),
        )
        role = new_role("objective", [function], problem, n_worlds)
        answer = Number(np.zeros((n_worlds, 1)))
        call = Call(role, function, functools.partial(Placement.offers, placement), answer)
        if role.sees_action and problem.config.robot_reward == "difference":
            raise ValueError(
                f"{call.label} takes the action, so robot_reward='difference' cannot leave a robot "
                "out of it."
            )
        return CustomObjective(call.plug(), placement, answer)

    @kernel
    def cost(self, demand: Demand, nodes: np.ndarray, n_robots: int) -> float:
        if not self.plug.answered[0]:
            _show(self.placement, demand, nodes[:n_robots])
        return ask_number(self.plug, self.answer) if self.placement.counts[0] else 0.0


def show_worlds(world: World) -> None:
    """Set the placements of a batch, so that a batched function can answer ahead of the step."""
    _show_all(world.objective.placement, world.scoring, world.team, world.clients)


@kernel
def _show_all(placements: Placement, scoring: Scoring, teams: Team, crowds: Clients) -> None:
    for index in range(len(teams.nodes)):
        robots = teams.nodes[index, : teams.velocity.shape[1]]
        _show(row(placements, index), demand_of(row(crowds, index), scoring), robots)


@stage
def _show(placement: Placement, demand: Demand, robots: np.ndarray) -> None:
    centre, clients, weights, count = placement.centre, placement.clients, placement.weights, 0
    for point in range(len(demand.present)):
        for axis in range(len(demand.axes)):
            clients[np.uintp(count), axis] = (
                centre[axis] + demand.scale * demand.points[axis, point]
            )
        weights[np.uintp(count)] = demand.weight[point] * demand.clients_per_weight
        count += demand.present[point]
    for point in range(count, len(weights)):
        weights[point] = 0
        for axis in range(len(demand.axes)):
            clients[point, axis] = clients[0, axis]
    for robot in range(len(robots)):
        for axis in range(len(demand.axes)):
            placement.robots[robot, axis] = centre[axis] + demand.scale * robots[robot, axis]
    placement.counts[0], placement.counts[1] = count, len(robots)
