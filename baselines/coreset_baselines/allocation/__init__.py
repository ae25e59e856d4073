"""Scripted policies for allocation."""

BASELINES = {
    "random": "coreset_baselines.allocation.simple:Random",
    "nearest": "coreset_baselines.allocation.simple:Nearest",
}
