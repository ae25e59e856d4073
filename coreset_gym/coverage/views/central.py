"""The central observation: the whole team, and the coreset of all clients."""

import numpy as np

from coreset_gym.compiler.blocks import rows
from coreset_gym.compiler.jit import kernel
from coreset_gym.coresets.state import EMPTY, Clients, Coreset
from coreset_gym.coverage.layout import Blocks
from coreset_gym.coverage.limits.parts import observe_limits
from coreset_gym.coverage.state import Team
from coreset_gym.geometry.reach import Limits


@kernel
def observe_team(
    blocks: Blocks, limits: Limits, team: Team, first: bool, error: float, out: np.ndarray
) -> None:
    n_axes, header, robots = len(limits.axes), rows(out, blocks.header)[0], rows(out, blocks.robots)
    header.first, header.coreset_error = first, error
    header.max_speed = min(limits.max_speed, 2 * n_axes)
    for axis in range(n_axes):
        header.viewpoint[axis] = 0
    for robot in range(limits.n_robots):
        own = robots[robot]
        for axis in range(n_axes):
            own.position[axis], own.pull[axis] = team.nodes[robot, axis], 0
            own.velocity[axis] = team.velocity[robot, axis]
        own.tether_slack = own.link_slack = own.present = 1
    observe_limits(limits.parts, limits, team.nodes, robots, out)


@kernel
def observe_coreset(blocks: Blocks, clients: Clients, coreset: Coreset, out: np.ndarray) -> None:
    slots, n_clients = rows(out, blocks.slots), 0
    for weight in coreset.weight:
        n_clients += weight
    per_client = 1 / max(n_clients, 1)
    for index in range(len(coreset.client)):
        slot, present = slots[index], coreset.client[index] != EMPTY
        seat = np.uintp(max(coreset.client[index], 0))
        for axis in range(len(clients.axes)):
            slot.position[axis] = coreset.position[axis, index] if present else 0
            slot.velocity[axis] = clients.velocity[axis, seat] if present else 0
        slot.share, slot.present = coreset.weight[index] * per_client, present
