"""Moments from other episodes, on which `posts` and `lloyd` settle what they keep fixed."""

from typing import Any, NamedTuple

import numpy as np

from coreset_baselines.coverage.scene import WHOLE
from coreset_gym.compiler.jit import kernel, part
from coreset_gym.core.batch import shared
from coreset_gym.core.worlds import STEP
from coreset_gym.coverage.custom.objective import CustomObjective
from coreset_gym.coverage.objectives.parts import Demand
from coreset_gym.coverage.problem import CoverageProblem

_SEED = 7 << 56  # far from any that an evaluation or a training run uses
_WORK = 2 * 10**8  # client steps
_MAX_EPISODES, _MAX_STEPS, _PER_EPISODE = 64, 256, 4


class Moments(NamedTuple):
    points: np.ndarray  # (moments, axes, slots) float32
    present: np.ndarray  # (moments, slots) bool
    weight: np.ndarray  # (moments, slots) int32, of WHOLE


def rehearse(problem: CoverageProblem) -> Moments:
    """Nets of the clients, at even intervals of a few episodes."""
    config, n_steps = problem.config, min(problem.config.horizon, _MAX_STEPS)
    size = min(problem.n_seats, max(32, 4 * problem.n_robots))
    view: dict[str, Any] = {"compressor": "net", "coreset_size": size, "reward": None}
    per_episode = n_steps * (problem.n_seats + size * problem.n_robots)
    n_episodes = int(np.clip(_WORK // per_episode, 2, _MAX_EPISODES))
    worlds = type(config)(**dict(config) | view).build(n_episodes)
    for index in range(n_episodes):
        worlds.seed(index, _SEED + index)
    worlds.reset()
    marks, observations = (
        {n_steps * (2 * i + 1) // (2 * _PER_EPISODE) for i in range(_PER_EPISODE)},
        [],
    )
    for step in range(max(marks) + 1):
        latest = worlds.advance(worlds.orders(STEP), worlds.idle_actions)
        observations += [latest] * (step in marks)
    seen = worlds.layout.split(np.concatenate(observations))
    present = seen.slot_present > 0
    weight = (present * np.maximum(seen.slot_share * WHOLE, 1)).astype(np.int32)
    return Moments(seen.slot_position.swapaxes(1, 2).copy(), present, weight)


@part
class OnAverage(NamedTuple):
    """An objective's mean over some moments, whatever points it is handed."""

    objective: Any
    points: np.ndarray  # shared; this and the next two are those of `Moments`
    present: np.ndarray
    weight: np.ndarray

    @staticmethod
    def new(problem: CoverageProblem, moments: Moments) -> OnAverage:
        objective = problem.new_objective(1, moments.present.shape[1])
        if isinstance(objective, CustomObjective) and not objective.plug.call.is_compiled:
            raise ValueError(
                f"{objective.plug.call.label} is not compiled, and posts would call it about a "
                "million times. Write it with numba.njit."
            )
        return OnAverage(objective, *(shared(each, each.dtype) for each in moments))

    @kernel
    def cost(self, demand: Demand, nodes: np.ndarray, n_robots: int) -> float:
        total = 0.0
        for i in range(len(self.points)):
            then = Demand(
                demand.axes,
                self.points[i],
                self.present[i],
                self.weight[i],
                demand.clients_per_weight,
                demand.scale,
                demand.room,
            )
            total += self.objective.cost(then, nodes, n_robots)
        return total / len(self.points)
