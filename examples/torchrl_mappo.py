"""MAPPO in TorchRL: each robot acts on its own view, and a critic sees the central state."""

import torch
from tensordict.nn import NormalParamExtractor, TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import ExplorationType, set_exploration_type
from torchrl.modules import MLP, ProbabilisticActor, TanhNormal
from torchrl.objectives.multiagent import MAPPOLoss

from coreset_train.torchrl import CoresetEnv

SCENARIO, SETTINGS = "Tethered", {"horizon": 32}
WORLDS, ROUNDS = 128, 12

torch.manual_seed(0)
env = CoresetEnv(SCENARIO, WORLDS, seed=10_000, **SETTINGS)
n_axes = env.full_action_spec[env.action_key].shape[-1]
moves = [("agents", "loc"), ("agents", "scale")]
network = torch.nn.Sequential(
    MLP(env.view_layout.size, 2 * n_axes, num_cells=[64, 64]), NormalParamExtractor()
)
actor = ProbabilisticActor(
    TensorDictModule(network, [("agents", "observation")], moves),
    in_keys=moves,
    out_keys=[env.action_key],
    distribution_class=TanhNormal,
    return_log_prob=True,
)
values = torch.nn.Sequential(
    MLP(env.layout.size, env.n_agents, num_cells=[64, 64]), torch.nn.Unflatten(-1, (-1, 1))
)
critic = TensorDictModule(values, ["state"], [("agents", "state_value")])
loss = MAPPOLoss(actor, critic, entropy_coeff=0.0)
loss.set_keys(reward=env.reward_key, action=env.action_key, value=("agents", "state_value"))
loss.make_value_estimator(gamma=0.9, lmbda=0.8)
optimiser = torch.optim.Adam(loss.parameters(), lr=3e-3)


@torch.no_grad()
@set_exploration_type(ExplorationType.DETERMINISTIC)
def cost():
    """The mean over episodes that training does not see."""
    episodes = CoresetEnv(SCENARIO, 64, seed=0, **SETTINGS).rollout(SETTINGS["horizon"], actor)
    return episodes["next", "info", "mean_cost"][:, -1].mean()


print(f"untrained {cost():.2f}")
frames = WORLDS * SETTINGS["horizon"]
sizes = {"frames_per_batch": frames, "total_frames": ROUNDS * frames}
for rollout in Collector(env, actor, auto_register_policy_transforms=False, **sizes):
    with torch.no_grad():
        loss.value_estimator(rollout)
    steps = rollout.reshape(-1)
    for _ in range(2):
        for rows in torch.randperm(frames).split(512):
            parts = loss(steps[rows])
            optimiser.zero_grad()
            (parts["loss_objective"] + parts["loss_critic"]).backward()
            optimiser.step()
print(f"trained {cost():.2f}")
