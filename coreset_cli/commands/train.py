"""coreset-gym train."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np
from gymnasium.envs.registration import EnvSpec

from coreset_baselines import evaluate
from coreset_baselines.evaluation.contenders import parse_assignment, scenario_of
from coreset_baselines.evaluation.results import Evaluation
from coreset_baselines.evaluation.run import MAX_EPISODES
from coreset_baselines.evaluation.statistics import estimate
from coreset_cli import options
from coreset_cli.output import print_json, progress_bars, remark
from coreset_cli.reports.findings import print_evaluation
from coreset_cli.reports.tables import cell
from coreset_gym.storage.files import to_json, write_file


@click.command()
@options.env_argument()
@click.option("--out", type=options.FOLDER, required=True, help="A new folder for the run.")
@click.option("--minutes", type=float, help="How long to train. The default is 2.")
@click.option("--steps", type=int, help="How many world-steps to train for. Such a run repeats.")
@click.option("--seed", type=click.IntRange(0), help="The default is 0.")
@click.option("--seeds", type=click.IntRange(1, 1000), help="Train this many, and summarise them.")
@options.settings_option
@click.option("--algorithm", type=click.Choice(["ppo", "a2c", "sac"], case_sensitive=False))
@click.option("--team", is_flag=True, help="Each robot acts on its own view.")
@click.option("--recipe", "changes", multiple=True, metavar="KEY=VALUE", help="Change the recipe.")
@click.option("--resume", is_flag=True, help="Finish the run, or add --minutes or --steps to it.")
@click.option("--device", default="cpu", show_default=True, help="A torch device.")
@click.option(
    "--episodes",
    type=click.IntRange(1, MAX_EPISODES),
    default=64,
    show_default=True,
    help="Of the final test.",
)
@options.backend_option
@options.workers_option
@options.json_option
def train(
    spec: EnvSpec,
    out: Path,
    seed: int | None,
    seeds: int | None,
    algorithm: str | None,
    team: bool,
    changes: Sequence[str],
    episodes: int,
    backend: str,
    workers: int | None,
    as_json: bool,
    **arguments: Any,
) -> None:
    """Train an agent, then test it beside baselines on episodes that it has not seen."""
    from coreset_train import runs, train_seeds
    from coreset_train import train as train_one

    flags = {key: value for key, value in {"algorithm": algorithm, "team": team}.items() if value}
    arguments["recipe"] = dict(map(parse_assignment, changes)) | flags
    arguments |= {"backend": backend, "command": options.command_line()}
    try:
        with progress_bars() as show:
            arguments["progress"] = functools.partial(show, "training")
            if seeds:
                numbers = range(seed or 0, (seed or 0) + seeds)
                folders = [*train_seeds(spec, out, numbers, workers=workers, **arguments)]
            else:
                folders = [out]
                train_one(spec, out, seed=seed, **arguments)
            test = _test(spec, folders, episodes, functools.partial(show, "testing"))
    except KeyboardInterrupt:
        if not (out / runs.PLAN).exists() and not any(out.glob(f"seed-*/{runs.PLAN}")):
            raise
        remark(f"Stopped. To go on, add --resume to the same command. The run is in {out}.")
        raise click.exceptions.Exit(130) from None

    over_seeds = estimate(np.array([test[str(each)].metrics["cost"].mean for each in folders]))
    summary = test.to_json() | {"cost_over_seeds": over_seeds._asdict()}
    if as_json:
        print_json(summary)
    else:
        print_evaluation(test)
        if seeds:
            click.echo(f"Cost over {seeds} training seeds: {cell(over_seeds)}")
    write_file(out / "summary.json", to_json(summary, indent=2))
    remark(f"The best weights and the learning curve are in {out}. Try --policy {folders[0]}")


def _test(spec: EnvSpec, folders: Sequence[Path], episodes: int, progress: Any) -> Evaluation:
    from coreset_train.agents import load_agent
    from coreset_train.recipes import recipe_for
    from coreset_train.runs import read_plan

    plan, scenario = read_plan(folders[0]), scenario_of(spec)
    settings = plan["settings"] | scenario(**plan["settings"]).split_settings()[1]
    rivals = recipe_for(scenario, **plan["recipe"]).compared
    agents = [load_agent(folder).contender(str(folder)) for folder in folders]
    return evaluate(spec, [*rivals, *agents], episodes, 0, settings, progress=progress)
