"""What an evaluation found, and its JSON and CSV forms."""

import csv
import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from coreset_baselines.evaluation.metrics import better
from coreset_baselines.evaluation.statistics import Estimate
from coreset_gym.storage.files import replacing

STOPPED = "It was stopped before it had finished."


@dataclasses.dataclass(frozen=True)
class Comparison:
    """A policy against another, episode by episode, on the evaluation's metric."""

    against: str
    difference: Estimate  # this policy's value less the other's
    ratio: float | None  # of the means; None if the other's is 0, or their signs differ
    win_rate: float  # the share of episodes with the better value; a tie counts half


@dataclasses.dataclass(frozen=True)
class Result:
    policy: str
    error: str | None = None  # why the policy has no figures
    seconds_per_decision: float | None = None
    metrics: Mapping[str, Estimate] = dataclasses.field(default_factory=dict)
    episodes: Mapping[str, np.ndarray] = dataclasses.field(default_factory=dict, repr=False)
    curve: np.ndarray | None = dataclasses.field(default=None, repr=False)  # a mean by `times`
    paired: Comparison | None = None  # with the first policy that has figures
    sees: str | None = None  # as `Baseline.sees`, or that after "all-seeing"
    view: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # settings that shaped that
    times: np.ndarray | None = dataclasses.field(default=None, repr=False)  # simulated
    curve_of: str | None = None  # "cost", "cost so far" or "return so far"

    @property
    def failure(self) -> str:
        """A word for a table, where the policy has no figures."""
        return "" if not self.error else "stopped" if self.error == STOPPED else "failed"

    def sight(self) -> str:
        """What it saw, in words."""
        return f"{self.sees} ({describe(self.view)})" if self.view else self.sees or ""

    def to_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "policy": self.policy,
            "sees": self.sees,
            "view": dict(self.view),
            "seconds_per_decision": self.seconds_per_decision,
            "metrics": {name: value._asdict() for name, value in self.metrics.items()},
        }
        if self.paired:
            fields["paired"] = vars(self.paired) | {"difference": self.paired.difference._asdict()}
        return fields | ({"error": self.error} if self.error else {})


@dataclasses.dataclass(frozen=True)
class Evaluation:
    """The results in the order given. Index it by position or by policy."""

    env: str
    episodes: int
    seed: int
    settings: Mapping[str, Any]
    results: list[Result]
    independent_episodes: float  # fewer than `episodes` where they share a recording or a day
    reference: Result | None = None  # an estimate of how low the cost can go
    metric: str = "cost"  # what the policies are judged on
    wrappers: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, policy: int | str) -> Result:
        if isinstance(policy, int):
            return self.results[policy]
        return {result.policy: result for result in self.results}[policy]

    def __str__(self) -> str:
        figures = [each.error or format(each.metrics[self.metric]) for each in self]
        left, middle = max(len(each.policy) for each in self), max(map(len, figures))
        lines = [f"{self.env}: {self.judgement()}"]
        for each, figure in zip(self, figures, strict=True):
            sight = "" if each.error else f"  sees: {each.sight()}"
            lines.append(f"{each.policy:{left}}  {figure:{middle if sight else 1}}{sight}")
        return "\n".join(lines)

    def judgement(self) -> str:
        """On what the policies are judged, in words."""
        words = f"{self.metric} ({better(self.metric)} is better) over {self.episodes} episode"
        if self.independent_episodes > 1:
            return f"{words}s, with 95% intervals"
        return words + "s that are copies of one" * (self.episodes > 1)

    def to_json(self) -> dict[str, Any]:
        fields = {
            "env": self.env,
            "episodes": self.episodes,
            "seed": self.seed,
            "settings": dict(self.settings),
            "wrappers": list(self.wrappers),
            "metric": self.metric,
            "better": better(self.metric),
            "results": [result.to_json() for result in self],
            "independent_episodes": self.independent_episodes,
            "version": 1 if self.metric == "cost" else 2,  # in version 1, `paired` is of the cost
        }
        if self.reference and not self.reference.error:
            fields["reference_estimate"] = self.reference.metrics["cost"]._asdict()
        return fields

    def rows(self) -> Iterator[dict[str, Any]]:
        """A row per policy and episode."""
        shared = {"wrappers": " ".join(self.wrappers)} if self.wrappers else {}
        for result in self:
            about = {"sees": result.sight(), "judged_on": self.metric, **shared}
            for episode in range(0 if result.error else self.episodes):
                metrics = {name: float(values[episode]) for name, values in result.episodes.items()}
                yield {"policy": result.policy, "seed": self.seed + episode, **metrics, **about}


class Stopped(KeyboardInterrupt):
    """Ctrl-C, with the evaluations as far as they had come."""

    def __init__(self, evaluations: list[Evaluation]) -> None:
        super().__init__()
        self.evaluations = evaluations


def describe(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={value!s:.200}" for key, value in settings.items())


def write_csv(rows: Iterable[Mapping[str, Any]], path: Path) -> None:
    table = [{key: _as_text(value) for key, value in row.items()} for row in rows]
    with replacing(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in table for key in row)))
        writer.writeheader()
        writer.writerows(table)


def _as_text(value: Any) -> Any:
    """Keep a spreadsheet from running a name as a formula."""
    risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky else value
