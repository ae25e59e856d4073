"""Random settings with loads, windows, parking, noise and repairs, and the checks on them."""

import math

import numpy as np
import pandas as pd

from coreset_gym.allocation.state import BUSY, NOBODY, NOTHING
from coreset_gym.core.worlds import RESET, STEP
from envs_tests.allocation.plans import check_plan, cost_of
from envs_tests.allocation.playing import draw_settings
from envs_tests.soak.referee import Referee, require

NAMES = ["Deliveries", "TaskLog", "Routing", "TaskLog", "TaskStream"]
CHOICES = {
    "num_envs": [4],  # each plan is checked in plain Python
    "n_robots": [1, 2, 3, 6],
    "n_slots": [1, 2, 5, 16, "all"],
    "compressor": ["agglomerative", "kmeans", "none", "none"],
    "commit": ["task", "task", "cluster"],
    "new_tasks": ["greedy", "recluster"],
    "wake": ["event", "news"],
    "objective": ["delivery", "lateness", "makespan", {"distance": 1, "waiting": 2, "lateness": 3}],
    "robot_starts": ["random", "depot"],
    "return_home": [False, True],
    "failure_rate": [0, 0, 0.01, 1],
    "repair_time": [None, 30],
    "travel_noise": [0, 0.5],
    "n_parking": [1, 3],
    "map": [None, None, None, np.pad(np.ones((1, 60)), ((30, 30), (0, 10)))],
    "n_sites": [3, 30],
}


def draw(rng, number):
    name, settings = NAMES[number % len(NAMES)], draw_settings(rng, CHOICES)
    each = settings["n_robots"]
    heaviest = 9 if name == "Routing" else 3
    settings["max_speed"] = [1.0, rng.choice([0.5, 1, 3], each)][rng.integers(2)]
    mixed = rng.permutation([heaviest, *rng.choice([0.5, 1, 2, 20], each - 1)])
    settings["capacity"] = [None, heaviest, 3 * heaviest, mixed][rng.integers(4)]
    if rng.random() < 0.2:
        settings |= {"compressor": "none", "n_slots": "all", "show_slots": False}
    if name == "TaskLog":
        settings |= {"instance": _log(rng), "demand_scale": rng.choice([1, 1, 0.5, 2])}
        settings["demand"] = str(rng.choice(["replay", "days", "resampled"]))
    else:
        settings["n_tasks"] = int(rng.choice([0, 1, 5, 14]))
    if name == "TaskStream":
        settings["arrivals"] = str(rng.choice(["none", "frequent", "infrequent", "poisson"]))
    return name, settings


def _log(rng):
    """Its places are few, so that distances and times tie."""
    count = rng.integers(1, 12)
    spots = rng.integers(4, size=(rng.choice([1, 3, 20]), 2)) * 9
    release = rng.integers(4, size=count) * rng.choice([0, 0.7, 40])
    log = pd.DataFrame({"release": release, "load": rng.choice([0, 0.1, 0.2, 1, 3], count)})
    log[["x", "y"]] = rng.choice(spots, count)
    log[["drop_x", "drop_y"]] = rng.choice(spots, count).astype(float)
    log["service"], log["drop_service"] = rng.choice([0, 0, 5], (2, count))
    log["earliest"] = release + rng.choice([0, 30], count)
    log["due"], log["priority"] = release + rng.choice([30, 90], count), rng.choice([1, 3], count)
    log.loc[rng.random(count) < rng.choice([0, 0.5]), ["drop_x", "drop_y", "drop_service"]] = np.nan
    return log


class LogisticsReferee(Referee):
    def __init__(self, worlds, rng):
        super().__init__(worlds, rng)
        self._habits = rng.integers(4, size=worlds.n_worlds)
        self._n_finished, self._returns = np.zeros((2, worlds.n_worlds))
        self._way = math.dist if worlds.map(0) is None else worlds.map(0).distance

    def actions(self, env, step):
        """Each world has a habit: the last legal action, any, any legal one, or the first."""
        masks, wait = env.action_masks(), self.worlds.problem.actions.wait
        last = wait - masks[..., ::-1].argmax(axis=-1).T
        legal = (masks * self.rng.random(masks.shape, np.float32)).argmax(axis=-1).T
        anything = self.rng.integers(wait + 1, size=legal.shape)
        return self._habits.choose([last, anything, legal, 0]).T

    def watch(self, orders, view):
        worlds, stepped = self.worlds, orders == STEP
        readings, masks = worlds.readings, worlds.action_masks()
        self._returns = np.where(orders == RESET, 0, self._returns + stepped * readings["reward"])
        require(readings["steps"] <= self._most_steps(), "an episode that does not end")
        require(masks.any(axis=1), "no legal action")
        if "mask" in view:
            require(view.mask == masks, "a wrong mask")
            require(masks[:, : worlds.n_slots] <= (view.slot_count > 0), "a legal empty slot")
        self._count_tasks()
        for index in np.flatnonzero(stepped & readings["terminated"]):
            self._check_episode(index)

    def _most_steps(self):
        """Between two events, each robot chooses twice at most: an errand, and something else."""
        clock, n_robots = self.worlds.state.clock, self.worlds.n_robots
        n_cycles = clock["now"] / (self.config.repair_time or np.inf) + 1
        n_attempts = clock["n_tasks"] * (1 + n_robots * (self.config.failure_rate > 0))
        return 2 * (n_robots + 1) * (8 * n_attempts + 3 * n_robots * n_cycles)

    def _count_tasks(self):
        """A task is yet to come, open, in some robot's hands, or done."""
        state = self.worlds.state
        clock, tasks, robots = state.clock, state.tasks, state.robots
        n_held = clock["n_released"] - clock["n_open"] - (tasks["robot"] != NOBODY).sum(axis=1)
        n_jobs = ((robots["status"] == BUSY) & (robots["job"] != NOTHING)).sum(axis=1)
        n_carried = (tasks["carrier"] != NOBODY).sum(axis=1)
        most = n_carried + n_jobs * (1 if self.config.commit == "task" else clock["n_tasks"])
        require((np.maximum(n_jobs, n_carried) <= n_held) & (n_held <= most), "a lost task")
        on_board = robots["load"] + robots["spent"]
        require(on_board <= state.fleet["capacity"] + 1e-6, "an overloaded robot")

    def _check_episode(self, index):
        worlds = self.worlds
        info = {name: worlds.readings[name][index] for name in worlds.final_info}
        n_tasks = worlds.state.clock["n_tasks"][index]
        check_plan(worlds.stops(index), info, self.config, self._way, n_tasks)
        unscaled = -self._returns[index] * worlds.reward_scale(0)
        costs = unscaled, cost_of(info, worlds.problem.weights)
        np.testing.assert_allclose(costs, info["cost"], 1e-7, 1e-6, err_msg="the return is wrong")
        self.count += 1
        self._n_finished[index] += 1

    def has_seen_enough(self, step, length):
        return self._n_finished.min() >= 2
