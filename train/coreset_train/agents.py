"""Trained policies: weights in safetensors beside a card in JSON, and never a pickle."""

import dataclasses
import functools
import json
import os
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import safetensors.torch
import torch
from gymnasium.envs.registration import EnvSpec
from safetensors import SafetensorError

from coreset_baselines.baseline import OBSERVATION, VIEW, Baseline
from coreset_baselines.evaluation.contenders import Contender, scenario_of
from coreset_baselines.policy import Policy, row_by_row, worlds_of
from coreset_gym.core.layout import Layout
from coreset_gym.core.problem import Problem
from coreset_gym.core.settings import Scenario
from coreset_gym.registry import find_spec
from coreset_gym.storage.files import to_json, write_file
from coreset_train.networks import NETWORKS
from coreset_train.networks.parts import FAR, SAC_GAIN

FORMAT_VERSION = 1
CARD, WEIGHTS = "policy.json", "policy.safetensors"
PRETRAINED = Path(__file__).parent / "pretrained"
# Whose weights serve a scenario, or a whole family, that has none of its own.
_STAND_INS = {
    "TaskBursts": "TaskStream",
    "TaskLog": "Dispatch",
    "Coverage": "Depots",
    "Allocation": "Tasks",
}
# The objectives of release 0.2.0, under which any shipped weights play, if with a warning.
_FIRST_OBJECTIVES = {"cover", "connected", "makespan", "distance", "waiting"}
_MAX_PAIRS = 2_000_000  # of rows in one pass through a network, which bounds its memory


@dataclasses.dataclass(frozen=True)
class Agent:
    network: Any
    card: Mapping[str, Any]  # family, network, algorithm, team, view_settings, and its history
    is_shipped: bool = False

    @property
    def view_settings(self) -> Mapping[str, Any]:
        """How the world was shown in training, where that was not the scenario's default."""
        return self.card["view_settings"]

    @property
    def sees(self) -> str:
        return VIEW if self.card["team"] else OBSERVATION

    @property
    def unseen(self) -> dict[str, dict[str, Any]]:
        """For each recording that these weights or their `init` learnt from: `held_out`."""
        own = {self.card["recording"]: self.card["held_out"]} if self.card["recording"] else {}
        return self.card.get("inherited", {}) | own

    def held_out(self, config: Scenario) -> dict[str, Any]:
        """Settings that keep an evaluation off the frames that these weights were trained on."""
        return self.unseen.get(config.recording() or "", {}) if self.unseen else {}

    def contender(self, label: str) -> Contender:
        return Contender(label, self.policy, self.view_settings, sees=self.sees)

    def policy(self, env: Any) -> Callable[[Any], Any]:
        worlds = worlds_of(env)
        return Policy(self.baseline(worlds.problem, worlds.n_worlds), env)

    def baseline(self, problem: Problem, n_worlds: int = 1) -> Baseline:
        self.require_family(problem.family)
        self._require_senses(problem.view_layout if self.card["team"] else problem.layout)
        self._check_objective(problem.config.objective)
        return _Greedy(problem, n_worlds, self, 0)

    def require_family(self, family: str) -> None:
        if family != self.card["family"]:
            raise ValueError(
                f"These weights were trained for {self.card['family']} on {self.card['env']}, "
                f"and do not fit a scenario of {family}."
            )

    def _require_senses(self, layout: Layout) -> None:
        if "slots" not in layout.split(np.zeros(layout.size)):
            raise ValueError("An agent acts on slots, so it needs show_slots=true.")
        if unknown := self.network.unknown_in(layout):
            raise self._refusal(f"know nothing of {' or '.join(unknown)}")

    def _check_objective(self, objective: Any) -> None:
        learnt = self.card["settings"].get("objective")
        if learnt is None and self.card["env"] in gymnasium.registry:
            learnt = scenario_of(find_spec(self.card["env"])).model_fields["objective"].default
        if learnt in (None, objective, str(objective)):
            return
        terms = set(objective) if isinstance(objective, Mapping) else {str(objective)}
        if self.is_shipped and not terms <= _FIRST_OBJECTIVES:
            raise self._refusal(f"serve objective={learnt!r}, not {objective!r}")
        warnings.warn(
            f"The weights were trained for objective={learnt!r}, and may do badly under "
            f"{objective!r}.",
            stacklevel=4,
        )

    def _refusal(self, cause: str) -> ValueError:
        whose = "The pretrained weights" if self.is_shipped else "These weights"
        return ValueError(
            f"{whose} were trained on {self.card['env']}, and {cause}. "
            "Make an agent for this problem with `coreset-gym train`."
        )

    def save(self, folder: Path) -> None:
        weights = {name: tensor.cpu() for name, tensor in self.network.state_dict().items()}
        card = {"version": FORMAT_VERSION, **self.card}
        write_file(folder / WEIGHTS, safetensors.torch.save(weights))
        write_file(folder / CARD, to_json(card, indent=2) + "\n")


def load_policy(source: str | os.PathLike[str], env: Any) -> Callable[[Any], Any]:
    """A trained agent as a function from observations to actions.

    Args:
        source: `"pretrained"`, or a folder that `train` wrote.
        env: the environment, of any interface, whose observations it will be handed.
    """
    agent_for: Any = functools.cache(functools.partial(find_agent, source))

    def for_row(index: int, member: Any) -> Callable[[Any], Any]:
        return agent_for(type(worlds_of(member).config)).policy(member)

    return row_by_row(env, for_row) or for_row(0, env)


def load_contender(source: str | os.PathLike[str], env: str | EnvSpec) -> Contender:
    """An agent for `evaluate`, with its view. It holds its weights, so any worker can play it."""
    return find_agent(source, scenario_of(find_spec(env))).contender(str(source))


def env_settings(source: str | os.PathLike[str], env: str | EnvSpec) -> dict[str, Any]:
    """The settings that show a scenario to an agent as it was shown in training."""
    return dict(find_agent(source, scenario_of(find_spec(env))).view_settings)


def find_agent(source: str | os.PathLike[str], scenario: type[Scenario]) -> Agent:
    if source == "pretrained":
        names = [_STAND_INS.get(parent.__name__, parent.__name__) for parent in scenario.__mro__]
        source = next(PRETRAINED / name for name in names if (PRETRAINED / name).is_dir())
    agent = load_agent(Path(source))
    agent.require_family(scenario.family)
    return agent


def load_agent(folder: Path) -> Agent:
    if not (folder / CARD).is_file():
        runs = sorted(str(card.parent) for card in folder.glob(f"*/{CARD}"))
        hint = f" Name one of {', '.join(runs)}." if runs else ""
        raise FileNotFoundError(f"{folder} holds no trained policy: {CARD} is not there.{hint}")
    try:
        card = json.loads((folder / CARD).read_bytes())
        if card["version"] > FORMAT_VERSION:
            raise ValueError(f"its format, version {card['version']}, needs a newer coreset-gym")
        network = NETWORKS[card["family"]](**card["network"])
        network.load_state_dict(safetensors.torch.load_file(folder / WEIGHTS))
    except (KeyError, TypeError, ValueError, RuntimeError, SafetensorError) as error:
        reason = " ".join(f"{type(error).__name__}: {error}".split())
        raise ValueError(f"The policy in {folder} cannot be loaded. {reason:.300}") from None
    return Agent(network.eval(), card, folder.parent == PRETRAINED)


class _Greedy(Baseline):
    """An agent's most likely action."""

    options: Agent

    def __init__(self, problem: Any, n_worlds: int, options: Agent, seed: int) -> None:
        super().__init__(problem, n_worlds, options, seed)
        self.sees = options.sees

    def act(self, observations: np.ndarray) -> np.ndarray:
        return self._decide(observations, self.problem.layout)

    def act_together(self, views: np.ndarray) -> np.ndarray:
        actions = self._decide(views, self.problem.view_layout)
        if self.problem.takes_turns:
            return actions
        return actions[:, : self.problem.robot_action_space.shape[0]]  # a view's first robot's

    @torch.inference_mode()
    def _decide(self, observations: np.ndarray, layout: Layout) -> np.ndarray:
        network = self.options.network
        batch = torch.tensor(observations, device=next(network.parameters()).device)
        views = layout.split(batch)
        n_robots, n_slots = views.robots.shape[1], views.slots.shape[1]
        pairs = (n_robots + n_slots) * (n_slots if self.problem.takes_turns else n_robots)
        chunks = batch.split(max(_MAX_PAIRS // pairs, 1))
        outputs = torch.cat([network(chunk, layout)[0] for chunk in chunks])
        if self.problem.takes_turns:
            return (outputs + FAR**2 * (views.mask - 1)).argmax(1).cpu().numpy()
        if self.options.card["algorithm"] == "sac":
            outputs = (SAC_GAIN * outputs).tanh()
        return outputs.clamp(-1, 1).cpu().numpy()
