"""Scripted policies, solvers, evaluation and the papers' experiments."""

import pkgutil
from typing import Any

from coreset_baselines.catalogue import env_settings, make_policy
from coreset_baselines.evaluation.contenders import Contender
from coreset_baselines.evaluation.run import evaluate, sweep
from coreset_baselines.evaluation.sizing import find_least
from coreset_baselines.evaluation.teams import per_robot

# These load SciPy's optimisers or cvxpy, so they are imported on first use.
_SOLVERS = {
    "Placement": "coreset_baselines.solvers.kcenter",
    "solve_kcenter": "coreset_baselines.solvers.kcenter",
    "solve_connected_kcenter": "coreset_baselines.solvers.connected",
}

__all__ = [
    "Contender",
    "env_settings",
    "evaluate",
    "find_least",
    "make_policy",
    "per_robot",
    "sweep",
]
__all__ += _SOLVERS


def __getattr__(name: str) -> Any:
    if name not in _SOLVERS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return pkgutil.resolve_name(f"{_SOLVERS[name]}:{name}")
