"""The policies of one comparison, however the user named them."""

import functools
import importlib.util
import os
import re
import tomllib
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from gymnasium.envs.registration import EnvSpec

from coreset_baselines.catalogue import BASELINES, find_baseline, make_policy
from coreset_baselines.policy import Policy
from coreset_baselines.trained import find_agent
from coreset_gym.core.plugins import resolve
from coreset_gym.core.settings import Scenario, suggest

Factory = Callable[[Any], Callable[[Any], Any]]


class Contender(NamedTuple):
    """A policy spec: how to make a policy, what to call it, and how it is shown the world."""

    label: str
    factory: Callable[..., Callable[[Any], Any]]
    settings: Mapping[str, Any] = {}  # some of the scenario's `view_settings`
    seeded: bool = False  # whether the factory takes the seed of its batch's first episode
    sees: str | None = None  # as `Baseline.sees`, where that is known before the policy is made

    def policy(self, env: Any, seed: int) -> Callable[[Any], Any]:
        policy = self.factory(env, seed=seed) if self.seeded else self.factory(env)
        if not callable(policy):
            raise ValueError(
                "A factory takes an environment and returns a function of observations, "
                f"not {policy!r:.60}."
            )
        return policy

    def unstated(self) -> dict[str, Any]:
        """Its settings that its label does not show, such as those that an agent trained with."""
        stated = parse_policy(self.label)[1]
        return {key: value for key, value in self.settings.items() if key not in stated}

    def shown(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The settings that it plays under. Warns where its label hides that it overrules one."""
        for key, value in self.unstated().items():
            if settings.get(key, value) != value:
                warnings.warn(
                    f"{self.label} plays with its own {key}={value!r}, whatever is set.",
                    stacklevel=2,
                )
        return {**settings, **self.settings}


PolicyLike = str | os.PathLike[str] | Factory | Contender


def as_contender(policy: PolicyLike, scenario: type[Scenario]) -> Contender:
    """The spec of anything that `evaluate` or `--policy` takes.

    That is a baseline's name, `pretrained`, an agent's folder or `module:factory`, each perhaps
    followed by `:key=value,...`; or else a factory, or a spec.
    """
    if isinstance(policy, str | os.PathLike):
        contender = _from_text(os.fspath(policy), scenario)
    elif isinstance(policy, Contender):
        contender = policy
    elif isinstance(policy, Policy):
        raise ValueError(
            "This policy is tied to one environment. Give its name, or a factory such as "
            "lambda env: make_policy(name, env)."
        )
    elif callable(policy):
        contender = _from_factory(getattr(policy, "__name__", type(policy).__name__), policy, {})
    else:
        raise ValueError(f"A policy is a baseline's name or a factory, not {policy!r:.60}.")
    for key in contender.settings.keys() - scenario.view_settings:
        raise ValueError(
            f"{contender.label}: {key!r} changes the world, so it must be set for all policies. "
            f"They may differ in {', '.join(sorted(scenario.view_settings))}."
        )
    return contender


def scenario_of(spec: EnvSpec) -> type[Scenario]:
    return resolve(spec.kwargs["scenario"])


def parse_assignment(text: str) -> tuple[str, Any]:
    """`key=value`, where the value is TOML or else a string."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not key or not equals:
        raise ValueError(f"Expected key=value, not {text!r}.")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, value


def parse_policy(text: str) -> tuple[str, dict[str, Any]]:
    """The name and the keys of `name:key=value,...`."""
    found = re.fullmatch(r"(.*?):\s*(\w+\s*=.*)", text)
    if not found:
        return text, {}
    return found[1], dict(map(parse_assignment, re.split(r",(?=\s*\w+\s*=)", found[2])))


def kind_of_policy(name: str, family: str) -> Literal["baseline", "agent", "factory"]:
    """What a name stands for, given without its keys."""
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


def _from_text(text: str, scenario: type[Scenario]) -> Contender:
    name, keys = parse_policy(text)
    match kind_of_policy(name, scenario.family):
        case "agent":
            agent = find_agent(name, scenario).contender(text)
            return agent._replace(settings={**agent.settings, **keys})
        case "factory":
            return _from_factory(text, resolve(name), keys)
        case "baseline":
            return _from_baseline(text, name, keys, scenario)


def _from_factory(label: str, factory: Factory, keys: dict[str, Any]) -> Contender:
    return Contender(label, factory, keys, sees=getattr(factory, "sees", None))


def _from_baseline(
    label: str, name: str, keys: dict[str, Any], scenario: type[Scenario]
) -> Contender:
    baseline = find_baseline(name, scenario.family)
    options = {key: keys.pop(key) for key in list(keys) if key in baseline.Options.model_fields}
    for key in keys.keys() - scenario.model_fields.keys():
        choices = [*baseline.Options.model_fields, *sorted(scenario.view_settings)]
        raise ValueError(f"{name} has no option or setting {key!r}. {suggest(key, choices)}")
    for key in keys.keys() & baseline.needs.keys():
        if keys[key] != baseline.needs[key]:
            raise ValueError(f"{name} needs {key}={baseline.needs[key]!r}, not {keys[key]!r}.")
    baseline.Options(**options)
    factory = functools.partial(make_policy, name, **options)
    settings = {**baseline.needs, **baseline.prefers, **keys}
    return Contender(label, factory, settings, seeded=True, sees=baseline.sees)
