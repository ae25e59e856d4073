"""One world whose robots and clients are measured and not simulated, for a live controller."""

import numpy as np

from coreset_gym.compiler.jit import kernel
from coreset_gym.compiler.rows import row
from coreset_gym.core.streams import begin_episode
from coreset_gym.core.worlds import KEEP, RESET, STEP
from coreset_gym.coverage.custom.step import connected
from coreset_gym.coverage.limits.parts import follow_limits
from coreset_gym.coverage.problem import CoverageProblem
from coreset_gym.coverage.robots import move_robots, squeeze_in
from coreset_gym.coverage.rules import observe, perceive
from coreset_gym.coverage.state import Drive, Team, World
from coreset_gym.coverage.worlds import CoverageWorlds, new_world
from coreset_gym.geometry.projection import breach, project
from coreset_gym.geometry.reach import Limits

_SLACK = 2.01  # tolerances by which a placement that counts as feasible may break a limit


@kernel
def _take_in(
    worlds: World,
    orders: np.ndarray,
    actions: np.ndarray,
    observations: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """As `rules.play`, where the moves have been made. RESET starts the coreset afresh."""
    world = row(worlds, 0)
    follow_limits(world.limits.parts, world.limits, world.team.nodes)
    if orders[0] == RESET:
        begin_episode(world.streams)
    if orders[0] != KEEP:
        perceive(world, orders[0])
    observe(world, observations[0])


class MeasuredWorld(CoverageWorlds):
    play = staticmethod(_take_in)

    def __init__(self, problem: CoverageProblem, seed: int) -> None:
        super().__init__(problem, 1)
        self.seed(0, seed)
        self.state.team.nodes[0] = problem.home
        self.state.clients.present[:] = False
        self._robots: np.ndarray | None = None  # as last measured, in the frame

    def _new_state(self, problem: CoverageProblem, n_worlds: int) -> World:
        return new_world(problem, 1, problem.n_slots, None)

    def _carry_out(self, orders: np.ndarray, actions: np.ndarray, observations: np.ndarray) -> None:
        """In one piece: a user's batched function is called when the kernel asks for it."""
        self._play(self.state, orders, actions, observations, 0, 1)

    @property
    def n_seats(self) -> int:
        return self.state.clients.present.shape[1]

    def take(
        self, robots: np.ndarray, clients: np.ndarray, seats: np.ndarray, stayed: np.ndarray
    ) -> np.ndarray:
        """Enter a measurement in the user's units, and return the central observations.

        `stayed` says which of the clients had the same seat in the last one.
        """
        is_first = self._robots is None
        has_grown = self._make_room(seats.max(initial=-1) + 1)
        world, places = row(self.state, 0), self.frame.inward(robots)
        world.readings.steps += not is_first
        world.team.velocity[:] = 0 if self._robots is None else (places - self._robots).clip(-2, 2)
        world.team.nodes[: len(places)] = places.clip(*world.limits.box)
        self._robots, crowd = places, world.clients
        for axis, values in enumerate(clients.T):
            column = ((values - self.frame.centre[axis]) / self.frame.scale).clip(-1, 1)
            column = column.astype(np.float32)
            crowd.velocity[axis][seats] = (column - crowd.position[axis][seats]) * stayed
            crowd.position[axis][seats] = column
        crowd.present[:] = False
        crowd.present[seats] = True
        return (
            self.reset()
            if is_first or has_grown
            else self.advance(self.orders(STEP), self.idle_actions)
        )

    def targets(self, action: np.ndarray) -> np.ndarray:
        """Where an action takes the robots from their measured places, under every limit."""
        assert self._robots is not None
        limits, team = row(self.state.limits, 0), row(self.state.team, 0)
        nodes = team.nodes.copy()
        nodes[: limits.n_robots] = self._robots
        after = Team(nodes.copy(), team.velocity.copy())
        if not _try_move(limits, self.state.drive, after, action):
            after = Team(nodes, team.velocity)
            _lead_back(limits, team.nodes, self.problem.home, nodes)
        follow_limits(limits.parts, limits, team.nodes)
        return self.frame.outward(after.nodes[: limits.n_robots])

    def _make_room(self, n_seats: int) -> bool:
        if n_seats <= self.n_seats:
            return False
        if self.config.compressor == "none":
            raise ValueError(
                f"compressor='none' has a slot for each of {self.n_seats:,} clients, and there are "
                f"{n_seats:,}. Raise n_clients, or choose a compressor."
            )
        old, new = self.state, new_world(self.problem, 1, int(n_seats * 1.25), None)
        new.clients.position[..., : self.n_seats] = old.clients.position
        grown = "clients", "compressor", "objective", "scoring"
        radio = old.radio and old.radio._replace(senses=new.radio.senses)
        state = old._replace(radio=radio, **{name: getattr(new, name) for name in grown})
        self.state = connected(self.problem, state)
        self._connect_custom()
        vars(self).pop("_viewer", None)
        vars(self).pop("_play", None)
        return True


@kernel
def _try_move(limits: Limits, drive: Drive, team: Team, action: np.ndarray) -> bool:
    """Move as the simulator would, and say whether that keeps every limit."""
    move_robots(limits, drive, team, action)
    is_safe = breach(limits, team.nodes) <= _SLACK * limits.tolerance
    for robot in range(limits.n_robots):
        square = 0.0
        for axis in range(len(limits.axes)):
            square += team.velocity[robot, axis] ** 2
        is_safe &= square <= limits.speed[robot] ** 2 * (1 + 1e-9)
    return is_safe


def _lead_back(limits: Limits, inside: np.ndarray, home: np.ndarray, nodes: np.ndarray) -> None:
    """Step toward a feasible placement, so that no limit ends up more broken than it is."""
    goal, robots = inside.copy(), nodes[: limits.n_robots]
    if not squeeze_in(limits, goal):
        goal = home
    box = np.array(
        [
            np.minimum(limits.box[0], robots.min(axis=0)),
            np.maximum(limits.box[1], robots.max(axis=0)),
        ]
    )
    box.flags.writeable = False
    follow_limits(limits.parts, limits, nodes)
    _project(limits._replace(box=box, lenient=True), nodes, goal[: limits.n_robots])


@kernel
def _project(limits: Limits, nodes: np.ndarray, request: np.ndarray) -> None:
    project(limits, nodes, request, 1.0)
