"""coreset-gym export."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np
from gymnasium.envs.registration import EnvSpec

from coreset_baselines.evaluation.episodes import Playthrough
from coreset_baselines.evaluation.results import write_csv
from coreset_cli import options
from coreset_cli.failures import blaming
from coreset_cli.output import remark, writable
from coreset_gym.allocation.solutions import require_one_depot
from coreset_gym.storage.files import write_file

Row = dict[str, Any]


@click.command()
@options.env_argument()
@click.option("--policy", required=True, help=options.POLICY_HELP)
@click.option(
    "--out",
    type=options.Output(".csv", ".sol"),
    required=True,
    help="A CSV file, or in allocation a VRPLIB solution.",
)
@options.seed_option
@options.settings_option
def export(spec: EnvSpec, policy: str, out: Path, seed: int, settings: dict[str, Any]) -> None:
    """Write one episode's waypoints or routes, in the input's own coordinates."""
    (contender,), settings = options.find_contenders([policy], spec, settings)
    writable(out, settings)
    game = Playthrough(spec, settings, contender, range(seed, seed + 1))
    worlds: Any = game.worlds
    as_solution = out.suffix.lower() == ".sol"
    if as_solution and not worlds.takes_turns:
        raise click.UsageError(f"{spec.name} has no routes for a .sol file. Export a CSV file.")
    if as_solution:
        require_one_depot(worlds.problem)
    with blaming(f"Playing {contender.label} failed."):
        rows = _stops(game) if worlds.takes_turns else list(_waypoints(game))
    if as_solution:
        write_file(out, text := worlds.solution(0))
        remark(f"Wrote {text.count('Route'):,} routes to {out}")
    else:
        write_csv(rows, out)
        remark(f"Wrote {len(rows):,} rows to {out}")


def _stops(game: Playthrough) -> list[Row]:
    worlds: Any = game.worlds
    for _ in game:
        pass
    return worlds.stops(0)


def _waypoints(game: Playthrough) -> Iterator[Row]:
    """Every robot at the start and after each step."""
    worlds: Any = game.worlds

    def team(step: int) -> Iterator[Row]:
        time = worlds.config.clock(worlds, 0)
        for robot, place in enumerate(_coordinates(worlds, worlds.robots(0))):
            yield {"robot": robot, "step": step, "time": time, **place}

    yield from team(0)
    for step, _ in enumerate(game, 1):
        yield from team(step)


def _coordinates(worlds: Any, points: np.ndarray) -> list[Row]:
    columns = worlds.config.waypoint_columns(worlds, points)
    return [
        {name: float(values[i]) for name, values in columns.items()} for i in range(len(points))
    ]
