"""A placement of the robots that keeps all limits, or the names of those that leave none."""

import copy
import math
from typing import Any

import numpy as np

from coreset_gym.compiler.rows import row
from coreset_gym.core.plugins import resolve
from coreset_gym.coverage.robots import scatter, squeeze_in
from coreset_gym.geometry.projection import approach, breach
from coreset_gym.geometry.reach import Limits
from coreset_gym.geometry.trees import spanning_tree

_ATTEMPTS = 8
_DENSEST = 0.907  # the share of the plane that equal discs can fill; in space it is less


def find_home(problem: Any) -> np.ndarray:
    """All nodes in feasible places: the robots, then the base station and the tethers' anchors."""
    if isinstance(problem.config.robot_starts, tuple):
        return _checked_starts(problem)
    nodes = _search(problem)
    if nodes is None:
        raise ValueError(_name_conflict(problem))
    return nodes


def _nodes(problem: Any) -> np.ndarray:
    config = problem.config
    box = config.corners()
    floor = box[0].tolist()
    box[0, 2:3] += config.min_altitude
    fixed = [config.base_station, *(other for _, other, _ in config.tethers)]
    points = [[*at, *floor[len(at) :]] for at in fixed if isinstance(at, tuple)]
    return problem.frame.inward([box.mean(axis=0).tolist()] * config.n_robots + points)


def _limits(problem: Any, kinds: list[type]) -> Limits:
    return row(problem.new_limits(1, set(problem.limit_types) - set(kinds)), 0)


def _checked_starts(problem: Any) -> np.ndarray:
    config, nodes = problem.config, _nodes(problem)
    robots, limits = nodes[: config.n_robots], _limits(problem, [])
    robots[:] = problem.frame.inward(config.robot_starts)
    if abs(robots - robots.clip(*limits.box)).max() > limits.tolerance:
        raise ValueError("robot_starts must lie in the arena, and not below min_altitude.")
    for kind in problem.limit_types:
        limits = _limits(problem, [kind])
        limits.parts.follow(limits, nodes)
        # Robots may start in touch with each other or with an obstacle.
        if breach(limits, nodes) > limits.tolerance * (1 if kind.is_convex else 2.01):
            names = [key for key, part in config.limit_settings().items() if resolve(part) is kind]
            fault = "farther apart" if kind.is_convex else "nearer to each other or to something"
            raise ValueError(f"robot_starts are {fault} than {_described(config, names)} allow.")
    return nodes


def _search(problem: Any) -> np.ndarray | None:
    nodes, convex = _nodes(problem), [kind for kind in problem.limit_types if kind.is_convex]
    if convex and not _pull_together(problem, _limits(problem, convex), nodes):
        return None
    if convex == problem.limit_types:
        return nodes
    limits, stream = _limits(problem, problem.limit_types), np.zeros(1, np.uint64)
    rng = np.random.default_rng(0)
    for attempt in range(0 if _is_overfull(problem) else _ATTEMPTS):
        trial = nodes.copy()
        if convex and attempt % 2 == 0:
            robots = trial[: limits.n_robots]
            robots += rng.normal(0, 0.002 * 2**attempt, robots.shape)
            np.clip(robots, *limits.box, out=robots)
            found = squeeze_in(limits, trial)
        else:
            found = scatter(limits, 0.05, trial, stream)
        if found:
            return trial
    return None


def _is_overfull(problem: Any) -> bool:
    config, n_axes = problem.config, len(problem.axes)
    ball = math.pi ** (n_axes / 2) / math.gamma(n_axes / 2 + 1) * config.robot_radius**n_axes
    room = math.prod(side + 2 * config.robot_radius for side in config.arena)
    return config.n_robots * ball > _DENSEST * room


def _pull_together(problem: Any, limits: Limits, nodes: np.ndarray) -> bool:
    """Move the robots until every tether and link holds, and say whether they got there.

    Tethers are convex, so for them this settles the question. For links it is a local search over
    trees, which sends a robot to the middle of the longest link whenever it is stuck.
    """
    rng, parent = np.random.default_rng(0), np.zeros(problem.n_links, np.int64)
    robots, moved = nodes[: limits.n_robots], nodes.copy()
    for _ in range(1 if problem.config.link_range is None else min(20 * len(robots), 200)):
        excess, before = 1e9, np.inf
        while excess < 0.999 * before:
            limits.parts.follow(limits, nodes)
            before, (excess, _) = excess, approach(limits, nodes, robots.copy(), np.inf, moved)
            nodes[:] = moved
            if excess <= limits.tolerance:
                return True
        if len(parent):
            spanning_tree(limits.axes, nodes, parent)
            child = np.linalg.norm(nodes[: len(parent)] - nodes[parent], axis=1).argmax()
            middle = (nodes[child] + nodes[parent[child]]) / 2
            robots[rng.integers(len(robots))] = middle.clip(*limits.box)
    return False


def _name_conflict(problem: Any) -> str:
    """Drop each limit that the conflict survives without, and name the rest."""

    def without(problem: Any, name: str, value: Any) -> Any:
        fewer = copy.copy(problem)
        config = fewer.config = problem.config.model_copy(update={name: value})
        fewer.limit_types = list(map(resolve, dict.fromkeys(config.limit_settings().values())))
        fewer.floor_plan = None if config.map is None else problem.floor_plan
        return fewer if _search(fewer) is None else problem

    for name in reversed(problem.config.limit_settings()):
        value = getattr(problem.config, name)
        off = np.max(value) if name == "max_speed" else () if isinstance(value, tuple) else 0
        problem = without(problem, name, None if name in ("map", "link_range") else off)
    for tether in problem.config.tethers if len(problem.config.tethers) <= 50 else ():
        others = tuple(each for each in problem.config.tethers if each is not tether)
        problem = without(problem, "tethers", others)
    config = problem.config
    low, high = (tuple(corner) for corner in config.corners().tolist())
    height = f" above min_altitude={config.min_altitude:g}" if config.min_altitude else ""
    return (
        f"The limits conflict: found no placement of {config.n_robots} robots in the arena from "
        f"{low} to {high}{height} that keeps {_described(config, list(config.limit_settings()))}."
    )


def _described(config: Any, names: list[str]) -> str:
    def one(name: str, value: Any) -> str:
        if name == "tethers" and len(value) <= 50:
            return " and ".join(f"the tether {tether}" for tether in value)
        if name == "link_range" and config.base_station is not None:
            return f"link_range={value:g} from base_station={config.base_station}"
        return f"{name}={value:g}" if isinstance(value, int | float) else f"the {name}"

    return " and ".join(one(name, getattr(config, name)) for name in names)
