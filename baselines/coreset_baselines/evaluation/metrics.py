"""What a comparison can be judged on, and which way is better."""

from coreset_gym.core.settings import suggest
from coreset_gym.core.worlds import Worlds

MORE_IS_BETTER = frozenset(
    {"return", "served_share", "balance_index", "tasks_done", "on_time_share"}
    | {"mean_rate", "p5_rate", "fairness"}
)


def chosen_metric(metric: str | None, worlds: Worlds) -> str:
    """The metric asked for. By default the cost, or the return under a user's own reward."""
    if metric is None:
        return "cost" if worlds.config.reward is None else "return"
    if metric not in (known := [*worlds.metrics, "return"]):
        name = type(worlds.config).__name__
        raise ValueError(f"{name} has no metric {metric!r} here. {suggest(str(metric), known)}")
    return metric


def better(metric: str) -> str:
    return "higher" if metric in MORE_IS_BETTER else "lower"
