"""From settings to `Limits`, and to a placement of the robots that keeps them all."""

from typing import Any

import numpy as np

from coreset_gym.core.batch import shared
from coreset_gym.coverage.config import Coverage, Point
from coreset_gym.coverage.frame import Frame
from coreset_gym.geometry.projection import Limits, approach, count_edges, overstretch
from coreset_gym.geometry.trees import spanning_tree

EVERYWHERE = 1e3  # a reach that spans any arena, in the frame's units
_TOLERANCE = 4e-7  # of the arena's shortest side


def build_limits(config: Coverage, frame: Frame) -> tuple[Limits, np.ndarray]:
    """The limits, and all nodes in a feasible place. Raises if the limits conflict."""
    limits, nodes = _translate(config, frame)
    if config.robot_starts is not None:
        nodes[: config.n_robots] = frame.inward(config.robot_starts)
        _check_starts(config, limits, nodes)
    elif not _find_placement(config, limits, nodes):
        raise ValueError(_name_conflict(config, frame))
    return limits, nodes


def count_links(config: Coverage) -> int:
    """The edges of the spanning tree."""
    return config.n_robots - (config.base_station is None)


def _translate(config: Coverage, frame: Frame) -> tuple[Limits, np.ndarray]:
    box = config.corners()
    floor = box[0].tolist()
    box[0, 2:3] += config.min_altitude
    fixed: list[Point] = [] if config.base_station is None else [config.base_station]
    ends = []
    for robot, other, _ in config.tethers:
        if isinstance(other, tuple):
            fixed.append(other)
        ends.append((robot, other if isinstance(other, int) else config.n_robots + len(fixed) - 1))
    nodes: list[Any] = [box.mean(axis=0)] * config.n_robots + [
        [*at, *floor[len(at) :]] for at in fixed
    ]
    limits = Limits(
        axes=tuple(range(len(config.arena))),
        n_robots=config.n_robots,
        box=shared(frame.inward(box), float),
        tether_ends=shared(np.reshape(ends, (-1, 2)), np.int64),
        tether_length=shared([length / frame.scale for *_, length in config.tethers], float),
        link_range=(config.link_range or np.inf) / frame.scale,
        max_speed=min(config.max_speed / frame.scale, EVERYWHERE),
        tolerance=_TOLERANCE * min(*config.arena, 250 * config.max_speed or np.inf) / frame.scale,
    )
    return limits, frame.inward(nodes)


def _tree(config: Coverage, limits: Limits, nodes: np.ndarray) -> np.ndarray:
    parent = np.zeros(count_links(config), np.int64)
    spanning_tree(limits.axes, nodes, parent)
    return parent


def _check_starts(config: Coverage, limits: Limits, nodes: np.ndarray) -> None:
    robots = nodes[: config.n_robots]
    if abs(robots - robots.clip(*limits.box)).max() > limits.tolerance:
        raise ValueError("robot_starts must lie in the arena, and not below min_altitude.")
    parent = _tree(config, limits, nodes)
    if overstretch(limits, nodes, parent[:0]) > limits.tolerance:
        raise ValueError("robot_starts are farther apart than the tethers allow.")
    if overstretch(limits, nodes, parent) > limits.tolerance:
        raise ValueError("robot_starts are farther apart than link_range allows.")


def _find_placement(config: Coverage, limits: Limits, nodes: np.ndarray) -> bool:
    """Move the robots until every limit holds, and say whether they got there.

    Tethers are convex, so for them this settles the question. For links it is a local search over
    trees, which sends a robot to the middle of the longest link whenever it is stuck.
    """
    if count_edges(limits, np.zeros(count_links(config))) == 0:
        return True
    rng = np.random.default_rng(0)
    robots, moved = nodes[: config.n_robots], nodes.copy()
    for _ in range(1 if config.link_range is None else min(20 * config.n_robots, 200)):
        excess, before = 1e9, np.inf
        while excess < 0.999 * before:
            parent, before = _tree(config, limits, nodes), excess
            excess = approach(limits, nodes, parent, robots.copy(), EVERYWHERE, moved)
            nodes[:] = moved
            if excess <= limits.tolerance:
                return True
        if len(parent):
            child = np.linalg.norm(nodes[: len(parent)] - nodes[parent], axis=1).argmax()
            middle = (nodes[child] + nodes[parent[child]]) / 2
            robots[rng.integers(len(robots))] = middle.clip(*limits.box)
    return False


def _name_conflict(config: Coverage, frame: Frame) -> str:
    """Drop each limit that the conflict survives without, and name the rest."""

    def conflicts(candidate: Coverage) -> bool:
        return not _find_placement(candidate, *_translate(candidate, frame))

    unlinked = config.model_copy(update={"link_range": None})
    config = unlinked if conflicts(unlinked) else config
    for tether in config.tethers:
        others = tuple(each for each in config.tethers if each is not tether)
        fewer = config.model_copy(update={"tethers": others})
        config = fewer if conflicts(fewer) else config
    names = [f"the tether {tether}" for tether in config.tethers]
    if config.link_range is not None:
        station = "" if config.base_station is None else f" from base_station={config.base_station}"
        names.append(f"link_range={config.link_range:g}{station}")
    low, high = (tuple(corner) for corner in config.corners().tolist())
    height = f" above min_altitude={config.min_altitude:g}" if config.min_altitude else ""
    return (
        f"The limits conflict: found no placement of the robots in the arena from {low} to "
        f"{high}{height} that keeps {' and '.join(names)}."
    )
