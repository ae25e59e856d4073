"""Floor plans, and the shortest paths on them."""

from coreset_gym.maps.grid import GridMap
from coreset_gym.maps.loading import load_map

__all__ = ["GridMap", "load_map"]
