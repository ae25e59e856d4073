"""What the names on a command line lead to: scenarios, baselines and users' modules."""

import contextlib
import os
import pkgutil
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec

from coreset_baselines.evaluation.contenders import Contender, as_contender, scenario_of
from coreset_cli.failures import blaming
from coreset_gym.registry import find_spec


def load_spec(name: str) -> EnvSpec:
    """The scenario that ENV names."""
    module, _, env_id = name.rpartition(":")
    if module:
        load_own(f"{module}:")
    return find_spec(env_id)


def stands_alone(spec: EnvSpec) -> bool:
    """Whether a scenario needs no file."""
    return not any(field.is_required() for field in scenario_of(spec).model_fields.values())


def serving(
    baselines: Iterable[str], spec: EnvSpec, settings: Mapping[str, Any]
) -> list[Contender]:
    """Those that do not refuse a scenario, as `exact` refuses a large team."""
    found = []
    for name in baselines:
        with contextlib.suppress(ValueError, ModuleNotFoundError):
            contender = as_contender(name, scenario_of(spec))
            contender.policy(gymnasium.make_vec(spec, **{**settings, **contender.settings}), 0)
            found.append(contender)
    return found


def load_own(name: str) -> Any:
    """`module:name` from a user's module, for which the current folder comes first."""
    module = Path(name.rpartition(":")[0] or name)
    if module.suffix == ".py" or module.name != str(module):
        raise ValueError(
            f"Name a module as Python imports it: {module.stem}:NAME, run from the folder of "
            f"{module.stem}.py."
        )
    sys.path.insert(0, os.getcwd())
    with blaming(f"Cannot load {name.rstrip(':')!r}."):
        return pkgutil.resolve_name(name)


def load_own_parts(settings: Mapping[str, Any]) -> None:
    """Import the functions that settings name, so that the current folder comes first there too."""
    for value in map(settings.get, ("reward", "compressor")):
        if isinstance(value, str) and ":" in value:
            load_own(value)
