"""A policy for allocation that scores each slot for the chooser.

It sees only lengths and times, so it turns and mirrors with the world, and one network serves any
number of tasks, slots and robots.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from coreset_gym.core.layout import Layout, Views
from coreset_train.networks import logistics
from coreset_train.networks.parts import FAR, Network, distances, masked_mean, mlp

_SLOT_FEATURES, _ROBOT_FEATURES, _TEAM_FEATURES = 32, 6, 15
_KEY = 16
_ROUNDS = 6
_NEAR = (0.2, 0.6)  # the lengths over which slots count as neighbours


class _Sight(NamedTuple):
    slots: Tensor  # (batch, slots, features)
    robots: Tensor  # (batch, robots, features)
    team: Tensor  # (batch, features)
    way: Tensor  # (batch, robots, slots)
    bids: Tensor  # (batch, robots, slots): the logits of a first split
    work: Tensor  # (batch, 1, slots); 0 in an empty slot
    near: Tensor  # (batch, slots, slots): how well two slots hear each other


class _Round(nn.Module):
    """Robots weigh their shares of the slots and bid anew. Slots hear from likely owners."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.offer = nn.Linear(width, 2 * _KEY)
        self.weigh = mlp(width + _KEY + 3, width, width, last_gain=0.3)
        self.bid = nn.Linear(2 * width, 2 * _KEY + 2)
        self.hear = nn.Linear(2 * _KEY + 3, width)
        nn.init.normal_(self.bid.weight, std=0.02)

    def forward(
        self, sight: _Sight, slots: Tensor, robots: Tensor, bids: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        key, value = self.offer(slots).chunk(2, -1)
        share = bids.softmax(1)
        taken = share * sight.work
        load = torch.stack(
            [
                taken.sum(2),
                (taken * sight.way).sum(2),
                (share * sight.way * (sight.work > 0)).amax(2),
            ],
            -1,
        )
        held = torch.bmm(taken, value) / (1 + load[..., :1])
        robots = robots + self.weigh(torch.cat([robots, held, load.log1p() * 2], -1))
        rivals = masked_mean(robots, sight.robots[..., 0])[:, None].expand_as(robots)
        query, message, price, haste = self.bid(torch.cat([robots, rivals], -1).relu()).split(
            [_KEY, _KEY, 1, 1], -1
        )
        bids = bids + torch.bmm(query, key.transpose(1, 2)) + 2 * price + 3 * haste * sight.way
        share = bids.softmax(1)
        owners = share.transpose(1, 2)
        ties = sight.near * torch.bmm(owners, share)
        pull = ties.sum(2, True)
        mates = torch.bmm(ties, value) / (0.3 + pull)
        news = [
            torch.bmm(owners, message),
            mates,
            2 * owners[..., :1],
            pull.log1p(),
            (owners[..., :1] + 0.02).log() / 2,
        ]
        return (slots + self.hear(torch.cat(news, -1))).relu(), robots, bids


class AllocationNetwork(Network):
    SENSES = logistics.SENSES

    def __init__(self, width: int = 48, rounds: int = 2, senses: Sequence[str] = ()) -> None:
        super().__init__(senses, width=width, rounds=rounds)
        self.embed = mlp(_SLOT_FEATURES, width, width)
        self.enlist = mlp(_ROBOT_FEATURES + _TEAM_FEATURES, width)
        self.rounds = nn.ModuleList(_Round(width) for _ in range(rounds))
        self.survey = mlp(3 * width + _TEAM_FEATURES, 2 * width, width)
        self.score = mlp(width, width // 2, 1, last_gain=0.01)
        self.wait = mlp(width, 1, last_gain=0.01)
        self.value = mlp(width + _TEAM_FEATURES, 2 * width, 1, last_gain=0.1)
        self.logistics = logistics.Logistics(width) if senses else None

    def forward(self, observations: Tensor, layout: Layout) -> tuple[Tensor, Tensor]:
        """Logits (batch, actions), and values."""
        views = layout.split(observations)
        sight = _see(views)
        team = sight.team[:, None].expand(-1, sight.robots.shape[1], -1)
        slots, robots = self.embed(sight.slots), self.enlist(torch.cat([sight.robots, team], -1))
        if self.logistics:
            of_slots, of_robots = self.logistics.embed(views)
            slots, robots = slots + of_slots, robots + of_robots
        slots, bids = slots.relu(), sight.bids
        for round_ in self.rounds:
            slots, robots, bids = round_(sight, slots, robots, bids)
        summaries = masked_mean(slots, (views.slot_count > 0).float()), robots[:, 0]
        everyone = masked_mean(robots.relu(), views.robot_working)
        context = self.survey(torch.cat([*summaries, everyone, sight.team], -1))
        scores = self.score((slots + context[:, None]).relu_())[..., 0]
        errands = [self.logistics.errands(views, context)] if self.logistics else []
        context = context.relu()
        # Untrained, it leans toward near slots and away from waiting.
        logits = [3 * scores - 8 * views.slot_distance, *errands, 3 * self.wait(context) - 6]
        return torch.cat(logits, -1), self.value(torch.cat([context, sight.team], -1))


def _share_out(way: Tensor, work: Tensor, busy: Tensor, working: Tensor) -> tuple[Tensor, Tensor]:
    """Logits for a split of the slots with even loads, and when each robot would finish.

    It is an auction in a few rounds: a robot that would finish late raises its price.
    """
    price = busy / 2
    for _ in range(_ROUNDS):
        bids = -6 * (way + price[..., None])
        share = bids.softmax(1)
        taken = share * work[:, None]
        reach = (share * way * (work[:, None] > 0)).amax(2)
        finish = busy + taken.sum(2) + reach
        mean = (finish * working).sum(1, True) / working.sum(1, True).clamp(min=1)
        price = price + 0.3 * (finish - mean) / (1 + mean)
    return bids, finish


@torch.no_grad()
def _see(views: Views) -> _Sight:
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
    bids, finish = _share_out(way + FAR * (1 - working)[..., None], work, busy, working)
    fair = bids.softmax(1)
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
    is_chooser = torch.zeros_like(busy)
    is_chooser[:, 0] = 1
    per_robot = [
        working,
        is_chooser,
        2 * busy.clamp(max=3),
        (finish - finish[:, :1] - spare).clamp(-2, 2) * 2,
        2 * (way + FAR * (1 - present[:, None])).amin(2).clamp(max=2),
        (views.robot_goal - middle).norm(dim=-1),
    ]
    features = torch.stack(per_slot, -1), torch.stack(per_robot, -1), torch.cat(per_team, -1)
    return _Sight(*features, way, bids, work[:, None], kernels[1])
