"""Each family's estimate of how low the cost can go."""

import pkgutil
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from coreset_baselines import allocation, coverage
from coreset_baselines.evaluation.curves import Curves
from coreset_baselines.evaluation.episodes import Batch
from coreset_gym.core.settings import Scenario

_REFERENCES = {"coverage": coverage.REFERENCE, "allocation": allocation.REFERENCE}


class Reference(NamedTuple):
    label: str
    costs: Callable[[Any, range], np.ndarray]  # (episodes,), or (steps, episodes) to be averaged

    def play(self, config: Scenario, seeds: range) -> Batch:
        costs = self.costs(config, seeds)
        if costs.ndim == 1:
            return Batch({"cost": costs})
        curves = Curves("cost", costs.T, np.full(len(seeds), len(costs)))
        return Batch({"cost": costs.mean(axis=0)}, curves)


def find_reference(family: str) -> Reference:
    label, path = _REFERENCES[family]
    return Reference(label, pkgutil.resolve_name(path))
