"""What an evaluation found, and its JSON and CSV forms."""

import csv
import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from coreset_baselines.evaluation.statistics import Estimate

FORMAT_VERSION = 1


@dataclasses.dataclass(frozen=True)
class Comparison:
    """A policy's cost against another's, episode by episode."""

    against: str
    difference: Estimate  # this policy's cost less the other's
    ratio: float | None  # of the mean costs; None if the other's is 0
    win_rate: float  # the share of episodes with the lower cost; a tie counts half


@dataclasses.dataclass(frozen=True)
class Result:
    policy: str
    error: str | None = None  # why the policy has no figures
    seconds_per_decision: float | None = None
    metrics: Mapping[str, Estimate] = dataclasses.field(default_factory=dict)
    episodes: Mapping[str, np.ndarray] = dataclasses.field(default_factory=dict, repr=False)
    curve: np.ndarray | None = dataclasses.field(default=None, repr=False)  # mean cost by step
    paired: Comparison | None = None  # with the first policy that has figures

    def to_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "policy": self.policy,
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
    independent_episodes: float  # fewer than `episodes` where they share frames of a recording
    reference: Result | None = None  # an estimate of the cost with no speed limit

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, policy: int | str) -> Result:
        if isinstance(policy, int):
            return self.results[policy]
        return {result.policy: result for result in self.results}[policy]

    def __str__(self) -> str:
        width = max(len(result.policy) for result in self)
        lines = [f"{self.env}: cost over {self.episodes} episodes, with 95% intervals"]
        lines += [f"{each.policy:{width}}  {each.error or each.metrics['cost']:}" for each in self]
        return "\n".join(lines)

    def to_json(self) -> dict[str, Any]:
        fields = {
            "env": self.env,
            "episodes": self.episodes,
            "seed": self.seed,
            "settings": dict(self.settings),
            "results": [result.to_json() for result in self],
            "independent_episodes": self.independent_episodes,
            "version": FORMAT_VERSION,
        }
        if self.reference:
            fields["reference_estimate"] = self.reference.metrics["cost"]._asdict()
        return fields

    def rows(self) -> Iterator[dict[str, Any]]:
        """A row per policy and episode."""
        for result in self:
            for episode in range(0 if result.error else self.episodes):
                metrics = {name: float(values[episode]) for name, values in result.episodes.items()}
                yield {"policy": result.policy, "seed": self.seed + episode, **metrics}


def write_csv(rows: Iterable[Mapping[str, Any]], path: Path) -> None:
    table = [{key: _as_text(value) for key, value in row.items()} for row in rows]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in table for key in row)))
        writer.writeheader()
        writer.writerows(table)


def _as_text(value: Any) -> Any:
    """Keep a spreadsheet from running a name as a formula."""
    risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky else value
