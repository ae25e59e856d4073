"""From the batches that were played to each policy's figures."""

from collections.abc import Mapping, Sequence

import numpy as np

from coreset_baselines.baseline import OBSERVATION, STATE
from coreset_baselines.evaluation.curves import mean_curve
from coreset_baselines.evaluation.episodes import Batch
from coreset_baselines.evaluation.metrics import MORE_IS_BETTER
from coreset_baselines.evaluation.results import Comparison, Result
from coreset_baselines.evaluation.statistics import count_independent, estimate

Played = Sequence[Batch] | str  # one policy's batches in order, or why it has none


def summarise(
    labels: Sequence[str], played: Sequence[Played], metric: str
) -> tuple[list[Result], float]:
    """Each policy's result, and how many independent episodes they rest on."""
    successes = [batches for batches in played if not isinstance(batches, str)]
    independent = _count_independent(successes)
    limited = any(batches[0].views_are_partial for batches in successes)
    results: list[Result] = []
    for label, batches in zip(labels, played, strict=True):
        if isinstance(batches, str):
            results.append(Result(label, error=batches))
            continue
        first = next((result for result in results if not result.error), None)
        results.append(_result(label, batches, metric, first, independent, limited))
    return results, independent


def compare(
    values: np.ndarray, other: Result, independent: float | None = None, metric: str = "cost"
) -> Comparison:
    """Per-episode values of a metric against those of another policy on the same episodes."""
    theirs = other.episodes[metric]
    lead = np.sign(values - theirs) * (1 if metric in MORE_IS_BETTER else -1)
    comparable = theirs.mean() != 0 and values.mean() * theirs.mean() >= 0
    return Comparison(
        against=other.policy,
        difference=estimate(values - theirs, independent),
        ratio=float(values.mean() / theirs.mean()) if comparable else None,
        win_rate=float(np.mean((1 + lead) / 2)),
    )


def _result(
    label: str,
    batches: Sequence[Batch],
    metric: str,
    first: Result | None,
    independent: float,
    limited: bool,
) -> Result:
    one, values = batches[0], _joined(batches)
    if metric != "return" and not (one.curves and one.curves.quantity == "return so far"):
        values.pop("return", None)  # it would only repeat the cost
    worth = 1 if _are_copies(values) else independent
    paired = None
    if first and metric in values:
        both_are_copies = worth == 1 and _are_copies(first.episodes)
        paired = compare(values[metric], first, 1 if both_are_copies else independent, metric)
    curves = [each.curves for each in batches if each.curves]
    times, curve = mean_curve(curves) if curves else (None, None)
    decisions = sum(each.decisions for each in batches)
    return Result(
        policy=label,
        seconds_per_decision=sum(each.seconds for each in batches) / max(decisions, 1),
        metrics={name: estimate(each, worth) for name, each in values.items()},
        episodes=values,
        curve=curve,
        paired=paired,
        sees=f"all-seeing {one.sees}" if limited and one.sees in (OBSERVATION, STATE) else one.sees,
        view=one.view,
        times=times,
        curve_of=curves[0].quantity if curves else None,
    )


def _joined(batches: Sequence[Batch]) -> dict[str, np.ndarray]:
    names = batches[0].metrics
    return {name: np.concatenate([each.metrics[name] for each in batches]) for name in names}


def _are_copies(values: Mapping[str, np.ndarray]) -> bool:
    """Episodes that agree in every metric are one episode, whatever the scenario knows of it."""
    return not any(map(np.ptp, values.values()))


def _count_independent(successes: Sequence[Sequence[Batch]]) -> float:
    if not successes:
        return 0
    if all(_are_copies(_joined(batches)) for batches in successes):
        return 1
    count = len(_joined(successes[0])["cost"])
    spans = [each.spans for each in successes[0] if each.spans is not None]
    return min(count_independent(np.concatenate(spans)), count) if spans else count
