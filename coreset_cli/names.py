"""What the names on a command line lead to: scenarios, users' modules and kinds of policy."""

import importlib.util
import os
import pkgutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from gymnasium.envs.registration import EnvSpec

from coreset_baselines.evaluation.contenders import scenario_of
from coreset_cli.failures import blaming
from coreset_gym.core.settings import suggest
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


def kind_of_policy(name: str, family: str) -> Literal["baseline", "agent", "factory"]:
    from coreset_baselines.catalogue import BASELINES

    baselines = [each for table in BASELINES.values() for each in table]
    head, colon, _ = name.partition(":")
    if name in baselines:
        return "baseline"
    if name == "pretrained" or os.path.isdir(name):
        return "agent"
    if head in (*baselines, "pretrained") and not importlib.util.find_spec(head):
        raise ValueError(f"Options go as in {head}:key=value,key=value, and not as {name!r}.")
    if head.endswith(".py") or (colon and not Path(name).drive):
        return "factory"
    if os.path.isfile(name):
        raise ValueError(f"{name} is a file. An agent is the whole folder that train wrote.")
    if name != Path(name).name:
        return "agent"
    choices = suggest(name, [*BASELINES[family], "pretrained"])
    raise ValueError(
        f"There is no policy or folder {name!r}. {choices} Your own code goes as MODULE:FACTORY."
    )
