"""The policies on the state of a real team."""

from coreset_baselines.live.controller import Controller

__all__ = ["Controller"]
