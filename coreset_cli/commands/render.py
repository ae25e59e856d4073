"""coreset-gym render."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
from gymnasium.envs.registration import EnvSpec

from coreset_baselines.evaluation.wrappers import as_wrapper
from coreset_cli import options
from coreset_cli.output import progress_bars, remark, writable
from coreset_cli.paths import Output
from coreset_cli.reports.animation import animate

_FILM = Output(".gif", ".webp", ".png", strict=True)


@click.command()
@options.env_argument()
@click.option("--policy", "policies", multiple=True, required=True, help=options.POLICY_HELP)
@click.option("--out", type=_FILM, required=True, help="A .gif, .webp or .png file.")
@click.option(
    "--frames", type=click.IntRange(2, 1000), default=300, show_default=True, help="At most."
)
@options.seed_option
@options.settings_option
@options.wrapper_option
def render(
    spec: EnvSpec,
    policies: Sequence[str],
    out: Path,
    frames: int,
    seed: int,
    settings: dict[str, Any],
    wrappers: Sequence[str],
) -> None:
    """Animate one episode. Several policies play side by side."""
    contenders, settings = options.find_contenders(policies, spec, settings)
    wrapping = [as_wrapper(each) for each in wrappers]
    writable(out, settings)
    with progress_bars() as show:
        progress = functools.partial(show, "drawing")
        animate(spec, settings, contenders, seed, frames, progress, wrapping).save(out)
    remark(f"Wrote {out}")
