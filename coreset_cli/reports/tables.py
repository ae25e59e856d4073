"""Evaluations as rows of text, for the terminal and for pages."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from coreset_baselines.baseline import VIEW
from coreset_baselines.evaluation.metrics import better
from coreset_baselines.evaluation.results import Evaluation, Result, describe
from coreset_baselines.evaluation.sensing import SENSING
from coreset_baselines.evaluation.sizing import Sizing
from coreset_baselines.evaluation.statistics import Estimate


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def style_for(value: float) -> str:
    """A format with about four significant digits, and no exponent."""
    return f",.{min(max(3 - math.floor(math.log10(abs(value) or 1000)), 0), 9)}f"


def number(value: float) -> str:
    return format(value, style_for(value))


def cell(estimate: Estimate) -> str:
    return format(estimate, style_for(estimate.mean))


def duration(seconds: float) -> str:
    factor, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{float(f'{seconds * factor:.2g}'):g} {unit}"


def sees(result: Result) -> str:
    """What a policy saw, in few words."""
    reach = result.view.get("sensing_range") if result.sees == VIEW else None
    return f"{result.sees} to {reach}".removesuffix(".0") if reach else result.sees or ""


def point_of(evaluation: Evaluation, swept: Sequence[str]) -> dict[str, object]:
    return {key: evaluation.settings[key] for key in swept}


def main_table(evaluation: Evaluation) -> Table:
    """Each policy on the metric that is judged, and against the first."""
    metric, last = evaluation.metric, evaluation.seed + evaluation.episodes - 1
    first = next((result.policy for result in evaluation if not result.error), "")
    rows = [_main_row(result, metric) for result in evaluation]
    if (reference := evaluation.reference) and metric in reference.metrics:
        rows.append([*_main_row(reference, metric)[:5], "", ""])
    bracket = " [95%]" * (evaluation.independent_episodes > 1)
    header = ["policy", "sees", metric + bracket, f"less {first}{bracket}"]
    header += ["ratio", "wins", "decision"]
    filled = [any(column) for column in zip(*rows, strict=True)]
    header, *rows = ([*itertools.compress(row, filled)] for row in (header, *rows))
    title = f"{_scenario(evaluation)}, seeds {evaluation.seed} to {last}"
    return Table(f"{title}, judged on {metric} ({better(metric)} is better)", header, rows)


def _main_row(result: Result, metric: str) -> list[str]:
    if result.error:
        return [result.policy, "", result.failure, "", "", "", ""]
    judged, paired, versus = result.metrics[metric], result.paired, ["", "", ""]
    if paired:
        difference = format(paired.difference, f"+{style_for(judged.mean)}")
        ratio = "" if paired.ratio is None else f"{paired.ratio:.3f}"
        versus = [difference, ratio, f"{paired.win_rate:.0%}"]
    seconds = duration(result.seconds_per_decision or 0)
    return [result.policy, sees(result), cell(judged), *versus, seconds]


def metric_table(evaluation: Evaluation) -> Table:
    """The means of the other metrics, a column per policy."""
    results = [result for result in evaluation if not result.error]
    if evaluation.metric != "cost" and evaluation.reference and not evaluation.reference.error:
        results.append(evaluation.reference)
    names = dict.fromkeys(name for result in results for name in result.metrics)
    rows = [
        [
            name,
            *(number(each.metrics[name].mean) if name in each.metrics else "" for each in results),
        ]
        for name in names
        if name != evaluation.metric
    ]
    return Table("Other metrics", ["mean", *(result.policy for result in results)], rows)


def view_table(evaluations: Sequence[Evaluation], swept: Sequence[str] = ()) -> Table:
    """What each policy saw in full. Those who saw the same share a row."""
    policies: dict[tuple[str, str], dict[str, None]] = {}
    for result in itertools.chain(*evaluations):
        if not result.error:
            view = describe({key: each for key, each in result.view.items() if key not in swept})
            policies.setdefault((result.sees or "", view), {})[result.policy] = None
    rows = [[", ".join(names), *sight] for sight, names in policies.items()]
    return Table("What each policy saw", ["policy", "sees", "with"], rows)


def sweep_table(evaluations: Sequence[Evaluation], swept: Sequence[str]) -> Table:
    first = evaluations[0]
    metrics = dict.fromkeys(each.metric for each in evaluations)
    rows = [
        [
            describe(point_of(run, swept)) + f" ({run.metric})" * (len(metrics) > 1),
            *(each.failure or cell(each.metrics[run.metric]) for each in run),
        ]
        for run in evaluations
    ]
    title = f"{_scenario(first, swept)}: {first.judgement()}"
    return Table(title, ["", *(result.policy for result in first)], rows)


def sizing_table(sizing: Sizing) -> Table:
    """For each policy and value: the target's metric, how often it was met, and the replay."""
    first, target, rows = sizing.evaluations[0], sizing.target, []
    for policy, (point, run) in itertools.product(range(len(first)), enumerate(sizing.evaluations)):
        result, outcome = run[policy], sizing.outcome(point, policy)
        figures = [result.failure, ""]
        if not result.error:
            tally = f"{target.count_met(result)} of {run.episodes}"
            figures = [cell(result.metrics[target.metric]), tally]
        if sizing.replays:
            figures.append(number(outcome["replay"]) if "replay" in outcome else "failed")
        value = str(run.settings[sizing.setting])
        rows.append([result.policy, value, *figures, "yes" if outcome["met"] else "no"])
    mean = f"mean {target.metric}" + " [95%]" * (first.independent_episodes > 1)
    header = ["policy", sizing.setting, mean, f"{sizing.unit}s that meet it"]
    header += ["the log as it is"] * bool(sizing.replays) + ["enough"]
    return Table(f"{_scenario(first, [sizing.setting])}, judged on {target}", header, rows)


def caveats(evaluation: Evaluation) -> list[str]:
    """What a reader of the tables could not tell from them."""
    notes, worth, count = [], evaluation.independent_episodes, evaluation.episodes
    if worth <= 1 < count:
        notes.append(
            f"The {count} episodes all play the same clients or tasks, so they give no interval."
        )
    elif worth <= count - 0.5:
        notes.append(
            f"The {count} episodes share parts of one recording, and are worth about {worth:.1f} "
            "independent ones. "
            + (
                "The intervals allow for that."
                if worth >= 2
                else "The intervals may be too narrow."
            )
            + " A shorter horizon or a longer recording gives more." * (worth < 5)
        )
    if any("all-seeing" in (result.sees or "") for result in evaluation):
        notes.append(
            "An all-seeing policy is handed the whole world, which no robot here can sense. It is "
            "no fair rival for one that acts on a robot's view."
        )
    viewers = [result.view for result in evaluation if result.sees == VIEW]
    if len({tuple(map(view.get, SENSING)) for view in viewers}) > 1:
        notes.append("The policies that act on a robot's view do not sense alike.")
    if evaluation.reference and evaluation.reference.error:
        notes.append(f"There is no reference here. {evaluation.reference.error}")
    return notes


def _scenario(evaluation: Evaluation, swept: Sequence[str] = ()) -> str:
    common = {key: value for key, value in evaluation.settings.items() if key not in swept}
    through = "".join(f", through {wrapper}" for wrapper in evaluation.wrappers)
    return evaluation.env + (f" ({describe(common)})" if common else "") + through
