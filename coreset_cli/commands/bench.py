"""coreset-gym bench."""

import functools
import math
import platform
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
from gymnasium.envs.registration import EnvSpec

from coreset_cli import matrix, options
from coreset_cli.names import stands_alone
from coreset_cli.output import print_json, print_table, progress_bars, writable
from coreset_gym.registry import SCENARIOS, find_spec


@click.command()
@options.env_argument(required=False)
@options.settings_option
@click.option("--policy", "policies", multiple=True, help="Also time this policy in the loop.")
@click.option(
    "--all", "everything", is_flag=True, help="Also every compressor and baseline, and other sizes."
)
@click.option(
    "--num-envs", type=click.IntRange(1), help="The batch; by default, what fits a cache."
)
@click.option(
    "--seconds", type=click.FloatRange(0, 600), default=0.5, show_default=True, help="For each row."
)
@click.option("--plot", type=options.PICTURE, help="Draw time against the clients or tasks of ENV.")
@options.json_option
def bench(
    spec: EnvSpec | None,
    settings: dict[str, Any],
    policies: Sequence[str],
    everything: bool,
    num_envs: int | None,
    seconds: float,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Time every interface, on one scenario or on all that need no file."""
    if math.isnan(seconds):
        raise ValueError("--seconds must be a number from 0 to 600, not nan.")
    if spec is None and (settings or policies or plot):
        raise ValueError(
            "Name the scenario that --set, --policy or --plot is for, as in `bench Depots`."
        )
    specs = [spec] if spec else [each for each in map(find_spec, SCENARIOS) if stands_alone(each)]
    with progress_bars() as show:
        rows = []
        for each in specs:
            contenders, own = options.find_contenders(policies, each, settings)
            cases = [*matrix.interface_cases(each, own, num_envs)]
            cases += matrix.further_cases(each, own, num_envs) if everything else []
            cases += matrix.policy_cases(each, own, num_envs, contenders)
            rows += matrix.time_cases(each, cases, seconds, functools.partial(show, each.name))
        if spec and plot:
            from coreset_cli.reports.scaling import draw_scaling

            draw_scaling(
                spec, settings, writable(plot), seconds, functools.partial(show, "scaling")
            )
    if as_json:
        print_json({"machine": platform.platform(), "settings": settings, "results": rows})
    else:
        print_table("Speed under random legal actions, resets included", *matrix.speed_table(rows))
