"""The distance from the worst-served client to its robot, and perhaps the longest radio link."""

import math
from typing import Any, NamedTuple

import numpy as np

from coreset_gym.compiler.jit import kernel, merged, scratch
from coreset_gym.coverage.objectives.parts import Demand, Spare, leave_each_out, measure, objective
from coreset_gym.geometry.nearest import cover
from coreset_gym.geometry.trees import spanning_tree


@objective
class Cover(NamedTuple):
    connected: bool
    n_stations: int  # fixed nodes of the network

    @staticmethod
    def new(problem: Any, n_worlds: int, n_points: int) -> Cover:
        config = problem.config
        return Cover(config.objective == "connected", int(config.base_station is not None))

    @merged
    def cost(self, demand: Demand, nodes: np.ndarray, n_robots: int) -> float:
        axes, robots = demand.axes, nodes[:n_robots]
        radius, _ = cover(axes, demand.points, demand.present, robots, -1.0, demand.room)
        if self.connected:
            parent = scratch(n_robots + self.n_stations - 1, np.int64)
            radius = max(radius, spanning_tree(axes, nodes, parent))
        return radius * demand.scale

    @kernel
    def costs_without(
        self, demand: Demand, nodes: np.ndarray, n_robots: int, spare: Spare, costs: np.ndarray
    ) -> None:
        if self.connected:
            leave_each_out(self, demand, nodes, n_robots, costs)
            return
        measure(spare.nearest, demand, nodes[:n_robots], spare.seconds)
        costs[:] = self.cost(demand, nodes, n_robots)
        for point, owner in enumerate(spare.nearest.owners):
            if demand.present[point]:
                second = math.sqrt(np.float64(spare.seconds[point])) * demand.scale
                costs[owner] = max(costs[owner], second)
