"""coreset-gym bench."""

import functools
import math
import platform
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
from gymnasium.envs.registration import EnvSpec

from coreset_cli import options, speeds
from coreset_cli.failures import attempt_all
from coreset_cli.names import stands_alone
from coreset_cli.output import print_json, print_table, progress_bars, remark, writable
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
    rows: list[dict[str, Any]] = []

    def show_rows() -> None:
        if as_json:
            print_json({"machine": platform.platform(), "settings": settings, "results": rows})
        else:
            print_table(*speeds.speed_table(rows))

    def draw() -> None:
        if spec and plot:
            from coreset_cli.reports.scaling import draw_scaling

            with progress_bars() as show:
                draw_scaling(spec, settings, plot, seconds, functools.partial(show, "scaling"))
            remark(f"Drew {plot}")

    if plot:
        writable(plot, settings)
    try:
        with progress_bars() as show:
            for each in specs:
                contenders, own = options.find_contenders(policies, each, settings)
                cases = [*speeds.interface_cases(each, own, num_envs)]
                cases += speeds.further_cases(each, own, num_envs) if everything else []
                cases += speeds.policy_cases(each, own, num_envs, contenders)
                for row in speeds.time_cases(
                    each, cases, seconds, functools.partial(show, each.name)
                ):
                    rows.append(row)  # one by one, so that Ctrl-C keeps them
    except KeyboardInterrupt:
        show_rows()
        raise
    attempt_all(show_rows, draw)
