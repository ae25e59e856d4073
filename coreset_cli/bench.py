"""coreset-gym bench."""

import functools
import importlib.util
import platform
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click
import gymnasium
from gymnasium.envs.registration import EnvSpec

from coreset_baselines import timing
from coreset_baselines.evaluation.contenders import scenario_of
from coreset_cli import options
from coreset_cli.output import print_json, print_table, progress_bars, writable
from coreset_cli.tables import Table
from coreset_gym.registry import SCENARIOS, find_spec


@click.command()
@options.env_argument(required=False)
@options.settings_option
@click.option("--policy", "policies", multiple=True, help="Also time this policy in the loop.")
@click.option(
    "--num-envs", type=click.IntRange(1), help="The batch; by default, what fits a cache."
)
@click.option(
    "--seconds", type=click.FloatRange(0, 600), default=0.5, show_default=True, help="For each row."
)
@click.option("--plot", type=options.FILE, help="Draw time against the clients or tasks of ENV.")
@options.json_option
def bench(
    spec: EnvSpec | None,
    settings: dict[str, Any],
    policies: Sequence[str],
    num_envs: int | None,
    seconds: float,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Time every interface, on one scenario or on all that need no file."""
    if spec is None and (settings or policies or plot):
        raise ValueError(
            "Name the scenario that --set, --policy or --plot is for, as in `bench Depots`."
        )
    specs = [spec] if spec else [each for each in map(find_spec, SCENARIOS) if stands_alone(each)]
    with progress_bars() as show:
        rows = []
        for each in specs:
            progress = functools.partial(show, each.name)
            rows += time_interfaces(each, settings, policies, num_envs, seconds, progress)
        if spec and plot:
            from coreset_cli.scaling import draw_scaling

            draw_scaling(
                spec, settings, writable(plot), seconds, functools.partial(show, "scaling")
            )
    if as_json:
        print_json({"machine": platform.platform(), "settings": settings, "results": rows})
    else:
        print_table("Speed under random legal actions, resets included", *speed_table(rows))


def stands_alone(spec: EnvSpec) -> bool:
    return not any(field.is_required() for field in scenario_of(spec).model_fields.values())


def time_interfaces(
    spec: EnvSpec,
    settings: Mapping[str, Any],
    policies: Sequence[str],
    num_envs: int | None,
    seconds: float,
    progress: Callable[[float], None],
) -> list[dict[str, Any]]:
    contenders, settings = options.find_contenders(policies, spec, settings)
    size = num_envs or timing.usual_batch(spec, settings)

    def batch(**more: Any) -> Any:
        return gymnasium.make_vec(spec, size, **{**settings, **more})

    def sb3() -> timing.Lap:
        from coreset_train import make_vec_env

        return timing.sb3_lap(make_vec_env(spec, size, **settings))

    doors: dict[str, tuple[int, Callable[[], timing.Lap]]] = {
        "make_vec": (size, lambda: timing.vector_lap(batch())),
        "make_vec, threads=2": (size, lambda: timing.vector_lap(batch(threads=2))),
        "gym.make": (1, lambda: timing.single_lap(spec, settings)),
        "parallel_env": (1, lambda: timing.parallel_lap(spec, settings)),
    }
    if importlib.util.find_spec("stable_baselines3"):
        doors["SB3 VecEnv"] = size, sb3
    for each in contenders:
        lap = functools.partial(timing.policy_lap, batch(**each.settings), each)
        doors[f"make_vec with {each.label}"] = size, lap
    rows: list[dict[str, Any]] = []
    for interface, (worlds, make_lap) in doors.items():
        progress(len(rows) / len(doors))
        speed = timing.measure(make_lap, seconds)._asdict()
        rows.append({"env": spec.id, "interface": interface, "num_envs": worlds, **speed})
    progress(1)
    return rows


def speed_table(rows: Sequence[Mapping[str, Any]]) -> Table:
    return ["scenario", "interface", "worlds", "steps/s", "setup and compilation"], [
        [
            find_spec(row["env"]).name,
            row["interface"],
            f"{row['num_envs']:,}",
            f"{float(format(row['steps_per_second'], '.3g')):,.0f}",
            f"{row['setup_seconds']:.1f} s",
        ]
        for row in rows
    ]
