"""The table of scenarios, and their registration with Gymnasium and PettingZoo."""

from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo
from gymnasium.envs.registration import EnvSpec

if TYPE_CHECKING:
    from coreset_gym.api.vector import TeamBatchEnv

NAMESPACE = "CoresetGym"
SCENARIOS = {
    "Depots": "coreset_gym.coverage.scenarios:Depots",
    "Tethered": "coreset_gym.coverage.scenarios:Tethered",
    "Relay": "coreset_gym.coverage.scenarios:Relay",
    "Crowd": "coreset_gym.coverage.scenarios:Crowd",
    "Airspace": "coreset_gym.coverage.scenarios:Airspace",
    "Scouts": "coreset_gym.coverage.scenarios:Scouts",
    "Swarm": "coreset_gym.coverage.scenarios:Swarm",
    "Trace": "coreset_gym.coverage.trace:Trace",
    "Tasks": "coreset_gym.allocation.scenarios:Tasks",
    "TaskStream": "coreset_gym.allocation.scenarios:TaskStream",
    "TaskBursts": "coreset_gym.allocation.scenarios:TaskBursts",
    "FloorPlan": "coreset_gym.allocation.scenarios:FloorPlan",
    "Dispatch": "coreset_gym.allocation.scenarios:Dispatch",
    "TaskLog": "coreset_gym.allocation.log:TaskLog",
    "Deliveries": "coreset_gym.allocation.deliveries:Deliveries",
    "Routing": "coreset_gym.allocation.routing:Routing",
}


def register(env_id: str, scenario: str | type) -> None:
    """Offer a `Scenario` class, or the one at `module:Name`, under an id and every interface."""
    if isinstance(scenario, type) and scenario.__module__ != "__main__":
        is_importable = "<locals>" not in scenario.__qualname__  # then the spec can be saved
        scenario = f"{scenario.__module__}:{scenario.__qualname__}" if is_importable else scenario
    kwargs = {"scenario": scenario}
    gymnasium.register(
        env_id,
        entry_point="coreset_gym.api.single:SingleEnv",
        vector_entry_point="coreset_gym.api.vector:BatchEnv",
        kwargs=kwargs,
    )
    pettingzoo.register("parallel", env_id, "coreset_gym.api.parallel:TeamEnv", kwargs=kwargs)
    pettingzoo.register("aec", env_id, "coreset_gym.api.turns:TurnEnv", kwargs=kwargs)


def find_spec(env: str | EnvSpec) -> EnvSpec:
    """The spec of an id, or of a short name such as `Depots`."""
    from coreset_gym.core.settings import suggest

    if isinstance(env, EnvSpec):
        return env
    if not isinstance(env, str):
        raise ValueError(f"Name a scenario by its id, such as 'Depots', and not as {env!r:.60}.")
    ours = {key: spec for key, spec in gymnasium.registry.items() if "scenario" in spec.kwargs}
    known = {spec.name: spec for spec in ours.values()} | ours
    if env not in known:
        choices = [name for name in known if (name in ours) == ("-v" in env)]
        raise ValueError(f"There is no scenario {env!r}. {suggest(env, choices)}")
    return known[env]


def parallel_env(env: str | EnvSpec, **settings: Any) -> pettingzoo.ParallelEnv:
    """A scenario as a PettingZoo environment in which all robots act at once.

    Args:
        env: a scenario's id, short name or spec.
        settings: the scenario's settings, and `render_mode`, `max_cycles` and `dict_observations`.
    """
    from coreset_gym.api.parallel import TeamEnv

    return TeamEnv(**(find_spec(env).kwargs | settings))


def aec_env(env: str | EnvSpec, **settings: Any) -> pettingzoo.AECEnv:
    """A scenario as a PettingZoo environment in which robots act in turn. See `parallel_env`."""
    from coreset_gym.api.turns import TurnEnv

    return TurnEnv(**(find_spec(env).kwargs | settings))


def make_team_vec(env: str | EnvSpec, num_envs: int = 1, **settings: Any) -> TeamBatchEnv:
    """Every robot's own view of a batch of worlds, for multi-agent trainers.

    Args:
        env: a scenario's id, short name or spec.
        num_envs: the number of worlds.
        settings: the scenario's settings, and `autoreset_mode`, `threads` and `max_episode_steps`.
    """
    from coreset_gym.api.vector import TeamBatchEnv

    return TeamBatchEnv(num_envs=num_envs, **(find_spec(env).kwargs | settings))
