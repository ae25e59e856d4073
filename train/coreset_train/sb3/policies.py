"""The set networks as Stable-Baselines3 policies. Pass `policy_kwargs={"layout": env.layout}`."""

from collections.abc import Sequence
from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy, BaseModel
from stable_baselines3.sac.policies import SACPolicy
from torch import Tensor, nn

from coreset_gym.core.layout import Layout, Table
from coreset_train.networks import AllocationNetwork, CoverageNetwork
from coreset_train.networks.parts import SAC_GAIN, Network


class _Heads(nn.Module):
    """Stands in for SB3's extractor. In a team of rows, a row's action is its first robot's."""

    def __init__(self, network: nn.Module, layout: Layout, n_outputs: int) -> None:
        super().__init__()
        self.network, self.layout, self.n_outputs = network, layout, n_outputs

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        outputs, values = self.network(observations, self.layout)
        return outputs[:, : self.n_outputs], values

    def forward_actor(self, observations: Tensor) -> Tensor:
        return self(observations)[0]

    def forward_critic(self, observations: Tensor) -> Tensor:
        return self(observations)[1]


class _LaidOut:
    """Keeps the layout, also through SB3's own saving. `senses` are any beyond the layout's."""

    def __init__(
        self, *args: Any, layout: Layout, senses: Sequence[str] = (), **kwargs: Any
    ) -> None:
        self.layout, self.senses = _upgraded(layout), senses
        super().__init__(*args, **kwargs)

    def new_network(self, kind: type[Network]) -> Network:
        return kind(senses=[*kind.senses_in(self.layout), *self.senses])

    def _get_constructor_parameters(self) -> dict[str, Any]:
        own = {"layout": self.layout, "senses": self.senses}
        return super()._get_constructor_parameters() | own  # type: ignore[misc]


def _upgraded(layout: Layout) -> Layout:
    """A model that release 0.2.0 saved has `blocks`, whose fields bear their table's name."""
    if "blocks" not in vars(layout):
        return layout

    def renamed(table: Table) -> Table:
        fields = [field._replace(name=field.name.partition("_")[2]) for field in table.fields]
        return table._replace(fields=fields)

    parts = vars(layout)["blocks"]
    return Layout(*(renamed(part) if isinstance(part, Table) else part for part in parts))


def _assemble(policy: Any, network: nn.Module, n_outputs: int, learning_rate: float) -> None:
    policy.mlp_extractor = _Heads(network, policy.layout, n_outputs)
    policy.action_net, policy.value_net = nn.Identity(), nn.Identity()
    policy.optimizer = policy.optimizer_class(
        policy.parameters(), lr=learning_rate, fused=True, **policy.optimizer_kwargs
    )


class SetPolicy(_LaidOut, ActorCriticPolicy):
    """For coverage under PPO or A2C."""

    def _build(self, lr_schedule: Any) -> None:
        self.log_std = nn.Parameter(torch.full((1,), float(self.log_std_init)))
        (n_outputs,) = self.action_space.shape or ()
        _assemble(self, self.new_network(CoverageNetwork), n_outputs, lr_schedule(1))


class MaskableSetPolicy(_LaidOut, MaskableActorCriticPolicy):
    """For allocation under MaskablePPO."""

    def _build(self, lr_schedule: Any) -> None:
        _assemble(self, self.new_network(AllocationNetwork), self.layout.size, lr_schedule(1))


class SetSacPolicy(_LaidOut, SACPolicy):
    """For coverage under SAC."""

    def make_actor(self, features_extractor: Any = None) -> Any:
        actor: Any = super().make_actor(features_extractor)
        (n_outputs,) = self.action_space.shape or ()
        actor.latent_pi = _SacMean(self.new_network(CoverageNetwork), self.layout, n_outputs)
        actor.mu, actor.log_std = nn.Identity(), _SharedLogStd()
        return actor.to(self.device)

    def make_critic(self, features_extractor: Any = None) -> Any:
        return _TwinCritics(self).to(self.device)


class _SacMean(_Heads):
    def forward(self, observations: Tensor) -> Any:
        return SAC_GAIN * super().forward(observations)[0]


class _SharedLogStd(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.log_std = nn.Parameter(torch.full((1,), -0.5))

    def forward(self, means: Tensor) -> Tensor:
        return self.log_std.expand_as(means)


class _TwinCritics(BaseModel):
    def __init__(self, policy: SetSacPolicy) -> None:
        super().__init__(policy.observation_space, policy.action_space)
        self.layout = policy.layout
        self.twins = nn.ModuleList(policy.new_network(CoverageNetwork) for _ in range(2))

    def forward(self, observations: Tensor, actions: Tensor) -> tuple[Tensor, ...]:
        return tuple(twin(observations, self.layout, actions)[1] for twin in self.twins)


def acting_network(policy: nn.Module) -> Any:
    """The network that decides, within any of these policies."""
    return next(module.network for module in policy.modules() if isinstance(module, _Heads))
