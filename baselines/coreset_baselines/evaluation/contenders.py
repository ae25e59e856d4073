"""The policies of one comparison, however the user named them."""

import functools
import re
import tomllib
import warnings
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from gymnasium.envs.registration import EnvSpec

from coreset_baselines.catalogue import find_baseline, make_policy
from coreset_baselines.policy import Policy
from coreset_gym.core.plugins import resolve
from coreset_gym.core.settings import Scenario, suggest

Factory = Callable[[Any], Callable[[Any], Any]]


class Contender(NamedTuple):
    label: str
    factory: Callable[..., Callable[[Any], Any]]
    settings: Mapping[str, Any] = {}  # how the world is shown to this policy
    seeded: bool = False  # whether the factory takes the seed of its batch's first episode

    def policy(self, env: Any, seed: int) -> Callable[[Any], Any]:
        return self.factory(env, seed=seed) if self.seeded else self.factory(env)

    def shown(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The settings that it plays under. Warns where its label hides that it overrules one."""
        for key, value in self.settings.items():
            if settings.get(key, value) != value and key not in parse_policy(self.label)[1]:
                warnings.warn(
                    f"{self.label} plays with its own {key}={value!r}, whatever is set.",
                    stacklevel=2,
                )
        return {**settings, **self.settings}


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


def as_contender(policy: str | Factory | Contender, scenario: type[Scenario]) -> Contender:
    if isinstance(policy, str):
        contender = _baseline(policy, scenario)
    elif isinstance(policy, Contender):
        contender = policy
    elif isinstance(policy, Policy):
        raise ValueError(
            "This policy is tied to one environment. Give its name, or a factory such as "
            "lambda env: make_policy(name, env)."
        )
    elif callable(policy):
        contender = Contender(getattr(policy, "__name__", type(policy).__name__), policy)
    else:
        raise ValueError(f"A policy is a baseline's name or a factory, not {policy!r:.60}.")
    for key in contender.settings.keys() - scenario.view_settings:
        raise ValueError(
            f"{contender.label}: {key!r} changes the world, so it must be set for all policies. "
            f"They may differ in {', '.join(sorted(scenario.view_settings))}."
        )
    return contender


def _baseline(text: str, scenario: type[Scenario]) -> Contender:
    name, keys = parse_policy(text)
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
    return Contender(text, factory, {**baseline.needs, **keys}, seeded=True)
