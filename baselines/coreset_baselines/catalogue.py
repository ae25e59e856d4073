"""Baselines by name."""

import pkgutil
from typing import Any

from coreset_baselines import allocation, coverage
from coreset_baselines.baseline import Baseline
from coreset_baselines.policy import Policy, row_by_row, worlds_of
from coreset_gym.core.settings import suggest

BASELINES = {"coverage": coverage.BASELINES, "allocation": allocation.BASELINES}


def find_baseline(name: str, family: str | None = None) -> type[Baseline]:
    tables = [BASELINES[family]] if family else BASELINES.values()
    paths = {key: path for table in tables for key, path in table.items()}
    if name == "pretrained":
        raise ValueError(
            "'pretrained' is an agent, not a baseline. Use coreset_train's "
            "load_policy('pretrained', env) or, for evaluate, load_contender('pretrained', id)."
        )
    if name not in paths:
        kind = f"{family} baseline" if family else "baseline"
        raise ValueError(f"There is no {kind} named {name!r}. {suggest(name, paths)}")
    return pkgutil.resolve_name(paths[name])


def env_settings(name: str) -> dict[str, Any]:
    """The settings that an environment should have for this baseline."""
    baseline = find_baseline(name)
    return {**baseline.needs, **baseline.prefers}


def make_policy(name: str, env: Any, *, seed: int = 0, **options: Any) -> Any:
    """A baseline for a single, vector or PettingZoo environment, as a callable."""

    def for_row(index: int, member: Any) -> Any:
        return make_policy(name, member, seed=seed + index, **options)

    if batched := row_by_row(env, for_row):
        return batched
    worlds = worlds_of(env)
    baseline = find_baseline(name, worlds.family)
    unmet = {
        key: want for key, want in baseline.needs.items() if getattr(worlds.config, key) != want
    }
    if unmet:
        keywords = ", ".join(f"{key}={value!r}" for key, value in unmet.items())
        raise ValueError(f"The baseline {name!r} needs an environment made with {keywords}.")
    return Policy(baseline(worlds.problem, worlds.n_worlds, baseline.Options(**options), seed), env)
