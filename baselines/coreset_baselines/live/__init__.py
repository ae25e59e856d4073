"""The policies on the state of a real team."""

from coreset_baselines.live.controller import Controller
from coreset_baselines.live.dispatcher import Dispatcher, Plan

__all__ = ["Controller", "Dispatcher", "Plan"]
