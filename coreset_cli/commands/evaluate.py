"""coreset-gym evaluate."""

import functools
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import joblib
from gymnasium.envs.registration import EnvSpec

from coreset_baselines import Contender, find_least, sweep
from coreset_baselines.evaluation.contenders import parse_assignment, scenario_of
from coreset_baselines.evaluation.results import Stopped, write_csv
from coreset_cli import options
from coreset_cli.failures import attempt_all
from coreset_cli.families import SHOWCASES
from coreset_cli.output import print_json, progress_bars, remark, writable
from coreset_cli.paths import Output
from coreset_cli.reports.findings import Findings


@click.command()
@options.env_argument()
@click.option("--policy", "policies", multiple=True, required=True, help=options.POLICY_HELP)
@click.option("--episodes", type=click.IntRange(1), default=64, show_default=True)
@options.seed_option
@options.settings_option
@options.wrapper_option
@click.option("--metric", help="Judge on this; by default cost, or return under your own reward.")
@click.option("--sweep", "sweeps", multiple=True, metavar="KEY=A,B,C", help="Try each value.")
@click.option(
    "--target",
    metavar="METRIC=VALUE",
    help="Name the least swept value that does this well. 'METRIC>=VALUE' and '<=' work too.",
)
@click.option(
    "--reliability",
    type=click.FloatRange(0, 1),
    help="The share of episodes that must each meet the target; 0.95 on a log, else 0.",
)
@click.option("--reference", is_flag=True, help="Estimate how low the cost can go.")
@options.backend_option
@options.workers_option
@click.option("--csv", type=options.CSV, help="Write a row per policy and episode.")
@click.option("--report", type=Output(".html"), help="Write one self-contained HTML page.")
@options.json_option
def evaluate(
    spec: EnvSpec,
    policies: Sequence[str],
    settings: dict[str, Any],
    sweeps: Sequence[str],
    target: str | None,
    reliability: float | None,
    csv: Path | None,
    report: Path | None,
    as_json: bool,
    **how: Any,
) -> None:
    """Compare policies on the same episodes, with 95% intervals."""
    axes = dict(map(_parse_sweep, sweeps))
    if len(axes) < len(sweeps):
        raise ValueError("Give all values of a setting in one --sweep, as in n_robots=2,4,8.")
    if target and len(axes) != 1:
        raise ValueError("--target needs one --sweep over numbers, as in --sweep n_robots=2,4,8.")
    if reliability is not None and not target:
        raise ValueError("--reliability says how often a --target must be met, and none is given.")
    if csv and csv == report:
        raise ValueError("--csv and --report need a file each.")
    points = [dict(zip(axes, each, strict=True)) for each in itertools.product(*axes.values())]
    contenders, settings = options.find_contenders(policies, spec, settings, points)
    for path, point in itertools.product(filter(None, (csv, report)), points):
        writable(path, settings | point)
    if axes and how["backend"] == "local":
        how["workers"] = how["workers"] or joblib.cpu_count()
    if report and SHOWCASES[scenario_of(spec).family].quick_reference:
        how["reference"] = True
    hand_over = functools.partial(_hand_over, spec, csv, report, as_json)
    try:
        with progress_bars() as show:
            how["progress"] = functools.partial(show, "evaluating")
            if target:
                how |= {"settings": settings, "reliability": reliability}
                sizing = find_least(spec, contenders, *next(iter(axes.items())), target, **how)
                findings = Findings(sizing.evaluations, axes, sizing)
            else:
                variants = [settings | point for point in points]
                findings = Findings(sweep(spec, contenders, variants, **how), axes)
    except Stopped as stop:
        if stop.evaluations:
            hand_over(Findings(stop.evaluations, axes), animated=[])
        raise
    attempt_all(lambda: hand_over(findings, contenders), lambda: _raise_failures(findings))


def _parse_sweep(text: str) -> tuple[str, list[Any]]:
    key, _ = parse_assignment(text)
    listed = text.partition("=")[2]
    _, values = parse_assignment(f"{key}=[{listed}]")
    if isinstance(values, str):
        values = [parse_assignment(f"{key}={each}")[1] for each in listed.split(",")]
    if not values:
        raise ValueError(f"--sweep {key} needs values, as in --sweep n_robots=2,4,8.")
    return key, values


def _hand_over(
    spec: EnvSpec,
    csv: Path | None,
    report: Path | None,
    as_json: bool,
    findings: Findings,
    animated: Sequence[Contender],
) -> None:
    """The results are printed first, and the page comes last, as it takes longest."""

    def write_rows() -> None:
        if csv:
            write_csv(findings.rows(), csv)
            remark(f"Wrote {csv}")

    def write_page() -> None:
        if report:
            from coreset_cli.reports.page import write_report

            with progress_bars() as show:
                write_report(report, spec, findings, animated, show)
            remark(f"Wrote {report}")

    def show() -> None:
        print_json(findings.to_json()) if as_json else findings.print()

    attempt_all(show, write_rows, write_page)


def _raise_failures(findings: Findings) -> None:
    results = itertools.chain(*findings.evaluations)
    if failures := {each.policy: each.error for each in results if each.error}:
        raise ValueError(
            "\n".join(f"The policy {name} failed. {error}" for name, error in failures.items())
        )
