"""coreset-gym demo."""

import datetime
import functools
import shlex
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from gymnasium.envs.registration import EnvSpec

from coreset_baselines import Contender, evaluate
from coreset_baselines.evaluation.contenders import scenario_of
from coreset_cli import options
from coreset_cli.failures import attempt_all
from coreset_cli.families import SHOWCASES, episodes_on, rivals_on
from coreset_cli.names import serving
from coreset_cli.output import print_json, print_table, progress_bars, remark
from coreset_cli.paths import obstacle
from coreset_cli.reports.findings import Findings
from coreset_cli.speeds import interface_cases, speed_table, time_cases
from coreset_gym.registry import SCENARIOS, find_spec

_EPISODES = 64


@click.command()
@options.env_argument(required=False)
@options.settings_option
@click.option("--minutes", type=float, default=1, show_default=True, help="Of training.")
@click.option("--out", type=options.FOLDER, help="A new folder; by default runs/demo-TIME.")
@options.seed_option
@options.json_option
def demo(
    spec: EnvSpec | None,
    settings: dict[str, Any],
    minutes: float,
    out: Path | None,
    seed: int,
    as_json: bool,
) -> None:
    """Train briefly on Depots or ENV, compare with baselines, time, and write a report."""
    from coreset_cli.reports.page import write_report

    spec = spec or find_spec("Depots")
    out = out or _new_folder()
    if out.exists() and any(out.iterdir()):
        raise ValueError(f"{out} is not empty, and the demo overwrites nothing. Choose another.")
    scenario = scenario_of(spec)
    unseen = settings | scenario(**settings).split_settings()[1]
    contenders = serving(rivals_on(spec.name, scenario.family), spec, unseen)
    with progress_bars() as show:
        agents = _train(spec, settings, minutes, out, seed, functools.partial(show, "training"))
        contenders[1:1] = agents
        results = evaluate(
            spec,
            contenders,
            episodes_on(spec.name, _EPISODES),
            seed,
            unseen,
            reference=SHOWCASES[scenario.family].quick_reference,
            progress=functools.partial(show, "evaluating"),
        )
        findings = Findings([results])
        cases = list(interface_cases(spec, settings, None))
        speeds = list(time_cases(spec, cases, 0.3, functools.partial(show, "timing")))
    report = out / "report.html"

    def show_results() -> None:
        if as_json:
            print_json(findings.to_json() | {"speed": speeds, "report": report})
        else:
            print_table(*findings.overview())
            print_table(*speed_table(speeds))

    def write_page() -> None:
        curves = [("Learning curve", out / "curve.png")] if agents else []
        with progress_bars() as show:
            write_report(report, spec, findings, contenders, show, [*curves, speed_table(speeds)])

    attempt_all(show_results, write_page)
    click.echo(f"The animation and plots are in {report}")
    if agents and spec.name in SCENARIOS and not settings:
        folder = shlex.quote(str(out))
        click.echo(f"Next: coreset-gym render {spec.name} --policy {folder} --out agent.gif")


def _new_folder() -> Path:
    name = f"demo-{datetime.datetime.now():%Y%m%d-%H%M%S}"
    usual = Path("runs", name)
    return Path(tempfile.mkdtemp(prefix=f"{name}-")) if obstacle(usual) else usual


def _train(
    spec: EnvSpec,
    settings: dict[str, Any],
    minutes: float,
    out: Path,
    seed: int,
    progress: Callable[[float], None],
) -> list[Contender]:
    try:
        from coreset_train import train
        from coreset_train.agents import load_agent
    except ModuleNotFoundError as error:
        remark(f"The demo goes on without an agent. {error}")
        return []
    progress(0)
    command = options.command_line()
    train(
        spec, out, minutes=minutes, seed=seed, settings=settings, command=command, progress=progress
    )
    return [load_agent(out).contender("your agent")]
