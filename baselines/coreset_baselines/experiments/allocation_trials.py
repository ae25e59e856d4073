"""The thesis's trials: its three clusterers from scikit-learn, played on its cases."""

import functools
import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from sklearn.cluster import AgglomerativeClustering, KMeans

from coreset_baselines.evaluation.run import evaluate
from coreset_gym.readers.instances import read_instance

SET_A = {32: "A-n32-k5", 45: "A-n45-k6", 55: "A-n55-k9", 69: "A-n69-k9", 80: "A-n80-k10"}
MEASURES = {
    "total_distance": "total travel cost",
    "max_distance": "maximum distance per robot",
    "balance_index": "balancing cost index",
}
_RESTARTS = 10  # of k-means: the default of scikit-learn 0.17, which the thesis used


class NamedInstance(NamedTuple):
    name: str
    points: np.ndarray


class Case(NamedTuple):
    arrivals: str
    size: int
    instance: NamedInstance | None  # else random tasks in the office

    @property
    def walls(self) -> bool:
        return self.instance is None

    @property
    def name(self) -> str:
        return self.instance.name if self.instance else f"{self.size} random tasks between walls"

    @property
    def title(self) -> str:
        return self.name + f", {self.arrivals} new tasks" * (self.arrivals != "fixed")


def load_instance(folder: Path | None, size: int) -> NamedInstance:
    if folder is None:
        points = np.random.default_rng(size).uniform(0, 100, (size, 2))
        return NamedInstance(f"{size} generated tasks", points)
    name = SET_A[size]
    path = min(folder.rglob(f"{name}.vrp"), default=None)
    if path is None:
        raise FileNotFoundError(
            f"{folder} has no {name}.vrp. The thesis uses {', '.join(SET_A.values())} of CVRPLIB."
        )
    return NamedInstance(name, read_instance(path).points)


def threshold(points: np.ndarray) -> float:
    return pdist(points).mean() / 2


class ThresholdLinkage:
    def fit_predict(self, points: np.ndarray) -> np.ndarray:
        model = AgglomerativeClustering(
            None, linkage="average", distance_threshold=threshold(points)
        )
        return model.fit_predict(points)


class ThresholdMeans:
    random_state: int | None = None

    def fit_predict(self, points: np.ndarray) -> np.ndarray:
        return _raise_k(points.tobytes(), self.random_state)


@functools.lru_cache(maxsize=16)  # every team size meets the same ten sets
def _raise_k(data: bytes, seed: int) -> np.ndarray:
    points = np.frombuffer(data).reshape(-1, 2)
    for k in range(1, len(points) + 1):
        model = KMeans(k, n_init=_RESTARTS, random_state=seed).fit(points)
        if model.transform(points).min(axis=1).max() <= threshold(points):
            break
    return model.labels_


def clusterer(method: str, n_robots: int) -> Any:
    if method == "kmeans":
        return KMeans(n_robots, n_init=_RESTARTS)
    return ThresholdLinkage() if method == "agglomerative" else ThresholdMeans()


def run_case(case: Case, teams: Iterable[int], n_sets: int) -> pd.DataFrame:
    """A row per episode. Fixed tasks are played from scattered starts too."""
    if case.arrivals == "fixed":
        methods = ("agglomerative", "kmeans", "kmeans_threshold")
        grid = itertools.product(("common", "scattered"), methods, ["greedy"], teams)
    else:
        methods_on_streams, ways = ("agglomerative", "kmeans"), ("greedy", "recluster")
        grid = itertools.product(["common"], methods_on_streams, ways, teams)
    return pd.concat([_run(case, *point, n_sets) for point in grid], ignore_index=True)


def _run(
    case: Case, starts: str, method: str, new_tasks: str, n_robots: int, n_sets: int
) -> pd.DataFrame:
    settings: dict[str, Any] = {"map": "office", "n_tasks": case.size, "robot_starts": "depot"}
    if case.instance:  # every node stays a task, the depot too
        settings = {"instance": case.instance.points, "robot_starts": case.instance.points[0]}
    if starts == "scattered":
        settings["robot_starts"] = "random"
    settings |= {
        "arrivals": "none" if case.arrivals == "fixed" else case.arrivals,
        "burst_trigger": "clusters",
        "n_robots": n_robots,
        "n_slots": "all",
        "compressor": clusterer(method, n_robots),
        "metric": "euclidean",
        "new_tasks": new_tasks,
    }
    (result,) = evaluate("Tasks", ["self_assignment"], n_sets, 0, settings).results
    if result.error:
        raise RuntimeError(f"{method} failed on {case.title}: {result.error}")
    labels = {"arrivals": case.arrivals, "case": case.name, "walls": case.walls, "starts": starts}
    labels |= {"n_tasks": case.size, "method": method, "new_tasks": new_tasks, "n_robots": n_robots}
    measured = {name: result.episodes[name] for name in (*MEASURES, "messages")}
    return pd.DataFrame({**labels, "set": range(n_sets), **measured})
