"""A coverage world from above."""

import numpy as np

from coreset_gym.core.canvas import GREY, INK, PALETTE, Canvas
from coreset_gym.coverage.worlds import CoverageWorlds
from coreset_gym.geometry.distances import cover

_ROBOT, _CORESET, _LINK, _, _TETHER = PALETTE[:5]
_MAX_DOTS = 20_000  # beyond this, clients are thinned evenly; the coreset shows the outliers


def draw(worlds: CoverageWorlds, index: int) -> np.ndarray:
    config, state, frame = worlds.config, worlds.state, worlds.frame
    arena, nodes = config.corners(), frame.outward(state.team.nodes[index])
    robots, clients = nodes[: config.n_robots], worlds.clients(index)
    fixed, extent = nodes[config.n_robots :], config.extent()
    shown = np.concatenate([part[:, :2] for part in (arena, fixed, extent) if part is not None])
    canvas = Canvas(shown.min(axis=0), shown.max(axis=0))
    canvas.box(*arena)

    for robot, radius in zip(robots, _footprints(worlds, index, robots), strict=True):
        canvas.discs(robot, radius, (*_ROBOT, 22), (*_ROBOT, 90))
    canvas.trim()
    dot = 3 if len(clients) < 100 else 1.3
    canvas.dots(clients[:: len(clients) // _MAX_DOTS + 1], dot, (*INK, 255) if dot == 3 else GREY)
    if config.compressor != "none":
        canvas.dots(worlds.coreset(index), dot + 2.7, None, _CORESET)
    if config.link_range is not None or config.objective == "connected":
        for robot, other in enumerate(state.team.parent[index]):
            canvas.path(nodes[[robot, other]], _LINK, 4 if config.tethers else 2)
    for ends in state.limits.tether_ends:
        canvas.path(nodes[ends], _TETHER, 2)
    canvas.squares(fixed, 7, INK)
    canvas.dots(robots, 6, _ROBOT, (255, 255, 255))

    readings = worlds.readings[index]
    return canvas.finish(
        f"step {readings.steps}    cost {readings.cost:.3g}    "
        f"coreset error {readings.coreset_error:.3g}"
    )


def _footprints(worlds: CoverageWorlds, index: int, robots: np.ndarray) -> np.ndarray:
    """Where a ball of the cover radius around each robot meets the floor."""
    clients, centres = worlds.state.clients, worlds.frame.inward(robots)
    radius, _ = cover(clients.axes, clients.position[index], clients.present[index], centres, -1.0)
    heights = robots[:, 2:] - worlds.config.corners()[0, 2:]
    return np.sqrt(np.maximum((radius * worlds.frame.scale) ** 2 - (heights**2).sum(axis=1), 0))
