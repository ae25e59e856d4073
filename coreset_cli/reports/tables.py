"""An evaluation as rows of text, for the terminal and for pages."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

from coreset_baselines.evaluation.results import Evaluation, Result
from coreset_baselines.evaluation.statistics import Estimate
from coreset_cli.output import print_table, remark

Table = tuple[list[str], list[list[str]]]


def describe(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={value!s:.200}" for key, value in settings.items())


def title(evaluation: Evaluation) -> str:
    settings = f" ({describe(evaluation.settings)})" if evaluation.settings else ""
    last = evaluation.seed + evaluation.episodes - 1
    return f"{evaluation.env}{settings}, seeds {evaluation.seed} to {last}"


def style_for(value: float) -> str:
    """A format with about four significant digits, and no exponent."""
    return f",.{min(max(3 - math.floor(math.log10(abs(value) or 1000)), 0), 9)}f"


def cell(estimate: Estimate) -> str:
    return format(estimate, style_for(estimate.mean))


def duration(seconds: float) -> str:
    factor, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{float(f'{seconds * factor:.2g}'):g} {unit}"


def cost_table(evaluation: Evaluation) -> Table:
    first = next((result.policy for result in evaluation if not result.error), "")
    header = ["policy", "cost [95%]", f"less {first} [95%]", "ratio", "wins", "decision"]
    rows = [_cost_row(result) for result in evaluation]
    if evaluation.reference:
        rows.append([*_cost_row(evaluation.reference)[:4], "", ""])
    filled = [any(column) for column in zip(*rows, strict=True)]
    header, *rows = ([*itertools.compress(row, filled)] for row in (header, *rows))
    return header, rows


def _cost_row(result: Result) -> list[str]:
    if result.error:
        return [result.policy, "failed", "", "", "", ""]
    cost, paired, versus = result.metrics["cost"], result.paired, ["", "", ""]
    if paired:
        difference = format(paired.difference, f"+{style_for(cost.mean)}")
        ratio = "" if paired.ratio is None else f"{paired.ratio:.3f}"
        versus = [difference, ratio, f"{paired.win_rate:.0%}"]
    return [result.policy, cell(cost), *versus, duration(result.seconds_per_decision or 0)]


def metric_table(evaluation: Evaluation) -> Table:
    """The means of the other metrics, a column per policy."""
    results = [result for result in evaluation if not result.error]
    names = dict.fromkeys(name for result in results for name in result.metrics if name != "cost")

    def mean(result: Result, name: str) -> str:
        found = result.metrics.get(name)
        return format(found.mean, style_for(found.mean)) if found else ""

    rows = [[name, *(mean(result, name) for result in results)] for name in names]
    return ["mean", *(result.policy for result in results)], rows


def caveats(evaluation: Evaluation) -> str:
    """What a reader of the tables could not tell from them."""
    notes, worth = [], evaluation.independent_episodes
    if worth <= evaluation.episodes - 0.5:
        notes += [
            f"The {evaluation.episodes} episodes share frames, and are worth about {worth:.1f} "
            "independent ones.",
            "The intervals allow for that."
            if worth >= 2
            else "That is too few, and the intervals may be too narrow.",
        ]
        if worth < 5:
            notes.append("A shorter horizon or a longer recording gives more.")
    if str(evaluation.settings.get("sensing_range")).lower() != "none":
        notes.append(
            "sensing_range binds only the policies that act on one robot's view, such as local and "
            "agents trained with --team. The others see the whole world."
        )
    return " ".join(notes)


def print_evaluation(evaluation: Evaluation) -> None:
    print_table(title(evaluation), *cost_table(evaluation))
    header, rows = metric_table(evaluation)
    if rows:
        print_table("Other metrics", header, rows)
    if note := caveats(evaluation):
        remark(note)
