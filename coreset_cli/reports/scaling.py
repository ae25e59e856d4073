"""How the time of a step grows with the clients or tasks, under each compressor."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from coreset_baselines import timing
from coreset_baselines.evaluation.contenders import scenario_of
from coreset_cli.families import SHOWCASES
from coreset_gym.storage.files import replacing

_MAX_BATCH, _STEPS = 128, 256


def draw_scaling(
    spec: EnvSpec,
    settings: Mapping[str, Any],
    path: Path,
    seconds: float,
    progress: Callable[[float], None],
) -> None:
    showcase = SHOWCASES[scenario_of(spec).family]
    setting, sizes, compressors = showcase.size_setting, showcase.sizes, showcase.compressors

    def microseconds(**point: Any) -> float:
        chosen = {**settings, **point}
        batch = min(timing.usual_batch(spec, chosen), _MAX_BATCH)
        lap = timing.vector_lap(gymnasium.make_vec(spec, batch, **chosen), _STEPS)
        return 1e6 / timing.race({"lap": lap}, seconds)["lap"]

    figure = Figure((6.4, 4), layout="constrained")
    axes = figure.subplots()
    for done, compressor in enumerate(compressors):
        progress(done / len(compressors))
        times = [microseconds(compressor=compressor, **{setting: size}) for size in sizes]
        axes.loglog(sizes, times, "o-", label=compressor)
    axes.set(title=f"{spec.name} through make_vec", xlabel=setting, ylabel="µs per world and step")
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter("{x:,g}")
    axes.tick_params(which="minor", labelleft=False, labelbottom=False)
    axes.legend(title="compressor", frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    with replacing(path) as draft:
        figure.savefig(draft, dpi=110)
    progress(1)
