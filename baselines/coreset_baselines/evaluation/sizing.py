"""The least value of a setting that meets a target, such as the smallest fleet."""

import dataclasses
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.envs.registration import EnvSpec

from coreset_baselines.evaluation.contenders import PolicyLike, parse_assignment, scenario_of
from coreset_baselines.evaluation.metrics import MORE_IS_BETTER, chosen_metric
from coreset_baselines.evaluation.results import Evaluation, Result
from coreset_baselines.evaluation.run import sweep
from coreset_gym.registry import find_spec

_RELIABILITY = 0.95  # on a log, unless another is given


class Target(NamedTuple):
    metric: str
    value: float
    at_least: bool  # else at most
    reliability: float = 0.0  # the share of episodes that must each meet it

    def __str__(self) -> str:
        return f"{self.metric} {'>=' if self.at_least else '<='} {self.value:g}"

    def holds_for(self, values: Any) -> Any:
        return values >= self.value if self.at_least else values <= self.value

    def count_met(self, result: Result) -> int:
        return int(np.count_nonzero(self.holds_for(result.episodes[self.metric])))

    def is_met(self, result: Result) -> bool:
        """Whether the mean's whole interval, and enough of the episodes, lie on the good side."""
        if result.error:
            return False
        bounds = [each for each in result.metrics[self.metric] if each is not None]
        share = self.count_met(result) / len(result.episodes[self.metric])
        return all(map(self.holds_for, bounds)) and share >= self.reliability


def parse_target(text: str) -> Target:
    """`metric<=value`, `metric>=value`, or `metric=value` for "this or better"."""
    found = re.fullmatch(r"\s*(\w+)\s*(<=|>=|=|<|>)(.*)", text)
    value = parse_assignment(f"value={found[3]}")[1] if found else None
    if not found or not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError(
            "A target needs a number, as in p95_wait=300 or 'on_time_share>=0.95' (in quotes, "
            f"for the shell), and {text!r} has none."
        )
    metric, sign = found[1], found[2][0]
    return Target(metric, value, metric in MORE_IS_BETTER if sign == "=" else sign == ">")


@dataclasses.dataclass(frozen=True)
class Sizing:
    """An evaluation for each value of `setting`, and what follows from them."""

    setting: str
    target: Target
    evaluations: list[Evaluation]
    replays: list[Evaluation]  # on a log that is judged by other days: the log as it is, once

    @property
    def smallest(self) -> dict[str, Any]:
        """Per policy, the least value that meets the target, or None."""
        chosen = {each.policy: self.least_point(i) for i, each in enumerate(self.evaluations[0])}
        return {
            policy: None if point is None else self.evaluations[point].settings[self.setting]
            for policy, point in chosen.items()
        }

    @property
    def unit(self) -> str:
        return "day" if self.replays else "episode"

    def __str__(self) -> str:
        return "\n".join([*self.verdicts(), *self.limits()])

    def verdicts(self) -> list[str]:
        """A sentence or two for each policy."""
        return [f"{each.policy}: {self._verdict(i)}" for i, each in enumerate(self.evaluations[0])]

    def limits(self) -> list[str]:
        """What the episodes behind the verdicts cannot show."""
        first = self.evaluations[0]
        if first.settings.get("demand") == "resampled":
            return [
                "These days are drawn at the log's own rate, and differ only by chance. One logged "
                "day cannot show how much busier other days are, so real days can miss the target "
                "more often. Size on a log of a week or more, or add a margin such as "
                "demand_scale=1.1."
            ]
        if first.independent_episodes <= 1:
            return ["One day or episode cannot show how others would go, so nothing is claimed."]
        if self.replays:
            count = first.episodes
            return [
                f"These are the log's own {count} days. If they are typical, a further day is "
                f"worse than all of them once in {count + 1}."
            ]
        return []

    def to_json(self) -> dict[str, Any]:
        conclusions = {"smallest": self.smallest, "verdicts": self.verdicts()}
        fields = {"setting": self.setting, **self.target._asdict(), **conclusions}
        return fields | {"limits": self.limits()}

    def outcome(self, point: int, policy: int) -> dict[str, Any]:
        """How one policy fared against the target at one value."""
        evaluation = self.evaluations[point]
        result = evaluation[policy]
        fields: dict[str, Any] = {"met": self.target.is_met(result)}
        if not result.error:
            fields["share_met"] = self.target.count_met(result) / evaluation.episodes
        if self.replays and not (replay := self.replays[point][policy]).error:
            fields["replay"] = replay.metrics[self.target.metric].mean
        return fields

    def least_point(self, policy: int) -> int | None:
        """Which evaluation has the least value at which a policy meets the target."""
        met = [i for i, each in enumerate(self.evaluations) if self.target.is_met(each[policy])]
        return min(met, key=lambda i: self.evaluations[i].settings[self.setting], default=None)

    def _verdict(self, policy: int) -> str:
        target, point = self.target, self.least_point(policy)
        share = f"{100 * target.reliability:g}%"
        often = f" on at least {share} of these {self.unit}s" if target.reliability else ""
        if point is None:
            return f"no value tried meets {target}{often}."
        evaluation = self.evaluations[point]
        result = evaluation[policy]
        least = f"{self.setting}={evaluation.settings[self.setting]} is the least that meets"
        if result.metrics[target.metric].low is None:
            return f"{least} {target} in this one episode."
        claim = often or " on average, with 95% confidence"
        tally = f"It did on {target.count_met(result)} of {evaluation.episodes} {self.unit}s."
        replay = self.outcome(point, policy).get("replay")
        missed = replay is not None and not target.holds_for(replay)
        return f"{least} {target}{claim}. {tally}" + " It misses on the log as it is." * missed


def find_least(
    env: str | EnvSpec,
    policies: Sequence[PolicyLike],
    setting: str,
    values: Sequence[float],
    target: str,
    episodes: int = 64,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    reliability: float | None = None,
    **options: Any,
) -> Sizing:
    """Try each value of a setting, and find for each policy the least that meets a target.

    A log is judged by days that differ, unless the settings name its `demand`.

    Args:
        setting: Such as "n_robots".
        values: The numbers to try.
        target: Such as "p95_wait<=300" or "on_time_share>=0.95". The mean's whole 95% interval
            must meet it.
        reliability: The share of episodes that must each meet it too. By default that is 0.95 on
            a log, and 0 elsewhere.
        options: These and the other parameters are those of `evaluate`.
    """
    spec, goal, settings = find_spec(env), parse_target(target), dict(settings or {})
    if not values or not all(isinstance(each, int | float | np.number) for each in values):
        raise ValueError(
            f"A target needs numbers to try, as in n_robots=2,4,8, not {values!r:.60}."
        )
    if reliability is not None and not 0 <= reliability <= 1:
        raise ValueError(f"reliability must be a share from 0 to 1, not {reliability}.")
    scenario, first = scenario_of(spec), settings | {setting: values[0]}
    days = scenario(**first).differing_days()
    judged = scenario(**days | first).build(1)
    chosen_metric(goal.metric, judged)
    if goal.metric == "return":
        options["metric"] = options.get("metric") or "return"

    def run(common: dict[str, Any], count: int, **changes: Any) -> list[Evaluation]:
        variants = [common | {setting: value} for value in values]
        return sweep(spec, policies, variants, count, seed, **options | changes)

    replays: list[Evaluation] = []
    if days and judged.config.demand != "replay":
        as_logged = {key: value for key, value in settings.items() if not key.startswith("demand")}
        replays = run(as_logged, 1, reference=False, progress=lambda share: None)
        if judged.config.demand == "days":  # further episodes would repeat them
            episodes = min(episodes, judged.problem.n_logged_days)
        reliability = _RELIABILITY if reliability is None else reliability
    goal = goal._replace(reliability=reliability or 0.0)
    return Sizing(setting, goal, run(days | settings, episodes), replays)
