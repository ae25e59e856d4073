"""Trained agents, for this package and those above it.

They need torch, which is an extra, and live a layer above. So they are loaded by the name of an
entry point, as Gymnasium loads an environment, and used through `Agent` alone.
"""

import os
import pkgutil
from collections.abc import Callable, Mapping
from typing import Any, Protocol

from coreset_baselines.baseline import Baseline
from coreset_gym.core.problem import Problem
from coreset_gym.core.settings import Scenario

_ENTRY_POINT = "coreset_train.agents:find_agent"


class Agent(Protocol):
    @property
    def view_settings(self) -> Mapping[str, Any]:
        """How the world was shown in training, where that was not the scenario's default."""

    def held_out(self, config: Scenario) -> dict[str, Any]:
        """Settings that keep an evaluation off the frames that the weights were trained on."""

    def baseline(self, problem: Problem, n_worlds: int = 1) -> Baseline:
        """The agent as a baseline, which needs no simulator."""

    def policy(self, env: Any) -> Callable[[Any], Any]:
        """The agent as a callable for that environment."""

    def contender(self, label: str) -> Any:
        """The agent for `evaluate`, with its view."""


def find_agent(source: str | os.PathLike[str], scenario: type[Scenario]) -> Agent:
    """`"pretrained"`, or a folder that `train` wrote, for a scenario."""
    return pkgutil.resolve_name(_ENTRY_POINT)(source, scenario)
