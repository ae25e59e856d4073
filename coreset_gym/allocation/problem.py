"""What an allocation scenario asks of a fleet."""

import numpy as np
from gymnasium.spaces import Discrete

from coreset_gym.allocation.config import Allocation
from coreset_gym.allocation.ground import Ground, survey
from coreset_gym.allocation.observation import new_layout
from coreset_gym.allocation.state import (
    ARRIVALS,
    EXTERNAL,
    SINGLETONS,
    TIMED,
    Frame,
    Rules,
)
from coreset_gym.clustering.linkage import LINKAGES
from coreset_gym.clustering.methods import KINDS, KMEANS, Method
from coreset_gym.clustering.metrics import MAX_POINTS
from coreset_gym.clustering.metrics import METRICS as DISTANCES
from coreset_gym.core.problem import Problem


class AllocationProblem(Problem):
    family = Allocation.family
    takes_turns = True

    config: Allocation

    def __init__(self, config: Allocation) -> None:
        self.config, self.n_robots = config, config.n_robots
        self.ground = ground = survey(config)
        self.n_slots = max(ground.n_tasks, 1) if config.n_slots == "all" else config.n_slots
        self.layout = self.view_layout = new_layout(self.n_robots, self.n_slots)
        self.action_space = Discrete(self.n_slots + 1)
        self.robot_action_space = Discrete(self.n_slots + 1)
        unit = float(np.ptp(ground.corners, axis=0).max()) / 2 or 1.0
        x, y = ground.corners.mean(axis=0).tolist()
        self.frame = Frame(x, y, unit)
        self.method, self.rules = _method(config, ground), _rules(config, ground, self.n_slots)
        self.reward_scale = self.rules.reward_scale


def _arrivals(config: Allocation, ground: Ground) -> int:
    times_are_given = config.generates or ground.listing.release is not None
    return (
        TIMED if times_are_given and config.arrivals == "none" else ARRIVALS.index(config.arrivals)
    )


def _method(config: Allocation, ground: Ground) -> Method:
    if not isinstance(config.compressor, str):
        kind = EXTERNAL
    else:
        kind = SINGLETONS if config.compressor == "none" else KINDS.index(config.compressor)
    at_once = ground.n_tasks if config.new_tasks == "recluster" else ground.n_listed
    straight = config.metric == "euclidean" or (config.metric == "path" and ground.map is None)
    all_pairs = config.compressor == "agglomerative" or (kind >= 0 and not straight)
    trickle = _arrivals(config, ground) == TIMED and config.new_tasks == "greedy"
    if all_pairs and not trickle and at_once > MAX_POINTS:
        raise ValueError(
            f"compressor={config.compressor!r} holds every pair of at most {MAX_POINTS:,} tasks, "
            f"and here there are {at_once:,}. Use 'none', or 'kmeans' with metric='euclidean'."
        )
    n_clusters = config.n_clusters or (config.n_robots if kind == KMEANS else 0)
    linkage, metric = LINKAGES.index(config.linkage), DISTANCES.index(config.metric)
    return Method(kind, linkage, metric, config.threshold_factor, n_clusters)


def _rules(config: Allocation, ground: Ground, n_slots: int) -> Rules:
    weights = config.weights
    diagonal = float(np.linalg.norm(np.ptp(ground.corners, axis=0))) or 1.0
    per_length = weights.distance + (weights.makespan + weights.waiting) / config.max_speed
    n_kept = config.n_clusters or 0
    if not n_kept and _arrivals(config, ground) == TIMED:  # or all would join the first task
        n_kept = config.n_robots if config.compressor == "kmeans" else n_slots
    return Rules(
        speed=config.max_speed,
        return_home=config.return_home,
        whole_cluster=config.commit == "cluster",
        greedy=config.new_tasks == "greedy",
        n_kept=min(n_kept, ground.n_tasks),
        arrivals=_arrivals(config, ground),
        n_first=0 if _arrivals(config, ground) == TIMED else ground.n_listed,
        burst_on_clusters=config.burst_trigger == "clusters",
        failure_rate=config.failure_rate,
        weights=weights,
        reward_scale=diagonal * per_length,
    )
