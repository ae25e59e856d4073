"""A policy for coverage that turns, mirrors and scales with the world.

Every learned weight sees only lengths and angles. Each robot attends to the slots, which gives it
a few arrows; robots exchange one round of messages; and a robot's velocity is a weighted sum of its
arrows. So one network serves any number of clients, slots, robots and axes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from coreset_gym.core.layout import Layout, Views
from coreset_train.networks import surroundings
from coreset_train.networks.parts import FAR, Network, distances, dots, masked_mean, mlp

_PAIR_FEATURES, _ROBOT_FEATURES, _SLOT_PAYLOAD = 12, 8, 3
_TOP_SPEED = 1.3  # above 1, so that full speed needs no infinite output


class _Sight(NamedTuple):
    """Lengths are in units of `scale`, velocities in units of the robots' speed."""

    scale: Tensor  # (batch, 1, 1): about the present cover radius
    robots: Tensor  # (batch, robots, axes)
    slots: Tensor  # (batch, slots, 2 axes + payload): position, velocity, then scalars
    pairs: Tensor  # (features, batch, robots, slots)
    absent: Tensor  # (batch, 1, slots): what to add to a slot's logit
    own: Tensor  # (batch, robots, features)


class CoverageNetwork(Network):
    SENSES = surroundings.SENSES

    def __init__(
        self, pair_width: int = 16, width: int = 64, heads: int = 4, senses: Sequence[str] = ()
    ) -> None:
        super().__init__(senses, pair_width=pair_width, width=width, heads=heads)
        n_arrows, edge_width = 2 * heads + 2, width // 4
        self.attend = mlp(_PAIR_FEATURES, pair_width, pair_width, heads)
        self.embed = mlp(_ROBOT_FEATURES + heads * _SLOT_PAYLOAD + n_arrows**2, width, width)
        self.greet = nn.Linear(width, 2 * edge_width)
        self.sense = nn.Linear(2 * n_arrows + 3, edge_width)
        self.answer = nn.Linear(edge_width, 2)
        self.steer = mlp(width + edge_width, width, n_arrows + 1, last_gain=0.01)
        self.appraise = mlp(width + edge_width + 1, width)
        self.value = mlp(width + 2, width, 1, last_gain=0.1)
        sizes = width, width + edge_width, n_arrows, heads
        self.surroundings = surroundings.Surroundings(*sizes) if senses else None

    def forward(
        self, observations: Tensor, layout: Layout, actions: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Velocities (batch, robots times axes), and values. With `actions`, the value of those."""
        views = layout.split(observations)
        sight = _see(views)
        speed = views.max_speed[:, None, None].clamp(min=1e-6)
        moves = views.robot_velocity / speed
        moves = moves if actions is None else actions.view(moves.shape)
        arrows, gathered = self._attend(sight, views)
        arrows = _soften(torch.cat([arrows, (views.robot_pull / sight.scale)[:, :, None]], 2))
        arrows = torch.cat([arrows, moves[:, :, None]], 2)
        angles = dots(arrows, arrows).flatten(2)
        robots = self.embed(torch.cat([sight.own, gathered, angles], -1))
        if self.surroundings:
            noticed, further = self.surroundings.notice(views, arrows, sight.scale)
            robots = robots + noticed
        robots = robots.relu()
        news, toward_mates = self._confer(robots, arrows, sight.robots, views.robot_present)
        robots = torch.cat([robots, news], -1)

        arrows = torch.cat([arrows, toward_mates[:, :, None]], 2)
        velocity = (self.steer(robots)[..., None] * arrows).sum(2) + toward_mates * 0.01
        if self.surroundings:
            velocity = velocity + self.surroundings.swerve(robots, further)
        size = sight.scale.expand(-1, robots.shape[1], 1)
        team = masked_mean(self.appraise(torch.cat([robots, size], -1)).relu(), views.robot_present)
        value = self.value(torch.cat([team, sight.scale[:, 0], sight.scale[:, 0].log()], -1))
        return _TOP_SPEED * _soften(velocity).flatten(1), value

    def _attend(self, sight: _Sight, views: Views) -> tuple[Tensor, Tensor]:
        """Per head, arrows to and along the slots that a robot minds, and their scalars."""
        logits = self.attend(sight.pairs.flatten(1).T).unflatten(0, sight.pairs.shape[1:])
        if self.surroundings:
            logits = logits + self.surroundings.interest(views)
        attention = (3 * logits.transpose(2, 3).contiguous() + sight.absent[:, None]).softmax(-1)
        n_axes = sight.robots.shape[-1]
        minded = torch.bmm(attention.flatten(1, 2), sight.slots).unflatten(1, attention.shape[1:3])
        anyone = sight.absent.amax(-1)[..., None, None] == 0
        to = 3 * (minded[..., :n_axes] - sight.robots[:, :, None]) * anyone
        along = minded[..., n_axes : 2 * n_axes]
        return torch.cat([to, along], 2), minded[..., 2 * n_axes :].flatten(2)

    def _confer(
        self, robots: Tensor, arrows: Tensor, positions: Tensor, present: Tensor
    ) -> tuple[Tensor, Tensor]:
        """What each robot learns from its team-mates, and an arrow toward or away from them."""
        offsets = positions[:, None] - positions[:, :, None]
        apart = offsets.norm(dim=-1, keepdim=True)
        bearings = offsets / (apart + 0.1)
        seen = dots(bearings, arrows)
        lengths = [apart.clamp(max=4), (-apart).exp(), (-3 * apart).exp()]
        listener, speaker = self.greet(robots).chunk(2, -1)
        edges = self.sense(torch.cat([seen, seen.transpose(1, 2), *lengths], -1))
        edges = (edges + listener[:, :, None] + speaker[:, None]).relu_()
        mates = present[:, None] * (1 - torch.eye(robots.shape[1], device=robots.device))
        logits, push = self.answer(edges).unbind(-1)
        attention = (logits - apart[..., 0] - FAR * (1 - mates)).softmax(-1) * mates
        news = (attention[..., None] * edges).sum(2)
        return news, ((attention * push)[..., None] * bearings).sum(2)


def _soften(arrows: Tensor) -> Tensor:
    """The same directions, with lengths squashed below 1."""
    return arrows * (1 + arrows.square().sum(-1, True)).rsqrt()


@torch.no_grad()
def _see(views: Views) -> _Sight:
    speed = views.max_speed[:, None, None].clamp(min=1e-6)
    present = views.slot_present[:, None].contiguous()
    apart = distances(views.robot_position, views.slot_position)
    apart += FAR * (1 - views.robot_present[..., None])
    nearest = apart.amin(1, True)
    mine = (apart == nearest).float().mul_(present)
    second = torch.add(apart, mine, alpha=FAR).amin(1, True)
    scale = (nearest * present).amax(2, True) + speed
    apart, nearest, second = ((each / scale).clamp_(max=6) for each in (apart, nearest, second))

    radius = (nearest * mine).amax(2, True)  # of a robot's own points
    without = (second * mine).amax(2, True)  # the same if it left
    robots, slots = views.robot_position / scale, views.slot_position / scale
    velocity = (views.slot_velocity / speed).clamp(-3, 3)
    pace = velocity.norm(dim=-1)[:, None]
    receding = (slots * velocity).sum(-1)[:, None] - torch.bmm(robots, velocity.transpose(1, 2))
    receding = receding.div_(apart + 0.05).clamp_(-3, 3)
    of_owner = [(each * mine).sum(1, True) for each in (radius, receding)]
    crowd = (views.slot_share[:, None] * present.sum(2, True)).clamp(max=2) / 2

    per_pair = [apart, (-2 * apart).exp_(), mine, receding, nearest, second, pace, crowd, *of_owner]
    pairs = torch.stack(torch.broadcast_tensors(*per_pair, radius, without))
    slack = torch.stack([views.robot_tether_slack, views.robot_link_slack], -1)
    share = mine.sum(2, True) / present.sum(2, True).clamp(min=1)
    team = torch.cat([speed / scale, (views.coreset_error[:, None, None] / scale).clamp(max=2)], -1)
    load = [radius, without, share, (share > 0).float()]
    own = torch.cat([*load, (-slack / (4 * speed)).exp() * (slack < 1), team.expand_as(slack)], -1)
    payload = torch.cat([nearest, second, crowd], 1).transpose(1, 2)
    return _Sight(
        scale, robots, torch.cat([slots, velocity, payload], -1), pairs, FAR * (present - 1), own
    )
