"""A policy for allocation that scores each slot for the chooser.

It sees only lengths and times, so it turns and mirrors with the world, and one network serves any
number of tasks, slots and robots.
"""

import torch
from torch import Tensor, nn

from coreset_gym.core.layout import Layout, Views
from coreset_train.networks.parts import FAR, distances, masked_mean, mlp

_SLOT_FEATURES, _TEAM_FEATURES = 32, 15
_ROUNDS = 6
_NEAR = (0.2, 0.6)  # the lengths over which slots count as neighbours


class AllocationNetwork(nn.Module):
    def __init__(self, width: int = 48) -> None:
        super().__init__()
        self.shape = {"width": width}
        self.embed = mlp(_SLOT_FEATURES, width, width)
        self.survey = mlp(2 * width + _TEAM_FEATURES, 2 * width, width)
        self.relate = nn.Linear(2 * width, width)
        self.score = mlp(width, width // 2, 1, last_gain=0.01)
        self.wait = mlp(width, 1, last_gain=0.01)
        self.value = mlp(width + _TEAM_FEATURES, 2 * width, 1, last_gain=0.1)

    def forward(self, observations: Tensor, layout: Layout) -> tuple[Tensor, Tensor]:
        """Logits (batch, slots + 1), and values."""
        views = layout.split(observations)
        features, team, neighbours = _see(views)
        present = (views.slot_count > 0).float()
        slots = self.embed(features).relu()
        closeness = (-6 * views.slot_distance - FAR * (1 - present)).softmax(-1)
        nearby = torch.bmm(closeness[:, None], slots)[:, 0]
        context = self.survey(torch.cat([masked_mean(slots, present), nearby, team], -1))
        slots = self.relate(torch.cat([slots, torch.bmm(neighbours, slots)], -1))
        scores = self.score((slots + context[:, None]).relu_())[..., 0]
        context = context.relu()
        # Untrained, it leans toward near slots and away from waiting.
        logits = [3 * scores - 8 * views.slot_distance, 3 * self.wait(context) - 6]
        return torch.cat(logits, -1), self.value(torch.cat([context, team], -1))


def _share_out(way: Tensor, work: Tensor, busy: Tensor, working: Tensor) -> tuple[Tensor, Tensor]:
    """A soft split of the slots that evens out the robots' loads, and when each would finish.

    It is an auction in a few rounds: a robot that would finish late raises its price.
    """
    price = busy / 2
    for _ in range(_ROUNDS):
        share = (-6 * (way + price[..., None])).softmax(1)
        taken = share * work[:, None]
        reach = (share * way * (work[:, None] > 0)).amax(2)
        finish = busy + taken.sum(2) + reach
        mean = (finish * working).sum(1, True) / working.sum(1, True).clamp(min=1)
        price = price + 0.3 * (finish - mean) / (1 + mean)
    return share, finish


@torch.no_grad()
def _see(views: Views) -> tuple[Tensor, Tensor, Tensor]:
    """Features per slot and of the team, and the weights with which slots hear each other."""
    present, working = (views.slot_count > 0).float(), views.robot_working
    count, centre, own_way = views.slot_count, views.slot_position, views.slot_distance
    n_robots = working.sum(1, True).clamp(min=1)
    busy = views.robot_time_until_free

    # When each robot could reach each slot, and how much that is above its best slot.
    way = distances(views.robot_goal, centre)
    arrival = way + (busy + FAR * (1 - working))[..., None]
    detour = way - (way + FAR * (1 - present[:, None])).amin(2, True)
    rivals = arrival.clone()
    rivals[:, 0] = FAR
    first_rival = rivals.amin(1)
    rivalry = (-4 * rivals).softmax(1)
    claim = (-4 * arrival).softmax(1)
    work = (count.sqrt() * views.slot_spread * 2 + 0.1) * present  # about the route within it
    load = (claim * work[:, None]).sum(2) + busy
    fair, finish = _share_out(way + FAR * (1 - working)[..., None], work, busy, working)
    mine = fair[:, 0] * work
    spare = (finish * working).sum(1, True) / n_robots - finish[:, :1]

    between = distances(centre, centre)
    others = present[:, None] * (1 - torch.eye(centre.shape[1], device=centre.device))
    kernels = [(-between / length).exp_().mul_(others) for length in _NEAR]
    middle = masked_mean(centre, present)[:, None]
    outward, heading = centre - middle, views.slot_entry - views.robot_goal[:, :1]
    lead = views.slot_lead.clamp(-2, 2)
    per_slot = [
        2 * own_way.clamp(max=3),
        (-6 * own_way).exp(),
        4 * (own_way - (own_way + FAR * (1 - present)).amin(1, True)).clamp(0, 0.75),
        2 * way[:, 0],
        2 * lead,
        (6 * lead).tanh(),
        first_rival.clamp(max=3),
        claim[:, 0],
        (rivalry * detour).sum(1) * 2,
        (rivalry * load[..., None]).sum(1).clamp(max=6) / 2,
        (rivalry * busy[..., None]).sum(1).clamp(max=3) * 2,
        5 * views.slot_spread,
        count.log1p() / 2,
        (count == 1).float(),
        work.clamp(max=4),
        (views.slot_share * n_robots).clamp(max=3),
        views.slot_wait.log1p() / 2,
        (views.slot_wait - masked_mean(views.slot_wait[..., None], present)).tanh(),
        2 * (between + FAR * (1 - others)).amin(2).clamp(max=2),
        *((each * work[:, None]).sum(2).log1p() for each in kernels),
        (kernels[1] * (work * claim[:, 0])[:, None]).sum(2).log1p(),
        outward.norm(dim=-1),
        2 * (outward * heading).sum(-1),
        4 * (views.slot_entry - centre).norm(dim=-1),
        centre.abs().amax(-1),
        2 * fair[:, 0],
        2 * (fair * finish[..., None]).sum(1).sub_(finish[:, :1]).clamp(-1, 1),
        2 * (centre - masked_mean(centre, 100 * mine)[:, None]).norm(dim=-1),
        2 * ((between * mine[:, None]).amax(2) / mine.amax(1, True).clamp(min=1e-3)),
        (kernels[0] * mine[:, None]).sum(2).log1p() * 2,
        (5 * (way[:, 0] - own_way)).clamp(-2, 2),
    ]
    n_open = count.sum(1, True)
    to_come = views.to_come[:, None] * n_open / views.backlog[:, None].clamp(min=1e-6)
    per_team = [
        (n_open / n_robots).log1p() / 2,
        (to_come / n_robots).log1p() / 2,
        (-n_open / n_robots).exp(),
        (work.sum(1, True) / n_robots).log1p(),
        (present.sum(1, True) / n_robots).log1p(),
        (to_come > 0).float(),
        ((busy * working).sum(1, True) / n_robots).clamp(max=3) * 2,
        (busy * working).amax(1, True).clamp(max=3),
        (load * working).amax(1, True).log1p(),
        load[:, :1].log1p(),
        (arrival.amin(1) * present).amax(1, True).clamp(max=3),
        views.robot_free.sum(1, True) / n_robots,
        (2 * spare).clamp(-2, 2),
        (finish * working).amax(1, True).log1p(),
        (finish[:, :1] + spare).log1p(),
    ]
    neighbours = kernels[1] / (kernels[1].sum(2, True) + 0.3)
    return torch.stack(per_slot, -1), torch.cat(per_team, -1), neighbours
