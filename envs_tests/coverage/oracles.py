"""The rules of coverage in plain NumPy and SciPy, and settings to try them on.

Points are (..., rows, axes), so that one call can check a batch of worlds.
"""

import itertools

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
    """A client at NaN is absent."""
    if config.objective in ("cover", "connected"):
        link = longest_link(robots, config) if config.objective == "connected" else 0
        return np.maximum(radius(clients, robots), link)
    if clients.ndim == 3:
        return np.array([cost(*world, config) for world in zip(clients, robots, strict=True)])
    clients = clients[~np.isnan(clients[:, 0])]
    if not len(clients):
        return 0.0
    if config.objective == "delay":
        return np.mean(1 / rates(clients, robots, config))
    distances = cdist(clients, robots).min(axis=1)
    if config.objective == "unserved":
        return np.mean(distances > config.service_range)
    if config.objective == "mean":
        return distances.mean()
    return np.percentile(distances, float(config.objective[1:]), method="inverted_cdf")


TERRAINS = {
    "suburban": (4.88, 0.43, 0.1, 21),
    "urban": (9.61, 0.16, 1, 20),
    "dense_urban": (12.08, 0.11, 1.6, 23),
    "high_rise": (27.23, 0.08, 2.3, 34),
}


def rates(clients, robots, config):
    """In megabits a second."""
    a, b, clear, shadowed = TERRAINS[config.terrain]
    ground, height = cdist(clients[:, :2], robots[:, :2]), cdist(clients[:, 2:], robots[:, 2:])
    sight = 1 / (1 + a * np.exp(-b * (np.degrees(np.arctan2(height, ground)) - a)))
    way = np.maximum(np.hypot(ground, height), 1)
    loss = 20 * np.log10(4 * np.pi * config.frequency * way / 299_792_458)
    power = 10 ** ((config.power - loss - sight * clear - (1 - sight) * shadowed) / 10)
    signal, owners = power.max(axis=1), power.argmax(axis=1)
    ratio = signal / (power.sum(axis=1) - signal + 10**-17.4 * config.bandwidth)
    return config.bandwidth / 1e6 / np.bincount(owners)[owners] * np.log2(1 + ratio)


def nearest_points(places, obstacle):
    """On a disc (x, y, radius) or a box (x0, y0, x1, y1), from places on the ground."""
    if len(obstacle) == 4:
        return places.clip(obstacle[:2], obstacle[2:])
    offsets = places - obstacle[:2]
    lengths = np.maximum(np.sqrt(squares(offsets))[..., None], 1e-100)
    return obstacle[:2] + offsets * np.minimum(obstacle[2] / lengths, 1)


def least_clearance(before, after, radius, obstacles):
    """The least room that any body has anywhere along a move. Distances are convex along it."""

    def least(distance):
        low, high = np.zeros_like(distance(0.0)), np.ones_like(distance(0.0))
        for _ in range(40):
            left, right = (2 * low + high) / 3, (low + 2 * high) / 3
            falls = distance(left[..., None]) > distance(right[..., None])
            low, high = np.where(falls, left, low), np.where(falls, high, right)
        return distance(low[..., None]).min(initial=np.inf)

    i, j = np.triu_indices(before.shape[-2], 1)
    start, move = before[..., i, :] - before[..., j, :], after[..., i, :] - after[..., j, :]
    room = (
        least(lambda t: np.sqrt(squares(start + t * (move - start)))) - 2 * radius
        if radius
        else np.inf
    )
    for obstacle in obstacles:

        def distance(t, obstacle=obstacle):
            places = (before + t * (after - before))[..., :2]
            return np.sqrt(squares(places - nearest_points(places, obstacle)))

        room = min(room, least(distance) - radius)
    return room


def worst_breach(before, after, config):
    """By how much a move breaks any limit."""
    low, high = config.corners()
    low[2:3] += config.min_altitude
    excess = [(np.sqrt(squares(after - before)) - config.max_speed).max(axis=-1)]
    excess += [(low - after).max(axis=(-2, -1)), (after - high).max(axis=(-2, -1))]
    for robot, other, length in config.tethers:
        end = after[..., other, :] if isinstance(other, int) else on_floor(other, config)
        excess.append(np.sqrt(squares(after[..., robot, :] - end)) - length)
    if config.link_range is not None:
        excess.append(longest_link(after, config) - config.link_range)
    return np.max(excess, axis=0)


def cone_limits(after, before, config, obstacles=()):
    """The limits of one step as cvxpy constraints on the variable `after`."""
    import cvxpy as cp

    low, high = config.corners()
    low[2:3] += config.min_altitude
    limits = [cp.norm(after - before, axis=1) <= np.array(config.max_speed)]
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
    for i, j in itertools.combinations(range(len(before) if config.robot_radius else 0), 2):
        normal = (before[i] - before[j]) / np.linalg.norm(before[i] - before[j])
        limits.append((after[i] - after[j]) @ normal >= 2 * config.robot_radius)
    for obstacle in obstacles:
        points = nearest_points(before[:, :2], obstacle)
        normals = before[:, :2] - points
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        heights = cp.sum(cp.multiply(after[:, :2] - points, normals), axis=1)
        limits.append(heights >= config.robot_radius)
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
