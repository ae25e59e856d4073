"""coreset-gym list."""

from typing import Any

import click
from gymnasium.envs.registration import EnvSpec

from coreset_baselines.catalogue import BASELINES, find_baseline
from coreset_baselines.evaluation.contenders import scenario_of
from coreset_baselines.evaluation.metrics import better
from coreset_cli.names import stands_alone
from coreset_cli.options import env_argument, json_option
from coreset_cli.output import print_json, print_table, summary_of
from coreset_gym.core.settings import Settings
from coreset_gym.registry import SCENARIOS, find_spec


@click.command("list")
@env_argument(required=False)
@json_option
def list_command(spec: EnvSpec | None, as_json: bool) -> None:
    """Show the scenarios, settings and policies, or those of one scenario in full."""
    scenarios = [_scenario(each) for each in ([spec] if spec else map(find_spec, SCENARIOS))]
    families = {each["family"]: each for each in scenarios}
    policies = [_policy(name, family) for family in families for name in BASELINES[family]]
    metrics = _metrics(spec) if spec and stands_alone(spec) else {}
    if as_json:
        own = {"metrics": metrics} if metrics else {}
        print_json({"scenarios": scenarios, "policies": policies} | own)
        return
    rows = [(each["name"], each["family"], each["about"]) for each in scenarios]
    print_table("Scenarios", ["name", "family", "about"], rows)
    for family, first in families.items():
        if spec:
            rows = [(key, *field.values()) for key, field in first["settings"].items()]
            print_table(f"Settings of {spec.name}", ["name", "default", "about"], rows)
        else:
            own_settings = (each["settings"] for each in scenarios if each["family"] == family)
            names = ", ".join(dict.fromkeys(key for settings in own_settings for key in settings))
            print_table(f"Settings for {family}", ["`list ENV` explains them"], [[names]])
        table = [
            (each["name"], each["sees"], _defaults(each["options"]), each["about"])
            for each in policies
            if each["family"] == family
        ]
        table.append(("pretrained", "as trained", "", "The shipped agent; needs the train extra."))
        print_table(f"Policies for {family}", ["name", "sees", "options", "about"], table)
    if metrics:
        print_table("Metrics, under the default settings", ["name", "better"], metrics.items())


def _scenario(spec: EnvSpec) -> dict[str, Any]:
    scenario = scenario_of(spec)
    return {
        "name": spec.name,
        "id": spec.id,
        "family": scenario.family,
        "about": summary_of(scenario),
        "settings": _fields(scenario),
    }


def _metrics(spec: EnvSpec) -> dict[str, str]:
    worlds = scenario_of(spec).model_validate({}).build(1)
    return {name: better(name) for name in [*worlds.metrics, "return"]}


def _policy(name: str, family: str) -> dict[str, Any]:
    baseline = find_baseline(name, family)
    return {
        "name": name,
        "family": family,
        "about": summary_of(baseline),
        "sees": baseline.sees,
        "needs": dict(baseline.needs),
        "options": _fields(baseline.Options),
    }


def _fields(settings: type[Settings]) -> dict[str, dict[str, Any]]:
    return {
        name: {
            "default": "(required)" if field.is_required() else field.default,
            "about": field.description,
        }
        for name, field in settings.model_fields.items()
    }


def _defaults(fields: dict[str, dict[str, Any]]) -> str:
    return " ".join(f"{name}={field['default']}" for name, field in fields.items())
