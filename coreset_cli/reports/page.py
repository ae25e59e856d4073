"""One self-contained HTML page about an evaluation."""

import base64
import datetime
import functools
import io
import platform
from collections.abc import Callable, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import jinja2
from gymnasium.envs.registration import EnvSpec
from PIL import Image

from coreset_baselines import Contender
from coreset_baselines.evaluation.contenders import scenario_of
from coreset_baselines.evaluation.references import find_reference
from coreset_baselines.evaluation.results import Evaluation, describe
from coreset_baselines.evaluation.wrappers import as_wrapper
from coreset_cli.options import command_line
from coreset_cli.output import remark, summary_of
from coreset_cli.reports import plots, tables
from coreset_cli.reports.animation import animate
from coreset_cli.reports.findings import Findings
from coreset_gym.storage.files import write_file

_FRAMES, _MAX_ANIMATED = 129, 6  # that is every other step of 256
_LIBRARIES = ("coreset-gym", "gymnasium", "numba", "numpy")


def write_report(
    path: Path,
    spec: EnvSpec,
    findings: Findings,
    animated: Sequence[Contender],
    show: Callable[[str, float], None],
    extras: Sequence[tables.Table | tuple[str, Path]] = (),
) -> None:
    """`animated` are the evaluation's policies, or none. `extras` are tables or titled pictures."""
    shown, points = _most_telling(findings), findings.points()
    config = scenario_of(spec)(**findings.evaluations[shown].settings).build(1).config
    loader = jinja2.PackageLoader("coreset_cli.reports", ".")
    template = jinja2.Environment(loader=loader, autoescape=True).get_template("page.html")
    page = template.render(
        name=spec.name,
        about=summary_of(type(config)),
        first=findings.evaluations[0],
        findings=findings,
        sweep=_embed(plots.over_sweep(findings), "svg+xml") if findings.sweep else None,
        sections=[_section(*each) for each in zip(findings.evaluations, points, strict=True)],
        reference=summary_of(find_reference(config.family).costs),
        player=_player(spec, findings.evaluations[shown], animated, show) if animated else None,
        shown=describe(points[shown]),
        tables=[each for each in extras if isinstance(each, tables.Table)],
        pictures={
            each[0]: _embed(each[1].read_bytes(), "png")
            for each in extras
            if not isinstance(each, tables.Table)
        },
        settings=[(key, f"{value!s:.200}") for key, value in config],
        command=command_line(),
        versions={name: metadata.version(name) for name in _LIBRARIES}
        | {"Python": platform.python_version()},
        date=datetime.date.today(),
    )
    write_file(path, page)


def _most_telling(findings: Findings) -> int:
    """The point to animate: the first, or the least that meets a target, or else the last."""
    if not findings.sizing:
        return 0
    least = findings.sizing.least_point(0)
    return -1 if least is None else least


def _section(evaluation: Evaluation, point: Mapping[str, Any]) -> dict[str, Any]:
    section = {
        "title": describe(point),
        "evaluation": evaluation,
        "main": tables.main_table(evaluation),
        "others": tables.metric_table(evaluation),
        "notes": tables.caveats(evaluation),
    }
    if played := [result for result in evaluation if not result.error]:
        section["intervals"] = _embed(plots.intervals(evaluation), "svg+xml")
        section["over_time"] = _embed(plots.over_time(evaluation), "svg+xml")
        section["curve_of"] = played[0].curve_of
    return section


def _player(
    spec: EnvSpec,
    evaluation: Evaluation,
    contenders: Sequence[Contender],
    show: Callable[[str, float], None],
) -> dict[str, Any] | None:
    """A policy that fails only now must not cost the others their page."""
    pairs = [pair for pair in zip(contenders, evaluation, strict=True) if not pair[1].error]
    if not (pairs := pairs[:_MAX_ANIMATED]):
        return None
    progress = functools.partial(show, "animating")
    played, wrappers = [each for each, _ in pairs], [*map(as_wrapper, evaluation.wrappers)]
    try:
        animation = animate(
            spec, evaluation.settings, played, evaluation.seed, _FRAMES, progress, wrappers
        )
    except ValueError as error:
        remark(f"The report has no animation. {error}")
        return None
    return {
        "times": " ".join(f"{round(time, 1):,.10g}" for time in animation.times),
        "last": len(animation.times) - 1,
        "pause": animation.pause,
        "films": [
            {"label": result.policy, "sees": tables.sees(result), "frames": _frames(film)}
            for (_, result), film in zip(pairs, animation.films, strict=True)
        ],
    }


def _frames(film: Sequence[Image.Image]) -> dict[int, str]:
    """Each new picture, by the frame at which it comes."""
    frames = {}
    for index, picture in enumerate(film):
        if not index or picture is not film[index - 1]:
            picture.save(content := io.BytesIO(), "webp", method=2, quality=50)
            frames[index] = _embed(content.getvalue(), "webp")
    return frames


def _embed(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
