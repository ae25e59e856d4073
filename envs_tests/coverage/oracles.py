"""The rules of coverage in plain NumPy and SciPy, and settings to try them on.

Points are (..., rows, axes), so that one call can check a batch of worlds.
"""

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist


def squares(offsets):
    return (offsets * offsets).sum(axis=-1)


def radius(clients, centres):
    """A client at NaN is absent, and so is a centre at infinity."""
    nearest = np.full_like(clients[..., 0], np.inf)
    for centre in np.moveaxis(centres, -2, 0):
        np.minimum(nearest, squares(clients - centre[..., None, :]), out=nearest)
    return np.sqrt(np.fmax.reduce(nearest, axis=-1, initial=0))


def on_floor(point, config):
    return np.r_[point, config.corners()[0, len(point) :]]


def radio_nodes(robots, config):
    if config.base_station is None:
        return robots
    base = np.broadcast_to(on_floor(config.base_station, config), robots[..., :1, :].shape)
    return np.asfortranarray(np.concatenate([robots, base], axis=-2))


def longest_link(robots, config):
    """The least range at which every node reaches every other, by Floyd and Warshall's method."""
    nodes = radio_nodes(robots, config)
    need = squares(nodes[..., None, :] - nodes[..., None, :, :])
    for via in range(nodes.shape[-2]):
        np.minimum(need, np.maximum(need[..., via, None], need[..., None, via, :]), out=need)
    return np.sqrt(need.max(axis=(-2, -1)))


def cost(clients, robots, config):
    link = longest_link(robots, config) if config.objective == "connected" else 0
    return np.maximum(radius(clients, robots), link)


def worst_breach(before, after, config):
    """By how much a move breaks any limit."""
    low, high = config.corners()
    low[2:3] += config.min_altitude
    excess = [np.sqrt(squares(after - before).max(axis=-1)) - config.max_speed]
    excess += [(low - after).max(axis=(-2, -1)), (after - high).max(axis=(-2, -1))]
    for robot, other, length in config.tethers:
        end = after[..., other, :] if isinstance(other, int) else on_floor(other, config)
        excess.append(np.sqrt(squares(after[..., robot, :] - end)) - length)
    if config.link_range is not None:
        excess.append(longest_link(after, config) - config.link_range)
    return np.max(excess, axis=0)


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
        nodes = radio_nodes(before, config)
        # SciPy reads 0 as no edge. Adding a constant leaves the tree as it is.
        edges = np.transpose(minimum_spanning_tree(cdist(nodes, nodes) + 1).nonzero())
        ends = [after[i] for i in range(len(before))] + list(nodes[len(before) :])
        limits += [cp.norm(ends[a] - ends[b]) <= config.link_range for a, b in edges]
    return limits


def random_limits(rng, n_axes=2, origins=(0, -30), stretch=1):
    """Settings with chains, cycles, several anchors and links, which some placement satisfies."""
    arena, origin = rng.uniform(10, 100, n_axes) * stretch, rng.choice(origins, n_axes)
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
    """Full speed outward, huge, alternating, constant, random, tiny or inward, in spells."""
    outward = robots - robots.mean(axis=-2, keepdims=True) + 1e-3 * rng.normal(size=robots.shape)
    outward /= abs(np.asfortranarray(outward)).max(axis=-1, keepdims=True)
    huge = rng.choice([-np.inf, -1e300, 1e30, np.inf], robots.shape)
    alternating = (-1.0) ** (step + np.arange(robots.shape[-2]))[:, None]
    random = rng.uniform(-1, 1, robots.shape)
    tiny = (-10.0) ** -(step % 20 * 17)
    action = [outward, huge, alternating, 1.0, random, tiny, -outward][step // 20 % 7]
    return np.broadcast_to(action, robots.shape).reshape(*robots.shape[:-2], -1)
