"""The rows of `coreset-gym bench`: a scenario through each interface, and with each part."""

import functools
import importlib.util
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec

from coreset_baselines import Contender, timing
from coreset_baselines.catalogue import BASELINES
from coreset_baselines.evaluation.contenders import scenario_of
from coreset_cli.families import SHOWCASES
from coreset_cli.names import serving
from coreset_cli.reports.tables import Table
from coreset_gym.registry import aec_env, find_spec, make_team_vec, parallel_env

Case = tuple[str, Callable[[], tuple[int, timing.Lap]]]
"""A row's name, and a function that gives its number of worlds and its lap."""

_SLOW_CALLS = 2_000  # a second


def interface_cases(spec: EnvSpec, settings: Mapping[str, Any], size: int | None) -> Iterator[Case]:
    worlds = size or timing.usual_batch(spec, settings)

    def sb3() -> tuple[int, timing.Lap]:
        from coreset_train import make_vec_env

        return worlds, timing.sb3_lap(make_vec_env(spec, worlds, **settings))

    yield "make_vec", functools.partial(_batch, spec, settings, worlds)
    yield "make_vec, threads=2", functools.partial(_batch, spec, {**settings, "threads": 2}, worlds)
    yield (
        "make_team_vec",
        lambda: (worlds, timing.vector_lap(make_team_vec(spec, worlds, **settings))),
    )
    yield "gym.make", lambda: (1, timing.single_lap(gymnasium.make(spec, **settings)))
    yield "parallel_env", lambda: (1, timing.parallel_lap(parallel_env(spec, **settings)))
    yield "aec_env", lambda: (1, timing.turns_lap(aec_env(spec, **settings)))
    if importlib.util.find_spec("stable_baselines3"):
        yield "SB3 VecEnv", sb3


def policy_cases(
    spec: EnvSpec, settings: Mapping[str, Any], size: int | None, contenders: Sequence[Contender]
) -> Iterator[Case]:
    for each in contenders:
        own = {**settings, **each.settings}
        yield f"make_vec with {each.label}", functools.partial(_in_loop, spec, own, size, each)


def further_cases(spec: EnvSpec, settings: Mapping[str, Any], size: int | None) -> Iterator[Case]:
    """Each compressor and baseline that fits, and each interface at 0.1 and 10 times the size."""
    scenario = scenario_of(spec)
    showcase = SHOWCASES[scenario.family]
    for name in showcase.compressors:
        own = {**settings, "compressor": name}
        yield f"make_vec, compressor={name}", functools.partial(_batch, spec, own, size)
    yield from policy_cases(
        spec, settings, size, serving(BASELINES[scenario.family], spec, settings)
    )
    key, chosen = showcase.size_setting, scenario(**settings)
    if hasattr(chosen, key) and getattr(chosen, "instance", None) is None:  # no file fixes it
        for count in (max(getattr(chosen, key) // 10, 1), getattr(chosen, key) * 10):
            for name, prepare in interface_cases(spec, {**settings, key: count}, size):
                yield f"{name}, {key}={count}", prepare


def time_cases(
    spec: EnvSpec, cases: Sequence[Case], seconds: float, progress: Callable[[float], None]
) -> Iterator[dict[str, Any]]:
    """The setup is making the environment, compiling or loading kernels, and recording actions."""
    for done, (name, prepare) in enumerate(cases):
        progress(done / len(cases))
        start = time.perf_counter()
        worlds, lap = prepare()
        setup = time.perf_counter() - start
        speed = {
            "steps_per_second": timing.race({name: lap}, seconds)[name],
            "setup_seconds": setup,
        }
        yield {"env": spec.id, "interface": name, "num_envs": worlds, **speed}
    progress(1)


def speed_table(rows: Sequence[Mapping[str, Any]]) -> Table:
    header = ["scenario", "interface", "worlds", "steps/s", "setup and compilation"]
    cells = [
        [
            find_spec(row["env"]).name,
            row["interface"],
            f"{row['num_envs']:,}",
            f"{float(format(row['steps_per_second'], '.3g')):,.0f}",
            f"{row['setup_seconds']:.1f} s",
        ]
        for row in rows
    ]
    return Table("Speed under random legal actions, resets included", header, cells)


def _batch(spec: EnvSpec, settings: Mapping[str, Any], size: int | None) -> tuple[int, timing.Lap]:
    worlds = size or timing.usual_batch(spec, settings)
    return worlds, timing.vector_lap(gymnasium.make_vec(spec, worlds, **settings))


def _in_loop(
    spec: EnvSpec, settings: Mapping[str, Any], size: int | None, contender: Contender
) -> tuple[int, timing.Lap]:
    """Unless a size is given, the batch stops growing once its lap takes a while."""
    worlds, most = size or 1, size or timing.usual_batch(spec, settings)
    while True:
        lap = timing.policy_lap(gymnasium.make_vec(spec, worlds, **settings), contender)
        if timing.race({"lap": lap}, 0)["lap"] < _SLOW_CALLS * worlds or worlds == most:
            return worlds, lap
        worlds = min(8 * worlds, most)
