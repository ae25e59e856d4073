"""All that one run of `evaluate` found, for the terminal, JSON and CSV."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import click

from coreset_baselines.evaluation.results import Evaluation
from coreset_baselines.evaluation.sizing import Sizing
from coreset_cli.output import print_table, remark
from coreset_cli.reports import tables


class Findings(NamedTuple):
    evaluations: list[Evaluation]  # one for each point of the sweep
    sweep: Mapping[str, list[Any]] = {}  # the values of each swept setting
    sizing: Sizing | None = None

    def points(self) -> list[dict[str, Any]]:
        return [tables.point_of(each, [*self.sweep]) for each in self.evaluations]

    def overview(self) -> tables.Table:
        if self.sizing:
            return tables.sizing_table(self.sizing)
        if self.sweep:
            return tables.sweep_table(self.evaluations, [*self.sweep])
        return tables.main_table(self.evaluations[0])

    def views(self) -> tables.Table:
        return tables.view_table(self.evaluations, [*self.sweep])

    def print(self) -> None:
        print_table(*self.overview())
        if not self.sweep and (others := tables.metric_table(self.evaluations[0])).rows:
            print_table(*others)
        if self.sweep or any(result.view for result in self.evaluations[0]):
            print_table(*self.views())
        if self.sizing:
            click.echo(str(self.sizing))
        for note in dict.fromkeys(itertools.chain(*map(tables.caveats, self.evaluations))):
            remark(note)

    def to_json(self) -> dict[str, Any]:
        """Under a sweep each result names its point, and is compared within that point."""
        first = self.evaluations[0]
        if not self.sweep:
            return first.to_json()
        results = []
        for index, (run, point) in enumerate(zip(self.evaluations, self.points(), strict=True)):
            for policy, result in enumerate(run):
                own = {"settings": point, "metric": run.metric, "episodes": run.episodes}
                outcome = {"target": self.sizing.outcome(index, policy)} if self.sizing else {}
                results.append(result.to_json() | own | outcome)
        common = {key: value for key, value in first.settings.items() if key not in self.sweep}
        fields = first.to_json() | {"settings": common, "sweep": self.sweep, "results": results}
        fields["version"] = max(run.to_json()["version"] for run in self.evaluations)
        fields.pop("reference_estimate", None)
        return fields | ({"target": self.sizing.to_json()} if self.sizing else {})

    def rows(self) -> Iterator[dict[str, Any]]:
        for run, point in zip(self.evaluations, self.points(), strict=True):
            yield from (point | row for row in run.rows())


def print_evaluation(evaluation: Evaluation) -> None:
    Findings([evaluation]).print()
