"""Compiled clustering of points in the plane or on a map: the compressors of allocation."""

from coreset_gym.clustering.labelling import (
    agglomerative,
    insert_greedily,
    kmeans,
    kmeans_threshold,
)

__all__ = ["agglomerative", "insert_greedily", "kmeans", "kmeans_threshold"]
