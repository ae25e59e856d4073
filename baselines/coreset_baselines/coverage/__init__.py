"""Scripted policies for coverage."""

BASELINES = {
    "hold": "coreset_baselines.coverage.trivial:Hold",
    "random": "coreset_baselines.coverage.trivial:Random",
    "relaxation": "coreset_baselines.coverage.relaxation:Relaxation",
    "kinematic": "coreset_baselines.coverage.relaxation:Kinematic",
    "kcenter": "coreset_baselines.coverage.kcenter:KCenter",
    "lookahead": "coreset_baselines.coverage.lookahead:Lookahead",
    "lloyd": "coreset_baselines.coverage.lloyd:Lloyd",
    "posts": "coreset_baselines.coverage.posts:Posts",
    "local": "coreset_baselines.coverage.local:Local",
    "scout": "coreset_baselines.coverage.scout.policy:Scout",
    "exact": "coreset_baselines.coverage.exact:Exact",
}
REFERENCE = "no speed limit (estimate)", "coreset_baselines.coverage.reference:play_reference"
