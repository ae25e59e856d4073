"""A batch of coverage worlds."""

import functools
from typing import Any

import numpy as np

from coreset_gym.compiler.rows import row
from coreset_gym.core.plugins import resolve
from coreset_gym.core.streams import new_streams
from coreset_gym.core.worlds import Worlds, new_readings
from coreset_gym.coresets.state import EMPTY, new_clients, new_coreset
from coreset_gym.coverage import rules
from coreset_gym.coverage.config import COMPRESSORS, MAX_SEATS, Coverage
from coreset_gym.coverage.custom import arguments
from coreset_gym.coverage.custom.step import connected, step_in_pieces
from coreset_gym.coverage.limits.links import Links
from coreset_gym.coverage.limits.obstacles import Obstacles
from coreset_gym.coverage.limits.parts import find_part
from coreset_gym.coverage.limits.tethers import Tethers
from coreset_gym.coverage.motion.depots import DepotMotion
from coreset_gym.coverage.motion.flocks import FlockMotion
from coreset_gym.coverage.motion.groups import GroupMotion
from coreset_gym.coverage.motion.walkers import WalkerMotion
from coreset_gym.coverage.objectives.parts import Nearest, Spare
from coreset_gym.coverage.problem import CoverageProblem
from coreset_gym.coverage.scores import score_absences
from coreset_gym.coverage.state import Scoring, Team, World
from coreset_gym.coverage.views.mates import NOBODY, find_mates
from coreset_gym.coverage.views.radio import Radio
from coreset_gym.coverage.views.sensed import Viewer, write_views
from coreset_gym.coverage.views.ties import show_links, show_tethers
from coreset_gym.geometry.sieve import sieve_room

# No client leaves under these. Under a subclass, one may.
_STAYING = (DepotMotion, FlockMotion, GroupMotion, WalkerMotion)
_STEP_INFO = ("cost", "coreset_error")
_FINAL_INFO = ("mean_cost", "worst_cost", "distance_moved")


class CoverageWorlds(Worlds):
    play = staticmethod(rules.play)
    exposed = ("clients", "robots", "coreset", "obstacles", "reward_scale")

    config: Coverage
    problem: CoverageProblem
    state: World

    def __init__(self, problem: CoverageProblem, n_worlds: int) -> None:
        self.frame, config = problem.frame, problem.config
        self.step_info = _STEP_INFO + ("correction",) * problem.drive.paced
        self.final_info = (
            *_FINAL_INFO,
            *("served_share",) * (config.service_range is not None),
            *("total_correction",) * problem.drive.paced,
            *("points_sent",) * (config.comm_range is not None),
            *problem.objective_type.metrics,
        )
        self.metrics = {"cost": "mean_cost"} | {name: name for name in self.final_info[1:]}
        super().__init__(problem, connected(problem, self._new_state(problem, n_worlds)))

    def _new_state(self, problem: CoverageProblem, n_worlds: int) -> World:
        _check_size(problem, n_worlds)
        return new_world(
            problem, n_worlds, problem.n_seats, problem.config.motion(n_worlds, self.frame)
        )

    def _carry_out(self, orders: np.ndarray, actions: np.ndarray, observations: np.ndarray) -> None:
        play = super()._carry_out
        step_in_pieces(self.state, orders, lambda each: play(each, actions, observations))

    def _reward_offers(self) -> dict[str, Any]:
        return super()._reward_offers() | {
            "clients": arguments.client_places(self.frame, self.state.clients),
            "robots": arguments.robot_places(self.frame, self.state.team),
            "coreset": arguments.slot_places(self.frame, self.state.coreset),
        }

    def clients(self, index: int) -> np.ndarray:
        clients = self.state.clients
        return self.frame.outward(clients.position[index].T[clients.present[index]])

    def robots(self, index: int) -> np.ndarray:
        return self.frame.outward(self.state.team.nodes[index, : self.n_robots])

    def coreset(self, index: int) -> np.ndarray:
        coreset = self.state.coreset
        return self.frame.outward(coreset.position[index].T[coreset.client[index] != EMPTY])

    def obstacles(self, index: int) -> list[tuple[float, ...]]:
        """The given obstacles and this episode's drawn ones, as the setting takes them."""
        part = find_part(self.state.limits.parts, Obstacles)
        drawn = [] if part is None else part.shapes[index, part.n_given :]
        (x, y, *_), scale = self.frame.centre.tolist(), self.frame.scale
        discs = [(x + scale * each.x, y + scale * each.y, scale * each.radius) for each in drawn]
        return [*self.config.obstacles, *(tuple(map(float, disc)) for disc in discs)]

    def robot_observations(self, observations: np.ndarray) -> np.ndarray:
        views = self.problem.robot_views(observations)
        if views is not None:
            return views
        state, problem = self.state, self.problem
        views = np.empty((self.n_worlds, self.n_robots, self.view_layout.size), np.float32)
        with self.lock:
            viewer, steps = self._viewer, self.readings["steps"].copy()
            held = state.radio and state.radio.held
            write_views(viewer, state.team, state.clients, held, steps, observations, views)
            seen = state.team.nodes, viewer.senses.reach, viewer.blocks.robots, views
            if tethers := find_part(state.limits.parts, Tethers):
                show_tethers(problem.axes, tethers.edges, *seen)
            if links := find_part(state.limits.parts, Links):
                show_links(problem.axes, (problem.n_links, links.reach), *seen)
        return views

    @functools.cached_property
    def _viewer(self) -> Viewer:
        return Viewer.new(self.problem, self.state.clients.present.shape[1])

    def neighbours(self) -> np.ndarray:
        if self.state.radio is not None:
            return self.state.radio.heard.astype(np.int64)
        if self.problem.n_neighbours is None:
            raise ValueError("Robots have neighbours only where comm_range or n_neighbours is set.")
        mates = np.full((self.n_worlds, self.n_robots, self.problem.n_neighbours), NOBODY, np.int32)
        if self.config.sensing_range is None:  # all know all, so there is nothing to keep apart
            for nodes, nearest in zip(self.state.team.nodes, mates, strict=True):
                find_mates(self.problem.axes, nodes[: self.n_robots], np.inf, nearest)
        return mates.astype(np.int64)

    def robot_rewards(self) -> np.ndarray | None:
        if self.config.robot_reward == "team":
            return None
        state, problem = self.state, self.problem
        costs = np.full((self.n_worlds, self.n_robots), problem.objective_type.vacant_cost(problem))
        if self.n_robots > 1:
            n_seats = state.clients.present.shape[1]
            spare = Spare(row(Nearest.new(1, n_seats), 0), np.empty(n_seats, np.float32))
            score_absences(state.objective, state.scoring, state.team, state.clients, spare, costs)
        rises = (costs - self.readings["cost"][:, None]) / problem.reward_scale
        return rises * (self.readings["steps"] > 0)[:, None]

    def render(self, index: int) -> np.ndarray:
        from coreset_gym.coverage.render import draw

        return draw(self.problem, row(self.state, index))


def _check_size(problem: CoverageProblem, n_worlds: int) -> None:
    n_seats, n_slots = problem.n_seats, problem.n_slots
    if n_worlds * max(n_seats, n_slots, problem.n_robots) > MAX_SEATS:
        raise ValueError(
            f"{n_worlds:,} worlds of {n_seats:,} clients and {n_slots:,} slots are too many: the "
            f"limit on worlds times clients (n_clients), slots or robots is {MAX_SEATS:,}."
        )
    n_held = problem.n_robots * (1 + (problem.n_neighbours or 0)) * problem.config.message_size
    if problem.config.comm_range is not None and n_worlds * n_held > MAX_SEATS:
        raise ValueError(
            f"{n_worlds:,} worlds whose robots hold {n_held:,} points of messages are too many: "
            f"the limit is {MAX_SEATS:,} in all. Lower n_neighbours or message_size."
        )


def new_world(problem: CoverageProblem, n_worlds: int, n_seats: int, motion: Any) -> World:
    config, frame, n_axes = problem.config, problem.frame, len(problem.axes)
    come_and_go = type(motion) not in _STAYING
    clients = new_clients(n_worlds, n_seats, n_axes)._replace(come_and_go=come_and_go)
    clients.position[:] = frame.inward(config.corners()[0])[:, None]  # the floor, on higher axes
    # These come first, or Numba would take a record with more of them for one with fewer.
    optional = "correction", "total_correction", "served_share", *problem.objective_type.metrics
    optional += ("points_sent",) * (config.comm_range is not None)
    sizes = n_worlds, n_seats, problem.n_slots, n_axes
    if isinstance(config.compressor, str) and config.compressor in COMPRESSORS:
        compressor = resolve(COMPRESSORS[config.compressor]).new(*sizes)
    else:
        compressor = resolve(config.compressor)  # until it is `connected`
    return World(
        streams=new_streams(n_worlds),
        readings=new_readings(
            n_worlds, **dict.fromkeys(optional + _STEP_INFO + _FINAL_INFO, float)
        ),
        blocks=problem.blocks,
        limits=problem.new_limits(n_worlds),
        starts=problem.starts,
        drive=problem.drive,
        team=Team(
            nodes=np.zeros((n_worlds, *problem.home.shape)),
            velocity=np.zeros((n_worlds, problem.n_robots, n_axes)),
        ),
        clients=clients,
        motion=motion,
        coreset=new_coreset(n_worlds, problem.n_slots, n_axes),
        compressor=compressor,
        objective=problem.new_objective(n_worlds, n_seats),
        scoring=Scoring(
            service_range=None
            if config.service_range is None
            else config.service_range / frame.scale,
            horizon=config.horizon,
            scale=frame.scale,
            reward_scale=problem.reward_scale,
            room=sieve_room(n_seats, problem.n_robots, n_axes),
        ),
        radio=None if config.comm_range is None else Radio.new(problem, n_worlds, n_seats),
    )
