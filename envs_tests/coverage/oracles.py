"""The rules of coverage in plain NumPy and SciPy, and settings to try them on."""

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist


def radius(clients, centres):
    return cdist(clients, centres).min(axis=1).max() if len(clients) else 0.0


def on_floor(point, config):
    return np.r_[point, config.corners()[0, len(point) :]]


def network(robots, config):
    """The nodes of the radio network, and the edges of its minimum spanning tree."""
    base = [] if config.base_station is None else [on_floor(config.base_station, config)]
    nodes = np.array([*robots, *base])
    # SciPy reads 0 as no edge. Adding a constant leaves the tree as it is.
    tree = minimum_spanning_tree(cdist(nodes, nodes) + 1)
    return nodes, np.transpose(tree.nonzero())


def longest_link(robots, config):
    nodes, edges = network(robots, config)
    return max((np.linalg.norm(nodes[a] - nodes[b]) for a, b in edges), default=0.0)


def cost(clients, robots, config):
    link = longest_link(robots, config) if config.objective == "connected" else 0
    return max(radius(clients, robots), link)


def worst_breach(before, after, config):
    """By how much a move breaks any limit."""
    low, high = config.corners()
    low[2:3] += config.min_altitude
    excess = [np.linalg.norm(after - before, axis=1).max() - config.max_speed]
    excess += [(low - after).max(), (after - high).max()]
    for robot, other, length in config.tethers:
        end = after[other] if isinstance(other, int) else on_floor(other, config)
        excess.append(np.linalg.norm(after[robot] - end) - length)
    if config.link_range is not None:
        excess.append(longest_link(after, config) - config.link_range)
    return max(excess)


def cone_limits(after, before, config):
    """The limits of one step as cvxpy constraints on the variable `after`."""
    import cvxpy as cp

    low, high = config.corners()
    low[2:3] += config.min_altitude
    limits = [cp.norm(after - before, axis=1) <= config.max_speed]
    limits += [after >= low[None], after <= high[None]]
    for robot, other, length in config.tethers:
        end = after[other] if isinstance(other, int) else on_floor(other, config)
        limits.append(cp.norm(after[robot] - end) <= length)
    if config.link_range is not None:
        nodes, edges = network(before, config)
        ends = [after[i] for i in range(len(before))] + list(nodes[len(before) :])
        limits += [cp.norm(ends[a] - ends[b]) <= config.link_range for a, b in edges]
    return limits


def random_limits(rng, n_axes=2, origins=(0, -30)):
    """Settings with chains, cycles, several anchors and links, which some placement satisfies."""
    arena, origin = rng.uniform(10, 100, n_axes), rng.choice(origins, n_axes)
    n_robots = int(rng.integers(1, 8))
    witness = origin + arena * rng.uniform(0.2, 1, (n_robots, n_axes))
    tethers = []
    for _ in range(rng.integers(0, 2 * n_robots)):
        robot, other = (int(each) for each in rng.integers(n_robots, size=2))
        anchor = origin + arena * rng.uniform(-0.1, 1.1, n_axes)
        end, place = (other, witness[other]) if other != robot else (tuple(anchor), anchor)
        tethers.append(
            (robot, end, np.linalg.norm(witness[robot] - place) * rng.uniform(1.01, 1.3))
        )
    settings = {"arena": arena, "origin": origin, "n_robots": n_robots, "tethers": tethers}
    settings |= {"max_speed": arena.min() * rng.uniform(0.02, 0.2)}
    settings |= {"min_altitude": 0.2 * arena[2]} if n_axes > 2 else {}
    if rng.random() < 0.6:
        base = origin + arena * rng.random(n_axes)
        nodes = np.array([*witness, base])
        reach = minimum_spanning_tree(cdist(nodes, nodes)).max() * rng.uniform(1.05, 1.3)
        settings |= {"link_range": reach, "base_station": tuple(base)}
    return settings


def hostile_action(rng, robots, step):
    """Full speed outward, huge, alternating or random, in spells."""
    outward = robots - robots.mean(axis=0) + 1e-3 * rng.normal(size=robots.shape)
    choices = [
        outward / abs(outward).max(axis=1, keepdims=True),
        rng.choice([-np.inf, -1e300, 1e30, np.inf], robots.shape),
        np.ones(robots.shape) * (-1) ** (step + np.arange(len(robots)))[:, None],
        np.ones(robots.shape),
        rng.uniform(-1, 1, robots.shape),
    ]
    return choices[step // 20 % len(choices)].ravel()
