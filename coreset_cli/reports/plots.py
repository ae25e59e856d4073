"""The figures of a report, as SVG."""

import io
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from coreset_baselines.evaluation.results import Evaluation, Result
from coreset_baselines.evaluation.statistics import Estimate
from coreset_cli.reports.tables import describe
from coreset_gym.core.canvas import PALETTE

_STYLE: Any = {
    "text.parse_math": False,  # names stay text
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.constrained_layout.use": True,
    "legend.frameon": False,
}
_REFERENCE: Any = {"color": "0.4", "linestyle": "--", "linewidth": 1.2}


@matplotlib.rc_context(_STYLE)
def intervals(evaluation: Evaluation) -> bytes:
    """Each policy's cost, and its paired difference from the first."""
    results = _played(evaluation)
    figure = Figure((9, 1.1 + 0.34 * len(results)))
    costs, differences = figure.subplots(1, 2, sharey=True)
    for rank, (result, colour) in enumerate(results):
        _interval(costs, result.metrics["cost"], rank, colour)
        _interval(differences, result.paired.difference if result.paired else None, rank, colour)
    if evaluation.reference:
        costs.axvline(evaluation.reference.metrics["cost"].mean, **_REFERENCE)
    differences.axvline(0, color="0.7", linewidth=1, zorder=0)
    costs.set_yticks(range(len(results)), [_short(result.policy) for result, _ in results])
    costs.set(ylim=(len(results) - 0.5, -0.5), xlabel="cost")
    differences.set_xlabel(f"cost less that of {_short(results[0][0].policy)}, paired by seed")
    return _svg(figure)


@matplotlib.rc_context(_STYLE)
def over_time(evaluation: Evaluation, cumulative: bool) -> bytes:
    figure = Figure((9, 3.4))
    axes = figure.subplots()
    series = [(result, {"color": colour}) for result, colour in _played(evaluation)]
    series += [(evaluation.reference, _REFERENCE)] if evaluation.reference else []
    for result, style in series:
        assert result.curve is not None
        axes.plot(np.arange(len(result.curve)) + 1, result.curve, **style)
    axes.set_xlabel("decision" if cumulative else "step")
    axes.set(ylabel="mean cost so far" if cumulative else "mean cost", ylim=(0, None))
    labels = [_short(result.policy) for result, _ in series]
    figure.legend(axes.get_lines(), labels, loc="outside right upper")
    return _svg(figure)


@matplotlib.rc_context(_STYLE)
def over_sweep(evaluations: Sequence[Evaluation], points: Sequence[dict[str, Any]]) -> bytes:
    figure = Figure((9, 3.6))
    axes = figure.subplots()
    for index in range(len(evaluations[0])):
        costs = [run[index].metrics.get("cost", (None,) * 3) for run in evaluations]
        mean, low, high = np.array(costs, float).T
        axes.plot(mean, "o-", color=_colour(index))
        axes.fill_between(range(len(mean)), low, high, color=_colour(index), alpha=0.15, lw=0)
    axes.set_xticks(range(len(points)), [_short(describe(point)) for point in points])
    axes.set(ylabel="cost", ylim=(0, None))
    labels = [_short(result.policy) for result in evaluations[0]]
    figure.legend(axes.get_lines(), labels, loc="outside right upper")
    return _svg(figure)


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
