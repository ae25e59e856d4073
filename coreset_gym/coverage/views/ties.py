"""The slack in a robot's own tethers and links, as far as it senses their other ends.

Fixed points are known from anywhere. The team's spanning tree is shaped by far robots, so each
robot makes its own over the nodes that it knows.
"""

import numpy as np

from coreset_gym.compiler.blocks import Block, rows
from coreset_gym.compiler.jit import kernel, scratch
from coreset_gym.coverage.layout import note_edge
from coreset_gym.geometry.distances import Axes, row_square
from coreset_gym.geometry.trees import spanning_tree


@kernel
def show_tethers(
    axes: Axes, edges: np.ndarray, teams: np.ndarray, reach: float, robots: Block, views: np.ndarray
) -> None:
    """`teams` are the nodes of all worlds."""
    n_robots = views.shape[1]
    for world, nodes in enumerate(teams):
        for edge in edges:
            robot, other = edge.robot, edge.other
            is_near = row_square(axes, nodes, robot, nodes, other) <= reach * reach
            for _ in range(1 if other >= n_robots else 2 * is_near):
                own = rows(views[world, robot], robots)[0]
                slack = note_edge(axes, nodes, robot, other, edge.length, own)
                own.tether_slack = min(own.tether_slack, slack)
                robot, other = other, robot


@kernel
def show_links(
    axes: Axes,
    links: tuple[int, float],
    teams: np.ndarray,
    reach: float,
    robots: Block,
    views: np.ndarray,
) -> None:
    """`links` are their number and their range."""
    (n_links, link_range), n_robots = links, views.shape[1]
    known, parent = scratch((n_links + 1, len(axes)), np.float64), scratch(n_links, np.int64)
    for world, nodes in enumerate(teams):
        for robot in range(n_robots):
            own, count, me = rows(views[world, robot], robots)[0], 0, 0
            for node in range(n_links + 1):
                me = count if node == robot else me
                for axis in range(len(axes)):
                    known[count, axis] = nodes[node, axis]
                is_near = row_square(axes, nodes, robot, nodes, node) <= reach * reach
                count += is_near | (node >= n_robots)
            spanning_tree(axes, known, parent[: count - 1])
            for child in range(count - 1):
                if child == me or parent[child] == me:
                    slack = note_edge(axes, known, me, child + parent[child] - me, link_range, own)
                    own.link_slack = min(own.link_slack, slack)
