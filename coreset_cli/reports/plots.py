"""The figures of a report, as SVG."""

import io
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from coreset_baselines.evaluation.metrics import better
from coreset_baselines.evaluation.results import Evaluation, Result, describe
from coreset_baselines.evaluation.statistics import Estimate
from coreset_cli.reports.findings import Findings
from coreset_gym.core.canvas import PALETTE

_STYLE: Any = {
    "text.parse_math": False,  # names stay text
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.constrained_layout.use": True,
    "legend.frameon": False,
}
_DASHED: Any = {"color": "0.4", "linestyle": "--", "linewidth": 1.2}


@matplotlib.rc_context(_STYLE)
def intervals(evaluation: Evaluation) -> bytes:
    """Each policy on the metric that is judged, and its paired difference from the first."""
    results, metric = _played(evaluation), evaluation.metric
    figure = Figure((9, 1.1 + 0.34 * len(results)))
    means, differences = figure.subplots(1, 2, sharey=True)
    for rank, (result, colour) in enumerate(results):
        _interval(means, result.metrics[metric], rank, colour)
        _interval(differences, result.paired.difference if result.paired else None, rank, colour)
    if evaluation.reference and metric in evaluation.reference.metrics:
        means.axvline(evaluation.reference.metrics[metric].mean, **_DASHED)
    differences.axvline(0, color="0.7", linewidth=1, zorder=0)
    means.set_yticks(range(len(results)), [_short(result.policy) for result, _ in results])
    means.set(ylim=(len(results) - 0.5, -0.5), xlabel=f"{metric} ({better(metric)} is better)")
    differences.set_xlabel(f"less that of {_short(results[0][0].policy)}, paired by seed")
    return _svg(figure)


@matplotlib.rc_context(_STYLE)
def over_time(evaluation: Evaluation) -> bytes:
    figure = Figure((9, 3.4))
    axes = figure.subplots()
    series = [(result, {"color": colour}) for result, colour in _played(evaluation)]
    quantity = series[0][0].curve_of
    if evaluation.reference and evaluation.reference.curve_of == quantity:
        series.append((evaluation.reference, _DASHED))
    for result, style in series:
        axes.plot(np.asarray(result.times), np.asarray(result.curve), **style)
    axes.set(xlabel="simulated time", ylabel=f"mean {quantity}", xlim=(0, None))
    _show_zero(axes)
    labels = [_short(result.policy) for result, _ in series]
    figure.legend(axes.get_lines(), labels, loc="outside right upper")
    return _svg(figure)


@matplotlib.rc_context(_STYLE)
def over_sweep(findings: Findings) -> bytes:
    """The target's metric, or else the one that is judged, at each point."""
    evaluations, sizing = findings.evaluations, findings.sizing
    metric = sizing.target.metric if sizing else evaluations[0].metric
    figure = Figure((9, 3.6))
    axes = figure.subplots()
    labels = []
    for index, result in enumerate(evaluations[0]):
        mean, low, high = _along(evaluations, index, metric)
        axes.plot(mean, "o-", color=_colour(index))
        axes.fill_between(range(len(mean)), low, high, color=_colour(index), alpha=0.15, lw=0)
        labels.append(_short(result.policy))
        if sizing and sizing.replays:
            axes.plot(_along(sizing.replays, index, metric)[0], "x:", color=_colour(index))
            labels.append(f"{_short(result.policy)}, the log as it is")
    if sizing:
        axes.axhline(sizing.target.value, **_DASHED)
        labels.append("target")
    points = findings.points()
    if len(findings.sweep) == 1:
        axes.set_xticks(range(len(points)), [_short(str(*each.values())) for each in points])
        axes.set_xlabel("".join(findings.sweep))
    else:
        ticks = [_short(describe(each)) for each in points]
        axes.set_xticks(range(len(points)), ticks, rotation=30, ha="right")
    axes.set_ylabel(f"mean {metric}")
    _show_zero(axes)
    figure.legend(axes.get_lines(), labels, loc="outside right upper")
    return _svg(figure)


def _along(evaluations: Sequence[Evaluation], policy: int, metric: str) -> np.ndarray:
    """Rows of means, lows and highs, with NaN where there are none."""
    return np.array([run[policy].metrics.get(metric, (None,) * 3) for run in evaluations], float).T


def _show_zero(axes: Axes) -> None:
    low, high = axes.get_ylim()
    axes.set_ylim(0 if axes.dataLim.y0 >= 0 else low, max(high, 0))


def _played(evaluation: Evaluation) -> list[tuple[Result, Any]]:
    return [(each, _colour(index)) for index, each in enumerate(evaluation) if not each.error]


def _colour(index: int) -> Any:
    return tuple(channel / 255 for channel in PALETTE[index % len(PALETTE)])


def _short(label: str) -> str:
    return label if len(label) <= 36 else f"...{label[-33:]}"


def _interval(axes: Axes, estimate: Estimate | None, rank: int, colour: Any) -> None:
    if estimate:
        axes.plot(np.array(estimate[1:], float), [rank, rank], "|-", color=colour, markersize=9)
        axes.plot(estimate.mean, rank, "o", color=colour, markersize=4)


def _svg(figure: Figure) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format="svg")
    return content.getvalue()
