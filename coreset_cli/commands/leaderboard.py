"""coreset-gym leaderboard."""

import functools
import importlib.util
import math
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click
import joblib
from gymnasium.envs.registration import EnvSpec

from coreset_baselines import evaluate
from coreset_baselines.catalogue import BASELINES
from coreset_baselines.evaluation.contenders import scenario_of
from coreset_baselines.evaluation.results import Evaluation, Stopped
from coreset_cli import options
from coreset_cli.failures import attempt_all
from coreset_cli.families import episodes_on
from coreset_cli.names import load_spec, stands_alone
from coreset_cli.output import print_json, progress_bars, remark, writable
from coreset_cli.paths import Output
from coreset_cli.reports.leaderboard import leaderboard_page
from coreset_gym.core.extras import install_command
from coreset_gym.registry import SCENARIOS, find_spec
from coreset_gym.storage.files import write_file

_BATCH_SIZE = 32  # at most, and always two batches, so that the slowest policy fills two cores
_FILE = click.Path(exists=True, dir_okay=False)

Board = tuple[EnvSpec, dict[str, Any]]


@click.command()
@click.argument("names", metavar="[ENV]...", nargs=-1)
@click.option("--out", type=Output(".md"), help="A Markdown file; by default, standard output.")
@click.option(
    "--episodes",
    type=click.IntRange(2),
    default=64,
    show_default=True,
    help="Slow scenarios play a fixed share of them.",
)
@click.option("--trace", type=_FILE, help="Adds Trace on a file.")
@click.option("--log", type=_FILE, help="Adds TaskLog on a file, with days drawn like it.")
@click.option("--map", "floor_plan", type=_FILE, help="The floor plan of the log.")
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
    floor_plan: str | None,
    seed: int,
    backend: str,
    workers: int | None,
    as_json: bool,
) -> None:
    """Rank every baseline on every scenario, or on those named."""
    boards = _boards(names, trace, log, floor_plan)
    for spec, settings in boards.values():  # a bad file fails now, and not after the other tables
        if settings or not stands_alone(spec):
            scenario_of(spec)(**settings).build(1)
        if out:
            writable(out, settings)
    agents = ["pretrained"] if importlib.util.find_spec("torch") else []
    if not agents:
        remark(f"Without the `train` extra there is no agent. Run: {install_command('train')}")
    workers = workers or (joblib.cpu_count() if backend == "local" else None)
    files = {"--trace": trace, "--log": log, "--map": floor_plan}
    words = ["coreset-gym", "leaderboard", *names, "--episodes", f"{episodes}", "--seed", f"{seed}"]
    words += [word for key, file in files.items() if file for word in (key, Path(file).name)]
    ranked: dict[str, Evaluation] = {}
    try:
        with progress_bars() as show:
            for heading, (spec, settings) in boards.items():
                policies = [*BASELINES[scenario_of(spec).family], *agents]
                contenders, settings = options.find_contenders(policies, spec, settings)
                count = episodes_on(spec.name, episodes, every_baseline=True)
                ranked[heading] = evaluate(
                    spec,
                    contenders,
                    count,
                    seed,
                    settings,
                    backend=backend,
                    workers=workers,
                    batch_size=min(math.ceil(count / 2), _BATCH_SIZE),
                    reference=True,
                    progress=functools.partial(show, heading),
                )
    except Stopped as stop:
        ranked |= {f"{heading} (unfinished)": each for each in stop.evaluations}
        raise
    finally:  # whatever ends the run, the finished tables are kept
        if ranked:
            _hand_over(ranked, shlex.join(words), out, as_json)


def _boards(
    names: Sequence[str], trace: str | None, log: str | None, floor_plan: str | None
) -> dict[str, Board]:
    """Each table's scenario and settings, by its heading."""
    files = {"Trace": trace, "TaskLog": log}
    boards: dict[str, Board] = {}
    for name in names or [name for name in SCENARIOS if stands_alone(find_spec(name))]:
        if name not in files:
            boards[name] = load_spec(name), {}
        elif not files[name]:
            raise ValueError(f"{name} needs a file: --trace adds Trace, and --log adds TaskLog.")
        if name == "Depots":
            boards["Depots, connected"] = find_spec(name), {"objective": "connected"}
    if trace:
        boards[f"Trace, {Path(trace).stem}"] = find_spec("Trace"), {"trace": trace}
    if log:
        spec, logged = (
            find_spec("TaskLog"),
            {"instance": log} | ({"map": floor_plan} if floor_plan else {}),
        )
        days = scenario_of(spec)(**logged).differing_days()
        boards[f"TaskLog, {Path(log).stem}"] = spec, logged | days
    elif floor_plan:
        raise ValueError("--map is the floor plan of a log: give that with --log.")
    return boards


def _hand_over(
    ranked: Mapping[str, Evaluation], command: str, out: Path | None, as_json: bool
) -> None:
    page = leaderboard_page(ranked, command)

    def show() -> None:
        if as_json:
            print_json({heading: evaluation.to_json() for heading, evaluation in ranked.items()})
        else:
            click.echo(page)

    def write() -> None:
        if out:
            write_file(out, page)
            remark(f"Wrote {out}")

    attempt_all(show, write)
