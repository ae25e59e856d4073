"""coreset-gym leaderboard."""

import functools
import importlib.util
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import joblib
from gymnasium.envs.registration import EnvSpec

from coreset_baselines import evaluate
from coreset_baselines.catalogue import BASELINES
from coreset_baselines.evaluation.contenders import scenario_of
from coreset_baselines.evaluation.results import Evaluation
from coreset_cli import options
from coreset_cli.names import load_spec, stands_alone
from coreset_cli.output import print_json, progress_bars, remark, writable
from coreset_cli.paths import Output
from coreset_cli.reports.tables import caveats, cell, duration
from coreset_gym.core.extras import install_command
from coreset_gym.registry import SCENARIOS, find_spec

# These play that many times fewer episodes.
_SLOW = {"Crowd": 8, "Dispatch": 8, "Trace": 2, "TaskLog": 4}


@click.command()
@click.argument("names", metavar="[ENV]...", nargs=-1)
@click.option("--out", type=Output(".md"), help="A Markdown file; by default, standard output.")
@click.option("--episodes", type=click.IntRange(2), default=64, show_default=True)
@click.option("--trace", type=click.Path(exists=True, dir_okay=False), help="Adds Trace on a file.")
@click.option("--log", type=click.Path(exists=True, dir_okay=False), help="Adds TaskLog on a file.")
@options.seed_option
@options.backend_option
@options.workers_option
@options.json_option
def leaderboard(
    names: Sequence[str],
    out: Path | None,
    episodes: int,
    trace: str | None,
    log: str | None,
    seed: int,
    backend: str,
    workers: int | None,
    as_json: bool,
) -> None:
    """Rank every baseline on every scenario, or on those named."""
    boards = _boards(names, {"Trace": ("trace", trace), "TaskLog": ("instance", log)})
    for spec, settings in boards.values():  # a bad file fails now, and not after the other tables
        if settings or not stands_alone(spec):
            scenario_of(spec)(**settings).build(1)
        if out:
            writable(out, settings)
    agents = ["pretrained"] if importlib.util.find_spec("stable_baselines3") else []
    if not agents:
        remark(f"Without the `train` extra there is no agent. Run: {install_command('train')}")
    workers = workers or (joblib.cpu_count() if backend == "local" else None)
    ranked = {}
    with progress_bars() as show:
        for heading, (spec, settings) in boards.items():
            policies = [*BASELINES[scenario_of(spec).family], *agents]
            ranked[heading] = evaluate(
                spec,
                options.find_contenders(policies, spec, settings)[0],
                max(episodes // _SLOW.get(spec.name, 1), 2),
                seed,
                settings,
                backend=backend,
                workers=workers,
                reference=True,
                progress=functools.partial(show, heading),
            )
    command = f"coreset-gym leaderboard --episodes {episodes} --seed {seed}"
    files = [f"--{key} {Path(file).name}" for key, file in [("trace", trace), ("log", log)] if file]
    page = _page(ranked, " ".join([command, *files]))
    if out:
        out.write_text(page, encoding="utf-8")
        remark(f"Wrote {out}")
    if as_json:
        print_json({heading: evaluation.to_json() for heading, evaluation in ranked.items()})
    elif not out:
        click.echo(page)


def _boards(
    names: Sequence[str], files: dict[str, tuple[str, str | None]]
) -> dict[str, tuple[EnvSpec, dict[str, Any]]]:
    """Each table's scenario and settings, by its heading."""
    boards: dict[str, tuple[EnvSpec, dict[str, Any]]] = {}
    for name in names or [name for name in SCENARIOS if stands_alone(find_spec(name))]:
        if name not in files:
            boards[name] = load_spec(name), {}
        elif not files[name][1]:
            raise ValueError(f"{name} needs a file: --trace adds Trace, and --log adds TaskLog.")
        if name == "Depots":
            boards["Depots, connected"] = find_spec(name), {"objective": "connected"}
    for name, (key, file) in files.items():
        if file:
            boards[f"{name}, {Path(file).stem}"] = find_spec(name), {key: file}
    return boards


def _page(ranked: dict[str, Evaluation], command: str) -> str:
    lines = [
        "# Leaderboard",
        "",
        f"`{command}` wrote this page. All policies of a table play the same episodes, and a lower "
        "cost is better. Brackets are 95% intervals. A decision is one action for one world.",
    ]
    for heading, evaluation in ranked.items():
        played = [result for result in evaluation if not result.error]
        played.sort(key=lambda result: result.metrics["cost"].mean)
        lines += [
            "",
            f"## {heading}",
            "",
            f"{evaluation.episodes} episodes. {caveats(evaluation)}".strip(),
        ]
        lines += ["", "| policy | cost | time per decision |", "|---|--:|--:|"]
        if reference := evaluation.reference:
            lines.append(f"| *{reference.policy}* | *{cell(reference.metrics['cost'])}* | |")
        for result in played:
            seconds = duration(result.seconds_per_decision or 0)
            lines.append(f"| `{result.policy}` | {cell(result.metrics['cost'])} | {seconds} |")
        for result in evaluation:
            if result.error:
                lines += [
                    "",
                    f"`{result.policy}` does not run here. {result.error.partition(': ')[2]}",
                ]
    return "\n".join(lines) + "\n"
