"""Fig. 5 of Feldman et al.: clients that travel between three depots."""

import functools
import math
import time
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from coreset_baselines.catalogue import make_policy
from coreset_baselines.coverage.relaxation import pair
from coreset_baselines.policy import worlds_of
from coreset_baselines.solvers.kcenter import solve_kcenter
from coreset_gym.compiler.jit import allocating_kernel, bind
from coreset_gym.compiler.rows import row
from coreset_gym.coresets import KinematicCoreset, NetCoreset
from coreset_gym.coresets.owners import follow
from coreset_gym.coresets.state import new_clients
from coreset_gym.coresets.static import Static, draw_levels
from coreset_gym.geometry.farthest import farthest_first

COMPRESSORS = ("uniform", "static", "kinematic", "net")
_DEPOTS = "CoresetGym/Depots-v0"
_BATCH = 100  # runs played side by side
_TIMED_STEPS = 20


def size_for(n_clients: int) -> int:
    """A budget that grows with log n, as the paper's does. It is 32 at 2,000 clients."""
    return int(3 * math.log2(n_clients))


def measure_costs(compressor: str, n_clients: int, n_runs: int, horizon: int) -> pd.DataFrame:
    """A row per run. Algorithm 6 steers, and the still measures are taken at one random step."""
    moments = np.random.default_rng(0).integers(horizon, size=n_runs)
    settings = {"n_clients": n_clients, "coreset_size": size_for(n_clients), "horizon": horizon}
    batches = [
        _play(moments[seed : seed + _BATCH], seed, compressor=compressor, **settings)
        for seed in range(0, n_runs, _BATCH)
    ]
    return pd.concat(batches, ignore_index=True)


def _play(moments: np.ndarray, seed: int, **settings: Any) -> pd.DataFrame:
    envs = gymnasium.make_vec(_DEPOTS, len(moments), objective="connected", **settings)
    worlds: Any = worlds_of(envs)
    policy, slots = make_policy("relaxation", envs), worlds.state.coreset.client
    observations, _ = envs.reset(seed=seed)
    distance, radius, changes, relaxed = np.zeros((4, len(moments)))
    for step in range(settings["horizon"]):
        before, seen = slots.copy(), worlds.layout.split(observations)
        observations, *_, info = envs.step(policy(observations))
        relaxed += _relaxed_costs(seen, worlds.layout.split(observations)) / settings["horizon"]
        changes += (slots != before).sum(axis=1) / settings["horizon"]
        for run in np.flatnonzero(moments == step):
            clients, coreset = worlds.clients(run), worlds.coreset(run)
            centres = solve_kcenter(coreset, worlds.n_robots, effort=0.02).centers
            distance[run], radius[run] = _farthest(clients, coreset), _farthest(clients, centres)
    return pd.DataFrame(
        {
            "distance": distance,
            "kcenter_cost": radius,
            "relaxed_cost": relaxed * worlds.frame.scale,
            "distance_moved": info["distance_moved"],
            "connected_cost": info["mean_cost"],
            "slot_changes": changes,
        }
    )


def _relaxed_costs(before: Any, after: Any) -> np.ndarray:
    """What Algorithm 6 returns for a step: how far it leaves a robot from its point, at most."""
    goals = np.empty(before.robot_position.shape)
    _find_goals(before.slot_position, before.slot_present, before.robot_position, goals)
    return np.linalg.norm(goals - after.robot_position, axis=2).max(axis=1)


@allocating_kernel
def _find_goals(
    slots: np.ndarray, present: np.ndarray, robots: np.ndarray, goals: np.ndarray
) -> None:
    for run in range(len(goals)):
        points = slots[run][present[run] > 0]
        chosen, owners = np.zeros(goals.shape[1], np.int64), np.empty(len(points), np.int32)
        farthest_first((0, 1), points.T, chosen, owners, np.empty(len(points), np.float32))
        for robot, point in enumerate(chosen):
            goals[run, robot, 0], goals[run, robot, 1] = points[point, 0], points[point, 1]
        pair((0, 1), robots[run], goals[run])


def measure_idle_cost(n_clients: int, n_runs: int, horizon: int) -> np.ndarray:
    """Per run, the connected cost of robots that stay where they start."""
    envs = gymnasium.make_vec(
        _DEPOTS, n_runs, n_clients=n_clients, horizon=horizon, objective="connected"
    )
    envs.reset(seed=0)
    for _ in range(horizon):
        *_, info = envs.step(np.zeros(envs.action_space.shape or ()))
    return info["mean_cost"]


def _farthest(points: np.ndarray, centres: np.ndarray) -> float:
    return cdist(points, centres).min(axis=1).max()


def measure_times(n_clients: int, n_runs: int) -> dict[str, np.ndarray]:
    """Per compressor and run, the microseconds of a call from Python after one client has moved."""
    env: Any = gymnasium.make(_DEPOTS, n_clients=n_clients, client_speed=0, compressor="uniform")
    size, times = size_for(n_clients), np.zeros((len(COMPRESSORS), n_runs + 1))
    for run in range(n_runs + 1):
        env.reset(seed=run)
        start, moves = env.unwrapped.clients, list(_travel(env.unwrapped))
        state = row(worlds_of(env).state, 0)
        follow_sample = functools.partial(
            bind(follow, state.clients, state.coreset), state.clients, state.coreset
        )
        times[:, run] = [
            _time(_Rival(start, follow_sample).move, moves),
            _time(_Rival(start, algorithm_one(start, size)).move, moves[:_TIMED_STEPS]),
            _time(KinematicCoreset(start, size, seed=run).move, moves),
            _time(NetCoreset(start, size).move, moves),
        ]
    return dict(zip(COMPRESSORS, times[:, 1:], strict=True))  # the first run compiles


class _Rival(NetCoreset):
    """Another update behind the same checked `move`, so that all pay the same for Python."""

    def __init__(self, points: np.ndarray, update: Callable[[], None]) -> None:
        super().__init__(points, 1)
        self._rival_update = update

    def _note(self, seat: int) -> None:
        self._rival_update()


def algorithm_one(points: np.ndarray, size: int) -> Callable[[], None]:
    """A call that runs Algorithm 1 and nothing else."""
    n_points, n_axes = points.shape
    clients = row(new_clients(1, n_points, n_axes), 0)
    clients.position[:] = points.T
    arguments = row(Static.new(1, n_points, size, n_axes), 0).levels, clients, np.ones(1, np.uint64)
    return functools.partial(bind(draw_levels, *arguments), *arguments)


def _travel(env: Any) -> Iterator[tuple[Any, np.ndarray]]:
    for _ in range(_TIMED_STEPS):
        before = env.clients
        env.step(np.zeros(env.action_space.shape))
        after = env.clients
        yield from ((seat, after[seat]) for seat in np.flatnonzero((after != before).any(axis=1)))


def _time(call: Callable[..., None], arguments: list[Any]) -> float:
    call(*arguments[0])  # the first call looks up its machine code
    start = time.process_time()
    for each in arguments[1:]:
        call(*each)
    return 1e6 * (time.process_time() - start) / (len(arguments) - 1)
