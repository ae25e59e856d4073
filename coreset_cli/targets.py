"""The least value of a swept setting that meets a target, such as the smallest fleet."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gymnasium.envs.registration import EnvSpec

from coreset_baselines.evaluation.contenders import parse_assignment, scenario_of
from coreset_baselines.evaluation.results import Evaluation, Result
from coreset_gym.core.settings import suggest

_HIGHER_IS_BETTER = ("served_share", "balance_index", "tasks_done")


class Target(NamedTuple):
    setting: str
    metric: str
    value: float

    def is_met(self, result: Result) -> bool:
        """Whether the whole interval lies on the good side."""
        if result.error:
            return False
        mean, low, high = result.metrics[self.metric]
        if self.metric in _HIGHER_IS_BETTER:
            return (mean if low is None else low) >= self.value
        return (mean if high is None else high) <= self.value


def parse_target(
    text: str, axes: Mapping[str, list[Any]], spec: EnvSpec, settings: Mapping[str, Any]
) -> Target:
    metric, value = parse_assignment(text)
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError(f"--target needs a number, as in p95_wait=300, not {value!r}.")
    setting, values = next(iter(axes.items()), ("", []))
    if len(axes) != 1 or not all(isinstance(each, int | float) for each in values):
        raise ValueError("--target needs one --sweep over numbers, as in --sweep n_robots=2,4,8.")
    metrics = scenario_of(spec)(**{**settings, setting: values[0]}).build(1).metrics
    if metric not in metrics:
        raise ValueError(f"{spec.name} has no metric {metric!r}. {suggest(metric, metrics)}")
    return Target(setting, metric, value)


def smallest_sufficient(target: Target, evaluations: Sequence[Evaluation]) -> dict[str, Any]:
    """Per policy, the least value that meets the target, or None."""
    return {
        result.policy: min(
            (run.settings[target.setting] for run in evaluations if target.is_met(run[index])),
            default=None,
        )
        for index, result in enumerate(evaluations[0])
    }
