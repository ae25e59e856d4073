"""Options that several commands share, and how their values are read."""

import importlib
import os
import pkgutil
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from gymnasium.envs.registration import EnvSpec

from coreset_gym.registry import find_spec

if TYPE_CHECKING:
    from coreset_baselines import Contender

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _to_spec(context: click.Context, parameter: click.Parameter, name: str | None) -> Any:
    if name is None:
        return None
    module, _, env_id = name.rpartition(":")
    if module:
        _import_from_here(importlib.import_module, module)
    return find_spec(env_id)


def _to_settings(context: click.Context, parameter: Any, texts: Iterable[Any]) -> dict[str, Any]:
    from coreset_baselines.evaluation.contenders import parse_assignment

    return dict(map(parse_assignment, texts))


def env_argument(required: bool = True) -> Decorator:
    metavar = "ENV" if required else "[ENV]"
    return click.argument("spec", metavar=metavar, required=required, callback=_to_spec)


settings_option: Decorator = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_to_settings,
    help="Change a setting. The value is TOML, else a string. May repeat.",
)
json_option: Decorator = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object and nothing else."
)
seed_option: Decorator = click.option(
    "--seed", type=click.IntRange(0, 2**62), default=0, show_default=True, help="The first seed."
)
POLICY_HELP = (
    "A baseline, NAME:KEY=VALUE,..., pretrained, a folder that train wrote, or MODULE:FACTORY."
)


def _import_from_here(load: Callable[[str], Any], name: str) -> Any:
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    try:
        return load(name)
    except Exception as error:
        raise ValueError(f"Cannot load {name!r}: {type(error).__name__}: {error}") from error


def find_contender(text: str, spec: EnvSpec, settings: Mapping[str, Any]) -> "Contender":
    """What `--policy` names. Only here do folders become policies."""
    from coreset_baselines import Contender
    from coreset_baselines.catalogue import BASELINES
    from coreset_baselines.evaluation.contenders import as_contender, parse_policy, scenario_of

    name, keys = parse_policy(text)
    is_baseline = any(name in table for table in BASELINES.values())
    is_path = Path(name).exists() or name != Path(name).name
    if not is_baseline and (name == "pretrained" or is_path):
        from coreset_train.agents import find_agent

        agent = find_agent(name, scenario_of(spec))
        view = {key: value for key, value in agent.view_settings.items() if key not in settings}
        return Contender(text, agent.policy, view | keys)
    if not is_baseline and ":" in name:
        return Contender(text, _import_from_here(pkgutil.resolve_name, name), keys)
    return as_contender(text, scenario_of(spec))
