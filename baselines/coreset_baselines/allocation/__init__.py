"""Scripted policies for allocation."""

BASELINES = {
    "random": "coreset_baselines.allocation.simple:Random",
    "nearest": "coreset_baselines.allocation.simple:Nearest",
    "first_come": "coreset_baselines.allocation.first_come:FirstCome",
    "agglomerative": "coreset_baselines.allocation.thesis:Agglomerative",
    "kmeans": "coreset_baselines.allocation.thesis:KMeans",
    "kmeans_threshold": "coreset_baselines.allocation.thesis:KMeansThreshold",
    "self_assignment": "coreset_baselines.allocation.thesis:SelfAssignment",
    "hungarian": "coreset_baselines.allocation.thesis:Hungarian",
    "tuned": "coreset_baselines.allocation.tuned:Tuned",
    "auction": "coreset_baselines.allocation.auction:Auction",
    "cbba": "coreset_baselines.allocation.cbba:Cbba",
    "planner": "coreset_baselines.allocation.planner:Planner",
    "pyvrp": "coreset_baselines.allocation.pyvrp:PyVrp",
}
REFERENCE = (
    "all releases known (estimate)",
    "coreset_baselines.allocation.reference:play_reference",
)
