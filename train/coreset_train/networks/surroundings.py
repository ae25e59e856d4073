"""What the coverage network adds for obstacles, mixed speeds, old news and a robot's own place."""

import torch
from torch import Tensor, nn

from coreset_gym.core.layout import Views
from coreset_train.networks.parts import dots, mlp

# Each optional view that stands for a group of them, and what it shows.
SENSES = {
    "robot_obstacle_nearness": "obstacles",
    "robot_max_speed": "mixed speeds",
    "slot_age": "messages",
}
_N_OBSTACLES = 2  # the nearest
_N_ARROWS, _N_SCALARS = 3 + 2 * _N_OBSTACLES, 7 + _N_OBSTACLES


class Surroundings(nn.Module):
    """It starts as no change, so weights that learnt without it are a fair place to begin."""

    def __init__(self, width: int, steering_width: int, n_arrows: int, heads: int) -> None:
        super().__init__()
        self.mind = nn.Linear(2, heads, bias=False)
        self.embed = mlp(_N_SCALARS + _N_ARROWS * n_arrows, width, width, last_gain=0.01)
        self.steer = mlp(steering_width, width, _N_ARROWS, last_gain=0.01)
        nn.init.zeros_(self.mind.weight)

    def interest(self, views: Views) -> Tensor:
        """What a slot's size and age add to each head's logits, (batch, 1, slots, heads)."""
        age = views.get("slot_age", 0 * views.slot_share)
        return self.mind(torch.stack([(views.slot_share + 1e-3).log(), 2 * age], -1))[:, None]

    def notice(self, views: Views, arrows: Tensor, scale: Tensor) -> tuple[Tensor, Tensor]:
        """What to add to the robots' embeddings, and further arrows for them to steer by."""
        own, scalars = _see(views, scale)
        return self.embed(torch.cat([scalars, dots(own, arrows).flatten(2)], -1)), own

    def swerve(self, robots: Tensor, arrows: Tensor) -> Tensor:
        return (self.steer(robots)[..., None] * arrows).sum(2)


@torch.no_grad()
def _see(views: Views, scale: Tensor) -> tuple[Tensor, Tensor]:
    """Arrows up, and to and around both the arena's centre and each obstacle. Then scalars."""
    place, zeros = views.robot_position + views.viewpoint[:, None], 0 * views.robot_present
    n_axes = place.shape[-1]
    nowhere = zeros[..., None].expand(-1, -1, _N_OBSTACLES)
    nearness, x, y = (
        views.get(f"robot_obstacle_{name}", nowhere)[..., :_N_OBSTACLES]
        for name in ("nearness", "x", "y")
    )
    ground = nn.functional.pad(place, (0, 1))[..., :2]
    bearings = nn.functional.normalize(torch.stack([x, y], -1), dim=-1) * nearness[..., None]
    toward = torch.cat([-ground[:, :, None], bearings], 2)
    around = torch.stack([-toward[..., 1], toward[..., 0]], -1)
    arrows = nn.functional.pad(torch.cat([toward, around], 2), (0, n_axes - 2))
    is_height = torch.arange(n_axes, device=place.device) == 2
    speed = views.max_speed[:, None].clamp(min=1e-6)
    scalars = [
        5 * (place * is_height).sum(-1),
        ground.norm(dim=-1),
        ground.abs().amax(-1),
        views.get("robot_max_speed", speed + zeros) / speed,
        2 * views.get("robot_age", zeros),
        views.get("log_known", zeros[:, 0])[:, None] / 2 + zeros,
        scale[..., 0].log() / 2 + zeros,
    ]
    up = is_height.to(place.dtype).expand_as(place)[:, :, None]
    return torch.cat([up, arrows], 2), torch.cat([torch.stack(scalars, -1), nearness], -1)
