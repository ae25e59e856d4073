"""The thesis's figures, drawn from our runs."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image
from scipy.spatial import KDTree

from coreset_baselines.catalogue import make_policy
from coreset_baselines.experiments.allocation_trials import MEASURES, NamedInstance, clusterer
from coreset_baselines.experiments.claims import write_figure
from coreset_gym.maps import load_map
from coreset_gym.storage.files import replacing

_STYLES = {
    "agglomerative": ("agglomerative", "#0072b2", "o"),
    "kmeans": ("k-means", "#d55e00", "s"),
    "kmeans_threshold": ("k-means by threshold", "#009e73", "^"),
}


def draw_curves(runs: pd.DataFrame, title: str, path: Path) -> None:
    """Each measure against the team's size, from a common start. Bands are one standard error."""
    figure = Figure(figsize=(12, 3.9), layout="constrained")
    panels = figure.subplots(1, len(MEASURES))
    on_stream = runs["new_tasks"].nunique() > 1
    for (method, way), own in runs.query("starts == 'common'").groupby(["method", "new_tasks"]):
        name, colour, marker = _STYLES[method]
        line = "-" if way == "greedy" else "--"
        for panel, measure in zip(panels, MEASURES, strict=True):
            values = own.groupby("n_robots")[measure]
            mean, error = values.mean(), values.sem()
            label = f"{name}, {way}" if on_stream else name
            panel.plot(mean, line, color=colour, marker=marker, markersize=4, label=label)
            panel.fill_between(mean.index, mean - error, mean + error, color=colour, alpha=0.15)
    for panel, label in zip(panels, MEASURES.values(), strict=True):
        panel.set(xlabel="robots", ylabel=label, xticks=runs["n_robots"].unique())
        panel.grid(alpha=0.3)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.suptitle(title)
    write_figure(figure, path)


def draw_clusters(instance: NamedInstance, path: Path) -> int:
    """Fig. 3.3: agglomerative clusters beside as many of k-means. Returns that number."""
    points = instance.points
    linked = clusterer("agglomerative", 0).fit_predict(points)
    count = int(linked.max()) + 1
    means = clusterer("kmeans", count).set_params(random_state=0).fit_predict(points)
    figure = Figure(figsize=(9, 4.8), layout="constrained")
    titles = (f"agglomerative: {count} clusters", f"k-means with k = {count}")
    for panel, labels, title in zip(figure.subplots(1, 2), (linked, means), titles, strict=True):
        for label in range(count):
            panel.scatter(*points[labels == label].T, marker="osD^vP"[label % 6])
        panel.set(title=title, aspect="equal")
    figure.suptitle(instance.name)
    write_figure(figure, path)
    return count


def draw_paths(instance: NamedInstance, path: Path) -> None:
    """Fig. 3.4: three robots in the office, with each task moved to the nearest free cell."""
    office = load_map("office")
    floor = office.centres(np.flatnonzero(office.free))
    env = gym.make(
        "CoresetGym/Tasks-v0",
        instance=floor[KDTree(floor).query(instance.points)[1]],
        map=office,
        n_robots=3,
        compressor=clusterer("agglomerative", 0),
        commit="cluster",
        render_mode="rgb_array",
    )
    policy = make_policy("self_assignment", env)
    observation, info = env.reset(seed=0)
    before = np.asarray(env.render())
    while "cost" not in info:
        observation, *_, info = env.step(policy(observation))
    with replacing(path) as draft:
        Image.fromarray(np.hstack([before, np.asarray(env.render())])).save(draft)
