"""Options that several commands share, and how their values are read."""

import importlib
import pkgutil
import shlex
import sys
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from gymnasium.envs.registration import EnvSpec

from coreset_cli.output import remark, reserve_stdout
from coreset_gym.core.settings import FILE_SETTINGS
from coreset_gym.registry import find_spec

if TYPE_CHECKING:
    from coreset_baselines import Contender

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


def _to_spec(context: click.Context, parameter: click.Parameter, name: str | None) -> Any:
    if name is None:
        return None
    module, _, env_id = name.rpartition(":")
    if module:
        _load(importlib.import_module, module)
    return find_spec(env_id)


def _read_config(context: click.Context, parameter: click.Parameter, path: Path | None) -> None:
    if path is None:
        return
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise ValueError(f"{path} is not TOML in UTF-8: {error}") from None
    if isinstance(settings.get("settings"), dict):
        settings |= settings.pop("settings")
    for key in FILE_SETTINGS:
        value = settings.get(key)
        if isinstance(value, str) and (Path(value).suffix or (path.parent / value).is_file()):
            settings[key] = str(path.parent / Path(value).expanduser())
    context.meta["config"] = settings


def _to_settings(context: click.Context, parameter: Any, texts: Iterable[Any]) -> dict[str, Any]:
    from coreset_baselines.evaluation.contenders import parse_assignment

    return context.meta.get("config", {}) | dict(map(parse_assignment, texts))


def env_argument(required: bool = True) -> Decorator:
    metavar = "ENV" if required else "[ENV]"
    return click.argument("spec", metavar=metavar, required=required, callback=_to_spec)


def settings_option(command: Callable[..., Any]) -> Callable[..., Any]:
    """`--set` and `--config`, which reach the command together as `settings`."""
    from_file = click.option(
        "--config",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        is_eager=True,
        expose_value=False,
        callback=_read_config,
        help="A TOML file of settings, with paths relative to it. --set overrides it.",
    )
    one_by_one = click.option(
        "--set",
        "settings",
        multiple=True,
        metavar="KEY=VALUE",
        callback=_to_settings,
        help="Change a setting. The value is TOML, else a string. May repeat.",
    )
    return one_by_one(from_file(command))


json_option: Decorator = click.option(
    "--json",
    "as_json",
    is_flag=True,
    is_eager=True,
    callback=reserve_stdout,
    help="Print one JSON object and nothing else.",
)
seed_option: Decorator = click.option(
    "--seed", type=click.IntRange(0, 2**62), default=0, show_default=True, help="The first seed."
)
workers_option: Decorator = click.option(
    "--workers", type=click.IntRange(1), help="Processes to use. The results do not depend on it."
)
backend_option: Decorator = click.option(
    "--backend",
    type=click.Choice(["local", "ray"], case_sensitive=False),
    default="local",
    show_default=True,
    help="With ray: the cluster at RAY_ADDRESS, or else a private one on this machine.",
)
POLICY_HELP = (
    "A baseline, NAME:KEY=VALUE,..., pretrained, a folder that train wrote, or MODULE:FACTORY."
)


def _load(load: Callable[[str], Any], name: str) -> Any:
    try:
        return load(name)
    except Exception as error:
        raise ValueError(f"Cannot load {name!r}: {type(error).__name__}: {error}") from error


def find_contenders(
    texts: Iterable[str],
    spec: EnvSpec,
    settings: Mapping[str, Any],
    points: Sequence[Mapping[str, Any]] = ({},),
) -> tuple[list["Contender"], dict[str, Any]]:
    """What each `--policy` names, and the settings to play them under.

    Only here do folders become policies. An agent brings the view that it was trained with, and
    moves everyone to the frames of its recording that it has not seen, unless `window` is set.
    `points` are the further settings of a sweep.
    """
    from coreset_baselines import Contender
    from coreset_baselines.catalogue import BASELINES
    from coreset_baselines.evaluation.contenders import as_contender, parse_policy, scenario_of

    contenders = []
    given, unseen = {*settings, *points[0]}, []
    for text in texts:
        name, keys = parse_policy(text)
        is_baseline = any(name in table for table in BASELINES.values())
        is_path = Path(name).exists() or name != Path(name).name
        if not is_baseline and (name == "pretrained" or is_path):
            from coreset_train.agents import find_agent

            agent = find_agent(name, scenario_of(spec))
            view = {key: value for key, value in agent.view_settings.items() if key not in given}
            contenders.append(Contender(text, agent.policy, view | keys))
            for point in [] if "window" in given else points:
                unseen.append(agent.held_out(scenario_of(spec)(**{**settings, **point})))
        elif not is_baseline and ":" in name:
            contenders.append(Contender(text, _load(pkgutil.resolve_name, name), keys))
        else:
            contenders.append(as_contender(text, scenario_of(spec)))
    held_out = next(filter(None, unseen), {})
    if any(each and each["window"] != held_out["window"] for each in unseen):
        raise ValueError("The agents were trained on different parts of the trace: set `window`.")
    if held_out:
        remark(f"Playing window={held_out['window']} of the trace, which training did not see.")
    return contenders, held_out | dict(settings)


def command_line() -> str:
    return shlex.join(["coreset-gym", *sys.argv[1:]])
