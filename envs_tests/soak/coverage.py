"""Random coverage settings, and the checks on each step."""

import numpy as np

from coreset_gym.core.worlds import RESET, STEP
from coreset_gym.coverage.config import COMPRESSORS
from envs_tests.allocation.playing import draw_settings
from envs_tests.coverage import oracles
from envs_tests.scenarios import visitors
from envs_tests.soak.referee import Referee, require

# Each scenario, compressor and dimension is a kernel of its own. Rounds take these in turn.
TESTED_ELSEWHERE = [
    ("Depots", "net", 2),
    ("Tethered", "kinematic", 2),
    ("Relay", "net", 2),
    ("Depots", "net", 3),
    ("Crowd", "net", 2),
    *(("Trace", compressor, 2) for compressor in COMPRESSORS),
]
KERNELS = [
    *TESTED_ELSEWHERE,
    ("Relay", "kinematic", 3),
    ("Tethered", "static", 3),
    ("Trace", "net", 3),
    ("Depots", "kinematic", 2),
    ("Depots", "static", 2),
    ("Crowd", "uniform", 4),
    ("Tethered", "none", 2),
]
CHOICES = {
    "coreset_size": [1, 2, 3, 5, 9],
    "objective": ["cover", "connected"],
    "horizon": [1, 7, 60, 60, 10**9, 10**9],
}


def draw(rng, number):
    name, compressor, n_axes = KERNELS[number % len(KERNELS)]
    stretch = rng.choice([0.01, 1, 1, 1e4]) * rng.choice([1, 1, 1, 1, 1, 30], n_axes)
    settings = oracles.random_limits(rng, n_axes, (0, -30, 5e6), stretch)
    side = settings["arena"][:2].min()
    ranges = dict.fromkeys(("sensing_range", "service_range"), (None, side / 4))
    settings |= draw_settings(rng, CHOICES | ranges) | {"compressor": compressor}
    settings |= _unusual_limits(rng, settings)
    clients = _recording(rng, settings) if name == "Trace" else _crowd(rng, name, side)
    return name, settings | clients


def _unusual_limits(rng, settings):
    corner, n_robots = tuple(settings["origin"] + settings["arena"]), settings["n_robots"]
    loose = {"tethers": [], "link_range": None}
    changes = [
        *[{}] * 3,
        *[loose] * 4,
        {"tethers": []},
        {"max_speed": rng.choice([0, 1e-5, 10]) * settings["max_speed"]},
        {"max_speed": 1e9 * settings["max_speed"], "num_envs": 2},  # the projection is slow then
        loose | {"tethers": [(robot, 0, 0) for robot in range(1, n_robots)]},
        {"tethers": [(0, corner, 0)], "base_station": None, "robot_starts": [corner] * n_robots},
    ]
    return changes[rng.integers(len(changes))]


def _crowd(rng, name, side):
    choices = {
        "n_clients": [1, 2, 5, 9, 17, 40],
        "client_speed": side * np.array([0, 0.003, 0.03, 0.03, 3]),
        "group_radius": [0, None, None, side / 2],
    }
    if name == "Depots":
        choices |= {"wave_size": [0, 1, 10], "travel_speed": [(0, side / 9), (side, 3 * side)]}
    elif name != "Tethered":
        choices |= {"n_groups": [1, 3, 50], "n_loners": [0, 0, 3]}
    return draw_settings(rng, choices)


def _recording(rng, settings):
    """People who come and go, who may stray far from the arena or stand on each other."""
    n_frames = int(rng.integers(8, 90))
    rows = visitors(n_frames, rng.choice([1, 6, 30]), rng)
    places = rows[:, 2:] / 10
    places = [places, places, places.round(), places * 0, places * 4 - 2][rng.integers(5)]
    rows[:, 2:] = settings["origin"][:2] + settings["arena"][:2] * places
    return {"trace": rows, "horizon": min(settings["horizon"], n_frames - 1)}


class CoverageReferee(Referee):
    """Its arrays are in Fortran order, so that NumPy's inner loops run over the worlds."""

    def __init__(self, worlds, rng):
        super().__init__(worlds, rng)
        rounding = 8 * np.spacing(abs(self.config.corners()).max())
        self._limit_slack = 4.0001e-7 * min(self.config.arena) + rounding
        self._cost_slack = 1e-6 * worlds.frame.scale + rounding
        self._first_spell = rng.integers(140)
        self._steps = np.zeros(worlds.n_worlds, int)
        self._robots = 0

    def actions(self, env, step):
        actions = oracles.hostile_action(self.rng, self._robots, self._first_spell + step)
        return actions.reshape(env.action_space.shape)

    def watch(self, orders, view):
        worlds, config, frame = self.worlds, self.config, self.worlds.frame
        readings, stepped, began = worlds.readings, orders == STEP, orders == RESET
        self.count += int(stepped.sum())
        self._steps = np.where(began, 0, self._steps + stepped)
        require(view.first == (self._steps == 0), "a wrong flag first")
        require(readings["truncated"] == (self._steps >= config.horizon), "a wrong end")

        robots = frame.outward(np.asfortranarray(worlds.state.team.nodes[:, : config.n_robots]))
        before = np.where(began[:, None, None], robots, self._robots)
        require(oracles.worst_breach(before, robots, config) <= self._limit_slack, "a broken limit")
        self._robots = robots

        present = np.asfortranarray(worlds.state.clients.present)
        clients = np.array(worlds.state.clients.position.swapaxes(1, 2), float, order="F")
        require(abs(clients) <= 1 + 1e-6, "a client out of bounds")
        clients[~present] = np.nan
        slots = np.array(view.slot_position, float, order="F")
        slots[view.slot_present == 0] = np.inf
        error = oracles.radius(clients, slots) * frame.scale
        require(error <= readings["coreset_error"], "a false certificate")
        require(abs(view.slot_share.sum(axis=1) - present.any(axis=1)) < 1e-5, "a lost client")

        cost = oracles.cost(frame.outward(clients), robots, config)
        require(abs(readings["cost"] - cost) <= self._cost_slack, "a wrong cost")
        paid = -readings["reward"] * np.linalg.norm(config.arena)
        require(~stepped | (abs(paid - cost) <= self._cost_slack), "a wrong reward")

    def has_seen_enough(self, step, length):
        return step >= length
