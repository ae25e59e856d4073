"""The claims of Feldman et al., each put to the runs. "Less" is judged paired by run."""

import pandas as pd

from coreset_baselines.experiments.claims import Claim, Verdict, holds_if, holds_if_positive
from coreset_baselines.experiments.coresets_depots import COMPRESSORS
from coreset_baselines.experiments.coresets_room import tabulate

Z = 1.96  # standard errors in half of a 95% interval
_NEAR = 1.25  # the ratio within which two figures count as similar


def _is_less(these: pd.Series, those: pd.Series) -> Verdict:
    gain = those - these
    return holds_if_positive(gain.mean() - Z * gain.sem(), gain.mean() + Z * gain.sem())


def judge_table(runs: pd.DataFrame) -> list[Claim]:
    """Its own figures belong to its five people and its solver, so only comparisons are judged."""
    table, claims = tabulate(runs), []
    for size, cost, sample_cost, speed in [(2, 1.14, 1.50, 97), (3, 1.02, 1.30, 19)]:
        ours, sample, net = (table[f"{name} {size}"] for name in ("kinematic", "uniform", "net"))
        costs = runs[runs["size"] == size].pivot(index="run", columns="compressor").cost_ratio
        deviations = (costs - costs.mean()) ** 2
        findings = [
            (
                f"costs {cost:.2f} times the optimum",
                f"{ours['AvgCost/OPT']:.2f} on simulated people (net: {net['AvgCost/OPT']:.2f})",
                Verdict.NOT_COMPARABLE,
            ),
            (
                f"costs less than a uniform sample ({cost:.2f} against {sample_cost:.2f})",
                f"{ours['AvgCost/OPT']:.2f} against {sample['AvgCost/OPT']:.2f}",
                _is_less(costs.kinematic, costs.uniform),
            ),
            (
                "varies less in cost than a uniform sample",
                f"variance {ours['VarCost']:.2f} against {sample['VarCost']:.2f}",
                _is_less(deviations.kinematic, deviations.uniform),
            ),
            (
                f"is solved {speed} times faster",
                f"{ours['OPTime/Time']:.1f} times, by a solver that prunes",
                Verdict.NOT_COMPARABLE,
            ),
        ]
        claims += [
            Claim("Table I", f"A kinematic coreset of {size} points {text}", measured, verdict)
            for text, measured, verdict in findings
        ]
    return claims


def judge_figure(runs: pd.DataFrame) -> list[Claim]:
    """Claims about one size are judged at the largest number of clients."""
    means = runs.groupby(["compressor", "n_clients"]).mean()
    uniform, static, ours = (means.loc[name] for name in COMPRESSORS[:3])
    lead, lag, last = static / ours, uniform / ours, ours.index[-1]
    paired = runs[runs.n_clients == last].pivot(index="run", columns="compressor")

    def beside(measure: str, other: str) -> str:
        mine, theirs, net = (means[measure][name, last] for name in ("kinematic", other, "net"))
        return f"{mine:,.1f} against {theirs:,.1f} (net: {net:,.1f})"

    def is_less(measure: str, other: str) -> Verdict:
        return _is_less(paired[measure].kinematic, paired[measure][other])

    speed, worst_lag = lead.microseconds, lag[["distance", "kcenter_cost"]].max()
    idle = ours.idle_cost[last]
    either_helps = min(ours.connected_cost[last], static.connected_cost[last]) < idle
    findings = [
        (
            "Kinematic updates are much faster than static ones, and more so as n grows",
            f"{speed.iloc[0]:.1f} times at n = {ours.index[0]}, {speed[last]:.1f} at n = {last:,}",
            holds_if(speed[last] > max(2, speed.iloc[0])),
        ),
        (
            "Uniform sampling takes less time than the static and the kinematic update",
            f"{uniform.microseconds[last]:.1f} µs against {ours.microseconds[last]:.1f} µs",
            holds_if(
                uniform.microseconds[last] < min(each.microseconds[last] for each in (ours, static))
            ),
        ),
        (
            "Clients are about as near to the kinematic coreset as to the static one",
            beside("distance", "static"),
            holds_if(lead.distance[last] >= 1 / _NEAR),
        ),
        (
            "The kinematic coreset's k-center cost is similar to the static one's",
            beside("kcenter_cost", "static"),
            holds_if(lead.kcenter_cost[last] >= 1 / _NEAR),
        ),
        (
            "A uniform sample does worse than the kinematic coreset",
            "k-center cost " + beside("kcenter_cost", "uniform"),
            is_less("kcenter_cost", "uniform"),
        ),
        (
            "A uniform sample does up to 5 times worse",
            f"{worst_lag.distance:.1f} times in distance, {worst_lag.kcenter_cost:.1f} in cost",
            Verdict.NOT_COMPARABLE,  # it turns on the depots' size and the budget, which we chose
        ),
        (
            "The kinematic coreset is more consistent from step to step than the static one",
            "slots changed per step: " + beside("slot_changes", "static"),
            is_less("slot_changes", "static"),
        ),
        (
            "Under a speed limit, the kinematic coreset costs less than the static one",
            f"Algorithm 6's r: {beside('relaxed_cost', 'static')}; "
            f"distance travelled: {beside('distance_moved', 'static')}",
            is_less("relaxed_cost", "static"),
        ),
        (
            "The same, read as the connected cost on all clients",
            f"{beside('connected_cost', 'static')}; standing still: {idle:.1f}",
            is_less("connected_cost", "static") if either_helps else Verdict.NOT_COMPARABLE,
        ),
    ]
    return [Claim("Fig. 5", *finding) for finding in findings]
