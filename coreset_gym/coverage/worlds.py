"""A batch of coverage worlds."""

from typing import Any

import numpy as np

from coreset_gym.core.batch import shared
from coreset_gym.core.plugins import resolve
from coreset_gym.core.streams import new_streams
from coreset_gym.core.worlds import Worlds, new_readings
from coreset_gym.coresets.state import EMPTY, new_clients, new_coreset
from coreset_gym.coverage import rules
from coreset_gym.coverage.config import COMPRESSORS, MAX_SEATS, Coverage
from coreset_gym.coverage.custom import UserCompressor
from coreset_gym.coverage.frame import Frame
from coreset_gym.coverage.limits import build_limits, count_links
from coreset_gym.coverage.motion.depots import DepotMotion
from coreset_gym.coverage.motion.groups import GroupMotion
from coreset_gym.coverage.motion.walkers import WalkerMotion
from coreset_gym.coverage.observation import observe_per_robot
from coreset_gym.coverage.problem import CoverageProblem
from coreset_gym.coverage.sensing import sense
from coreset_gym.coverage.state import Scoring, Team, World

_START_SPREAD = 0.05
_STAYING = (DepotMotion, GroupMotion, WalkerMotion)  # no client leaves; under a subclass, one may
_STEP_INFO = ("cost", "coreset_error")
_FINAL_INFO = ("mean_cost", "worst_cost", "distance_moved", "served_share")


class CoverageWorlds(Worlds):
    play = staticmethod(rules.play)
    exposed = ("clients", "robots", "coreset", "reward_scale")
    step_info = _STEP_INFO

    config: Coverage
    state: World

    problem: CoverageProblem

    def __init__(self, problem: CoverageProblem, n_worlds: int) -> None:
        self.frame, config = problem.frame, problem.config
        super().__init__(problem, _new_world(config, n_worlds, self.frame))
        self.final_info = _FINAL_INFO[: 3 if config.service_range is None else 4]
        self.metrics = {"cost": "mean_cost"} | {name: name for name in self.final_info[1:]}

    def clients(self, index: int) -> np.ndarray:
        clients = self.state.clients
        return self.frame.outward(clients.position[index].T[clients.present[index]])

    def robots(self, index: int) -> np.ndarray:
        return self.frame.outward(self.state.team.nodes[index, : self.n_robots])

    def coreset(self, index: int) -> np.ndarray:
        coreset = self.state.coreset
        return self.frame.outward(coreset.position[index].T[coreset.client[index] != EMPTY])

    def robot_observations(self, observations: np.ndarray) -> np.ndarray:
        views = np.empty((len(observations), self.n_robots, self.layout.size), np.float32)
        state, reach = self.state, self.config.sensing_range
        if reach is None:
            observe_per_robot(state.limits.axes, observations, views)
        else:
            n_seats = state.clients.present.shape[1]
            work = np.empty(n_seats, np.int32), np.empty(n_seats, np.int32), np.empty(n_seats)
            reach /= self.frame.scale
            sense(state.limits, state.team, state.clients, reach, observations, work, views)
        return views

    def render(self, index: int) -> np.ndarray:
        from coreset_gym.coverage.render import draw

        return draw(self, index)


def _new_world(config: Coverage, n_worlds: int, frame: Frame) -> World:
    n_axes, n_seats = len(config.arena), config.count_seats()
    n_slots = n_seats if config.compressor == "none" else config.coreset_size
    if n_worlds * max(n_seats, n_slots, config.n_robots) > MAX_SEATS:
        raise ValueError(
            f"{n_worlds:,} worlds of {n_seats:,} clients and {n_slots:,} slots are too many: the "
            f"limit on worlds times clients (n_clients), slots or robots is {MAX_SEATS:,}."
        )
    limits, home = build_limits(config, frame)
    motion = config.motion(n_worlds, frame)
    come_and_go = type(motion) not in _STAYING
    clients = new_clients(n_worlds, n_seats, n_axes)._replace(come_and_go=come_and_go)
    clients.position[:] = frame.inward(config.corners()[0])[:, None]  # the floor, on higher axes
    return World(
        streams=new_streams(n_worlds),
        readings=new_readings(n_worlds, **dict.fromkeys(_STEP_INFO + _FINAL_INFO, float)),
        scoring=Scoring(
            connected=config.objective == "connected",
            service_range=-1.0
            if config.service_range is None
            else config.service_range / frame.scale,
            horizon=config.horizon,
            scale=frame.scale,
            diagonal=float(np.linalg.norm(config.arena)),
        ),
        limits=limits,
        team=Team(
            home=shared(home, float),
            start_spread=_START_SPREAD if config.robot_starts is None else 0.0,
            nodes=np.zeros((n_worlds, *home.shape)),
            velocity=np.zeros((n_worlds, config.n_robots, n_axes)),
            parent=np.zeros((n_worlds, count_links(config)), np.int64),
        ),
        clients=clients,
        motion=motion,
        coreset=new_coreset(n_worlds, n_slots, n_axes),
        compressor=_new_compressor(config.compressor, frame, n_worlds, n_seats, n_slots, n_axes),
    )


def _new_compressor(choice: Any, frame: Frame, *sizes: int) -> Any:
    if isinstance(choice, str) and choice in COMPRESSORS:
        return resolve(COMPRESSORS[choice]).new(*sizes)
    return UserCompressor(frame, resolve(choice))
