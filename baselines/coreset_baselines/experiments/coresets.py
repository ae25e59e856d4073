"""The experiments of "K-Robots Clustering of Moving Sensors using Coresets" (ICRA 2013)."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from coreset_baselines.experiments.claims import Claim, Progress, write_claims, write_figure
from coreset_baselines.experiments.coresets_claims import Z, judge_figure, judge_table
from coreset_baselines.experiments.coresets_depots import (
    COMPRESSORS,
    measure_costs,
    measure_idle_cost,
    measure_times,
    size_for,
)
from coreset_baselines.experiments.coresets_room import run_room, tabulate
from coreset_gym.storage.files import write_file

PANELS = {
    "microseconds": "Time per position update (µs)",
    "distance": "Distance from the worst client to the coreset",
    "kcenter_cost": "k-center cost, solved on the coreset",
    "relaxed_cost": "Algorithm 6's cost r, under a speed limit",
    "distance_moved": "Distance that the robots travel",
    "connected_cost": "Connected cost on all clients",
}


def reproduce(out: Path, progress: Progress, quick: bool = False, n_runs: int = 500) -> list[Claim]:
    """Write Table I, Fig. 5 and the verdicts into a folder. `quick` is a tiny trial."""
    n_runs, horizon = (4, 16) if quick else (n_runs, 256)
    room = run_room(n_runs, progress)
    depots = _run_depots(
        (20, 200) if quick else (20, 50, 200, 500, 2000), n_runs, horizon, progress
    )
    table, summary = tabulate(room), _summarise(depots)
    write_file(out / "table1_runs.csv", room.to_csv(index=False))
    write_file(out / "table1.csv", table.to_csv())
    write_file(out / "fig5_runs.csv", depots.to_csv(index=False))
    write_file(out / "fig5.csv", summary.to_csv())
    write_figure(_draw(summary, n_runs), out / "fig5.png")
    claims = judge_table(room) + judge_figure(depots)
    write_claims(claims, out)
    return claims


def _run_depots(
    counts: tuple[int, ...], n_runs: int, horizon: int, progress: Progress
) -> pd.DataFrame:
    frames = []
    for count in counts:
        times, idle = measure_times(count, n_runs), measure_idle_cost(count, n_runs, horizon)
        for name in COMPRESSORS:
            costs = measure_costs(name, count, n_runs, horizon)
            costs = costs.assign(microseconds=times[name], idle_cost=idle)
            labels = {"compressor": name, "n_clients": count, "size": size_for(count)}
            frames.append(pd.DataFrame({**labels, "run": range(n_runs)}).join(costs))
            progress("Fig. 5", len(frames) / (len(counts) * len(COMPRESSORS)))
    return pd.concat(frames, ignore_index=True)


def _summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """Means, and the half-widths of their 95% intervals."""
    groups = runs.drop(columns="run").groupby(["compressor", "n_clients", "size"])
    return groups.mean().join(Z * groups.sem().add_suffix("_margin"))


def _draw(summary: pd.DataFrame, n_runs: int) -> Figure:
    figure = Figure(figsize=(15, 7.5), layout="constrained")
    figure.suptitle(f"Depots: means of {n_runs} runs, with 95% intervals")
    for axes, (measure, title) in zip(figure.subplots(2, 3).flat, PANELS.items(), strict=True):
        for name, marker in zip(COMPRESSORS, "s^oD", strict=True):
            line = summary.loc[name].reset_index()
            margin = line[f"{measure}_margin"]
            axes.errorbar(line.n_clients, line[measure], margin, marker=marker, label=name)
        axes.set(title=title, xlabel="clients (coreset size)", xscale="log")
        axes.set_yscale("log" if measure == "microseconds" else "linear")
        sizes = zip(line.n_clients, line["size"], strict=True)
        axes.set_xticks(line.n_clients, [f"{count:,} ({size})" for count, size in sizes])
        axes.tick_params(axis="x", which="minor", bottom=False, labelbottom=False)
        axes.grid(alpha=0.3)
    axes.plot(line.n_clients, line.idle_cost, "k--", label="standing still")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure
