"""Evaluating policies on the same episodes."""

import functools
import inspect
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.envs.registration import EnvSpec

from coreset_baselines.coverage.reference import play_reference
from coreset_baselines.evaluation.backends import run_jobs
from coreset_baselines.evaluation.contenders import Contender, Factory, as_contender, scenario_of
from coreset_baselines.evaluation.episodes import Batch, play
from coreset_baselines.evaluation.parcels import attached
from coreset_baselines.evaluation.results import Comparison, Evaluation, Result
from coreset_baselines.evaluation.statistics import count_independent, estimate
from coreset_gym.core.checks import require_count
from coreset_gym.core.streams import checked_seed
from coreset_gym.registry import find_spec

MAX_EPISODES = 1_000_000
_BATCH_SIZE = 64
_BATCH_BYTES = 200_000_000

_REFERENCE = Contender("no speed limit (estimate)", play_reference)  # type: ignore[arg-type]

Policies = Sequence[str | Factory | Contender]


class _Job(NamedTuple):
    variant: int
    entry: int
    settings: Mapping[str, Any]
    contender: Contender
    seeds: range


def evaluate(
    env: str | EnvSpec,
    policies: Policies,
    episodes: int = 256,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> Evaluation:
    """Play episode i of every policy as the first episode of `seed + i`. Options are `sweep`'s."""
    if unknown := options.keys() - inspect.signature(sweep).parameters.keys():
        key = min(unknown)
        raise TypeError(
            f"evaluate has no option {key!r}. A setting goes as settings={{{key!r}: ...}}."
        )
    return sweep(env, policies, [settings or {}], episodes, seed, **options)[0]


def sweep(
    env: str | EnvSpec,
    policies: Policies,
    variants: Sequence[Mapping[str, Any]],
    episodes: int = 256,
    seed: int = 0,
    *,
    backend: str = "local",
    workers: int | None = None,
    batch_size: int | None = None,
    reference: bool = False,
    progress: Callable[[float], None] = lambda share: None,
) -> list[Evaluation]:
    """An evaluation for each set of settings. A policy that fails keeps its error in its result.

    With `reference`, coverage also gets an estimate of the least cost with no speed limit.
    The results depend on neither `backend`, which is "local" or "ray", nor `workers`.
    """
    spec = find_spec(env)
    _check_sizes(policies, episodes, batch_size)
    scenario = scenario_of(spec)
    contenders = _told_apart([as_contender(policy, scenario) for policy in policies])
    entries = contenders.copy()
    if reference and scenario.family == "coverage":
        entries.append(_REFERENCE)
    jobs = []
    for (variant, settings), (entry, contender) in itertools.product(
        enumerate(variants), enumerate(entries)
    ):
        shown = contender.shown(settings)
        fitting = fitting_batch(spec, shown, seed)
        seeds, size = range(seed, seed + episodes), batch_size or fitting
        batches = [seeds[start : start + size] for start in range(0, episodes, size)]
        portable = attached(scenario, shown)
        jobs += [_Job(variant, entry, portable, contender, batch) for batch in batches]

    played: list[list[list[Batch | str]]] = [[[] for _ in entries] for _ in variants]
    attempts = [functools.partial(_attempt, spec, job) for job in jobs]
    outcomes = dict(run_jobs(attempts, backend, workers, progress))
    for index, job in enumerate(jobs):
        played[job.variant][job.entry].append(outcomes[index])

    evaluations = []
    for settings, batches_by_entry in zip(variants, played, strict=True):
        independent = _independent(batches_by_entry, episodes)
        results: list[Result] = []
        for contender, own in zip(entries, batches_by_entry, strict=True):
            results.append(_summarise(contender.label, own, independent, results))
        bound = results.pop() if len(entries) > len(contenders) else None
        evaluations.append(
            Evaluation(spec.id, episodes, seed, settings, results, independent, bound)
        )
    return evaluations


def _told_apart(contenders: Sequence[Contender]) -> list[Contender]:
    """Number the policies that share a name but may differ, such as two lambdas."""
    labels = [each.label for each in contenders]
    return [
        each._replace(label=f"{each.label} {number}")
        if labels.count(each.label) > 1 and not each.seeded
        else each
        for number, each in enumerate(contenders, 1)
    ]


def _check_sizes(policies: Policies, episodes: int, batch_size: int | None) -> None:
    if isinstance(policies, str) or not isinstance(policies, Sequence) or not policies:
        raise ValueError(f"policies must be a list of names or factories, not {policies!r:.60}.")
    require_count("episodes", episodes)
    require_count("batch_size", 1 if batch_size is None else batch_size)
    if episodes > MAX_EPISODES:
        raise ValueError(f"{episodes:,} episodes are too many: the limit is {MAX_EPISODES:,}.")


def fitting_batch(spec: EnvSpec, settings: Mapping[str, Any], seed: int) -> int:
    """How many worlds to play at once. Making one raises for bad settings before any work."""
    checked_seed(seed)
    worlds = scenario_of(spec)(**settings).build(1)
    return max(1, min(_BATCH_SIZE, _BATCH_BYTES // worlds.bytes_per_world()))


def _attempt(spec: EnvSpec, job: _Job) -> Batch | str:
    if job.contender.factory is play_reference:
        costs = play_reference(scenario_of(spec)(**job.settings), job.seeds)
        return Batch({"cost": costs.mean(axis=0)}, costs, None, 0, 0.0)
    try:
        return play(spec, job.settings, job.contender, job.seeds)
    except (Exception, SystemExit) as error:  # whatever a user's policy does, the others go on
        return f"{type(error).__name__}: {error}"


def _independent(batches_by_entry: Sequence[Sequence[Batch | str]], episodes: int) -> float:
    for batches in batches_by_entry:
        spans = [
            each.spans for each in batches if isinstance(each, Batch) and each.spans is not None
        ]
        if len(spans) == len(batches):
            return min(count_independent(np.concatenate(spans)), episodes)
    return episodes


def _summarise(
    label: str, outcomes: Sequence[Batch | str], independent: float, earlier: Sequence[Result]
) -> Result:
    batches = [each for each in outcomes if isinstance(each, Batch)]
    if len(batches) < len(outcomes):
        return Result(label, error=next(each for each in outcomes if isinstance(each, str)))
    values = {
        name: np.concatenate([batch.metrics[name] for batch in batches])
        for name in batches[0].metrics
    }
    n_steps = max(len(batch.curves) for batch in batches)
    sums = [batch.curves.sum(axis=1, dtype=float) for batch in batches]
    total = sum(np.pad(each, (0, n_steps - len(each)), "edge") for each in sums)
    first = next((result for result in earlier if not result.error), None)
    return Result(
        policy=label,
        seconds_per_decision=sum(each.seconds for each in batches)
        / max(sum(each.decisions for each in batches), 1),
        metrics={name: estimate(each, independent) for name, each in values.items()},
        episodes=values,
        curve=np.divide(total, len(values["cost"])),
        paired=compare(values["cost"], first, independent) if first else None,
    )


def compare(cost: np.ndarray, other: Result, independent: float | None = None) -> Comparison:
    """Per-episode costs against those of another policy on the same episodes."""
    theirs = other.episodes["cost"]
    return Comparison(
        against=other.policy,
        difference=estimate(cost - theirs, independent),
        ratio=float(cost.mean() / theirs.mean()) if theirs.any() else None,
        win_rate=float(np.mean((1 - np.sign(cost - theirs)) / 2)),
    )
