"""The leaderboard, as Markdown."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from coreset_baselines.evaluation.metrics import MORE_IS_BETTER
from coreset_baselines.evaluation.results import Evaluation, Result, describe
from coreset_cli.reports.tables import caveats, cell, duration, sees
from coreset_gym.core.settings import FILE_SETTINGS

_INTRODUCTION = """\
All policies of a table play the same episodes, and a lower cost is better. Brackets are 95%
intervals. Slow scenarios play fewer episodes, and each table says how many. Policies whose costs
are equal in every episode share a row. A decision is one action for one world.
[Evaluating policies](evaluation.md#what-each-policy-sees) explains what each one sees.
Public recordings and maps are not part of this project: [traces](traces.md) and
[maps](maps.md#public-maps) say where to get them."""


def leaderboard_page(boards: Mapping[str, Evaluation], command: str) -> str:
    lines = ["# Leaderboard", "", f"`{command}` wrote this page.", "", _INTRODUCTION]
    for heading, evaluation in boards.items():
        lines += ["", f"## {_as_text(heading)}", "", *_board(evaluation)]
    return "\n".join(lines) + "\n"


def _board(evaluation: Evaluation) -> Iterator[str]:
    metric, count = evaluation.metric, evaluation.episodes
    settings = _describe(evaluation.settings)
    yield " ".join([f"{count} episode{'s' * (count > 1)}{settings}.", *caveats(evaluation)])
    yield from ["", f"| policy | sees | {metric} | time per decision |", "|---|---|--:|--:|"]
    if (reference := evaluation.reference) and metric in reference.metrics:
        yield f"| *{reference.policy}* | | *{cell(reference.metrics[metric])}* | |"
    for equals in _ranked(evaluation):
        seconds = sorted(each.seconds_per_decision or 0 for each in equals)
        cells = [
            ", ".join(f"`{each.policy}`" for each in equals),
            "; ".join(dict.fromkeys(map(sees, equals))),
            cell(equals[0].metrics[metric]),
            " to ".join(dict.fromkeys(map(duration, (seconds[0], seconds[-1])))),
        ]
        yield f"| {' | '.join(cells)} |"
    for result in evaluation:
        if result.error:
            reason = result.error.removeprefix("ValueError: ")
            yield from ["", f"`{result.policy}` has no figures here. {_as_text(reason)}"]


def _describe(settings: Mapping[str, Any]) -> str:
    """A file goes by its name alone, since its folder is the writer's own affair."""
    named = {
        key: Path(each).name if key in FILE_SETTINGS else each for key, each in settings.items()
    }
    return f", with {_as_text(describe(named))}" if named else ""


def _as_text(words: str) -> str:
    return re.sub(r"[\\`*<\[|]", r"\\\g<0>", words)


def _ranked(evaluation: Evaluation) -> list[list[Result]]:
    """Groups of policies that are equal in every episode, the best first."""
    metric = evaluation.metric
    groups: dict[tuple[str, ...], list[Result]] = {}
    played = [result for result in evaluation if not result.error]
    played.sort(key=lambda each: each.metrics[metric].mean, reverse=metric in MORE_IS_BETTER)
    for result in played:
        values = tuple(f"{value:.9g}" for value in result.episodes[metric])
        groups.setdefault(values, []).append(result)
    return list(groups.values())
