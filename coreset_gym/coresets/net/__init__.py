"""The net: a kinematic coreset of real clients, with no randomness."""

from coreset_gym.coresets.net.compressor import Net, update_one

__all__ = ["Net", "update_one"]
