"""Random allocation settings, and the checks on each step and episode."""

import numba
import numpy as np

from coreset_gym.allocation.state import NOBODY
from coreset_gym.core.worlds import RESET, STEP
from coreset_gym.geometry.places import positions
from coreset_gym.maps import load_map
from envs_tests.allocation import playing
from envs_tests.allocation.oracles import Episodes, check_episodes
from envs_tests.soak import logistics
from envs_tests.soak.referee import Referee, require

NAMES = ["Tasks", "TaskLog", "TaskStream", "FloorPlan", "TaskBursts", "Dispatch"]
CHOICES = playing.CHOICES | {
    "n_tasks": [0, 1, 2, 5, 9, 14],
    "n_robots": [1, 2, 3, 5, 9],
    "n_slots": [1, 2, 5, 16, "all"],
    "max_speed": [1.0, 0.3, 1e4],
    "n_clusters": [None, None, 1, 4, 40],
    "threshold_factor": [1e-9, 0.5, 0.5, 1e9],
    "linkage": ["average", "single", "complete"],
    "metric": ["path", "path", "euclidean", "manhattan", "cosine"],
    "failure_rate": [0, 0, 0, 0.01, 100],
    "arrival_rate": [0.01, 0.2, 1e6],
    "arena": [(100, 100), (100, 100), (1e-3, 1e-3), (1e4, 1)],
    "map": [None],
    "n_sites": [1, 5, 30],
}


def draw(rng, number):
    if number % 2:
        return logistics.draw(rng, number // 2)
    name, settings = NAMES[number // 2 % len(NAMES)], playing.draw_settings(rng, CHOICES)
    if not isinstance(settings["compressor"], str):  # scikit-learn is slow
        settings["num_envs"] = 1
    if settings["arrivals"] in ("frequent", "infrequent"):
        settings["n_new_tasks"] = [None, 0, 1, 9][rng.integers(4)]
    if name == "FloorPlan" or rng.random() < 0.2:
        settings |= _floor_plan(rng)
    spots = _spots(rng, settings)
    if name == "TaskLog":
        count, settings["arrivals"], settings["n_new_tasks"] = rng.integers(1, 15), "none", None
        times, services = rng.integers(4, size=(2, count)) * rng.choice([0, 0.7, 40], (2, 1))
        drop_offs = np.where(rng.random((count, 1)) < 0.5, np.nan, rng.choice(spots, count))
        settings["instance"] = np.c_[times, rng.choice(spots, count), services, drop_offs]
        del settings["n_tasks"]
    elif rng.random() < 0.4:
        settings["instance"] = rng.choice(spots, settings.pop("n_tasks"))
    if rng.random() < 0.3:
        settings["robot_starts"] = rng.choice(spots, settings["n_robots"])
    return name, settings


def _floor_plan(rng):
    if rng.random() < 0.2 and not numba.config.DISABLE_JIT:  # Python takes minutes over it
        return {"map": "office"}
    walls = rng.random(rng.integers(1, 13, 2)) < 0.3
    walls[0, 0] = False
    return {"map": walls, "map_resolution": [None, 0.5][rng.integers(2)], "robot_radius": 0}


def _spots(rng, settings):
    """Places for given tasks and starts: so few, or on so coarse a lattice, that distances tie."""
    count = rng.choice([1, 3, 20])
    if settings["map"] is not None:
        grid = load_map(settings["map"], resolution=settings.get("map_resolution"))
        return rng.choice(grid.floor, count)
    shares = rng.integers(3, size=(count, 2)) / 2 if rng.random() < 0.5 else rng.random((count, 2))
    return rng.choice([0, -30, 5e6], 2) + shares * settings["arena"]


def new_referee(worlds, rng):
    is_plain = worlds.state.logistics is None
    return (AllocationReferee if is_plain else logistics.LogisticsReferee)(worlds, rng)


class AllocationReferee(Referee):
    def __init__(self, worlds, rng):
        super().__init__(worlds, rng)
        self._n_tasks, n_robots = worlds.state.tasks.shape[1], worlds.n_robots
        # Between two events, each robot chooses once at most.
        self._most_steps = (n_robots + 1) * (4 * self._n_tasks + 4 * n_robots + 1)
        self._habits = rng.integers(5, size=worlds.n_worlds)
        self._steps, self._n_finished = np.zeros((2, worlds.n_worlds), int)
        self._returns = np.zeros(worlds.n_worlds)
        self._finished = []

    def actions(self, env, step):
        """Each world has a habit: to wait, take the first or last slot, any, or any legal one."""
        masks, wait = env.action_masks(), self.worlds.n_slots
        legal = (masks * self.rng.random(masks.shape, np.float32)).argmax(axis=-1).T
        anything = self.rng.integers(wait + 1, size=legal.shape)
        return self._habits.choose([wait, 0, wait - 1, anything, legal]).T

    def watch(self, orders, view):
        readings, stepped, began = self.worlds.readings, orders == STEP, orders == RESET
        self._steps = np.where(began, 0, self._steps + stepped)
        self._returns = np.where(began, 0, self._returns + stepped * readings["reward"])
        require(view.first == (self._steps == 0), "a wrong flag first")
        require(self._steps <= self._most_steps, "an episode that does not end")
        require(view.mask.any(axis=1), "no legal action")
        require(view.mask == self.worlds.action_masks(), "a wrong mask")
        self._count_tasks(view)
        if len(rows := np.flatnonzero(stepped & readings["terminated"])):
            self.count += len(rows)
            self._n_finished[rows] += 1
            state = self.worlds.state
            arrays = state.tasks, state.places, readings, self._returns
            self._finished.append([each[rows] for each in arrays])

    def _count_tasks(self, view):
        """A task is yet to come, open, claimed by a robot that is busy, or done."""
        n_done = (self.worlds.state.tasks["robot"] != NOBODY).sum(axis=1)
        n_open, n_to_come = np.rint(np.array([view.backlog, view.to_come]) * self._n_tasks)
        n_claimed = self._n_tasks - n_to_come - n_open - n_done
        n_busy = (view.robot_time_until_free > 0).sum(axis=1)
        most = n_busy * (1 if self.config.commit == "task" else self._n_tasks)
        require((n_busy <= n_claimed) & (n_claimed <= most), "a lost task")
        n_shown, is_full = view.slot_count.sum(axis=1), view.slot_count.all(axis=1)
        require((n_shown == n_open) | (is_full & (n_shown < n_open)), "a hidden task")
        is_over = (n_done == self._n_tasks) & (self._steps > 0)
        require(self.worlds.readings["terminated"] == is_over, "a wrong end")

    def has_seen_enough(self, step, length):
        """A second episode shows what the first has left behind."""
        return self._n_finished.min() >= 2

    def conclude(self):
        tasks, places, readings, returns = map(np.concatenate, zip(*self._finished, strict=True))
        points, n_tasks = positions(places), self._n_tasks
        episodes = Episodes(
            points[:, n_tasks : n_tasks + self.worlds.n_robots],
            points[:, :n_tasks],
            np.take_along_axis(points, tasks["exit"][..., None], axis=1),
            *(tasks[field] for field in Episodes._fields[3:]),
        )
        returns *= self.worlds.reward_scale(0)
        check_episodes(episodes, readings, returns, self.config, self.worlds.map(0))
