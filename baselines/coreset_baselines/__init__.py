"""Scripted policies, solvers, evaluation and the papers' experiments."""

from coreset_baselines.catalogue import env_settings, make_policy

__all__ = ["env_settings", "make_policy"]
