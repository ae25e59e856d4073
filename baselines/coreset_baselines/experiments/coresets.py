"""The experiments of "K-Robots Clustering of Moving Sensors using Coresets" (ICRA 2013)."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from coreset_baselines.experiments.claims import Claim, Progress, write_claims
from coreset_baselines.experiments.coresets_depots import (
    COMPRESSORS,
    measure_costs,
    measure_times,
    size_for,
)
from coreset_baselines.experiments.coresets_room import run_room, tabulate

PANELS = {
    "microseconds": "Time per position update (µs)",
    "distance": "Distance from the worst client to the coreset",
    "kcenter_cost": "k-center cost, solved on the coreset",
    "connected_cost": "Connected cost under a speed limit",
}
_Z = 1.96  # standard errors in half of a 95% interval
_NEAR = 1.25  # the ratio within which two figures count as similar


def reproduce(out: Path, progress: Progress, quick: bool = False, n_runs: int = 500) -> list[Claim]:
    """Write Table I, Fig. 5 and the verdicts into a folder. `quick` is a tiny trial."""
    out.mkdir(parents=True, exist_ok=True)
    n_runs, horizon = (4, 16) if quick else (n_runs, 256)
    room = run_room(n_runs, progress)
    depots = _run_depots(
        (20, 200) if quick else (20, 50, 200, 500, 2000), n_runs, horizon, progress
    )
    table, summary = tabulate(room), _summarise(depots)
    room.to_csv(out / "table1_runs.csv", index=False)
    table.to_csv(out / "table1.csv")
    depots.to_csv(out / "fig5_runs.csv", index=False)
    summary.to_csv(out / "fig5.csv")
    _draw(summary, n_runs).savefig(out / "fig5.png", dpi=110)
    claims = judge_table(table) + judge_figure(depots)
    write_claims(claims, out)
    return claims


def _run_depots(
    counts: tuple[int, ...], n_runs: int, horizon: int, progress: Progress
) -> pd.DataFrame:
    frames = []
    for count in counts:
        times = measure_times(count, n_runs)
        for name in COMPRESSORS:
            costs = measure_costs(name, count, n_runs, horizon).assign(microseconds=times[name])
            labels = {"compressor": name, "n_clients": count, "size": size_for(count)}
            frames.append(pd.DataFrame({**labels, "run": range(n_runs)}).join(costs))
            progress("Fig. 5", len(frames) / (len(counts) * len(COMPRESSORS)))
    return pd.concat(frames, ignore_index=True)


def _summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """Means, and the half-widths of their 95% intervals."""
    groups = runs.drop(columns="run").groupby(["compressor", "n_clients", "size"])
    return groups.mean().join(_Z * groups.sem().add_suffix("_margin"))


def _draw(summary: pd.DataFrame, n_runs: int) -> Figure:
    figure = Figure(figsize=(10, 7), layout="constrained")
    figure.suptitle(f"Depots: means of {n_runs} runs, with 95% intervals")
    for axes, (measure, title) in zip(figure.subplots(2, 2).flat, PANELS.items(), strict=True):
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
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def judge_table(table: pd.DataFrame) -> list[Claim]:
    """A cost holds if ours is at most 5% above the paper's, a speed-up if ours is half of it."""
    claims = []
    for size, cost, sample_cost, speed in [(2, 1.14, 1.50, 97), (3, 1.02, 1.30, 19)]:
        ours, sample, net = (table[f"{name} {size}"] for name in ("kinematic", "uniform", "net"))
        ratio, variance, speed_up = ours["AvgCost/OPT"], ours["VarCost"], ours["OPTime/Time"]
        findings = [
            (
                f"costs {cost:.2f} times the optimum",
                f"{ratio:.2f} (net: {net['AvgCost/OPT']:.2f})",
                ratio <= 1.05 * cost,
            ),
            (
                f"costs less than a uniform sample ({cost:.2f} against {sample_cost:.2f})",
                f"{ratio:.2f} against {sample['AvgCost/OPT']:.2f}",
                ratio < sample["AvgCost/OPT"],
            ),
            (
                "varies less in cost than a uniform sample",
                f"variance {variance:.2f} against {sample['VarCost']:.2f}",
                variance < sample["VarCost"],
            ),
            (f"is solved {speed} times faster", f"{speed_up:.1f} times", speed_up >= speed / 2),
        ]
        claims += [
            Claim("Table I", f"A kinematic coreset of {size} points {text}", measured, bool(holds))
            for text, measured, holds in findings
        ]
    return claims


def judge_figure(runs: pd.DataFrame) -> list[Claim]:
    """Claims about one size are judged at the largest number of clients."""
    means = runs.groupby(["compressor", "n_clients"]).mean()
    uniform, static, ours = (means.loc[name] for name in COMPRESSORS[:3])
    lead, lag, last = static / ours, uniform / ours, ours.index[-1]
    paired = runs[runs.n_clients == last].pivot(index="run", columns="compressor")
    saving = paired.connected_cost.static - paired.connected_cost.kinematic

    def beside(measure: str, other: str) -> str:
        mine, theirs, net = (means[measure][name, last] for name in ("kinematic", other, "net"))
        return f"{mine:.1f} against {theirs:.1f} (net: {net:.1f})"

    speed, worst_lag = lead.microseconds, lag[["distance", "kcenter_cost"]].max()
    findings = [
        (
            "Kinematic updates are much faster than static ones, and more so as n grows",
            f"{speed.iloc[0]:.1f} times at n = {ours.index[0]}, {speed[last]:.1f} at n = {last:,}",
            speed[last] > max(2, speed.iloc[0]),
        ),
        (
            "Uniform sampling takes less time than any other update",
            f"{uniform.microseconds[last]:.1f} µs against {ours.microseconds[last]:.1f} µs",
            means.microseconds.xs(last, level="n_clients").idxmin() == "uniform",
        ),
        (
            "Clients are about as near to the kinematic coreset as to the static one",
            beside("distance", "static"),
            lead.distance[last] >= 1 / _NEAR,
        ),
        (
            "The kinematic coreset's k-center cost is similar to the static one's",
            beside("kcenter_cost", "static"),
            lead.kcenter_cost[last] >= 1 / _NEAR,
        ),
        (
            "A uniform sample does worse than the kinematic coreset",
            "k-center cost " + beside("kcenter_cost", "uniform"),
            min(lag.distance[last], lag.kcenter_cost[last]) > 1,
        ),
        (
            "A uniform sample does up to 5 times worse",
            f"{worst_lag.distance:.1f} times in distance, {worst_lag.kcenter_cost:.1f} in cost",
            worst_lag.max() >= 5 / _NEAR,
        ),
        (
            "The kinematic coreset is more consistent from step to step than the static one",
            "slots changed per step: " + beside("slot_changes", "static"),
            lead.slot_changes[last] > 2,
        ),
        (
            "Under a speed limit, the kinematic coreset costs less than the static one",
            beside("connected_cost", "static"),
            saving.mean() > _Z * saving.sem(),
        ),
    ]
    return [Claim("Fig. 5", text, measured, bool(holds)) for text, measured, holds in findings]
