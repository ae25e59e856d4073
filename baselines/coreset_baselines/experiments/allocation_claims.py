"""The thesis's conclusions, each put to the runs.

A comparison is the ratio of two means over all cases, sets and team sizes that it concerns. "Lower"
or "higher" holds if the ratio's 95% interval, paired by set, excludes 1.
"""

from typing import NamedTuple

import pandas as pd
from scipy import stats

from coreset_baselines.experiments.claims import Claim

_SLIGHT = 0.1  # the largest relative difference that counts as slight
_AGGLOMERATIVE, _KMEANS = "method == 'agglomerative'", "method == 'kmeans'"
_THRESHOLD = "method == 'kmeans_threshold'"


class Ratio(NamedTuple):
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.2f} ({self.low:.2f} to {self.high:.2f})"


def ratio(runs: pd.DataFrame, these: str, those: str, measure: str = "total_distance") -> Ratio:
    top, bottom = (
        runs.query(query).groupby(["case", "set"])[measure].mean() for query in (these, those)
    )
    value = top.mean() / bottom.mean()
    margin = stats.t.ppf(0.975, len(top) - 1) * (top - value * bottom).sem() / bottom.mean()
    return Ratio(value, value - margin, value + margin)


def judge(runs: pd.DataFrame, n_clusters: int | None) -> list[Claim]:
    """`n_clusters` is the count on A-n32-k5, if that was at hand."""
    claims = []
    if n_clusters is not None:
        statement = "Agglomerative clustering finds 7 clusters on A-n32-k5"
        claims.append(Claim("Fig. 3.3", statement, f"{n_clusters} clusters", n_clusters == 7))
    fixed = runs.query("arrivals == 'fixed'")
    for starts, words in (("common", "a common start"), ("scattered", "scattered starts")):
        own = fixed[fixed["starts"] == starts]
        claims += [
            claim._replace(statement=f"{claim.statement}, from {words}")
            for claim in _on_team_size(own) + _on_methods(own)
        ]
    claims += _on_threshold(fixed.query("starts == 'common'"))
    claims += _on_stream(runs, "frequent", "Figs. 4.3 to 4.6")
    walled = ratio(runs.query("arrivals == 'frequent' and walls"), _AGGLOMERATIVE, _KMEANS)
    statement = "With frequent new tasks between walls, the two clusterers differ little"
    measured = f"agglomerative over k-means in total cost: {walled}"
    claims.append(Claim("Fig. 4.6", statement, measured, abs(walled.value - 1) <= _SLIGHT))
    claims += _on_stream(runs, "infrequent", "Figs. 4.7 and 4.8")
    return [claim._replace(holds=bool(claim.holds)) for claim in claims]


def _on_team_size(runs: pd.DataFrame) -> list[Claim]:
    fewest, *_, many, most = sorted(runs["n_robots"].unique())
    largest = f"n_robots == {most}"
    flat = ratio(runs.query(_AGGLOMERATIVE), largest, f"n_robots == {many}")
    rise = ratio(runs.query(_KMEANS), largest, f"n_robots == {fewest}")
    return [
        Claim(
            "Chapter 4",
            "Agglomerative's total cost stops changing once robots outnumber clusters",
            f"{most} robots over {many}: {flat}",
            abs(flat.value - 1) < 0.005,
        ),
        Claim(
            "Chapter 4",
            "The total cost of k-means grows with the team",
            f"{most} robots over {fewest}: {rise}",
            rise.low > 1,
        ),
    ]


def _on_methods(runs: pd.DataFrame) -> list[Claim]:
    total = ratio(runs, _AGGLOMERATIVE, _KMEANS)
    longest = ratio(runs, _KMEANS, _AGGLOMERATIVE, "max_distance")
    balance = ratio(runs, _KMEANS, _AGGLOMERATIVE, "balance_index")
    findings = (
        ("Agglomerative costs less in total than k-means", total, total.high < 1),
        ("k-means has a shorter longest route than agglomerative", longest, longest.high < 1),
        ("k-means has a higher balance index than agglomerative", balance, balance.low > 1),
    )
    claims = [Claim("Chapter 5", text, f"ratio {each}", holds) for text, each, holds in findings]
    by_team = [
        f"{ratio(runs[runs['n_robots'] == size], _AGGLOMERATIVE, _KMEANS).value:.2f} with {size}"
        for size in runs["n_robots"].agg(["min", "max"])
    ]
    claims[0] = claims[0]._replace(measured=f"ratio {total}; {' and '.join(by_team)} robots")
    return claims


def _on_threshold(runs: pd.DataFrame) -> list[Claim]:
    plain = runs.query("not walls")
    measures = ("total_distance", "max_distance", "balance_index")
    ratios = [ratio(plain, _AGGLOMERATIVE, _THRESHOLD, each).value for each in measures]
    spreads = plain.groupby(["method", "case", "n_robots"])["total_distance"].std()
    steady, loose = spreads["agglomerative"].mean(), spreads["kmeans_threshold"].mean()
    walled = ratio(runs.query("walls"), _AGGLOMERATIVE, _THRESHOLD)
    return [
        Claim(
            "Fig. 4.1",
            "Agglomerative and k-means by threshold differ only slightly",
            "ratios of total, maximum and balance: " + ", ".join(f"{each:.2f}" for each in ratios),
            all(abs(each - 1) <= _SLIGHT for each in ratios),
        ),
        Claim(
            "Chapter 4",
            "Agglomerative repeats its result, and k-means by threshold does not",
            f"standard deviation of total cost on one instance: {steady:.1f} and {loose:.1f}",
            steady < 1e-9 < loose,
        ),
        Claim(
            "Fig. 4.2",
            "Between walls, agglomerative costs less in total than k-means by threshold",
            f"ratio {walled}",
            walled.high < 1,
        ),
    ]


def _on_stream(runs: pd.DataFrame, arrivals: str, source: str) -> list[Claim]:
    own = runs[runs["arrivals"] == arrivals]
    found = {"agglomerative costs less in total than k-means": ratio(own, _AGGLOMERATIVE, _KMEANS)}
    for name, method in (("agglomerative", _AGGLOMERATIVE), ("k-means", _KMEANS)):
        found[f"greedy insertion costs less than reclustering under {name}"] = ratio(
            own.query(method), "new_tasks == 'greedy'", "new_tasks == 'recluster'"
        )
    return [
        Claim(source, f"With {arrivals} new tasks, {text}", f"ratio {each}", each.high < 1)
        for text, each in found.items()
    ]
