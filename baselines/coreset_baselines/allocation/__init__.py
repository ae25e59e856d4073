"""Scripted policies for allocation."""

BASELINES: dict[str, str] = {}
