"""Options that several commands share, and how their values are read."""

import itertools
import shlex
import sys
import tomllib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import click
from gymnasium.envs.registration import EnvSpec

from coreset_baselines.evaluation.contenders import (
    Contender,
    as_contender,
    kind_of_policy,
    parse_assignment,
    parse_policy,
    scenario_of,
)
from coreset_baselines.evaluation.sensing import shared_sensing, without_own_sensing
from coreset_baselines.evaluation.wrappers import WRAPPERS
from coreset_baselines.trained import find_agent
from coreset_cli.names import load_own, load_own_parts, load_spec
from coreset_cli.output import remark, reserve_stdout
from coreset_cli.paths import Output
from coreset_gym.core.settings import FILE_SETTINGS

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
FOLDER, CSV = Output(folder=True), Output(".csv")
PICTURE = Output(
    ".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".svg", ".pdf", ".eps", ".ps", strict=True
)


def _to_spec(context: click.Context, parameter: click.Parameter, name: str | None) -> Any:
    return None if name is None else load_spec(name)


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
    settings = context.meta.get("config", {}) | dict(map(parse_assignment, texts))
    load_own_parts(settings)
    return settings


def _load_wrappers(context: click.Context, parameter: Any, texts: Sequence[str]) -> Sequence[str]:
    for name, _ in map(parse_policy, texts):
        if ":" in name and name.partition(":")[0] not in WRAPPERS:
            load_own(name)
    return texts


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
wrapper_option: Decorator = click.option(
    "--wrapper",
    "wrappers",
    multiple=True,
    callback=_load_wrappers,
    help="Between each policy and its world: noise:spread=S, delay:steps=N, or MODULE:WRAPPER.",
)
POLICY_HELP = (
    "A baseline, NAME:KEY=VALUE,..., pretrained, a folder that train wrote, or MODULE:FACTORY."
)


def find_contenders(
    texts: Iterable[str],
    spec: EnvSpec,
    settings: dict[str, Any],
    points: Sequence[dict[str, Any]] = ({},),
) -> tuple[list[Contender], dict[str, Any]]:
    """What each `--policy` names, and the settings to play them under.

    An agent brings the view that it was trained with, as far as the settings leave that open. Its
    sensing holds for all policies. It also moves everyone to the frames of its recording that it
    has not seen, unless `window` is set. `points` are the further settings of a sweep.
    """
    contenders, scenario = [], scenario_of(spec)
    given, unseen = settings | points[0], []
    for text in texts:
        name, keys = parse_policy(text)
        kind = kind_of_policy(name, scenario.family)
        if kind == "factory":
            load_own(name)
        contender = as_contender(text, scenario)
        if kind == "agent":
            view = {key: value for key, value in contender.settings.items() if key not in given}
            contender, agent = contender._replace(settings=view | keys), find_agent(name, scenario)
            for point in [] if "window" in given else points:
                unseen.append(agent.held_out(scenario(**settings | point)))
        contenders.append(contender)
    settings = settings | shared_sensing(contenders, given)
    contenders = [*map(without_own_sensing, contenders)]
    for contender, point in itertools.product(contenders, points):  # bad settings fail now
        merged = contender.shown(settings | point)
        load_own_parts(merged)
        scenario(**merged)
    held_out = next(filter(None, unseen), {})
    if any(each and each["window"] != held_out["window"] for each in unseen):
        raise ValueError("The agents were trained on different parts of the trace: set `window`.")
    if held_out:
        remark(f"Playing window={held_out['window']} of the trace, which training did not see.")
    return contenders, held_out | settings


def command_line() -> str:
    return shlex.join(["coreset-gym", *sys.argv[1:]])
