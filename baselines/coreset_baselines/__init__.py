"""Scripted policies, solvers, evaluation and the papers' experiments."""

from coreset_baselines.catalogue import env_settings, make_policy
from coreset_baselines.evaluation.contenders import Contender
from coreset_baselines.evaluation.run import evaluate, sweep

__all__ = ["Contender", "env_settings", "evaluate", "make_policy", "sweep"]
