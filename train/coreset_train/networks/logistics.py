"""What the allocation network adds for loads, windows, mixed speeds, parking and reloading."""

import torch
from torch import Tensor, nn

from coreset_gym.core.layout import Views
from coreset_train.networks.parts import FAR, distances, mlp

# Each optional view that stands for a group of them, and what it shows.
SENSES = {
    "robot_speed": "mixed speeds",
    "slot_load": "loads",
    "slot_slack": "time windows",
    "slot_exits": "drop-offs",
    "parking": "parking spots",
}
_SLOT_FEATURES, _ROBOT_FEATURES, _SPOT_FEATURES = 16, 3, 7


class Logistics(nn.Module):
    """It starts as no change, so weights that learnt without it are a fair place to begin."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.slot = mlp(_SLOT_FEATURES, width, width, last_gain=0.01)
        self.robot = mlp(_ROBOT_FEATURES, width, last_gain=0.01)
        self.spot = mlp(_SPOT_FEATURES, width)
        self.park = mlp(width, width // 2, 1, last_gain=0.01)
        self.reload = mlp(width + 2, width // 2, 1, last_gain=0.01)

    def embed(self, views: Views) -> tuple[Tensor, Tensor]:
        """What to add to the slots' and the robots' embeddings."""
        robots = _robot_features(views)
        return self.slot(_slot_features(views, robots[:, :1])), self.robot(robots)

    def errands(self, views: Views, context: Tensor) -> Tensor:
        """The logits of the actions between the slots and waiting."""
        logits = [context[:, :0]]
        if "parking" in views:
            spots = (self.spot(_spot_features(views)) + context[:, None]).relu()
            logits.append(3 * self.park(spots)[..., 0] - 6)
        if views.mask.shape[1] > views.slots.shape[1] + logits[-1].shape[1] + 1:
            own = _robot_features(views)[:, 0, 2:], 2 * views.robot_way_home[:, :1].clamp(max=3)
            logits.append(3 * self.reload(torch.cat([context.relu(), *own], -1)) - 6)
        return torch.cat(logits, -1)


def _robot_features(views: Views) -> Tensor:
    ones = torch.ones_like(views.robot_working)
    usual = {"robot_speed": ones, "robot_load": 0 * ones, "robot_room": ones}
    return 2 * torch.stack([views.get(name, value) for name, value in usual.items()], -1)


def _slot_features(views: Views, chooser: Tensor) -> Tensor:
    way, zeros = views.slot_distance, torch.zeros_like(views.slot_distance)
    speed, _, room = (chooser / 2).unbind(-1)
    load, carried = views.get("slot_load", zeros), views.get("slot_carried", zeros)
    onward = views.get("slot_exit_distance", zeros)
    arrival = way / speed.clamp(min=1e-3)
    spare = views.get("slot_slack", zeros + FAR) - arrival
    # How far each slot lies from the drop-offs that the chooser must make anyway.
    elsewhere = FAR * (1 - carried[:, None])
    ends = views.slot_entry, views.get("slot_exit_position", views.slot_entry)
    asides = [(distances(each, views.slot_entry) + elsewhere).amin(2) for each in ends]
    features = [
        2 * carried,
        load.log1p(),
        (load / views.slot_count.clamp(min=1)).clamp(max=1) * 2,
        (room - load).clamp(-1, 1) * 2,
        2 * room + zeros,
        views.mask[:, : way.shape[1]],
        arrival.clamp(max=3),
        onward.clamp(max=3),
        spare.clamp(-2, 6) / 2,
        (spare - onward).clamp(-2, 6) / 2,
        (4 * spare).tanh(),
        (views.get("slot_opens", zeros) - arrival).clamp(0, 3),
        views.get("slot_priority", zeros + 1).log1p(),
        *(2 * (-2 * each).exp() for each in asides),
        2 * views.robot_way_home[:, :1].clamp(max=3) + zeros,
    ]
    return torch.stack(features, -1)


def _spot_features(views: Views) -> Tensor:
    share, way = views.parking_share, views.parking_distance
    gone = FAR * (1 - views.robot_working[:, 1:, None])
    others = distances(views.robot_goal[:, 1:], views.parking_position) + gone
    between = distances(views.parking_position, views.parking_position)
    # How near the recent tasks are to a robot without the chooser, and what it would save them.
    served = torch.cat([others, torch.full_like(way[:, None], 3)], 1).amin(1)
    saving = ((served[:, None] - between).relu() * share[:, None]).sum(2)
    features = [
        4 * share,
        2 * way.clamp(max=3),
        (-10 * way).exp(),
        2 * views.parking_lead.clamp(-2, 2),
        2 * served,
        10 * saving,
        20 * (saving - saving.amax(1, True)),
    ]
    return torch.stack(features, -1)
