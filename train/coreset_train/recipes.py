"""How each scenario is trained."""

from typing import Any, Literal

from pydantic import Field

from coreset_gym.core.settings import Scenario, Settings


class Recipe(Settings):
    algorithm: Literal["ppo", "a2c", "sac"] = Field("ppo", description="ppo, a2c or sac")
    team: bool = Field(False, description="each robot acts on its own view")
    view: dict[str, Any] = Field({}, description="how the agent is shown the world, unless set")
    oriented: bool = Field(False, description="in coverage, robots know their place and height")
    init: str | None = Field(None, description="a folder with weights to start from")
    teacher: str | None = Field(None, description="a baseline to clone before reinforcement")
    cloning: float = Field(0, ge=0, le=1, description="the share of the budget spent on that")
    cloning_epochs: int = Field(3, ge=1, description="passes over the labels per rollout")
    cloning_rate: float = Field(4e-3, gt=0, description="the learning rate while cloning")
    learning_rate: float = Field(3e-4, gt=0, description="as reinforcement starts; it falls to 0")
    scratch_rate: float = Field(
        1e-3, gt=0, description="the same, for a network that cloned nobody"
    )
    n_envs: int = Field(128, ge=1, description="worlds played at once")
    n_steps: int = Field(32, ge=2, description="steps of each between updates")
    batch_size: int = Field(256, ge=2, description="steps in one gradient")
    n_epochs: int = Field(2, ge=1, description="passes over each rollout")
    gamma: float = Field(0.95, gt=0, le=1, description="the discount")
    gae_lambda: float = Field(0.8, ge=0, le=1, description="the decay of advantages")
    ent_coef: float = Field(0, ge=0, description="the bonus for entropy")
    noise: float = Field(0.3, gt=0, description="the first deviation of continuous actions")
    max_clients: int = Field(2_000, ge=1, description="simulated clients to train on, at most")
    max_tasks: int = Field(300, ge=1, description="drawn tasks to train on, at most")
    reward_scale: float = Field(0.5, gt=0, description="brings returns to about 1")
    validation_episodes: int = Field(32, ge=1, description="played to pick the best weights")
    rivals: tuple[str, ...] = Field((), description="baselines drawn beside the learning curve")
    peer: str | None = Field(None, description="the baseline that sees what a team's robots see")

    @property
    def compared(self) -> list[str]:
        """The baselines that a run is set against. For a team, the one fair rival leads."""
        peers = [self.peer] if self.team and self.peer else []
        return list(dict.fromkeys([*peers, *self.rivals]))


# Smaller clusters let an agent share out the work more evenly.
_FINE_VIEW = {"threshold_factor": 0.25, "n_slots": 24, "new_tasks": "recluster"}
_SCOUTING = {
    "team": True,
    "oriented": True,
    "teacher": "scout",
    "peer": "scout",
    "n_envs": 16,
    "validation_episodes": 16,
    "reward_scale": 1,
    "rivals": ("local", "posts", "lloyd"),
}
_FAMILIES: dict[str, dict[str, Any]] = {
    "coverage": {
        "teacher": "lookahead",
        "cloning": 0.2,
        "n_envs": 64,
        "rivals": ("relaxation", "kcenter"),
        "peer": "local",
    },
    "allocation": {
        "teacher": "planner",
        "cloning": 0.9,
        "cloning_epochs": 4,
        "cloning_rate": 3e-3,
        "learning_rate": 2e-4,
        "batch_size": 1024,
        "gamma": 1.0,
        "gae_lambda": 0.92,
        "reward_scale": 2,
        "validation_episodes": 192,
        "rivals": ("nearest", "agglomerative", "kmeans"),
    },
}
_SCENARIOS: dict[str, dict[str, Any]] = {
    "Airspace": {"oriented": True, "rivals": ("posts", "lloyd")},
    "Scouts": _SCOUTING,
    # A step is 200 views, and the network does not mind how many clients a group has.
    "Swarm": _SCOUTING | {"n_envs": 2, "max_clients": 10_000, "validation_episodes": 2},
    "Tasks": {"view": _FINE_VIEW},
    "TaskStream": {"view": _FINE_VIEW, "cloning": 0.5, "validation_episodes": 96},
    "TaskBursts": {"view": _FINE_VIEW, "validation_episodes": 96},
    # Long episodes: a discount keeps returns in range, and a few episodes tell enough.
    "Dispatch": {"gamma": 0.98, "reward_scale": 20, "n_envs": 32, "validation_episodes": 8},
    "TaskLog": {"gamma": 0.98, "n_envs": 32, "validation_episodes": 4},
    "Deliveries": {
        "gamma": 0.98,
        "reward_scale": 20,
        "n_envs": 32,
        "validation_episodes": 8,
        "rivals": ("nearest", "first_come", "auction"),
    },
    "Routing": {"view": _FINE_VIEW, "reward_scale": 0.5, "rivals": ("nearest", "auction")},
}


def recipe_for(scenario: type[Scenario], **changes: Any) -> Recipe:
    """The recipe of a scenario or of its nearest parent, with some entries changed."""
    names = [parent.__name__ for parent in scenario.__mro__]
    own = next((_SCENARIOS[name] for name in names if name in _SCENARIOS), {})
    recipe = Recipe(**(_FAMILIES[scenario.family] | own | changes))
    if recipe.team and recipe.algorithm == "sac":
        raise ValueError("sac trains the central policy only: use ppo or a2c for a team.")
    return recipe
