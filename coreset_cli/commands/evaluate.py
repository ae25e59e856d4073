"""coreset-gym evaluate."""

import functools
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import joblib
from gymnasium.envs.registration import EnvSpec

from coreset_baselines import sweep
from coreset_baselines.evaluation.contenders import parse_assignment
from coreset_baselines.evaluation.results import Evaluation, write_csv
from coreset_cli import options
from coreset_cli.output import print_json, print_table, progress_bars, remark, writable
from coreset_cli.paths import Output
from coreset_cli.reports.tables import caveats, cell, describe, print_evaluation
from coreset_cli.targets import Target, parse_target, smallest_sufficient


@click.command()
@options.env_argument()
@click.option("--policy", "policies", multiple=True, required=True, help=options.POLICY_HELP)
@click.option("--episodes", type=click.IntRange(1), default=64, show_default=True)
@options.seed_option
@options.settings_option
@click.option("--sweep", "sweeps", multiple=True, metavar="KEY=A,B,C", help="Try each value.")
@click.option("--target", metavar="METRIC=VALUE", help="Name the least swept value that meets it.")
@click.option("--reference", is_flag=True, help="Estimate coverage's cost with no speed limit.")
@options.backend_option
@options.workers_option
@click.option("--csv", type=options.CSV, help="Write a row per policy and episode.")
@click.option("--report", type=Output(".html"), help="Write one self-contained HTML page.")
@options.json_option
def evaluate(
    spec: EnvSpec,
    policies: Sequence[str],
    episodes: int,
    seed: int,
    settings: dict[str, Any],
    sweeps: Sequence[str],
    target: str | None,
    reference: bool,
    backend: str,
    workers: int | None,
    csv: Path | None,
    report: Path | None,
    as_json: bool,
) -> None:
    """Compare policies on the same episodes, with 95% intervals."""
    axes = dict(map(_parse_sweep, sweeps))
    if len(axes) < len(sweeps):
        raise ValueError("Give all values of a setting in one --sweep, as in n_robots=2,4,8.")
    points = [dict(zip(axes, each, strict=True)) for each in itertools.product(*axes.values())]
    goal = parse_target(target, axes, spec, settings) if target else None
    if csv and csv == report:
        raise ValueError("--csv and --report need a file each.")
    contenders, settings = options.find_contenders(policies, spec, settings, points)
    for path, point in itertools.product(filter(None, (csv, report)), points):
        writable(path, settings | point)
    with progress_bars() as show:
        evaluations = sweep(
            spec,
            contenders,
            [settings | point for point in points],
            episodes,
            seed,
            backend=backend,
            workers=workers or (joblib.cpu_count() if axes and backend == "local" else None),
            reference=reference or bool(report),
            progress=functools.partial(show, "evaluating"),
        )
        if csv:
            runs = zip(points, evaluations, strict=True)
            write_csv((point | row for point, run in runs for row in run.rows()), csv)
        if report:
            from coreset_cli.reports.page import write_report

            write_report(report, spec, contenders, evaluations, points, show)
    if as_json:
        print_json(
            _as_json(evaluations, settings, axes, goal) if axes else evaluations[0].to_json()
        )
    elif axes:
        _print_sweep(evaluations, points, goal)
    else:
        print_evaluation(evaluations[0])
    for path in filter(None, (csv, report)):
        remark(f"Wrote {path}")
    _raise_failures(evaluations)


def _parse_sweep(text: str) -> tuple[str, list[Any]]:
    key, _ = parse_assignment(text)
    listed = text.partition("=")[2]
    _, values = parse_assignment(f"{key}=[{listed}]")
    if isinstance(values, str):
        values = [parse_assignment(f"{key}={each}")[1] for each in listed.split(",")]
    if not values:
        raise ValueError(f"--sweep {key} needs values, as in --sweep n_robots=2,4,8.")
    return key, values


def _as_json(
    evaluations: Sequence[Evaluation],
    settings: dict[str, Any],
    axes: dict[str, list[Any]],
    goal: Target | None,
) -> dict[str, Any]:
    """Each result names its point of the sweep, and is compared within that point."""
    results = [
        result.to_json() | {"settings": {key: run.settings[key] for key in axes}}
        for run in evaluations
        for result in run
    ]
    fields = evaluations[0].to_json() | {"settings": settings, "sweep": axes, "results": results}
    fields.pop("reference_estimate", None)
    if goal:
        fields["target"] = goal._asdict() | {"smallest": smallest_sufficient(goal, evaluations)}
    return fields


def _print_sweep(
    evaluations: Sequence[Evaluation], points: Sequence[dict[str, Any]], goal: Target | None
) -> None:
    metric = goal.metric if goal else "cost"
    rows = [
        [describe(point), *("failed" if each.error else cell(each.metrics[metric]) for each in run)]
        for point, run in zip(points, evaluations, strict=True)
    ]
    first = evaluations[0]
    heading = f"{first.env}: {metric} over {first.episodes} episodes, with 95% intervals"
    print_table(heading, ["", *(result.policy for result in first)], rows)
    for note in filter(None, dict.fromkeys(map(caveats, evaluations))):
        remark(note)
    for policy, value in smallest_sufficient(goal, evaluations).items() if goal else ():
        assert goal
        found = "no value tried" if value is None else f"{goal.setting}={value} is the least that"
        click.echo(f"{policy}: {found} meets {goal.metric}={goal.value:g} with 95% confidence.")


def _raise_failures(evaluations: Sequence[Evaluation]) -> None:
    failures = {each.policy: each.error for run in evaluations for each in run if each.error}
    if failures:
        lines = [f"The policy {name} failed. {error}" for name, error in failures.items()]
        raise click.ClickException("\n".join(lines))
