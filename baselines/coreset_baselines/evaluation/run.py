"""Evaluating policies on the same episodes."""

import dataclasses
import inspect
import itertools
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from typing import Any, NamedTuple

from gymnasium.envs.registration import EnvSpec

from coreset_baselines.evaluation.backends import run_jobs
from coreset_baselines.evaluation.contenders import Contender, PolicyLike, as_contender, scenario_of
from coreset_baselines.evaluation.episodes import Batch, play
from coreset_baselines.evaluation.jobs import attached, describe_error
from coreset_baselines.evaluation.metrics import chosen_metric
from coreset_baselines.evaluation.references import Reference, find_reference
from coreset_baselines.evaluation.results import STOPPED, Evaluation, Stopped
from coreset_baselines.evaluation.sensing import shared_sensing, without_own_sensing
from coreset_baselines.evaluation.summaries import Played, summarise
from coreset_baselines.evaluation.wrappers import Wrap, Wrapper, as_wrapper
from coreset_gym.core.checks import require_count
from coreset_gym.core.streams import checked_seed
from coreset_gym.core.worlds import Worlds
from coreset_gym.registry import find_spec

MAX_EPISODES = 1_000_000
_BATCH_SIZE = 64
_BATCH_BYTES = 200_000_000


@dataclasses.dataclass(frozen=True, eq=False)
class _Job:
    spec: EnvSpec
    settings: Mapping[str, Any]
    player: Contender | Reference
    seeds: range
    wrappers: Sequence[Wrapper]

    def __call__(self) -> Batch | str:
        try:
            if isinstance(self.player, Reference):
                return self.player.play(scenario_of(self.spec)(**self.settings), self.seeds)
            return play(self.spec, self.settings, self.player, self.seeds, self.wrappers)
        except (Exception, SystemExit) as error:  # whatever a user's policy does, the others go on
            return describe_error(error)


class _Variant(NamedTuple):
    settings: Mapping[str, Any]
    metric: str
    jobs: list[list[_Job]]  # of each policy, and then of the reference


def evaluate(
    env: str | EnvSpec,
    policies: Sequence[PolicyLike],
    episodes: int = 256,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> Evaluation:
    """Play episode i of every policy as the first episode of `seed + i`, and compare them.

    Args:
        env: A scenario's name, id or spec.
        policies: Names of baselines or agents, factories, or contenders. The others are paired
            with the first. One that fails keeps its error in its result.
        episodes: How many each policy plays.
        seed: Of the first episode.
        settings: Of the scenario, for all policies.
        options: Those of `sweep`, such as `metric` and `wrappers`.
    """
    if unknown := options.keys() - inspect.signature(sweep).parameters.keys():
        key = min(unknown)
        raise TypeError(
            f"evaluate has no option {key!r}. A setting goes as settings={{{key!r}: ...}}."
        )
    return sweep(env, policies, [settings or {}], episodes, seed, **options)[0]


def sweep(
    env: str | EnvSpec,
    policies: Sequence[PolicyLike],
    variants: Sequence[Mapping[str, Any]],
    episodes: int = 256,
    seed: int = 0,
    *,
    metric: str | None = None,
    wrappers: Sequence[str | Wrap] = (),
    reference: bool = False,
    backend: str = "local",
    workers: int | None = None,
    batch_size: int | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> list[Evaluation]:
    """As `evaluate`, for each set of settings in `variants`.

    Args:
        metric: What pairs, ratios and wins are judged on. By default the cost, or the return
            under your own reward.
        wrappers: Gymnasium wrappers of a single environment, innermost first, or texts such as
            "noise:spread=0.02" and "delay:steps=2". They come between each policy and its world.
        reference: Whether to add the family's estimate of how low the cost can go.
        backend: "local" or "ray". The results depend on neither this nor the next two.
        workers: How many processes play.
        batch_size: How many worlds each plays at once. With wrappers it is 1.
        progress: Is called with the share that is done.

    Raises:
        Stopped: On Ctrl-C. It is a KeyboardInterrupt, and holds what had finished.
    """
    spec = find_spec(env)
    _check_sizes(policies, episodes, batch_size, wrappers)
    scenario, seeds = scenario_of(spec), range(checked_seed(seed), seed + episodes)
    contenders = _told_apart([as_contender(policy, scenario) for policy in policies])
    wrapping = [as_wrapper(wrapper) for wrapper in wrappers]
    players: list[Contender | Reference] = [*map(without_own_sensing, contenders)]
    if reference:
        players.append(find_reference(scenario.family))

    def plan(given: Mapping[str, Any]) -> _Variant:
        settings, jobs = {**given, **shared_sensing(contenders, given)}, []
        for player in players:
            own = player.shown(settings) if isinstance(player, Contender) else settings
            worlds = scenario(**own).build(1)  # which raises for bad settings before any work
            size = 1 if wrapping else batch_size or _fitting(worlds)
            batches = [seeds[start : start + size] for start in range(0, episodes, size)]
            portable = attached(scenario, own)
            jobs.append([_Job(spec, portable, player, batch, wrapping) for batch in batches])
        return _Variant(settings, chosen_metric(metric, worlds), jobs)

    planned = [plan(settings) for settings in variants]
    jobs = [job for variant in planned for job in itertools.chain(*variant.jobs)]
    outcomes: dict[_Job, Batch | str] = {}
    try:
        for index, outcome in run_jobs(jobs, backend, workers, progress):
            outcomes[jobs[index]] = outcome
    except BrokenExecutor as error:  # a worker has died
        outcomes = dict.fromkeys(jobs, describe_error(error)) | outcomes
    except KeyboardInterrupt:
        partial = (_evaluation(variant, outcomes) for variant in planned)
        raise Stopped([each for each in partial if each.episodes]) from None
    return [_evaluation(variant, outcomes) for variant in planned]


def fitting_batch(spec: EnvSpec, settings: Mapping[str, Any], seed: int) -> int:
    """How many worlds to play at once. Making one raises for bad settings before any work."""
    checked_seed(seed)
    return _fitting(scenario_of(spec)(**settings).build(1))


def _fitting(worlds: Worlds) -> int:
    return max(1, min(_BATCH_SIZE, _BATCH_BYTES // worlds.bytes_per_world()))


def _told_apart(contenders: Sequence[Contender]) -> list[Contender]:
    """Number the policies that share a name but may differ, such as two lambdas."""
    labels = [each.label for each in contenders]
    return [
        each._replace(label=f"{each.label} {number}")
        if labels.count(each.label) > 1 and not each.seeded
        else each
        for number, each in enumerate(contenders, 1)
    ]


def _check_sizes(policies: Any, episodes: int, batch_size: int | None, wrappers: Any) -> None:
    if isinstance(policies, str) or not isinstance(policies, Sequence) or not policies:
        raise ValueError(f"policies must be a list of names or factories, not {policies!r:.60}.")
    if isinstance(wrappers, str) or not isinstance(wrappers, Sequence):
        raise ValueError(f"wrappers must be a list, not {wrappers!r:.60}.")
    require_count("episodes", episodes)
    require_count("batch_size", 1 if batch_size is None else batch_size)
    if episodes > MAX_EPISODES:
        raise ValueError(f"{episodes:,} episodes are too many: the limit is {MAX_EPISODES:,}.")


def _evaluation(variant: _Variant, outcomes: Mapping[_Job, Batch | str]) -> Evaluation:
    """After Ctrl-C it is of the first episodes, as many as any policy had finished."""
    done = [list(itertools.takewhile(outcomes.__contains__, own)) for own in variant.jobs]
    counts = [sum(len(job.seeds) for job in own) for own in done]

    def played(jobs: Sequence[_Job], count: int) -> Played:
        own = [outcomes[job] for job in jobs]
        if errors := [each for each in own if isinstance(each, str)]:
            return errors[0]
        whole = count == max(counts) > 0
        return [each for each in own if isinstance(each, Batch)] if whole else STOPPED

    first, players = variant.jobs[0][0], [own[0].player for own in variant.jobs]
    labels = [player.label for player in players]
    results, independent = summarise(
        labels, [*map(played, done, counts, strict=True)], variant.metric
    )
    reference = results.pop() if isinstance(players[-1], Reference) else None
    return Evaluation(
        env=first.spec.id,
        episodes=max(counts),
        seed=first.seeds.start,
        settings=variant.settings,
        results=results,
        independent_episodes=independent or max(counts),
        reference=reference,
        metric=variant.metric,
        wrappers=tuple(wrapper.label for wrapper in first.wrappers),
    )
