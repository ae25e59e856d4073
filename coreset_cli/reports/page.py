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

from coreset_baselines import Contender
from coreset_baselines.evaluation.contenders import scenario_of
from coreset_baselines.evaluation.results import Evaluation
from coreset_cli.commands import render as animation
from coreset_cli.options import command_line
from coreset_cli.output import remark
from coreset_cli.reports import plots, tables

_FRAMES, _MAX_ANIMATED = 130, 6
_LIBRARIES = ("coreset-gym", "gymnasium", "numba", "numpy")


def write_report(
    path: Path,
    spec: EnvSpec,
    contenders: Sequence[Contender],
    evaluations: Sequence[Evaluation],
    points: Sequence[dict[str, Any]],
    show: Callable[[str, float], None],
    extras: Mapping[str, tables.Table | Path] | None = None,
) -> None:
    """`points` are the swept settings of each evaluation; `extras` further tables or pictures."""
    first = evaluations[0]
    worlds = scenario_of(spec)(**first.settings).build(1)
    played = [each for each, result in zip(contenders, first, strict=True) if not result.error]
    cumulative = "cost" not in worlds.step_info
    loader = jinja2.PackageLoader("coreset_cli.reports", ".")
    template = jinja2.Environment(loader=loader, autoescape=True).get_template("page.html")
    page = template.render(
        name=spec.name,
        about=(type(worlds.config).__doc__ or "").partition("\n")[0],
        first=first,
        sweep=_embed(plots.over_sweep(evaluations, points), "svg+xml") if points[0] else None,
        sections=[_section(*each, cumulative) for each in zip(evaluations, points, strict=True)],
        film=_film(spec, first, played, show),
        film_settings=tables.describe(points[0]),
        extras={
            title: _embed(extra.read_bytes(), "png") if isinstance(extra, Path) else extra
            for title, extra in (extras or {}).items()
        },
        settings=[(key, f"{value!s:.200}") for key, value in worlds.config],
        views=[
            (each.label, tables.describe(each.settings)) for each in contenders if each.settings
        ],
        command=command_line(),
        versions={name: metadata.version(name) for name in _LIBRARIES}
        | {"Python": platform.python_version()},
        date=datetime.date.today(),
    )
    path.write_text(page, encoding="utf-8")


def _section(evaluation: Evaluation, point: dict[str, Any], cumulative: bool) -> dict[str, Any]:
    section = {
        "title": tables.describe(point),
        "costs": tables.cost_table(evaluation),
        "metrics": tables.metric_table(evaluation),
        "failures": [result for result in evaluation if result.error],
        "note": tables.caveats(evaluation),
        "has_reference": evaluation.reference is not None,
    }
    if any(not result.error for result in evaluation):
        section["intervals"] = _embed(plots.intervals(evaluation), "svg+xml")
        section["over_time"] = _embed(plots.over_time(evaluation, cumulative), "svg+xml")
    return section


def _embed(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _film(
    spec: EnvSpec,
    evaluation: Evaluation,
    contenders: Sequence[Contender],
    show: Callable[[str, float], None],
) -> str | None:
    """A policy that fails only now must not cost the others their page."""
    if not contenders:
        return None
    progress, film = functools.partial(show, "animating"), io.BytesIO()
    try:
        frames = animation.animate(
            spec,
            evaluation.settings,
            contenders[:_MAX_ANIMATED],
            evaluation.seed,
            _FRAMES,
            progress,
        )
    except ValueError as error:
        remark(f"The report has no animation. {error}")
        return None
    animation.save(frames, film, "webp")
    return _embed(film.getvalue(), "webp")
