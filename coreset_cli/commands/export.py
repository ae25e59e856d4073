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

Row = dict[str, Any]


@click.command()
@options.env_argument()
@click.option("--policy", required=True, help=options.POLICY_HELP)
@click.option("--out", type=options.CSV, required=True, help="A CSV file.")
@options.seed_option
@options.settings_option
def export(spec: EnvSpec, policy: str, out: Path, seed: int, settings: dict[str, Any]) -> None:
    """Write one episode's waypoints or routes, in the input's own coordinates."""
    (contender,), settings = options.find_contenders([policy], spec, settings)
    writable(out, settings)
    with blaming(f"Playing {contender.label} failed."):
        game = Playthrough(spec, settings, contender, range(seed, seed + 1))
        rows = list(_routes(game) if game.worlds.takes_turns else _waypoints(game))
    write_csv(rows, out)
    remark(f"Wrote {len(rows):,} rows to {out}")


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


def _routes(game: Playthrough) -> Iterator[Row]:
    """Every robot's stops in order: its start, its tasks and their drop-offs, and its way home."""
    for _ in game:
        pass
    worlds: Any = game.worlds
    places = worlds.starts(0), worlds.tasks(0), worlds.drop_offs(0)
    starts, tasks, drop_offs = (_coordinates(worlds, each) for each in places)
    released, reached = worlds.release_times(0), worlds.visit_times(0)
    finished, is_carried = worlds.finish_times(0), ~np.isnan(places[2][:, 0])
    for robot, route in enumerate(worlds.routes(0)):
        stops = [{"kind": "start", "task": "", "time": 0.0, "released": "", **starts[robot]}]
        for task in route:
            times = {"time": reached[task], "released": released[task]}
            stops.append({"kind": "task", "task": task, **times, **tasks[task]})
            if is_carried[task]:
                times["time"] = finished[task]
                stops.append({"kind": "drop_off", "task": task, **times, **drop_offs[task]})
        if worlds.config.return_home and route:
            stops.append({"kind": "home", **starts[robot]})
        for number, stop in enumerate(stops):
            yield {"robot": robot, "stop": number, **stop, **_as_in_input(worlds, stop)}


def _as_in_input(worlds: Any, stop: Row) -> Row:
    """What ties a stop to the user's file: its task's row and id, and the time by a log's clock."""
    if (task := stop.get("task", "")) == "":
        return {}
    names = {key: each[task] for key, each in worlds.task_names.items() if task < len(each)}
    clock = worlds.log_clock
    return names | ({"timestamp": clock.tell(stop["time"])} if clock else {})


def _coordinates(worlds: Any, points: np.ndarray) -> list[Row]:
    columns = worlds.config.waypoint_columns(worlds, points)
    return [
        {name: float(values[i]) for name, values in columns.items()} for i in range(len(points))
    ]
