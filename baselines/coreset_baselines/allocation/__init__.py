"""Scripted policies for allocation."""

BASELINES = {
    "random": "coreset_baselines.allocation.simple:Random",
    "nearest": "coreset_baselines.allocation.simple:Nearest",
    "agglomerative": "coreset_baselines.allocation.thesis:Agglomerative",
    "kmeans": "coreset_baselines.allocation.thesis:KMeans",
    "kmeans_threshold": "coreset_baselines.allocation.thesis:KMeansThreshold",
    "self_assignment": "coreset_baselines.allocation.thesis:SelfAssignment",
    "hungarian": "coreset_baselines.allocation.thesis:Hungarian",
    "tuned": "coreset_baselines.allocation.tuned:Tuned",
    "auction": "coreset_baselines.allocation.auction:Auction",
    "cbba": "coreset_baselines.allocation.cbba:Cbba",
    "planner": "coreset_baselines.allocation.planner:Planner",
}
